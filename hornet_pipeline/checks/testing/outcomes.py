"""What became of each test in a command: from Hornet's hook or wrapper for the runner, or as the runner printed it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.commands import GAP, CommandRunner, report_lines, script_environment
from hornet_pipeline.checks.findings import SuiteRun
from hornet_pipeline.checks.runners.base import Line, Part, Results, shaped
from hornet_pipeline.checks.runners.junit import JUnit, Maven, is_from_maven
from hornet_pipeline.checks.runners.table import RUNNERS
from hornet_pipeline.checks.testing.names import RUNNER_NAMES
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

_OUTCOMES = ("passed", "failed", "skipped", "deselected", "never reached")
_PRINTED_XML = re.compile(r"<testsuite[\s>].*</testsuite>", re.S)


@dataclass(frozen=True)
class Selection:
    """Which tests to run. A runner may run more than these, and never fewer."""

    python: tuple[str, ...] = ()
    """Names, for pytest and unittest."""
    files: tuple[str, ...] = ()
    """Test files, for the other runners."""
    in_order: bool = False


EVERY_TEST = Selection()


@dataclass(frozen=True)
class _Subtests:
    test: str
    subtests: list[Part]


@dataclass(frozen=True)
class _Variables:
    variables: dict[str, str]


def run_suite(
    commands: CommandRunner,
    tree: Tree,
    command: str,
    selection: Selection = EVERY_TEST,
    sought: Sequence[str] = (),
    may_fail: Sequence[str] | None = None,
    wrapped: bool = True,
    *,
    test_timeout: int = 0,
    notes_variables: bool = False,
) -> SuiteRun:
    """A command may start any runner, so all are prepared for.

    With `may_fail`, pytest and unittest stop at the first failure of any other test.
    """
    env = script_environment(sought, go_on=True)
    for runner in RUNNERS:
        env |= runner.environment(selection.python)
    if wrapped:
        env |= {"HORNET_WRAP_RUNNERS": "1", "HORNET_SELECT_FILES": json.dumps(selection.files)}
    if selection.in_order:
        env["HORNET_IN_ORDER"] = "1"
    if may_fail is not None:
        env["HORNET_MAY_FAIL"] = json.dumps(may_fail)
    if test_timeout:
        env["HORNET_TEST_SECONDS"] = str(test_timeout)
    if notes_variables:
        env["HORNET_NOTE_VARIABLES"] = "1"
    result = commands.run(tree, command, env=env)
    lines = report_lines(result)
    found = read_results(lines, result, tree, wrapped)
    stopped = commands.why_stopped(result)
    output = result.output
    if stopped:
        output += f"\nError: the command {stopped}."
    return SuiteRun(
        command,
        result.succeeded,
        result.exit,
        output,
        result.seconds,
        found.runner,
        found.tests,
        found.details,
        stopped,
        found.marked("expected failure"),
        found.marked("unexpected pass"),
        found.durations,
        partial=any(line.get("partial") for line in lines),
        wrapped=wrapped,
        parts=found.parts(),
        variables=_variables(lines) if notes_variables else {},
    )


def _variables(lines: list[Line]) -> dict[str, str]:
    found = {}
    for each in shaped((line for line in lines if "variables" in line), _Variables):
        found.update(each.variables)
    return found


def read_results(lines: list[Line], result: CommandResult, tree: Tree, wrapped: bool = True) -> Results:
    found = _from_hooks(lines)
    sources = _by_runner(lines, result.output) if wrapped else {}
    for runner in RUNNERS:
        # JUnit XML from a runner that has reported already would name its tests twice.
        if runner.name not in sources or (runner.name == JUnit.name and found.runner):
            continue
        known = len(found.tests)
        runner.read_report(sources[runner.name], tree, found)
        # One that could not build its tests has only its exit code to give.
        if len(found.tests) > known or (result.succeeded and not isinstance(runner, JUnit)):
            found.runner = found.runner or runner.name
    return found if found.runner else _printed(result.output)


def _by_runner(lines: list[Line], output: str) -> dict[str, list[Line]]:
    sources: dict[str, list[Line]] = {}
    for line in lines:
        source = line.get("from")
        if source == JUnit.name and is_from_maven(line):
            source = Maven.name
        if isinstance(source, str):
            sources.setdefault(source, []).append(line)
    if not sources and not GAP.search(output) and (xml := _PRINTED_XML.search(output)):
        sources[JUnit.name] = [{"file": "", "xml": f"<testsuites>{xml[0]}</testsuites>"}]
    return sources


def _from_hooks(lines: list[Line]) -> Results:
    found = Results()
    for each in shaped((line for line in lines if "subtests" in line), _Subtests):
        found.subtests.setdefault(each.test, []).extend(each.subtests)
    for line in lines:
        runner, test = line.get("runner"), line.get("test")
        if found.runner is None and isinstance(runner, str) and runner in RUNNER_NAMES:
            found.runner = runner
        if not isinstance(test, str):
            continue
        if line.get("outcome") in _OUTCOMES:
            found.add(test, line["outcome"], str(line.get("detail", "")))
        elif isinstance(line.get("mark"), str):
            found.marks[test] = line["mark"]
        elif isinstance(line.get("seconds"), float):
            found.add_time(test, line["seconds"])
    return found


def _printed(output: str) -> Results:
    """For a runner that was started past its wrapper, and for the baselines of stored format 1."""
    if GAP.search(output):  # the tests in the gap would seem to have vanished
        return Results()
    for runner in RUNNERS:
        tests = runner.read_output(output)
        if tests is not None:
            found = Results(runner.name)
            for test, outcome in tests:
                found.add(test, outcome)
            return found
    return Results()
