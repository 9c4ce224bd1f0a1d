"""What a job has tried: a tree of attempts, each of which builds on its parent or starts afresh.

A reply is saved as an `Exchange`. Applying it gives an `Outcome`. Judging that outcome's source tree
gives a `Verdict`. These are three records, so a run can stop between any two of them.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.edits.recorded import DroppedLines, ToolUse
from hornet_pipeline.errors import Refusal
from hornet_pipeline.model.exchange import Reply, Request


@dataclass(frozen=True)
class ConversationState:
    """How an agent's request was put together, so that the next one can extend it."""

    room: int
    """Characters that it had to keep within."""
    folded: int = 0
    """Up to this attempt, results are only referred to."""
    dropped: int = 0
    """Up to this attempt, turns are left out."""
    guidance: tuple[str, ...] = ()
    """The paragraphs that were new in it."""
    hints: int = 0
    """How many the user had given."""
    task: str = ""
    """The first user message, in the request that made it."""


@dataclass(frozen=True)
class Hole:
    """Lines of a function that a search has the model write afresh. Lines count from 1."""

    kind: str
    """`line`, `block` or `body`; `scan`, whose lines are dictated to the model; `guard`, a new `if` or branch;
    `wider`, a condition or list that goes on; or `choice`, which only asks for the faulty function's name."""
    path: str
    name: str
    function_first: int
    function_last: int
    first: int
    last: int
    start: str = ""
    """What its first line is to begin with."""
    shown_from: int = 0
    """Between the function's head and this line, nothing is shown."""
    follows_scan: bool = False
    """Its start ends in a token that the model chose."""
    is_long_shot: bool = False
    """The model found the old code likelier than that token."""
    is_gap: bool = False
    """A model that fills gaps is shown the code after it. That takes a prompt of its own, which is not cached."""
    case: str = ""
    """For an addition: the arguments that the function gets only from failing tests."""

    @property
    def is_addition(self) -> bool:
        return self.kind in ("guard", "wider")

    def describe(self) -> str:
        noun = "wider line" if self.kind == "wider" else self.kind
        return f"{self.path}:{self.first}, a {noun} of {self.name}"


@dataclass(frozen=True)
class PromptContext:
    """What a request showed, which its reply must be read against."""

    base: str
    """The source tree."""
    protocol: str
    parent: int | None
    """The attempt that the request builds on."""
    offered: tuple[str, ...]
    whole: tuple[str, ...]
    """The files that the model saw in full. It cannot have rewritten any other."""
    conversation: ConversationState | None = None
    """None for a request that stands alone."""
    hole: Hole | None = None
    is_stub: bool = False
    """Its reply is started with the head of a function that has no code yet."""


@dataclass(frozen=True)
class Exchange:
    role: str
    purpose: str
    at: str
    request: Request
    reply: Reply
    context: PromptContext | None = None
    """None for the planner and the verifier."""


@dataclass(frozen=True)
class ToolResult:
    use: ToolUse
    result: str
    left_out: tuple[str, ...] = ()
    """Files whose change by a command was not kept."""


@dataclass(frozen=True)
class CallResult:
    """What came of one of an agent's calls."""

    tool: str
    subject: str
    """Its path, pattern or command."""
    result: str
    key: str
    """The same for the same call on the same source tree."""
    call_id: str = ""
    left_out: tuple[str, ...] = ()
    """Files that it meant to change, and did not."""


@dataclass(frozen=True)
class SavedReply:
    origin: str
    """The record of its exchange."""
    sample: int = 0


OutcomeKind = Literal[
    "candidate", "duplicate", "refused", "looked", "thought", "worked", "gave_up", "screened", "advanced"
]
"""`worked`: an agent has used tools or edited its working copy, and is not finished.
`screened`: no version of a search's draw passed. `advanced`: one passed more than any before it."""


