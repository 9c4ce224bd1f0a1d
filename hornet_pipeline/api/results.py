"""What `Project` returns, besides `Result`. Each has the fields that its command prints under --json."""

from dataclasses import dataclass, field
from typing import Any

from hornet_pipeline.concerns import Concern
from hornet_pipeline.report.result import ChangedFile, Commit, Outcome, Question, Result


@dataclass(frozen=True, kw_only=True)
class Questions(Outcome):
    questions: list[Question]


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
class Delivered(Outcome):
    """What `apply --all` and `commit` both say."""

    status: str
    reason: str | None
    left_out: list[LeftOut]
    not_completed: list[str]
    with_concerns: list[str] = field(default_factory=list)
    """Those that were left out for their concerns."""
    concerns: list[Concern] = field(default_factory=list)
    """About what was delivered."""


@dataclass(frozen=True, kw_only=True)
class AppliedAll(Delivered):
    written: list[str]
    runs_written: list[str]
    edited_since: list[str]
    has_clash: bool
    """Some were left out because they do not go together."""


@dataclass(frozen=True, kw_only=True)
class Committed(Delivered):
    branch: str
    commits: list[Commit]
    """Oldest first."""
    already_committed: list[str]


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

    def _not_in_json(self) -> list[str]:
        absent = [name for name in ("checks", "weak_spots", "strength") if getattr(self, name) is None]
        return super()._not_in_json() + absent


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
    cells: list[dict[str, Any]] = field(default_factory=list)
    checks: list[dict[str, Any]] = field(default_factory=list)
    """These three are as a manifest would have them."""
    model_written: list[str] = field(default_factory=list)
    model_tests: dict[str, str] = field(default_factory=dict)
    yaml: str = ""
    _result: Result | None = None

    @property
    def result(self) -> Result | None:
        """Where the run stands. None if the manifest has no runs now."""
        return self._result

    def as_json(self) -> dict[str, Any]:
        if self.result is None:
            return {"status": self.status, "reason": self.reason, "name": self.name}
        if self.exit_code:
            return self.result.as_json()
        return self.result.as_json() | super().as_json()

    def _not_in_json(self) -> list[str]:
        return ["_result"]


@dataclass(frozen=True)
class StaleStep:
    step: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Forecast(Outcome):
    """What a build would do."""

    status: str
    reason: None = None
    name: str = ""
    steps: list[StaleStep] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    yaml: str = ""
    """From `fix`: the manifest that it would save."""
    runs: list["Forecast"] = field(default_factory=list)
    """Of a batch, or those that one goal needs."""

    @classmethod
    def of_batch(cls, runs: list["Forecast"]) -> "Forecast":
        is_stale = any(run.status == "stale" for run in runs)
        return cls(status="stale" if is_stale else "completed", runs=runs)

    def _not_in_json(self) -> list[str]:
        if not self.name:
            return ["name", "steps", "needs", "yaml"]
        if self.yaml:
            return ["runs", "steps", "needs"]
        return ["yaml"] if self.runs else ["runs", "yaml"]


@dataclass(frozen=True, kw_only=True)
class Report(Outcome):
    report: str
    """The page's path, from the root."""
    runs: list[Result] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        if len(self.runs) == 1:
            return self.runs[0].as_json()
        return super().as_json()


@dataclass(frozen=True)
class Kept:
    name: str
    why: str


@dataclass(frozen=True, kw_only=True)
class Cleaned(Outcome):
    removed: list[str]
    kept: list[Kept]
    freed_bytes: int
