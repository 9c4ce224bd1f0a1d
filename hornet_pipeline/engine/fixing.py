"""`hornet fix`: from a red suite to one manifest for each cause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.runners.table import suite_command
from hornet_pipeline.checks.testing.conditions import TEST_TIMEOUT
from hornet_pipeline.checks.testing.false_failures import stopped_tests, with_time_enough
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.scratch import scratch_checker
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.events import Note
from hornet_pipeline.locating.causes import by_cause
from hornet_pipeline.manifest import writer
from hornet_pipeline.manifest.goal import Goal, Limits
from hornet_pipeline.manifest.load import with_defaults
from hornet_pipeline.planning.environment import what_is_missing
from hornet_pipeline.rendering import render
from hornet_pipeline.source.snapshot import work_tree

_MOST_CHECKS = 50
_PROJECT_FILES = (
    *(".hornet.yaml", "pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "manage.py"),
    *("package.json", "Cargo.toml", "go.mod", "pom.xml"),
)


@dataclass(frozen=True)
class Draft:
    stem: str
    text: str


def project_folder(root: Path, cwd: Path) -> Path:
    """The project that the user is in. A root may hold several."""
    for folder in (cwd, *cwd.parents):
        if folder.is_relative_to(root) and any((folder / name).is_file() for name in _PROJECT_FILES):
            return folder
    return root


def drafts(request: BuildRequest, cwd: Path, names: Sequence[str], suite: str | None) -> list[Draft]:
    """Manifests for the `project_folder`, and none for a green suite. Nothing is written under the root."""
    source = project_folder(request.root.path, cwd)
    limits = Limits(test_timeout=TEST_TIMEOUT)
    goal = Goal("fix", "", "fix.yaml", str(source), suite=suite, limits=limits)
    goal = with_defaults(goal, request.root.path)  # the project's own limit comes first
    goal = replace(goal, written_limits=(*goal.written_limits, "test_timeout"))
    with scratch_checker(request, goal) as checker:
        tree = checker.snapshot
        command = suite_command(goal.suite, tree)
        if command is None:
            raise BadInput("Hornet finds no tests here. Name the command that runs them with --suite.")
        commands = checker.commands("fix")
        baseline = take_baseline(commands, tree, command)
        baseline = with_time_enough(commands, tree, baseline, stopped_tests(baseline, commands.test_timeout))
        for line in baseline.summary():
            request.report(Note(line))
        assert baseline.suite
        failing = _wanted(baseline, [_as_test_name(source, cwd, name) for name in names])
        _require_able_to_run(checker, baseline.suite, failing)
        keys: dict[str, object] = {
            # Without this key, a manifest is about the whole repository.
            "source": None if work_tree(source) in (None, source) else ".",
            "suite": suite,
            "limits": {"test_timeout": baseline.test_timeout or commands.test_timeout},
        }
        if failing:
            groups = by_cause(commands, tree, Tests(tree, baseline), failing)
            return [_draft(group, keys) for group in groups.values()]
        if baseline.suite.succeeded or baseline.suite.having("failed"):
            return []
        data = {
            "goal": render("prompts/fix_goal.j2", command=command, tests=()),
            "checks": [{"run": command}],
        }
        return [Draft("fix-suite", writer.dump(data | keys))]


def _as_test_name(source: Path, cwd: Path, given: str) -> str:
    """A path as the shell completed it."""
    file, separator, rest = given.partition("::")
    path = (cwd / file).resolve()
    if path.exists() and path.is_relative_to(source):
        return path.relative_to(source).as_posix() + separator + rest
    return given


def _wanted(baseline: Baseline, names: Sequence[str]) -> list[str]:
    """A name is a test, a class, a file or a folder, or the last part of a test's name."""

    def is_named(test: str, name: str) -> bool:
        return covers(name, test) or covers(test, name) or test.partition("[")[0].endswith(f"::{name}")

    assert baseline.suite
    unknown = [name for name in names if not any(is_named(test, name) for test in baseline.suite.tests)]
    if unknown:
        failing = ", ".join(baseline.already_failing[:8]) or "none"
        raise BadInput(f"The suite has no test {unknown[0]}. Those that fail: {failing}")
    return [
        test for test in baseline.already_failing if not names or any(is_named(test, name) for name in names)
    ]


def _require_able_to_run(checker: Checker, suite: SuiteRun, failing: Sequence[str]) -> None:
    """The model is not asked to mend an environment."""
    if suite.found_no_tests:
        raise BadInput(f"`{suite.command}` finds no tests. Name the command that runs them with --suite.")
    if suite.nothing_passes and (lack := what_is_missing(checker, suite.output)):
        raise Failed(f"`{suite.command}` cannot run: {lack}")
    if suite.stopped and not failing:
        raise Failed(
            f"`{suite.command}` {suite.stopped}:\n{summarize(suite.output, 400)}\nRaise --check-timeout."
        )


def _draft(tests: Sequence[str], keys: dict[str, object]) -> Draft:
    names = list(tests)
    if len(names) > _MOST_CHECKS:  # one check for all the cases of a parametrised test
        names = list(dict.fromkeys(test.partition("[")[0] for test in tests))
    words = re.findall(r"[a-z0-9]+", tests[0].partition("[")[0].rpartition("::")[2].lower())
    stem = "-".join(["fix", *(word for word in words if word not in ("test", "tests", "py"))])
    data = {
        "goal": render("prompts/fix_goal.j2", tests=names),
        "checks": [{"test": name} for name in names],
        "examples_in_goal": False,
    }
    return Draft(stem[:48].rstrip("-"), writer.dump(data | keys))