@dataclass(frozen=True)
class Outcome:
    """What came of one reply."""

    id: int
    """Counts from 1 within the job."""
    parent: int | None
    kind: OutcomeKind
    tree: str
    """The source tree that it leaves. Without an edit, that is the one it was given."""
    origin: str
    sample: int = 0
    carried: bool = False
    """The reply was bought for an earlier job."""
    verification: str | None = None
    """For a candidate or a duplicate, the record that holds the verdict once it has been judged."""
    refusal: Refusal | None = None
    tool_results: tuple[ToolResult, ...] = ()
    tool_calls: int = 0
    strategy: str = "direct"
    """The one that asked for the reply."""
    calls: tuple[CallResult, ...] = ()
    hints: int = 0
    """How many of the user's the agent had seen."""
    tried: tuple[str, ...] = ()
    """Fingerprints of the versions that a search made of this draw."""
    mended: tuple[str, ...] = ()
    """For `advanced`: the failing tests or checks that pass now."""
    size: int = 0
    """For a search's candidate, the characters that it changes."""
    is_long_shot: bool = False
    """For a search's candidate: it was not the model's first choice, or it mostly takes code away."""
    formatted: tuple[str, ...] = ()
    """The files that `format` changed after the model wrote them."""
    dropped: tuple[DroppedLines, ...] = ()

    @property
    def by_agent(self) -> bool:
        return self.strategy == "agent"

    @property
    def reply(self) -> SavedReply:
        return SavedReply(self.origin, self.sample)


@dataclass(frozen=True)
class Attempt:
    outcome: Outcome
    verdict: Verdict | None = None

    @property
    def id(self) -> int:
        return self.outcome.id

    @property
    def awaits_verdict(self) -> bool:
        return self.outcome.verification is not None and self.verdict is None

    @property
    def is_hard_coded(self) -> bool:
        return self.verdict is not None and self.verdict.is_hard_coded

    @property
    def is_unsound(self) -> bool:
        """It is plainly fitted to the checks, so a search goes on for a better one."""
        return self.is_hard_coded or any(
            concern.kind == ConcernKind.BROKEN_EXAMPLE for concern in self.concerns
        )

    @property
    def passed(self) -> bool:
        return self.verdict is not None and self.verdict.passed

    @property
    def failures(self) -> tuple[Finding, ...]:
        return self.verdict.failures if self.verdict else ()

    @property
    def concerns(self) -> tuple[Concern, ...]:
        return self.verdict.concerns if self.verdict else ()

    @property
    def is_answer(self) -> bool:
        """False when the reply only used tools, or only reasoned."""
        return self.outcome.kind in ("candidate", "duplicate", "refused")

    def fails_only(self, check_ids: frozenset[str]) -> bool:
        return bool(self.failures) and all(finding.id in check_ids for finding in self.failures)


@dataclass(frozen=True)
class AttemptTree:
    attempts: tuple[Attempt, ...] = ()
    """In the order of their ids."""
    unapplied: tuple[SavedReply, ...] = ()
    """Replies that were bought and have no outcome yet, oldest first."""

    def agent_turns(self) -> list[Attempt]:
        """The job's one conversation."""
        return [
            attempt for attempt in self.attempts if attempt.outcome.by_agent and not attempt.outcome.carried
        ]

    def repeats_until(self, last: Attempt) -> int:
        """How many turns in a row, up to this one, did only what had been done before on the same source tree."""
        seen: set[tuple[object, int]] = set()
        repeats = 0
        for turn in self.agent_turns():
            if turn.id > last.id:
                break
            outcome = turn.outcome
            keys = [call.key for call in outcome.calls] or [f"{outcome.kind} {outcome.tree}"]
            if outcome.kind == "duplicate":  # however its summary is worded
                keys = []
            done = {(key, outcome.hints) for key in keys}
            repeats = repeats + 1 if done <= seen else 0
            seen |= done
        return repeats

    def branches(self) -> list[list[Attempt]]:
        """Each fresh start with its descendants. Attempts in different branches are independent.

        Work that was carried over is no fresh start, and counts towards the branch before it.
        """
        branches: list[list[Attempt]] = []
        branch_of: dict[int, list[Attempt]] = {}
        for attempt in self.attempts:
            if attempt.outcome.parent is not None:
                branch = branch_of[attempt.outcome.parent]
            elif attempt.outcome.carried and branches:
                branch = branches[-1]
            else:
                branch = []
                branches.append(branch)
            branch.append(attempt)
            branch_of[attempt.id] = branch
        return branches


def best(attempts: Iterable[Attempt]) -> Attempt | None:
    """The judged candidate that got furthest; of equals, the latest."""

    def progress(attempt: Attempt) -> tuple[bool, int, int]:
        assert attempt.verdict
        return attempt.passed, sum(finding.passed for finding in attempt.verdict.findings), attempt.id

    return max((attempt for attempt in attempts if attempt.verdict), key=progress, default=None)


QUESTION_TOOLS = ("ASK", "REQUEST")
"""Their results come from the user."""
