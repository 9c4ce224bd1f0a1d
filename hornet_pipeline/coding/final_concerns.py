"""Concerns that come from a change's attempts, tests and ancestors, and not from its verdict."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.concerns.change import Passed, PassedChange
from hornet_pipeline.checks.failures import error_lines
from hornet_pipeline.checks.findings import Baseline, Verdict
from hornet_pipeline.checks.judge import still_holds
from hornet_pipeline.checks.permissions import answers_by_path
from hornet_pipeline.checks.testing.names import unretired
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.coding import history
from hornet_pipeline.coding.attempts import Attempt, CallResult, Outcome, ToolResult
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.suspects import failing_tests
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.display import some
from hornet_pipeline.evidence.ancestry import run_chain
from hornet_pipeline.evidence.layout import ACCEPTANCE, BASELINE, COMPLETION, PLAN
from hornet_pipeline.evidence.run import Completion, Plan
from hornet_pipeline.locating.causes import Cause, by_cause
from hornet_pipeline.locating.ranking import sections_of
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree


def partial_fix(checker: Checker, tree: Tree, verdict: Verdict, label: str) -> list[Concern]:
    """The tests are grouped as `hornet fix` would group them once the change is applied."""
    acceptance, baseline = checker.acceptance(), checker.tests.baseline
    if not failing_tests(checker, acceptance.checks):
        return []
    left = unretired(verdict.still_failing(baseline), acceptance.retire)
    left = [test for test in left if _fails_differently(test, baseline, verdict)]
    if not left:
        return []
    edited = _edited_functions(checker.snapshot, tree)
    if not edited:
        return []
    tests = Tests(tree, Baseline(verdict.suite, verdict.flaky))
    concerns = []
    for cause, group in by_cause(checker.commands(label), tree, tests, left).items():
        if cause in edited:
            text = (
                f"These tests still fail, now in another way: {some(group)}. Their likeliest cause is "
                f"{cause.name}, which the change edits. If they have the same fault, add them to the checks."
            )
            concerns.append(Concern(ConcernKind.PARTIAL_FIX, text, cause.path))
    return concerns


def _fails_differently(test: str, baseline: Baseline, verdict: Verdict) -> bool:
    """A test that fails just as it did shows nothing about the change."""
    assert baseline.suite and verdict.suite
    before, after = baseline.suite.details.get(test, ""), verdict.suite.details.get(test, "")
    return error_lines(before) != error_lines(after)


def _edited_functions(snapshot: Tree, tree: Tree) -> set[Cause]:
    edited = set()
    for path in tree.changed_from(snapshot):
        old = {section.code for section in sections_of(snapshot, path, (), ())}
        for section in sections_of(tree, path, (), ()):
            if section.code not in old:
                edited.add(Cause(path, section.name))
    return edited


def refused_edits(session: Session, tree: Tree) -> list[Concern]:
    """Not a file that the user has denied: the result lists that with its question."""
    changed, answers = tree.changed_from(session.snapshot), answers_by_path(session.run)
    concerns: dict[str, Concern] = {}
    for attempt in history.all_attempts(session.run, session.cells):
        for path, text in _lost_edits(attempt.outcome):
            if path and path not in changed and answers.get(path) is not False:
                concerns[path] = Concern(ConcernKind.REFUSED_EDIT, text, path)
    return list(concerns.values())


def _lost_edits(outcome: Outcome) -> Iterator[tuple[str, str]]:
    """Each file, with what to tell the user."""
    if outcome.refusal and (path := outcome.refusal.facts.get("path")):
        text = f"The model's edit of {path} was refused, and it sent no other. See whether that file needs a change."
        if outcome.refusal.kind == "not_permitted":
            text = f"The model also tried to change {path}, which it may not. If that is needed, add it to `files`."
        yield path, text
    results: tuple[ToolResult | CallResult, ...] = (*outcome.tool_results, *outcome.calls)
    for result in results:
        for path in result.left_out:
            yield path, f"The model's change to {path} was not kept. See whether that file needs one."


def mended_concerns(checker: Checker, tree: Tree, verdict: Verdict, label: str) -> tuple[Concern, ...]:
    """Each ancestor's goal is held against this tree, as if this were its result."""
    mended = []
    for ancestor in run_chain(checker.run)[:-1]:
        records = ancestor.records
        completion = records.read(COMPLETION, Completion) if ancestor.checkpoint.completion else None
        if not completion or not completion.concerns:
            continue
        acceptance = records.read(ACCEPTANCE, Acceptance)
        criteria = replace(
            checker.goal_criteria(),
            acceptance=acceptance,
            checks=acceptance.checks,
            tests=Tests(tree.at(completion.snapshot), records.read(BASELINE, Baseline)),
            deliverables=records.read(PLAN, Plan).deliverables,
        )
        if any(concern.kind == ConcernKind.SIDE_EFFECT for concern in completion.concerns):
            verdict = replace(verdict, behaviour=checker.behaviour(tree, criteria))
        change = PassedChange.of(
            criteria.tests.snapshot,
            tree,
            criteria.intent,
            Passed(criteria, verdict, checker.commands(f"{label}:{ancestor.name}")),
        )
        mended += [concern for concern in completion.concerns if not still_holds(concern, change)]
    return tuple(mended)


def dropped_lines(session: Session, tree: Tree) -> list[Concern]:
    attempts = history.all_attempts(session.run, session.cells)
    changed = tree.changed_from(session.snapshot)
    return [concern for concern in lines_still_missing(attempts, tree) if concern.path in changed]


def lines_still_missing(attempts: Iterable[Attempt], tree: Tree) -> list[Concern]:
    """Lines that a retyped file left out. That may have been meant, so it is sent back, and then a concern."""
    concerns = []
    for dropped in dict.fromkeys(each for attempt in attempts for each in attempt.outcome.dropped):
        present = Counter(map(str.strip, split_lines(tree.text(dropped.path) or "")))
        lines = [f"`{line[:200]}`" for line, times in dropped.lines if present[line] < times]
        if lines:
            text = (
                f"{dropped.path} was retyped without {some(lines)}, from line {dropped.first}. "
                "The goal does not ask for that. Put it back, unless it should go."
            )
            concerns.append(Concern(ConcernKind.DROPPED_LINES, text, dropped.path))
    return concerns
