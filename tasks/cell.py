"""One step for each cell, each starting from the tree that the last one left."""

from collections.abc import Iterator
from functools import partial

from hornet_pipeline.coding.cells import Assignment
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.loop import work
from hornet_pipeline.coding.results.cell_result import write_empty_return, write_return
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.strategies import load_strategy
from hornet_pipeline.engine.steps import Step
from hornet_pipeline.evidence.layout import return_manifest
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.phases import Phase, cell_step


def steps(session: Session) -> Iterator[Step]:
    def inputs(index: int) -> dict[str, object]:
        return Assignment(session, index).inputs()

    def code(index: int) -> list[str]:
        task = Assignment(session, index)
        if task.is_needless:
            return write_empty_return(task)
        job = Job(
            session, task.cell, task.start, task.criteria(), fingerprint(task.inputs()), task.regressions()
        )
        strategy = load_strategy(session.settings.strategy)
        return write_return(job, work(job, strategy, frozenset(task.rejections.values())))

    before: str = Phase.CHECKS
    for index, cell in enumerate(session.cells):
        name = cell_step(cell.id)
        yield Step(name, (before,), partial(inputs, index), (return_manifest(cell.id),), partial(code, index))
        before = name
