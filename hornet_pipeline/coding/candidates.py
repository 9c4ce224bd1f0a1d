"""A source tree that is offered as a cell's result: it is tidied, recorded, and then judged."""

from dataclasses import replace

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.coding import formatting
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Attempt, Outcome
from hornet_pipeline.coding.file_form import with_form_kept
from hornet_pipeline.coding.job import Job
from hornet_pipeline.events import Note


def add_candidate(checker: Checker, assignment: Assignment, job: Job, outcome: Outcome) -> None:
    """One that was seen before shares the first one's verdict."""
    start = assignment.start
    written = start.at(outcome.tree)
    label = f"{job.folder.outcomes.at(outcome.id)}:format"
    tree = formatting.formatted(checker, assignment.scope, start, written, label)
    if tree != written:
        outcome = replace(outcome, formatted=tree.changed_from(written))
        checker.report(Note(f"Formatted: {', '.join(outcome.formatted)}"))

    kept = with_form_kept(start, tree, assignment.criteria.intent)
    tried = job.candidate_with(kept.id)
    if not (tried and tried.failures):  # else the checks may want the other mode or line ends
        tree = kept

    outcome = replace(outcome, tree=tree.id)
    if twin := job.candidate_with(tree.id):
        checker.report(Note("The same candidate as before; not checked again."))
        job.add(replace(outcome, kind="duplicate", verification=twin.outcome.verification), twin.verdict)
    else:
        job.add(replace(outcome, kind="candidate", verification=job.folder.verdicts.at(outcome.id)))


def judge_candidate(checker: Checker, assignment: Assignment, job: Job, attempt: Attempt) -> None:
    name, tree = attempt.outcome.verification, job.tree_of(attempt)
    assert name
    # Since the cell began, the model may have said that a planned file is not needed.
    criteria = replace(assignment.criteria_for(tree), deliverables=checker.deliverables())
    job.add_verdict(name, checker.judge(tree, criteria, name, with_concerns=True, cached=True))
