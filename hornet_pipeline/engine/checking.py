"""Running checks with no model: `verify` runs a run's frozen ones, and `check` those that manifests state."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.examples import run_examples
from hornet_pipeline.checks.file_and_run import runs_tests
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.checks.runners.table import suite_command
from hornet_pipeline.checks.testing.names import covers
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.scratch import scratch_checker
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Checked, Reporter, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.snapshots import named_paths, outside_paths
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Check, Goal, Values
from hornet_pipeline.manifest.settings import Choices, resolve
from hornet_pipeline.report import views
from hornet_pipeline.report.validation import validate_chain
from hornet_pipeline.sharing import Shared
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree

NO_CHECKS = "It has no checks of its own, so nothing shows that it holds. Add some under `checks`."
ONLY_RELATIVE = "Its checks only compare a change with the old code. Add one with `at_most` or `at_least`."


@dataclass(frozen=True)
class CheckedGoal:
    goal: Goal
    findings: tuple[Finding, ...] = ()
    problem: str | None = None
    """Why it cannot pass, whatever the findings."""

    @property
    def passed(self) -> bool:
        return self.problem is None and all(finding.passed for finding in self.findings)


def check_goals(request: BuildRequest, goals: Sequence[Goal]) -> list[CheckedGoal]:
    """Goals of one environment share a snapshot, a setup and each command's result."""
    chains = [goal_chain(request.root, goal) for goal in goals]
    retired = _retired_by_revisions(chains)
    groups: dict[str, dict[Goal, list[Check]]] = {}
    for goal, chain in zip(goals, chains, strict=True):
        outside_paths(request.root, goal, resolve(goal, request.choices))
        checks = _standing_checks(chain, retired)
        if _has_own([check for check in goal.all_checks if not check.is_relative]) and not _has_own(checks):
            continue  # its revisions, which are checked too, have retired all of it
        groups.setdefault(_environment(goal), {})[goal] = checks
    found: dict[Goal, CheckedGoal] = {}
    for group in groups.values():
        try:
            found |= {each.goal: each for each in _check_together(request, group)}
        except Failed as error:  # of `setup`
            found |= {goal: CheckedGoal(goal, problem=str(error)) for goal in group}
    return [found[goal] for goal in goals if goal in found]


def _environment(goal: Goal) -> str:
    made_from = goal.source, goal.worker, goal.python, goal.setup, goal.services, goal.env, goal.include
    return fingerprint(made_from, goal.suite, goal.limits)


def _has_own(checks: Sequence[Check]) -> bool:
    return any(not check.of_project for check in checks)


def _retired_by_revisions(chains: Sequence[list[Goal]]) -> dict[tuple[str, Values], set[str]]:
    """For each goal, by manifest and values: what any of its descendants among these retires."""
    retired: dict[tuple[str, Values], set[str]] = {}
    for chain in chains:
        names: set[str] = set()
        for goal in chain:
            retired.setdefault((goal.manifest, goal.each), set()).update(names)
            names.update(goal.retire)
    return retired


def _standing_checks(chain: list[Goal], retired: dict[tuple[str, Values], set[str]]) -> list[Check]:
    """The first goal's checks, and those that it inherits."""
    checks: dict[str, Check] = {}
    for goal in chain:
        is_ancestor = goal is not chain[0]
        names = retired[goal.manifest, goal.each]
        for check in goal.all_checks:
            qualified = f"{goal.name}.{check.id}"
            if (is_ancestor and check.of_project) or names & {check.id, qualified}:
                continue
            if check.kind == "test" and any(covers(name, check.target) for name in names):
                continue
            if check.is_relative:  # here there is no change to measure
                continue
            if check.id in checks and checks[check.id].label == check.label:
                continue
            name = qualified if check.id in checks else check.id
            checks[name] = replace(check, id=name, lookup=_files_of(goal) or ("**",))
    return list(checks.values())


def _files_of(goal: Goal) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*goal.files, *(path for cell in goal.cells for path in cell.files))))


def _check_together(request: BuildRequest, group: dict[Goal, list[Check]]) -> list[CheckedGoal]:
    named: list[str] = []
    for goal in group:
        named += named_paths(goal)
    shared = replace(next(iter(group)), files=(), cells=(), reads=tuple(dict.fromkeys(named)))
    results = []
    with scratch_checker(request, shared) as checker:
        tree, commands = checker.snapshot, checker.commands("check")
        # The suite says how a test is run, and which are flaky.
        needs_suite = any(runs_tests(check) for checks in group.values() for check in checks)
        # It may also set a variable that a failing example needs.
        if shared.suite and not needs_suite:
            examples = [check for checks in group.values() for check in checks if check.kind == "example"]
            needs_suite = not all(each.passed for each in run_examples(commands, tree, examples))
        command = suite_command(shared.suite, tree) if needs_suite else None
        tests = Tests(tree, take_baseline(commands, tree, command))
        if tests.baseline.suite:
            commands.suite_variables = tests.baseline.suite.variables
        for goal, checks in group.items():
            request.report(StepStarted(goal.name))
            by_id = {each.id: each for batch in run_checks(commands, tree, checks, tests) for each in batch}
            meant = [check for check in checks if not _is_prose(check, by_id[check.id], tree)]
            findings = tuple(by_id[check.id] for check in meant)
            for finding in findings:
                request.report(Checked(finding.label, finding.passed, finding.detail))
            lack = ONLY_RELATIVE if any(check.is_relative for check in goal.all_checks) else NO_CHECKS
            results.append(CheckedGoal(goal, findings, None if _has_own(meant) else lack))
    return results


def _is_prose(check: Check, finding: Finding, tree: Tree) -> bool:
    """In a goal about another language, `add(1, 2) == 3` is no check."""
    if not (check.in_goal and finding.undefined):
        return False
    python_files = tree.ending((".py",))
    return not any(path.endswith(".py") for path in check.lookup) and not any(
        matches(check.lookup, path) for path in python_files
    )


@contextmanager
def rechecked(
    root: Root, run: Run, choices: Choices, report: Reporter, shared: Shared
) -> Iterator[tuple[Checker, Verdict] | None]:
    """Yields None for a run that is not completed, which has evidence to validate and no result to check."""
    with root.hold(run):
        completion = validate_chain(root, run)
        views.refresh(root, run)
        if completion is None:
            yield None
            return
        report(StepStarted("the frozen checks, afresh"))
        settings = saved_settings(run, choices)
        with open_checker(root, run, settings, report, shared) as checker:
            tree = checker.snapshot.at(completion.tree)
            name = run.records.next_name(layout.VERIFY_VERDICTS)
            yield checker, checker.judge(tree, checker.goal_criteria(), name)
