"""`go test`, read from the events that -json gives."""

import os
import posixpath
import re
from collections.abc import Sequence

import msgspec

from hornet_pipeline.checks.runners.base import Line, Results, TestRunner, shaped
from hornet_pipeline.source.tree import Tree

_OUTCOMES = {"run": "never reached", "pass": "passed", "fail": "failed", "skip": "skipped"}


class _Event(msgspec.Struct, rename="pascal"):
    action: str
    package: str
    test: str = ""
    elapsed: float = 0
    output: str = ""


class GoTest(TestRunner):
    name = "go"
    usual_command = "go test ./..."
    marker = "go.mod"
    noise = (r"ok  \t", r"\?   \t", r"(testing|runtime)\.\S+\(", r"\t/\S*/src/(testing|runtime)/")
    framework = "go test"
    suffixes = (".go",)
    project_files = ("go.mod",)

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        packages: dict[str, list[_Event]] = {}
        for event in shaped(lines, _Event):
            if event.action in _OUTCOMES:
                packages.setdefault(event.package, []).append(event)
        functions = _test_functions(tree)
        for package, events in packages.items():
            files = functions.get(_folder_of(package, tree), {})
            self._read_package(events, files, found)

    def _read_package(self, events: list[_Event], files: dict[str, str], found: Results) -> None:
        last: dict[str, _Event] = {}
        for event in events:
            if event.test:
                if event.test not in last or last[event.test].action != "fail":
                    last[event.test] = event
            elif event.action == "fail":
                for test, unfinished in last.items():
                    if unfinished.action == "run":  # it crashed, or ended the process
                        last[test] = _Event("fail", event.package, test, output=event.output)
        parents = {parent for test in last for parent in _parents(test)}
        failed = [test for test, event in last.items() if event.action == "fail"]
        explained = {parent for test in failed for parent in _parents(test)}
        for test, event in last.items():
            # A test stands or falls with its subtests, and counts for itself only when it fails without them.
            if test not in parents or (event.action == "fail" and test not in explained):
                home = files.get(test.partition("/")[0], self.name)
                outer = [last[parent].output for parent in _parents(test) if parent in last]
                detail = "".join([event.output, *outer]) if event.action == "fail" else event.output
                found.add(f"{home}::{test}", _OUTCOMES[event.action], detail, event.elapsed)
        if not failed and any(event.action == "fail" for event in events):  # it did not build, or start
            for file in sorted(set(files.values())) or [f"{self.name}::{events[0].package}"]:
                found.add(file, "failed", _without_summary(events[-1].output))

    def new_test_path(self, stem: str, subject: str, example: str | None, tree: Tree) -> str:
        return posixpath.join(posixpath.dirname(subject), f"{stem}_test.go")


def _without_summary(output: str) -> str:
    """Nothing is left of a failed build that the compiler explained elsewhere."""
    return re.sub(r"^FAIL\b.*\n?", "", output, flags=re.M)


def _parents(test: str) -> list[str]:
    return [test[: slash.start()] for slash in re.finditer("/", test)]


def _test_functions(tree: Tree) -> dict[str, dict[str, str]]:
    """For each folder, the file of each of its tests."""
    found: dict[str, dict[str, str]] = {}
    pattern = r"^func (Test|Example|Fuzz|Benchmark)[^ (]*\("
    for line in tree.store.grep(tree.id, "-o", "-E", "-e", pattern):
        file, _, function = os.fsdecode(line).partition("\0")
        if file.endswith("_test.go"):
            found.setdefault(posixpath.dirname(file), {})[function[len("func ") : -1]] = file
    return found


def _folder_of(package: str, tree: Tree) -> str:
    modules: dict[str, str] = {}
    for path in tree.ending(("go.mod",)):
        if module := re.search(r'^module\s+"?([^\s"]+)', tree.text(path) or "", re.M):
            modules.setdefault(module[1], posixpath.dirname(path))
    for name in sorted(modules, key=len, reverse=True):
        if f"{package}/".startswith(f"{name}/"):
            return f"{modules[name]}{package[len(name) :]}".strip("/")
    return package
