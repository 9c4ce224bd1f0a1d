"""A run's folder, and the checkpoint that says where the run stands."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from hornet_pipeline.concerns import Concern
from hornet_pipeline.durable import Access
from hornet_pipeline.errors import EXIT_CODES, Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import CHECKPOINT, COMPLETION, PATCH
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.user_input import Hints, Questions
from hornet_pipeline.hashing import fingerprint, sha256
from hornet_pipeline.manifest.goal import Cell, Check, Goal
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.manifest.settings import Choices, Settings
from hornet_pipeline.phases import Phase


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    peak_input_tokens: int = 0


@dataclass(frozen=True)
class Parent:
    name: str
    completion: str
    """The SHA-256 of its goal-completion.json."""
    checks: tuple[Check, ...]


NeedCause = Literal["stated", "clash", "met"]
"""The manifest asks for it; or a batch has found that the two do not go together, or that it meets this goal too."""


@dataclass(frozen=True)
class Need:
    """Another goal's result, which this one starts from."""

    name: str
    change: str
    """Its `change_id` then."""
    checks: tuple[Check, ...]
    cause: NeedCause


@dataclass(frozen=True)
class Committed:
    branch: str
    commit: str
    base: str
    """The commit that the branch was added to."""
    change: str
    """The run's `change_id` then."""


@dataclass(frozen=True)
class Revised:
    """A goal that a revision follows. The revision keeps this copy, as that run may be rebuilt or removed."""

    name: str
    text: str
    before: str
    after: str
    """The trees that its change lies between."""
    open_files: tuple[str, ...]
    """Those that it changed, and was free to change in any way."""
    barred: tuple[str, ...]
    without_needs: str | None = None


@dataclass(frozen=True)
class Applied:
    before: str
    after: str
    wordings: tuple[str, ...]
    """Of the cells whose work is in the user's source."""
    holds: str | None
    """A fingerprint of the source and checks last seen to agree. None once the run has been taken up again."""
    created: tuple[str, ...] = ()
    """The files that this run made, in this apply or an earlier one."""
    deleted: dict[str, Access] = field(default_factory=dict)
    """For `--undo`: the files that it deleted, and their folders."""
    deleted_earlier: dict[str, str] = field(default_factory=dict)
    """The files that an earlier apply of this run deleted, each with a tree that has it."""

    def is_same_step(self, other: "Applied | None") -> bool:
        return other is not None and (other.before, other.after) == (self.before, self.after)


@dataclass(frozen=True)
class Verified:
    """The last completed result of a run that has been taken up again."""

    snapshot: str
    tree: str
    wording: tuple[str, ...]
    forced: dict[str, int]


@dataclass(frozen=True)
class Checkpoint:
    id: str
    """Tells this run from an earlier one of the same name, on a worker."""
    goal: Goal
    choices: Choices
    snapshot: str
    worker: str
    worker_identity: str
    parent: Parent | None = None
    phase: str = Phase.SNAPSHOT
    status: str = "paused"
    reason: str | None = None
    waiting_on: tuple[str, ...] = ()
    exhausted: tuple[str, ...] = ()
    """The limits that stopped it, by their names in `Limits`."""
    counters: Usage = field(default_factory=Usage)
    forced: dict[str, int] = field(default_factory=dict)
    completion: str | None = None
    applied: Applied | None = None
    cluster: str | None = None
    """The address of the Dask scheduler that it was last built through."""
    verified: Verified | None = None
    times_forced: dict[str, int] = field(default_factory=dict)
    """Unlike `forced`, it never goes back, so each --force has a new budget."""
    revises: tuple[Revised, ...] = ()
    """Oldest first: the parent and, if that is feedback, all back to the goal that the feedback is about."""
    completed_with: str | None = None
    """`settings_fingerprint` as it was when every step was last found up to date."""
    needs: tuple[Need, ...] = ()
    without_needs: str | None = None
    """For a run with needs, the tree that their results were merged onto. That gave its `snapshot`."""
    committed: Committed | None = None

    @property
    def users_source(self) -> str:
        return self.without_needs or self.snapshot

    @property
    def prerequisites(self) -> list[str]:
        """The runs that it starts from: its needs, and then its parent."""
        return [link.name for link in (*self.needs, self.parent) if link]

    @property
    def inherited_checks(self) -> list[Check]:
        return [check for link in (*self.needs, self.parent) if link for check in link.checks]

    @property
    def was_handed_over(self) -> bool:
        """Applied or committed, so that it may be in the user's files."""
        return self.was_applied or self.committed is not None

    @property
    def was_applied(self) -> bool:
        """Whether it still is, `presence` says."""
        return bool(self.applied and self.applied.holds)


@dataclass(frozen=True)
class Deliverable:
    """Something that the goal or the plan asks for, and that no check need notice."""

    kind: Literal["test", "changelog", "docs", "file"]
    path: str
    """The file itself, or else where it would likely go."""
    is_planned: bool = False
    """Only the planner asks for it, so the coder may find it needless."""


