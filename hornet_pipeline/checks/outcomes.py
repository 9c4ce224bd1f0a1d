"""What became of each test in a command: from Hornet's hook in pytest or unittest, or as a runner printed it."""

import json
import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.source.tree import Tree

_OUTCOMES = ("passed", "failed", "skipped", "deselected", "never reached")
_NODE_SUMMARY = re.compile(r"^[#\u2139] duration_ms \d", re.M)
# Node prints TAP to a pipe up to version 22, and ticks and crosses after it.
_NODE_TEST = re.compile(r"^ *(ok|not ok|[✔✖\ufe63]) (?:\d+ - )?(.+?)(?: \([\d.]+ms\))?( # .*)?$", re.M)
_NODE_FILE = re.compile(r"\.[cm]?[jt]s$|^failing tests:$")
_CARGO_SUMMARY = re.compile(r"^test result: \w+\. \d+ passed", re.M)
_CARGO_TEST = re.compile(r"^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)", re.M)
_WORDS = {"ok": "passed", "✔": "passed", "not ok": "failed", "✖": "failed", "FAILED": "failed"}
_CUT = re.compile(r"^\[\d+ bytes left out\]$", re.M)


def _printed(output: str) -> Iterator[dict[str, str]]:
    if _CUT.search(output):  # the tests in the gap would seem to have vanished
        return
    if _NODE_SUMMARY.search(output):
        yield {"runner": "node"}
        for word, name, directive in _NODE_TEST.findall(output):
            # Node lists a file in place of its tests when it could not be loaded, or ended early.
            if not _NODE_FILE.search(name):
                yield {"test": f"node::{name}", "outcome": _WORDS.get("" if directive else word, "skipped")}
    elif _CARGO_SUMMARY.search(output):
        yield {"runner": "cargo"}
        for name, word in _CARGO_TEST.findall(output):
            yield {"test": f"cargo::{name}", "outcome": _WORDS.get(word, "skipped")}


def run_suite(commands: CommandRunner, tree: Tree, command: str, select: Sequence[str] = ()) -> SuiteRun:
    env = {"HORNET_WATCH_TESTS": "1", "PYTEST_PLUGINS": "hornet_pytest", "HORNET_SELECT": json.dumps(select)}
    result = commands.run(tree, command, env=env)
    runner, tests, details = None, dict[str, str](), dict[str, str]()
    for line in report_lines(result) or _printed(result.output):
        if line.get("runner") in ("pytest", "unittest", "node", "cargo"):
            runner = runner or line["runner"]
        test = line.get("test")
        # A command may run a test twice; one failure stands.
        if isinstance(test, str) and line.get("outcome") in _OUTCOMES and tests.get(test) != "failed":
            tests[test], details[test] = line["outcome"], str(line.get("detail", ""))
    details = {test: detail for test, detail in details.items() if detail}
    stopped = commands.why_stopped(result)
    output = f"{result.output}\nError: the command {stopped}." if stopped else result.output
    return SuiteRun(
        command, result.succeeded, result.exit, output, result.seconds, runner, tests, details, stopped
    )
