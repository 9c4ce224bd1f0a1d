"""The files in tasks/, compiled into a doit graph.

doit's own database is saved only when doit ends, so after a kill it would repeat everything. Here
it lives in memory, and each task's `uptodate` asks the receipt that the step wrote as it ended.
"""

import importlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from hornet_pipeline.evidence import receipts
from hornet_pipeline.phases import UNPLANNED_CELLS, Phase

if TYPE_CHECKING:
    from hornet_pipeline.coding.session import Session


Passes = Sequence[Sequence[Phase]]
"""doit runs once for each: the baseline need not wait for the planner's imports, and the plan names the cells."""
_UP_TO_PLAN = ((Phase.SNAPSHOT, Phase.BASELINE), (Phase.PLAN,))
BEFORE_CODING = (*_UP_TO_PLAN, (Phase.CHECKS,))
WHOLE = (*_UP_TO_PLAN, (Phase.CHECKS, Phase.CELL, Phase.ACCEPT, Phase.EXPORT))


@dataclass(frozen=True)
class Step:
    """What a file in tasks/ declares."""

    name: str
    after: tuple[str, ...]
    inputs: Callable[[], Mapping[str, object]]
    """All that the step depends on, by names that `--dry-run` can show."""
    targets: tuple[str, ...]
    action: Callable[[], Iterable[str] | None]
    """Writes the targets, and may return further records for the receipt to cover."""


def up_to(step: str) -> Passes:
    """Those that reach the step's phase."""
    last = Phase.CELL if step == UNPLANNED_CELLS else Phase(step.partition(":")[0])
    needed = list(Phase)[: list(Phase).index(last) + 1]
    passes = [tuple(phase for phase in phases if phase in needed) for phases in WHOLE]
    return tuple(phases for phases in passes if phases)


def steps_of(session: "Session", phases: Sequence[Phase]) -> Iterator[Step]:
    for phase in phases:
        yield from importlib.import_module(f"hornet_pipeline.tasks.{phase}").steps(session)


def why_stale(session: "Session", step: Step) -> str | None:
    return receipts.why_stale(session.records, step.name, receipts.hashed(step.inputs()))


def run_phases(
    session: "Session", phases: Sequence[Phase], starting: Callable[[Step], None], last_step: str | None
) -> None:
    """Runs the steps that are not up to date, and raises whatever stopped one."""
    from doit.control import TaskControl
    from doit.dependency import Dependency, SqliteDB
    from doit.exceptions import TaskFailed
    from doit.reporter import ZeroReporter
    from doit.runner import Runner
    from doit.task import Task

    stops: list[Exception] = []

    def task(step: Step, names: set[str]) -> Any:
        def action() -> object:
            try:
                inputs = receipts.hashed(step.inputs())
                starting(step)
                receipts.withdraw(session.records, step.name)
                receipts.issue(session.records, step.name, inputs, [*step.targets, *(step.action() or ())])
            except Exception as error:  # doit would turn it into a traceback
                stops.append(error)
                return TaskFailed(str(error))
            return True

        return Task(
            step.name,
            [action],
            targets=[str(session.run.folder / name) for name in step.targets],
            task_dep=[name for name in step.after if name in names],
            uptodate=[lambda: why_stale(session, step) is None],
            io={"capture": False},
        )

    steps = list(steps_of(session, phases))
    names = [step.name for step in steps]
    if last_step in names:
        steps = steps[: names.index(last_step) + 1]
    control = TaskControl([task(step, {other.name for other in steps}) for step in steps])
    control.process(None)
    Runner(Dependency(SqliteDB, ":memory:"), ZeroReporter(None, {})).run_all(control.task_dispatcher())
    if stops:
        raise stops[0]
