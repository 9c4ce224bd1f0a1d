"""`npm test`, and the output of Node's own test runner."""

import json
import re

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree

_SUMMARY = re.compile(r"^[#\u2139] duration_ms \d", re.M)
# Node prints TAP to a pipe up to version 22, and ticks and crosses after it.
_TEST = re.compile(r"^ *(ok|not ok|[✔✖\ufe63]) (?:\d+ - )?(.+?)(?: \([\d.]+ms\))?( # .*)?$", re.M)
_FILE = re.compile(r"\.[cm]?[jt]s$|^failing tests:$")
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
