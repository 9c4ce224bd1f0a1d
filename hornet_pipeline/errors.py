"""Every way in which a command stops short. Foreign errors become one of these at the boundary.

HornetError
├── BadInput            2
├── Failed              1
│   └── BudgetExhausted
│       ├── NoChange
│       └── GaveUp
├── Waiting             3
├── NeedsInspection     4
└── Paused              5
    ├── NotIsolated
    ├── ServerAway
    ├── SetAside
    ├── OutOfTime
    └── Interrupted   130
"""

import errno
from dataclasses import dataclass, field
from typing import Any


class HornetError(Exception):
    """The message names the cause and, where there is one, what to type next."""

    status = "error"
    exit_code = 1


class BadInput(HornetError):
    exit_code = 2


class Failed(HornetError):
    status = "failed"


class BudgetExhausted(Failed):
    status = "budget_exhausted"

    def __init__(self, message: str, limits: tuple[str, ...]) -> None:
        super().__init__(message)
        self.limits = limits


class NoChange(BudgetExhausted):
    """The turns ran out, and no reply had changed anything."""

    status = "no_change"


class GaveUp(BudgetExhausted):
    """The agent has stopped of its own accord, or in a loop. Like a spent budget, that lasts until a hint."""

    status = "failed"


class Waiting(HornetError):
    status = "waiting_for_user"
    exit_code = 3

    def __init__(self, message: str, questions: tuple[str, ...]) -> None:
        super().__init__(message)
        self.questions = questions


class NeedsInspection(HornetError):
    status = "needs_inspection"
    exit_code = 4


class Paused(HornetError):
    status = "paused"
    exit_code = 5


class NotIsolated(Paused):
    """The worker answers, and cannot confine a command."""


class ServerAway(Paused):
    """The model server is down, loading or overloaded, which may pass."""


class SetAside(Paused):
    """The goal has had its turns of this round."""


class OutOfTime(Paused):
    """The time budget is spent."""


class Interrupted(Paused):
    exit_code = 130


EXIT_CODES = {"completed": 0} | {
    kind.status: kind.exit_code
    for kind in (Failed, NoChange, BudgetExhausted, Waiting, NeedsInspection, Paused)
}


def status_after(stop: HornetError) -> str:
    """Of the run. Bad input that shows only once the goal runs leaves it paused."""
    return Paused.status if isinstance(stop, BadInput) else stop.status


def from_os_error(error: OSError) -> HornetError:
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Paused(f"The disk is full ({cause}). Free some space, then repeat the command.")
    if isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError | PermissionError):
        return BadInput(f"{cause}.")
    return Paused(f"{cause}. Mend that, then repeat the command.")


class RedoSteps(Exception):
    """A step has changed what it, or an earlier one, rests on. The message is a note for the user."""


@dataclass(frozen=True)
class Refusal:
    """Why a reply changed nothing. templates/prompts/refusal.j2 words it for the model."""

    kind: str
    facts: dict[str, Any] = field(default_factory=dict)


class Refused(Exception):
    """Lets code deep inside a reader give up. Callers outside see only the Refusal."""

    def __init__(self, kind: str, **facts: object) -> None:
        super().__init__(kind)
        self.refusal = Refusal(kind, facts)
