"""What a strategy is, and the steps that it can choose from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, SavedReply
from hornet_pipeline.coding.job import Job


@dataclass(frozen=True)
class Ask:
    """Buy a reply."""

    purpose: str
    """Shown to the user."""
    parent: int | None = None
    """The attempt to build on. None starts afresh from the job's starting tree."""
    temperature: float = 0.2
    samples: int = 1
    use_fallback: bool = False
    """Ask the manifest's `fallback` model, if it names one."""
    show_failures: bool = True
    """List the candidates that failed before."""
    strategy: str = "direct"
    """Whose kind of request it is. Each has default limits of its own."""


@dataclass(frozen=True)
class Apply:
    """Make an attempt of a saved reply."""

    reply: SavedReply


@dataclass(frozen=True)
class Judge:
    """Run the checks on an attempt's source tree."""

    attempt: Attempt


@dataclass(frozen=True)
class Accept:
    """End the job with this attempt, which has passed."""

    attempt: Attempt


@dataclass(frozen=True)
class GiveUp:
    """End the run as `no_change`, or as `failed`."""

    reason: str
    has_failed: bool = False


NextStep = Ask | Apply | Judge | Accept | GiveUp


@dataclass(frozen=True)
class Conditions:
    """What holds for the job, besides its attempts."""

    doubtful: frozenset[str] = frozenset()
    """The ids of checks that may themselves be wrong."""
    has_fallback: bool = False
    has_turn: bool = True
    requests_made: int = 0
    """For the whole goal, by every role, since the latest hint."""
    may_be_done: bool = False
    """Every check passed before any change, and nothing has changed yet."""
    out_of_reach: frozenset[str] = frozenset()
    """Files that the goal asks for, and that this job may not write."""
    has_unanswered_hint: bool = False
    start: str = ""
    """The job's starting tree."""
    hints: int = 0
    is_wide: bool = False
    """The work lies in many files, or nobody knows where."""
    takes_tools: Callable[[], bool] = lambda: False
    """It asks the model server, so it is called only when a request is due."""
    is_server_known: Callable[[], bool] = lambda: False
    """The server says what it is. As `takes_tools`."""
    has_suspects: Callable[[], bool] = lambda: False
    """A check fails, and a function that may change is suspected. The first call runs the tests."""
    is_repair: Callable[[], bool] = lambda: False
    """The likeliest of those functions has a body already."""
    is_beyond_direct: Callable[[], bool] = lambda: False
    """A small model is to mend failing tests in more code than it can take in, and its server can scan."""
    can_sample: Callable[[], bool] = lambda: False
    """A small model is to write one function's body, and its server goes on from a started reply."""


class Strategy(Protocol):
    """It keeps no state. All that it knows is in the attempt tree, so it resumes with no code of its own."""

    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep: ...

    def prompt(self, job: Job, step: Ask, limit: int) -> Prompt:
        """The messages for an `Ask`, in at most `limit` characters if that can be done."""
