"""One step for each cell, each starting from the tree that the last one left."""

from collections.abc import Iterator
from functools import partial

from hornet_pipeline.coding.cells import CellInputs, write_empty_return, write_return
from hornet_pipeline.coding.job import open_job
from hornet_pipeline.coding.loop import AttemptLoop
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence.layout import return_manifest
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.phases import Phase, cell_step


def steps(session: Session) -> Iterator[Step]:
    def inputs(index: int) -> dict[str, object]:
        return CellInputs(session, index).by_name()

    def code(index: int) -> list[str]:
        given = CellInputs(session, index)
        if given.is_needless:
            return write_empty_return(given)
        assignment = given.assignment()
        job = open_job(session.run, assignment, fingerprint(given.by_name())[:8])
        winner = AttemptLoop(session, job).run()
        return write_return(assignment.cell, job, winner)

    before: str = Phase.CHECKS
    for index, cell in enumerate(session.cells):
        name = cell_step(cell.id)
        yield Step(name, (before,), partial(inputs, index), (return_manifest(cell.id),), partial(code, index))
        before = name
