"""A manifest's steps as tasks of a project's own dodo.py."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from hornet_pipeline.api import building
from hornet_pipeline.api.project import Project
from hornet_pipeline.engine import graph
from hornet_pipeline.engine.build_request import validate_goal
from hornet_pipeline.engine.building import build
from hornet_pipeline.engine.dry_run import Forecast, forecast_all
from hornet_pipeline.errors import HornetError
from hornet_pipeline.evidence.layout import PATCH
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.phases import UNPLANNED_CELLS, Phase, step_names

Task = dict[str, Any]


def doit_tasks(manifest: str | Path, project: Project | None = None) -> Callable[[], Iterator[Task]]:
    """In a dodo.py: `task_goal = doit_tasks("goal.yaml")`. The last task's target is the run's patch."""

    def tasks() -> Iterator[Task]:
        from doit.exceptions import InvalidDodoFile

        try:
            owner = project or Project()
            with owner._call() as call:
                goals = building.gather(call, [manifest], (), None)[1]
        except HornetError as error:
            raise InvalidDodoFile(str(error)) from None
        for goal in goals:
            is_alone = len(goals) == 1 and not goal.each
            yield from _GoalTasks(owner, goal).tasks("" if is_alone else f"{goal.name}:")

    tasks.__doc__ = f"Build {manifest} with Hornet"
    return tasks


class _GoalTasks:
    """Receipts say what is up to date, as in `hornet build`. doit's own database plays no part."""

    def __init__(self, project: Project, goal: Goal) -> None:
        self._project = project
        self._goal = goal
        self._forecast: Forecast | None = None

    def tasks(self, prefix: str) -> Iterator[Task]:
        previous = None
        for step in step_names(cell.id for cell in self._goal.cells):
            task: Task = {
                "name": prefix + step,
                "doc": f"The step {step} of {self._goal.name}",
                "actions": [partial(self._build_up_to, step)],
                "uptodate": [_UpToDate(partial(self._why_stale, step), prefix + step, previous)],
            }
            if step == Phase.EXPORT:
                patch = Root(self._project.root).run(self._goal.name).folder / PATCH
                task["targets"] = [portable(patch, Path.cwd())]
            yield task
            previous = prefix + step

    def _why_stale(self, step: str) -> str | None:
        try:
            # At the first step afresh, as one of the user's tasks may have changed the source.
            if self._forecast is None or step == Phase.SNAPSHOT:
                with self._project._call() as call:
                    ((_, self._forecast),) = forecast_all(building.request_for(call), [self._goal], False)
            if step == Phase.EXPORT and not self._forecast and self._project.settings.get("strict"):
                return self._project.status(self._goal.name).reason
        except HornetError as error:
            return str(error)
        for name, why in self._forecast.items():
            if name == step or (step == UNPLANNED_CELLS and name.startswith(f"{Phase.CELL}:")):
                return why
        return None

    def _build_up_to(self, step: str) -> object:
        from doit.exceptions import TaskFailed

        self._forecast = None
        try:
            with self._project._call() as call:
                request = replace(building.request_for(call), last_step=step)
                validate_goal(request, self._goal)
                built = build(request, self._goal, graph.up_to(step))
                if built.stop:
                    raise built.stop
            if (
                step == Phase.EXPORT
                and call.strict
                and (result := self._project.status(self._goal.name)).unproven
            ):
                return TaskFailed(f"{self._goal.name} has concerns:\n{result.reason}")
        except HornetError as error:
            return TaskFailed(f"{self._goal.name}: {error}")
        return True


class _UpToDate:
    """`doit info` prints the `repr` of one that is false."""

    def __init__(self, why_stale: Callable[[], str | None], name: str, previous: str | None) -> None:
        self._why_stale = why_stale
        self._name = name
        self._previous = previous
        self._why: str | None = None

    def configure_task(self, task: Any) -> None:
        """doit calls this. Only now is it known what the user has named the group of tasks."""
        if self._previous:
            task.task_dep.append(task.name.removesuffix(self._name) + self._previous)

    def __call__(self) -> bool:
        self._why = self._why_stale()
        return self._why is None

    def __repr__(self) -> str:
        return f"Hornet: {self._why}" if self._why else "Hornet's receipt"
