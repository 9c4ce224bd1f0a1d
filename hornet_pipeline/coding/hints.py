"""Taking the user's hints into a build."""

from hornet_pipeline.coding import history
from hornet_pipeline.coding.session import Session
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Goal


def goal_wording(goal: Goal) -> str:
    return fingerprint(goal.wording)[:8]


def take_hints(session: Session, *, renews_budget: bool = False) -> bool:
    """Says whether any were waiting. From now on, every request shows them."""
    hints = session.run.hints
    if not hints.are_waiting():
        return False
    requests = tuple(history.exchange_names(session.records))
    taken = hints.take_from_inbox(goal_wording(session.goal), requests, renews_budget)
    for hint in taken:
        session.note(f"Hint {hint.number} goes to the model: {hint.text}")
    if taken and renews_budget and requests:
        session.note("The limits on turns and operations count afresh from here.")
    return bool(taken)
