"""Whether a difference is of the kind that the goal's own cases ask for."""

from __future__ import annotations

from .comparing import ORDERLY, Trial


def objection(trial: Trial, own: list[Trial]) -> str:
    """`hang`, `crash` or `unrelated`; or nothing."""
    if trial.new.state == "hangs":
        return "hang"
    alike = [case for case in own if case.transition == trial.transition]
    if trial.old.state not in ORDERLY or alike:
        return ""
    if trial.new.state not in ORDERLY:
        return "crash"
    return "unrelated" if own else ""
