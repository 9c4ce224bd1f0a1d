"""`npm test`, and what it may start: Node's own test runner, Jest or Vitest."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from hornet_pipeline.checks.runners.base import Line, Namesakes, Results, TestRunner, project_file, shaped
from hornet_pipeline.source.tree import Tree

_SUMMARY = re.compile(r"^[#\u2139] duration_ms \d", re.M)
# Node prints TAP to a pipe up to version 22, and ticks and crosses after it.
_TEST = re.compile(r"^ *(ok|not ok|[✔✖\ufe63]) (?:\d+ - )?(.+?)(?: \([\d.]+ms\))?( # .*)?$", re.M)
_FILE = re.compile(r"\.[cm]?[jt]s$|^failing tests:$")
_LOADS = re.compile(r"(?<= )(?:(?:--import|--require|--loader|-r)[ =][\w@./:-]+|--experimental-[\w-]+)")
_ONLY_JEST_OR_VITEST = re.compile(r"(\w+=\S* +)*(npx +(--no-install +)?)?(jest|vitest)( [^&|;`\n]*)?")
_OUTCOMES = {"ok": "passed", "✔": "passed", "not ok": "failed", "✖": "failed"}


@dataclass(frozen=True)
class _Event:
    type: str
    name: str = ""
    nesting: int = 0
    file: str = ""
    skipped: bool = False
    suite: bool = False
    milliseconds: float = 0
    failure: str = ""
    text: str = ""


@dataclass
class _Started:
    name: str
    has_subtests: bool = False


def npm_scripts(tree: Tree) -> dict[str, str]:
    try:
        scripts = json.loads(tree.text("package.json") or "")["scripts"]
        return {name: str(script) for name, script in scripts.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


class Node(TestRunner):
    name = "node"
    usual_command = "node --test"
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
    suffixes = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
    project_files = ("package.json",)
    failure_start = r"^ *✖ .*$"

    def detect(self, tree: Tree) -> str | None:
        script = npm_scripts(tree).get("test")
        return None if script is None or "no test specified" in script else "npm test"

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        names = Namesakes()
        stack: list[_Started] = []
        errors: dict[str, str] = {}
        for event in shaped(lines, _Event):
            file = project_file(event.file, tree) or self.name
            if event.type == "test:stderr":
                errors[file] = (errors.get(file, "") + event.text)[-2000:]
            elif event.type == "test:start":
                del stack[event.nesting :]
                if stack:
                    stack[-1].has_subtests = True
                stack.append(_Started(event.name))
            elif not event.nesting and _FILE.search(event.name) and f"/{file}".endswith(f"/{event.name}"):
                _add_file(event, file, errors.get(file, ""), tree, found)
            else:
                del stack[event.nesting + 1 :]
                is_group = event.suite or (bool(stack) and stack[-1].has_subtests)
                # A group counts for itself only when it fails, and not by one of its tests.
                if not is_group or event.failure not in ("", "subtestsFailed"):
                    test = names.unique("::".join([file, *(each.name for each in stack[:-1]), event.name]))
                    found.add(test, _outcome(event), event.text, event.milliseconds / 1000)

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

    def command_for(self, file: str, tree: Tree) -> str | None:
        """With the loaders of the project's own script, which may name its test files one by one."""
        script = npm_scripts(tree).get("test", "")
        program = "npx --no-install tsx" if script.startswith("tsx ") else "node"
        flags = [flag for flag in _LOADS.findall(script) if "coverage" not in flag]
        return " ".join([program, *flags, "--test --test-reporter=spec", shlex.quote(f"./{file}")])


def _outcome(event: _Event) -> str:
    if event.skipped:
        return "skipped"
    return "passed" if event.type == "test:pass" else "failed"


def _add_file(event: _Event, file: str, errors: str, tree: Tree, found: Results) -> None:
    """Node gives a file in place of its tests when it could not be loaded, ended early, or is a plain script."""
    if event.type == "test:fail":
        found.add(file, "failed", errors or event.text)
    elif "node:test" not in (tree.text(file) or ""):
        found.add(file, "passed", seconds=event.milliseconds / 1000)


class _Test(msgspec.Struct, rename="camel"):
    title: str
    status: str
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None
    duration: float | None = None


class _File(msgspec.Struct, rename="camel"):
    name: str
    status: str
    assertion_results: list[_Test]
    message: str = ""


class Jest(TestRunner):
    """Vitest writes the same JSON."""

    name = "jest"
    usual_command = "npx --no-install jest"
    noise = (
        r"\s+at .*node_modules/",
        r"\s+at .*\(<anonymous>\)$",
        "Test results written to",
        "JSON report written",
    )
    framework = "Jest"
    suffixes = Node.suffixes
    project_files = Node.project_files

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        for file in shaped(lines, _File):
            names = Namesakes()
            for test in file.assertion_results:
                name = "::".join([file.name, *filter(None, test.ancestor_titles), test.title])
                outcome = test.status if test.status in ("passed", "failed") else "skipped"
                detail = "\n".join(test.failure_messages or ())
                found.add(names.unique(name), outcome, detail, (test.duration or 0) / 1000)
            # It could not be loaded, or a hook around its tests failed.
            if file.status == "failed" and all(test.status != "failed" for test in file.assertion_results):
                found.add(file.name, "failed", file.message)


class Vitest(Jest):
    name = "vitest"
    usual_command = "npx --no-install vitest run"
    framework = "Vitest"


def runs_on_node(runner: str | None) -> bool:
    return runner in (Node.name, Jest.name, Vitest.name)


def without_npm(command: str, tree: Tree) -> str:
    """The script that `npm test` would start, where npm adds nothing to it but the packages' programs."""
    scripts = npm_scripts(tree)
    if command not in ("npm test", "npm run test") or "test" not in scripts or "pretest" in scripts:
        return command
    is_configured = tree.entry(".npmrc") or any(tree.store.grep(tree.id, "-l", "-E", r"(\$\{?|env\.)npm_"))
    return command if is_configured else scripts["test"]


def only_starts_runner(command: str) -> bool:
    """Whether it is Jest or Vitest alone, with no step before it that a changed file would need again."""
    return bool(_ONLY_JEST_OR_VITEST.fullmatch(command))


def in_fewest_files(tests: Sequence[str], most: int) -> list[str]:
    """Those in the files that hold most of them. These runners run whole files, and start anew for each."""
    files = [test.partition("::")[0] for test in tests]
    chosen = dict(Counter(files).most_common(most))
    return [test for test, file in zip(tests, files, strict=True) if file in chosen]
