"""What every strategy's first request tells of a job: the project's instructions, what fails, and where."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.suspects import failing_tests, suspects
from hornet_pipeline.context.check_output import FailedCheck, outputs
from hornet_pipeline.context.evident import evident_code, evident_files
from hornet_pipeline.context.instructions import instructions_for
from hornet_pipeline.context.places import Place
from hornet_pipeline.context.request import ContextRequest
from hornet_pipeline.context.selection import are_small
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


def briefing(job: Job, room: int) -> str:
    """At most `room` characters for a model that can read on by itself. It says nothing of how to reply."""
    # The user's later answers open more files, and must not change a conversation's first message.
    stated = [path for path in job.own_files if matches(job.cell.files or job.scope.files, path)]
    budget = room
    while budget > 0:
        output_room = min(budget // 3, _MOST_OUTPUT_CHARS)
        broken = [finding.detail[:output_room] for finding in job.inherited]
        reported = broken + failing_output(job, output_room, with_values=True)
        request = replace(context_request(job, reported), permitted=stated, clues="")
        paths = evident_files(request)
        instructions = instructions_for(job.start, [*paths, *_few(stated)], budget)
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


def context_request(job: Job, reported: Sequence[str], tries: int = 0) -> ContextRequest:
    """For the job's starting tree. `reported` is the checks' output that the request shows."""
    goal, checks = job.session.goal, job.criteria.checks
    check_ids = {check.id for check in checks}
    before = [finding for finding in job.criteria.acceptance.before if finding.id in check_ids]
    added_to = []
    for each in job.criteria.deliverables:
        if each.path in job.deliverable_files and (each.kind != "file" or each.path not in job.own_files):
            added_to.append(each.path)
    return ContextRequest(
        job.start,
        permitted=job.own_files,
        reads=(*goal.reads, *job.cell.reads) if goal.cells else goal.reads,
        suggested=() if goal.cells else job.cell.reads,
        outside=job.session.outside,
        checks=[check for check in checks if not check.inherited_from],
        wording="\n".join([goal.text, job.cell.task, *(check.target for check in checks)]),
        clues="\n".join(finding.detail for finding in before),
        reported=reported,
        follows_imports=not goal.parent,
        added_to=added_to,
        may_edit=partial(_may_join, job),
        with_instructions=True,
        suspects=_suspects(job, tries),
    )


def _suspects(job: Job, tries: int) -> list[Place]:
    """The likeliest functions. After each try that fails, all but the first give way to the next ones."""
    failing = failing_tests(job.session.checker, job.criteria.checks)
    if not failing or (not job.scope.can_widen and are_small(job.start, job.own_files)):
        return []
    ranked = [each for each in suspects(job.session.checker, job.start, failing) if _may_join(job, each.path)]
    rest = ranked[1:_MOST_SUSPECTS]
    start = tries * _SUSPECTS_A_TRY % max(len(rest), 1)
    shown = ranked[:1] + (rest[start:] + rest[:start])[:_SUSPECTS_A_TRY]
    return [Place(each.path, each.lines[0] if each.lines else each.last) for each in shown]


def _may_join(job: Job, path: str) -> bool:
    """Whether an edit to this file would be taken with no question. A later cell's file is left to that cell."""
    scope = job.scope
    if scope.permits(path):
        return True
    if not scope.can_widen or not scope.could_open(path) or scope.is_protected(path):
        return False
    cells = job.session.cells
    if any(matches(cell.files, path) for cell in cells[cells.index(job.cell) + 1 :]):
        return False
    return job.session.checker.can_write(path)


def failing_output(job: Job, room: int, *, with_values: bool) -> list[str]:
    """How the user's checks fail on the starting tree.

    What the model wrote stays hidden until it fails a candidate, so that the candidate is a second opinion on it.
    """
    checks = _checks_to_report(job)
    findings = {finding.id: finding for finding in _findings_at_start(job, checks)}
    failed = []
    for check in checks:
        finding = findings.get(check.id)
        if finding and not finding.passed:
            failed.append(FailedCheck(check, finding, _failed_tests(job, finding)))
    return outputs(failed, job.start, room, with_values=with_values)


def _checks_to_report(job: Job) -> list[Check]:
    """The job's own, and those of the whole goal whose failure names one of the job's files."""
    acceptance = job.criteria.acceptance
    of_goal = {check.id for check in job.session.goal.checks}
    before = {finding.id: finding for finding in acceptance.before}
    checks = []
    for check in acceptance.checks:
        if check.id not in acceptance.failed_before or check.is_hidden or check.kind == "file":
            continue
        if check in job.criteria.checks or (check.id in of_goal and _names_own_file(job, before[check.id])):
            checks.append(check)
    return checks


def _names_own_file(job: Job, finding: Finding) -> bool:
    text = f"{finding.detail}\n{finding.output}"
    return any(path in text for path in _few(job.own_files))


def _findings_at_start(job: Job, checks: Sequence[Check]) -> tuple[Finding, ...]:
    """Earlier cells may have mended or moved what failed at first, so after them the checks run again, once."""
    criteria, name = job.criteria, job.folder.checks_at_start
    if job.start == job.session.snapshot or not checks:
        return criteria.acceptance.before
    saved = job.records.find(name, ChecksAtStart)
    if saved is None:
        commands = job.session.checker.commands(name)
        findings: list[Finding] = []
        for batch in run_checks(commands, job.start, checks, criteria.tests, criteria.acceptance.retire):
            findings += batch
        saved = ChecksAtStart(job.start.id, tuple(findings))
        job.records.add(name, saved)
    return saved.findings


def _failed_tests(job: Job, finding: Finding) -> dict[str, str]:
    """A finding explains only its first test. The baseline has seen the others fail on the same tree."""
    suite = job.criteria.tests.baseline.suite
    if suite is None or job.start != job.session.snapshot or finding.only_in_suite:
        return {}
    return {test: suite.details[test] for test in finding.unpassed if suite.details.get(test)}
