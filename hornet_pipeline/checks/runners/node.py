"""`npm test`, and the output of Node's own test runner."""

import json
import re
import shlex

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree

_SUMMARY = re.compile(r"^[#\u2139] duration_ms \d", re.M)
# Node prints TAP to a pipe up to version 22, and ticks and crosses after it.
_TEST = re.compile(r"^ *(ok|not ok|[✔✖\ufe63]) (?:\d+ - )?(.+?)(?: \([\d.]+ms\))?( # .*)?$", re.M)
_FILE = re.compile(r"\.[cm]?[jt]s$|^failing tests:$")
_LOADS = re.compile(r"(?<= )(?:(?:--import|--require|--loader|-r)[ =][\w@./:-]+|--experimental-[\w-]+)")
_OUTCOMES = {"ok": "passed", "✔": "passed", "not ok": "failed", "✖": "failed"}


class Node(TestRunner):
    name = "node"
    noise = (
        r"\s+.*\(?node:[\w/]+:\d",
        r".*duration_ms",
        r"TAP version",
        r"\s*(ok \d+|✔) ",
        r"\s*# Subtest",
        r"\s*1\.\.\d+$",
        r"[#\u2139] [a-z]+ \d+$",
        r"\s+(type|failureType|code|name|operator|location|stack): ",
    )
    framework = "node:test"
    suffixes = (".js", ".mjs", ".cjs", ".ts", ".mts")
    project_files = ("package.json",)
    failure_start = r"^ *✖ .*$"

    def detect(self, tree: Tree) -> str | None:
        try:
            script = json.loads(tree.read("package.json") or b"")["scripts"]["test"]
            return None if "no test specified" in script else "npm test"
        except (ValueError, LookupError, TypeError):
            return None

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        if not _SUMMARY.search(output):
            return None
        found = []
        for word, test, directive in _TEST.findall(output):
            # Node lists a file in place of its tests when it could not be loaded, or ended early.
            if not _FILE.search(test):
                outcome = "skipped" if directive else _OUTCOMES.get(word, "skipped")
                found.append((f"{self.name}::{test}", outcome))
        return found

    def can_stand_in(self, file: str, has_suite: bool) -> bool:
        return not has_suite and file.endswith((".js", ".mjs", ".cjs"))

    def command_for(self, file: str, tree: Tree) -> str | None:
        """With the loaders of the project's own script, which may name its test files one by one."""
        found = re.search(r'"test"\s*:\s*"(.*)"', tree.text("package.json") or "")
        script = found[1].partition('",')[0] if found else ""
        program = "npx --no-install tsx" if script.startswith("tsx ") else "node"
        flags = [flag for flag in _LOADS.findall(script) if "coverage" not in flag]
        return " ".join([program, *flags, "--test --test-reporter=spec", shlex.quote(f"./{file}")])
