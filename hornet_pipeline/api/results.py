"""What `Project` returns. Each has the fields that its command prints under --json."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from hornet_pipeline.concerns import Concern
from hornet_pipeline.evidence.run import Usage
from hornet_pipeline.report.views import is_being_built as is_being_built


@dataclass(frozen=True, kw_only=True)
class Outcome:
    exit_code: int = 0
    """What the command would exit with."""
    _json: str = field(default="{}", repr=False, compare=False)

    @classmethod
    def from_json(cls, data: dict[str, Any], exit_code: int = 0) -> Self:
        text = json.dumps(data)
        return msgspec.convert(json.loads(text) | {"exit_code": exit_code, "_json": text}, cls)

    def as_json(self) -> dict[str, Any]:
        """The object that --json prints."""
        data: dict[str, Any] = json.loads(self._json)
        return data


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


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    """Where a run stands; or, with `runs`, several."""

    status: str
    reason: str | None = None
    name: str = ""
    run_dir: str = ""
    manifest: str = ""
    phase: str = ""
    strategy: str = ""
    changed: list[str] = field(default_factory=list)
    brings: list[str] = field(default_factory=list)
    would_write: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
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
    usage: Usage = field(default_factory=Usage)
    running: bool = False
    outdated: bool = False
    runs: list["Result"] = field(default_factory=list)

    @classmethod
    def from_json(cls, data: dict[str, Any], exit_code: int = 0) -> Self:
        """A batch has the concerns of all its runs, so that no caller takes it for clean."""
        if "runs" not in data:
            return super().from_json(data, exit_code)
        runs = [Result.from_json(run) for run in data["runs"]]
        concerns = [concern for run in runs for concern in run.concerns]
        return cls(
            status=data["status"],
            reason=data["reason"],
            runs=runs,
            concerns=concerns,
            unproven=bool(concerns),
            exit_code=exit_code,
            _json=json.dumps(data),
        )

    @property
    def is_being_built(self) -> bool:
        """Its `status` is then "paused", which is what a kill would leave."""
        return is_being_built({"running": self.running, "status": self.status})


@dataclass(frozen=True, kw_only=True)
class Diff(Result):
    patch: str

    @property
    def patch_bytes(self) -> bytes:
        """Exact, for `git apply`."""
        return self.patch.encode(errors="surrogateescape")


@dataclass(frozen=True, kw_only=True)
class Applied(Result):
    written: list[str]
    runs_written: list[str]
    merged: bool


@dataclass(frozen=True)
class LeftOut:
    name: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class AppliedAll(Outcome):
    status: str
    reason: str | None
    written: list[str]
    runs_written: list[str]
    left_out: list[LeftOut]
    not_completed: list[str]
    edited_since: list[str]
    has_clash: bool
    """Some were left out because they do not go together."""
    with_concerns: list[str] = field(default_factory=list)
    """Those that were left out for their concerns."""
    concerns: list[Concern] = field(default_factory=list)
    """About what was written."""


@dataclass(frozen=True)
class Commit:
    name: str
    """The run's."""
    commit: str
    files: list[str]
    withheld: list[str]
    """Files of the patch that are not in the commit: git ignores them, or they are private."""


@dataclass(frozen=True, kw_only=True)
class Committed(Outcome):
    status: str
    reason: str | None
    branch: str
    commits: list[Commit]
    """Oldest first."""
    left_out: list[LeftOut]
    not_completed: list[str]
    already_committed: list[str]
    with_concerns: list[str] = field(default_factory=list)
    """Those that were left out for their concerns."""
    concerns: list[Concern] = field(default_factory=list)
    """About what was committed."""


@dataclass(frozen=True)
class CheckResult:
    id: str
    label: str
    passed: bool
    detail: str


@dataclass(frozen=True, kw_only=True)
class Verified(Result):
    verified: bool
    checks: list[CheckResult] | None = None
    """None for a run that is not completed."""
    weak_spots: list[dict[str, Any]] | None = None
    strength: dict[str, Any] | None = None


@dataclass(frozen=True)
class GoalChecks:
    name: str
    manifest: str
    passed: bool
    reason: str | None
    """Why it cannot pass, whatever its checks say: it has none, or they could not be run."""
    checks: list[CheckResult]


@dataclass(frozen=True, kw_only=True)
class CheckReport(Outcome):
    status: str
    reason: str | None
    goals: list[GoalChecks]


@dataclass(frozen=True)
class ChangedFile:
    path: str
    sha256: str | None
    cell: str
    revision: str


@dataclass(frozen=True, kw_only=True)
class GoalFiles(Result):
    files: list[ChangedFile]


@dataclass(frozen=True, kw_only=True)
class Planned(Outcome):
    status: str
    """ "planned", or why planning stopped."""
    reason: str | None
    name: str
    files: list[str] = field(default_factory=list)
    model_written: list[str] = field(default_factory=list)
    model_tests: dict[str, str] = field(default_factory=dict)
    yaml: str = ""


@dataclass(frozen=True)
class StaleStep:
    step: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Forecast(Outcome):
    """What a build would do."""

    status: str
    name: str = ""
    steps: list[StaleStep] = field(default_factory=list)
    yaml: str = ""
    """From `fix`: the manifest that it would save."""
    runs: list["Forecast"] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Report(Outcome):
    report: str
    """The page's path, from the root."""


@dataclass(frozen=True)
class Kept:
    name: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Cleaned(Outcome):
    removed: list[str]
    kept: list[Kept]
    freed_bytes: int
