"""What every strategy's first request tells of a job: the project's instructions, what fails, and where."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.suspects import failing_tests, suspects
from hornet_pipeline.context.check_output import FailedCheck, outputs
from hornet_pipeline.context.instructions import instructions_for
from hornet_pipeline.context.locations import Location
from hornet_pipeline.context.selection import ContextRequest, are_small, evident_code, evident_files
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import matches

_MOST_OUTPUT_CHARS = 6000
"""A model with tools can run the check for the rest."""
_MOST_FILES = 100
_SUSPECTS_A_TRY, _MOST_SUSPECTS = 4, 13


@dataclass(frozen=True)
class ChecksAtStart:
    """For a cell whose starting tree an earlier cell has changed."""

    tree: str
    findings: tuple[Finding, ...]


def briefing(session: Session, job: Job, room: int) -> str:
    """At most `room` characters for a model that can read on by itself. It says nothing of how to reply."""
    assignment = job.assignment
    # The user's later answers open more files, and must not change a conversation's first message.
    stated = [path for path in assignment.own_files if matches(assignment.patterns, path)]
    budget = room
    while budget > 0:
        output_room = min(budget // 3, _MOST_OUTPUT_CHARS)
        broken = [finding.detail[:output_room] for finding in assignment.inherited]
        reported = broken + failing_output(session.checker, job, output_room, with_values=True)
        request = replace(context_request(session, assignment, reported), permitted=stated, clues="")
        paths = evident_files(request)
        instructions = instructions_for(assignment.start, [*paths, *_few(stated)], budget)
        shown = [block.path for block in instructions.shown]
        left = budget - instructions.size - sum(len(text) + 1 for text in reported)
        code = evident_code(request, [path for path in paths if path not in shown], left)
        text = render("prompts/briefing.j2", project_instructions=instructions, code=code, reported=reported)
        if len(text) <= room:
            return text
        budget -= max(len(text) - room, budget // 10 + 1)
    return ""


def _few(paths: Sequence[str]) -> Sequence[str]:
    """A scope of hundreds of files says little about where the work lies."""
    return paths if len(paths) <= _MOST_FILES else ()


def context_request(
    session: Session, assignment: Assignment, reported: Sequence[str], tries: int = 0
) -> ContextRequest:
    """For the job's starting tree. `reported` is the checks' output that the request shows."""
    goal, checks = assignment.goal, assignment.criteria.checks
    check_ids = {check.id for check in checks}
    before = [finding for finding in assignment.criteria.acceptance.before if finding.id in check_ids]
    added_to = []
    for each in assignment.criteria.deliverables:
        is_main_work = each.kind == "file" and each.path in assignment.own_files
        if each.path in assignment.deliverable_files and not is_main_work:
            added_to.append(each.path)
    return ContextRequest(
        assignment.start,
        permitted=assignment.own_files,
        reads=(*goal.reads, *assignment.cell.reads) if goal.cells else goal.reads,
        suggested=() if goal.cells else assignment.cell.reads,
        outside=session.outside,
        checks=[check for check in checks if not check.inherited_from],
        wording="\n".join([goal.text, assignment.cell.task, *(check.target for check in checks)]),
        clues="\n".join(finding.detail for finding in before),
        reported=reported,
        follows_imports=not goal.parent,
        added_to=added_to,
        may_edit=partial(_may_join, assignment),
        with_instructions=True,
        suspects=_suspects(session.checker, assignment, tries),
    )


def _suspects(checker: Checker, assignment: Assignment, tries: int) -> list[Location]:
    """The likeliest functions. After each try that fails, all but the first give way to the next ones."""
    failing = failing_tests(checker, assignment.criteria.checks)
    if not failing or (not assignment.scope.can_widen and are_small(assignment.start, assignment.own_files)):
        return []
    places = suspects(checker, assignment.start, failing)
    ranked = [each for each in places if _may_join(assignment, each.path)]
    rest = ranked[1:_MOST_SUSPECTS]
    start = tries * _SUSPECTS_A_TRY % max(len(rest), 1)
    shown = ranked[:1] + (rest[start:] + rest[:start])[:_SUSPECTS_A_TRY]
    return [Location(each.path, each.lines[0] if each.lines else each.last) for each in shown]


def _may_join(assignment: Assignment, path: str) -> bool:
    """Whether an edit to this file would be taken with no question. A later cell's file is left to that cell."""
    if assignment.scope.permits(path):
        return True
    return assignment.may_change(path) and not any(matches(cell.files, path) for cell in assignment.later)


def failing_output(checker: Checker, job: Job, room: int, *, with_values: bool) -> list[str]:
    """How the user's checks fail on the starting tree.

    What the model wrote stays hidden until it fails a candidate, so that the candidate is a second opinion on it.
    """
    checks = _checks_to_report(job.assignment)
    findings = {finding.id: finding for finding in _findings_at_start(checker, job, checks)}
    failed = []
    for check in checks:
        finding = findings.get(check.id)
        if finding and not finding.passed:
            failed.append(FailedCheck(check, finding, _failed_tests(job.assignment, finding)))
    return outputs(failed, job.start, room, with_values=with_values)


def _checks_to_report(assignment: Assignment) -> list[Check]:
    """The job's own, and those of the whole goal whose failure names one of the job's files."""
    acceptance = assignment.criteria.acceptance
    of_goal = {check.id for check in assignment.goal.checks}
    before = {finding.id: finding for finding in acceptance.before}
    checks = []
    for check in acceptance.checks:
        if check.id not in acceptance.failed_before or check.is_hidden or check.kind == "file":
            continue
        is_own = check in assignment.criteria.checks
        if is_own or (check.id in of_goal and _names_own_file(assignment, before[check.id])):
            checks.append(check)
    return checks


def _names_own_file(assignment: Assignment, finding: Finding) -> bool:
    text = f"{finding.detail}\n{finding.output}"
    return any(path in text for path in _few(assignment.own_files))


def _findings_at_start(checker: Checker, job: Job, checks: Sequence[Check]) -> tuple[Finding, ...]:
    """Earlier cells may have mended or moved what failed at first, so after them the checks run again, once."""
    criteria, start, name = job.assignment.criteria, job.start, job.folder.checks_at_start
    if start == checker.snapshot or not checks:
        return criteria.acceptance.before
    saved = checker.records.find(name, ChecksAtStart)
    if saved is None:
        commands = checker.commands(name)
        findings: list[Finding] = []
        for batch in run_checks(commands, start, checks, criteria.tests, criteria.acceptance.retire):
            findings += batch
        saved = ChecksAtStart(start.id, tuple(findings))
        checker.records.add(name, saved)
    return saved.findings


def _failed_tests(assignment: Assignment, finding: Finding) -> dict[str, str]:
    """A finding explains only its first test. The baseline has seen the others fail on the same tree."""
    suite = assignment.criteria.tests.baseline.suite
    if suite is None or assignment.start != assignment.snapshot or finding.only_in_suite:
        return {}
    return {test: suite.details[test] for test in finding.unpassed if suite.details.get(test)}
