"""Following every seal and link in a run's evidence."""

from hornet_pipeline.coding import history
from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import COMPLETION, PATCH, VIEWS
from hornet_pipeline.evidence.receipts import Receipt
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Completion, Run
from hornet_pipeline.report import views


def validate(root: Root, run: Run) -> Completion | None:
    """Raises NeedsInspection with the name of the first record that is changed, missing or swapped."""
    records = run.records
    completion = run.completion() if run.checkpoint.completion else None
    for name in records.names("**/*.json"):
        if name not in VIEWS:
            records.stored(name)
    for name in records.names("receipts/*.json"):
        records.require(records.read(name, Receipt).targets)
    for job in history.all_jobs(records):
        for attempt in history.attempts_of(records, job):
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
    """The run's own completion, once the evidence of all that it builds on has been validated too."""
    return [validate(root, each) for each in lineage(run)][-1]
