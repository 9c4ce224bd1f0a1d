"""The names of a run's steps. Each phase in tasks/ is one step, except that every cell has its own."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

# tasks/ is installed as a subpackage, which a type checker cannot see.
if TYPE_CHECKING:
    from tasks import Phase as Phase
else:
    from hornet_pipeline.tasks import Phase as Phase

UNPLANNED_CELLS = "cells"
"""Stands for the cells' steps while the plan that names them is yet to be made."""


def cell_step(cell_id: str) -> str:
    return f"{Phase.CELL}:{cell_id}"


def step_names(cell_ids: Iterable[str]) -> list[str]:
    """All the steps of a run with these cells, in order."""
    names: list[str] = []
    for phase in Phase:
        if phase == Phase.CELL:
            names += [cell_step(cell_id) for cell_id in cell_ids] or [UNPLANNED_CELLS]
        else:
            names.append(phase)
    return names