@dataclass(frozen=True)
class Plan:
    files: tuple[str, ...]
    cells: tuple[Cell, ...]
    """Empty when the manifest declares them."""
    origin: str
    can_widen: bool = False
    """The files are a guess, by Hornet or by the planner."""
    barred: tuple[str, ...] = ()
    """Files that the goal says to leave alone."""
    deliverables: tuple[Deliverable, ...] = ()
    reads: tuple[str, ...] = ()
    """Files that the goal cites. Every cell is shown them."""
    intent: Intent = field(default_factory=Intent)
    raised: tuple[tuple[str, str], ...] = ()
    """The lists in which `upgrade` raises a version, each with its blob then."""
    tried: tuple[str, str] | None = None
    """The tree with those versions, and the record of the suite's run on it."""


@dataclass(frozen=True)
class ReturnManifest:
    cell: str
    job: str
    start: str
    tree: str
    result: dict[str, str | None]
    files: dict[str, str | None]
    """SHA-256 of each changed file; None for a deleted one."""
    verification: str
    attempts: tuple[str, ...]


@dataclass(frozen=True)
class Accepted:
    tree: str
    verification: str
    concerns: tuple[Concern, ...]
    mended: tuple[Concern, ...] = ()


@dataclass(frozen=True)
class ChangedFile:
    path: str
    sha256: str | None
    cell: str


@dataclass(frozen=True)
class Completion:
    snapshot: str
    tree: str
    files: tuple[ChangedFile, ...]
    wordings: tuple[str, ...]
    concerns: tuple[Concern, ...]
    links: dict[str, str]
    removed: tuple[str, ...] | None = None
    """None in a run from before this was saved."""
    mended: tuple[Concern, ...] = ()
    """Concerns about its ancestors that do not hold in this result."""


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.records = Records(folder)
        self.questions = Questions(self.records)
        self.hints = Hints(self.records)
        self.operations = Operations(self.records)
        self._checkpoint: Checkpoint | None = None

    @property
    def exists(self) -> bool:
        """The checkpoint is a run's first record, so anything else there means that it went missing."""
        return self.records.exists(CHECKPOINT) or bool(self.records.names(layout.TOP_RECORDS))

    @property
    def checkpoint(self) -> Checkpoint:
        if self._checkpoint is None:
            self._checkpoint = self.records.read(CHECKPOINT, Checkpoint)
        return self._checkpoint

    def assume(self, checkpoint: Checkpoint | None) -> None:
        """Work from this checkpoint, without saving it yet. None reads the saved one afresh."""
        self._checkpoint = checkpoint

    def begin(self, goal: Goal, choices: Choices, snapshot: str, worker: str, identity: str) -> None:
        """Assumes a first checkpoint."""
        self.assume(Checkpoint(os.urandom(6).hex(), goal, choices, snapshot, worker, identity))

    def save(self, **changes: Any) -> None:
        checkpoint = replace(self.checkpoint, **changes)
        self.records.replace(CHECKPOINT, checkpoint, keep_old=False)
        self._checkpoint = checkpoint

    def is_built_on(self, other: "Run") -> bool:
        """On the result that it has now."""
        parent = self.checkpoint.parent
        if not other.checkpoint.completion:
            return False
        if parent and parent.name == other.name:
            return parent.completion == other.checkpoint.completion
        return any(
            need.name == other.name and need.change == other.change_id for need in self.checkpoint.needs
        )

    def beside(self, name: str) -> "Run":
        return Run(self.folder.with_name(name))

    @property
    def change_id(self) -> str:
        """Of a completed run. It goes by the changed lines, so it outlasts a move to newer source."""
        lines = self.records.raw(PATCH).split(b"\n")
        return sha256(b"\n".join(line for line in lines if line.startswith((b"+", b"-", b"diff", b"new"))))

    @property
    def changed_files(self) -> list[str]:
        completion = self.records.find(COMPLETION, Completion)
        return [file.path for file in completion.files] if completion else []

    @property
    def committed(self) -> Committed | None:
        """Only if that commit is of the result that it has now."""
        saved = self.checkpoint
        if saved.completion and saved.committed and saved.committed.change == self.change_id:
            return saved.committed
        return None

    def completion(self) -> Completion:
        """The completion, once all that it links to has been found to match."""
        assert self.checkpoint.completion
        if self.records.digest(COMPLETION) != self.checkpoint.completion:
            raise self.records.mismatch(COMPLETION, f"is not the one that {CHECKPOINT} names")
        completion = self.records.read(COMPLETION, Completion)
        self.records.require(completion.links)
        return completion


def settings_fingerprint(settings: Settings) -> str:
    """The user's config file has a say in these, and no other part of a checkpoint shows it."""
    return fingerprint(settings.chosen, settings.limits)


STOPPED = "Stopped before the end. To go on: hornet resume"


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
