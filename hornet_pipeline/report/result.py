"""Where a run stands, as every front end is told it, and the one way from a result to its JSON."""

from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import Enum
from typing import Any, Self

import msgspec

from hornet_pipeline.checks.findings import Behaviour, Measured
from hornet_pipeline.concerns import Concern
from hornet_pipeline.errors import HornetError, Paused
from hornet_pipeline.evidence.run import Usage
from hornet_pipeline.manifest.intent import Intent


def to_json(value: Any) -> Any:
    if isinstance(value, Outcome):
        return value.as_json()
    if isinstance(value, Question | Commit):
        empty = [name for name in ("choices", "run", "folded") if not getattr(value, name, None)]
        return fields_to_json(value, *empty)
    if is_dataclass(value):
        return fields_to_json(value)
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, Enum):
        return value.value
    return value


def fields_to_json(record: Any, *left_out: str) -> dict[str, Any]:
    names = [each.name for each in fields(record) if each.name not in left_out]
    return {name: to_json(getattr(record, name)) for name in names}


@dataclass(frozen=True, kw_only=True)
class Outcome:
    exit_code: int = 0
    """What the command would exit with."""

    def as_json(self) -> dict[str, Any]:
        """The object that --json prints."""
        return fields_to_json(self, "exit_code", *self._not_in_json())

    def _not_in_json(self) -> list[str]:
        return []


@dataclass(frozen=True)
class CellState:
    id: str
    status: str
    attempts: int


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    answer: str | None = None
    choices: list[str] = field(default_factory=list)
    """If there are any, the answer must be one of them."""
    run: str | None = None
    """Only from `Project.questions`."""


@dataclass(frozen=True)
class Hint:
    text: str
    seen: bool


@dataclass(frozen=True)
class ChangedFile:
    path: str
    sha256: str | None
    cell: str
    revision: str


@dataclass(frozen=True)
class Commit:
    name: str
    """The run's."""
    commit: str
    files: list[str]
    withheld: list[str]
    """Files of the patch that are not in the commit: git ignores them, or they are private."""
    folded: list[str] = field(default_factory=list)
    """The runs of feedback on it that are part of this commit."""


@dataclass(frozen=True)
class OnBranch:
    branch: str
    commit: str


_EXTRAS = ("running", "outdated", "was_running", "report")
"""Fields that only some commands look up. The others' JSON leaves them out."""


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    """Where a run stands; or, with `runs`, several. `views.result_of` reads it from the evidence."""

    status: str
    reason: str | None = None
    name: str = ""
    run_dir: str = ""
    manifest: str = ""
    phase: str = ""
    strategy: str = ""
    changed: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    committed: OnBranch | None = None
    brings: list[str] = field(default_factory=list)
    would_write: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    intent: Intent | None = None
    """None until the checks are frozen."""
    unproven: bool = False
    concerns: list[Concern] = field(default_factory=list)
    applied: bool = False
    edited_since: bool = False
    has_verified_patch: bool = False
    chain: list[str] = field(default_factory=list)
    cells: list[CellState] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)
    already_failing: list[str] = field(default_factory=list)
    still_failing: list[str] = field(default_factory=list)
    flaky: list[str] = field(default_factory=list)
    measures: list[Measured] = field(default_factory=list)
    behaviour: Behaviour | None = None
    """None until the run is completed."""
    usage: Usage = field(default_factory=Usage)
    running: bool = False
    outdated: bool = False
    was_running: bool = False
    """From `stop`."""
    report: str = ""
    """From `report`: the path of its page, from the root."""
    runs: list["Result"] = field(default_factory=list)
    _extras: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @classmethod
    def of_batch(cls, runs: list["Result"], status: str = "completed", reason: str | None = None) -> Self:
        """It has the concerns of all its runs, so that no caller takes it for clean."""
        concerns = [concern for run in runs for concern in run.concerns]
        return cls(status=status, reason=reason, runs=runs, concerns=concerns, unproven=bool(concerns))

    @classmethod
    def of_error(cls, error: HornetError) -> Self:
        return cls(status=error.status, reason=str(error), exit_code=error.exit_code)

    @classmethod
    def from_json(cls, data: dict[str, Any], exit_code: int = 0) -> Self:
        """For a result that another process has saved."""
        if "runs" in data:
            runs = [Result.from_json(run) for run in data["runs"]]
            return replace(cls.of_batch(runs, data["status"], data["reason"]), exit_code=exit_code)
        extras = [name for name in _EXTRAS if name in data]
        return msgspec.convert(data | {"exit_code": exit_code, "_extras": extras}, cls)

    def with_extras(self, **extras: Any) -> Self:
        return replace(self, **extras, _extras=(*self._extras, *extras))

    @property
    def has_evidence(self) -> bool:
        """False for a batch, an error, and a run that is damaged or was never started."""
        return bool(self.phase)

    @property
    def is_being_built(self) -> bool:
        """Its `status` is then "paused", which is what a kill would leave."""
        return self.running and self.status == Paused.status

    @property
    def open_questions(self) -> list[Question]:
        return [question for question in self.questions if question.answer is None]

    def _not_in_json(self) -> list[str]:
        if self.has_evidence:
            return ["runs", "_extras", *(name for name in _EXTRAS if name not in self._extras)]
        shown = ["status", "reason", *self._extras]
        if self.name:
            shown += ["name", "run_dir"]
        elif self.runs or self.status == "completed":  # a batch, which may be empty
            shown.append("runs")
        return [each.name for each in fields(self) if each.name not in shown]


@dataclass(frozen=True, kw_only=True)
class Diff(Result):
    patch: str

    @property
    def patch_bytes(self) -> bytes:
        """Exact, for `git apply`."""
        return self.patch.encode(errors="surrogateescape")
