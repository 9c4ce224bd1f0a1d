"""A completed result stays within reach until the run has another."""

from hornet_pipeline.errors import EXIT_CODES, Failed
from hornet_pipeline.evidence.layout import COMPLETION
from hornet_pipeline.evidence.run import Checkpoint, Completion, Run, Verified


def last_verified(run: Run) -> Verified | None:
    checkpoint = run.checkpoint
    if not checkpoint.completion:
        return checkpoint.verified
    completion = run.records.read(COMPLETION, Completion)
    return Verified(completion.snapshot, completion.tree, checkpoint.goal.wording, checkpoint.forced)


def has_failed_force(checkpoint: Checkpoint) -> bool:
    """Only --force keeps the run from its verified result, and that has come to nothing."""
    verified = checkpoint.verified
    if not verified or EXIT_CODES[checkpoint.status] != Failed.exit_code:
        return False
    return verified.wording == checkpoint.goal.wording and verified.forced != checkpoint.forced
