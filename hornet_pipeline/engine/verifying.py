"""`verify`: is the evidence whole, and do the frozen checks still pass? No model is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.coding import history
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine import revisions, views
from hornet_pipeline.engine.opening import open_session
from hornet_pipeline.engine.root import Root
from hornet_pipeline.events import Reporter, StepStarted
from hornet_pipeline.evidence.receipts import Receipt
from hornet_pipeline.evidence.run import COMPLETION, PATCH, VIEWS, Completion, Run
from hornet_pipeline.manifest.settings import Choices, resolve


def validate(root: Root, run: Run) -> Completion | None:
    """Raises NeedsInspection with the name of the first record that is changed, missing or swapped."""
    records = run.records
    completion = run.completion() if run.checkpoint.completion else None
    for name in records.names("**/*.json"):
        if name not in VIEWS:
            records.read(name, dict)
    for name in records.names("receipts/*.json"):
        records.require(records.read(name, Receipt).targets)
    for job in records.names("cells/*/jobs/*/job.json"):
        for attempt in history.attempts_of(records, job.removesuffix("/job.json")):
            if not attempt.outcome.carried:
                records.raw(attempt.outcome.origin)
    for tree in dict.fromkeys(views.candidate(run)):
        root.store.validate(tree)
    if completion:
        records.read("receipts/export.json", Receipt)
        if records.raw(PATCH) != root.store.patch(completion.snapshot, completion.tree):
            raise records.mismatch(PATCH, f"is not the change between the trees that {COMPLETION} names")
    return completion


def validate_chain(root: Root, run: Run) -> Completion | None:
    """The run's own completion, once its ancestors' evidence has been validated too."""
    return [validate(root, revision) for revision in revisions.ancestry(root, run)][-1]


@contextmanager
def rechecked(
    root: Root, run: Run, choices: Choices, report: Reporter
) -> Iterator[tuple[Session, Verdict] | None]:
    """Yields None for a run that is not completed, which has evidence to validate and no result to check."""
    with root.hold(run):
        completion = validate_chain(root, run)
        views.refresh(root, run)
        if completion is None:
            yield None
            return
        report(StepStarted("the frozen checks, afresh"))
        settings = resolve(run.checkpoint.goal, choices.over(run.checkpoint.choices))
        with open_session(root, run, settings, report) as session:
            tree = session.snapshot.at(completion.tree)
            yield session, session.judge(tree, session.goal_criteria(), "verification/verify-")[1]
