"""What one call of a `Project` method works with. Calls share nothing, so any thread may make one."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from hornet_pipeline.api.settings import resolved
from hornet_pipeline.errors import BadInput, Failed, Waiting
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.root import Root, only_run
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report.result import Result
from hornet_pipeline.sharing import Shared

R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Call:
    root: Root
    folder: Path
    """Relative paths resolve against it."""
    choices: Choices
    strict: bool
    report: Reporter
    shared: Shared = field(default_factory=Shared)

    def path(self, given: str | Path) -> Path:
        return resolved(self.folder, given)

    def run(self, given: str | None) -> Run:
        return only_run(self.runs(given), given)

    def runs(self, given: str | None, *, may_be_none: bool = False) -> list[Run]:
        """The runs that RUN names, or all of them."""
        if given == "":  # as the name of a batch's result is
            raise BadInput("The run's name is empty. Name one run.")
        if given is not None:
            return self.root.find_all(given, self.path(given))
        return self.root.runs() if may_be_none else self.root.find_all(None)

    def with_exit_code(self, result: R, code: int) -> R:
        """With `code`, unless `strict` makes a worse one of it."""
        if self.strict and result.unproven and code in (0, Waiting.exit_code):
            code = Failed.exit_code
        return replace(result, exit_code=code)
