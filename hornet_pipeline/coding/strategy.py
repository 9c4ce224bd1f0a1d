"""What a strategy is, and the steps that it can choose from."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, PromptContext, SavedReply
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session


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
    """The one that words the request and applies its reply. It may have default limits of its own."""
    is_conversation: bool = False
    """The request extends the last one."""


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


@dataclass
class Strategy(ABC):
    """It keeps no state. All that it knows is in the attempt tree, so it resumes with no code of its own.

    Only `next_step` is needed. A strategy with a kind of request of its own names itself in its `Ask`,
    and also has `prompt`, `has_asked` and `apply`.
    """

    session: Session
    job: Job
    budget: Budget

    is_reviewed: ClassVar[bool] = False
    """Whether its finished work goes to the reviewer, where the user has not said."""

    @abstractmethod
    def next_step(self, tree: AttemptTree, conditions: Conditions) -> NextStep: ...

    def prompt(self, step: Ask, limit: int) -> Prompt:
        """The messages for an `Ask`, in at most `limit` characters if that can be done."""
        raise NotImplementedError

    def has_asked(self, context: PromptContext) -> bool:
        """Whether the saved request with this context is of its kind."""
        return False

    def apply(self, reply: SavedReply) -> None:
        """Adds at least one attempt for the reply to the job."""
        raise NotImplementedError

    def record_doubts(self, accepted: Attempt) -> None:
        """Saves any concern that comes of how it found this attempt, which the verdict cannot know."""
        return

    def describe_progress(self) -> str:
        """For the user, when the turns have run out before any candidate. Empty if there is nothing to say."""
        return ""
