"""A manifest's steps as tasks of a project's own dodo.py."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from hornet_pipeline.api import building
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.project import Project
from hornet_pipeline.engine import graph
from hornet_pipeline.engine.build_request import BuildRequest, validate_goal
from hornet_pipeline.engine.building import build
from hornet_pipeline.engine.dry_run import Forecast, forecast_all
from hornet_pipeline.errors import HornetError
from hornet_pipeline.evidence.layout import PATCH
from hornet_pipeline.manifest.fields import portable
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.phases import UNPLANNED_CELLS, Phase, step_names

Task = dict[str, Any]


class _Dodo:
    """The goals of one dodo.py. A goal may need one that another call of `doit_tasks` declares."""

    def __init__(self) -> None:
        self.declared: list[Callable[[], Path]] = []
        """Manifests and folders. They are looked up late, as doit changes the current folder."""
        self.owners: dict[Path, object] = {}
        """By a run's folder, the call whose tasks build it."""
        self._last_tasks: dict[Path, str] = {}
        self._first_tasks: dict[Path, list[Any]] = {}
        """By a run's folder, those that wait for it."""

    def declares(self, manifest: Path) -> bool:
        return any(where() in (manifest, manifest.parent) for where in self.declared)

    def add_first_task(self, task: Any, prerequisites: list[Path]) -> None:
        for run in prerequisites:
            self._first_tasks.setdefault(run, []).append(task)
            if run in self._last_tasks:
                task.task_dep.append(self._last_tasks[run])

    def add_last_task(self, task: Any, run: Path) -> None:
        self._last_tasks[run] = task.name
        for waiting in self._first_tasks.get(run, ()):
            if task.name not in waiting.task_dep:
                waiting.task_dep.append(task.name)


def _where(manifest: str | Path, project: Project | None) -> Path:
    return ((project.cwd if project else Path.cwd()) / manifest).resolve()


def doit_tasks(manifest: str | Path, project: Project | None = None) -> Callable[[], Iterator[Task]]:
    """In a dodo.py: `task_goal = doit_tasks("goal.yaml")`. The last task's target is the run's patch."""
    dodo: _Dodo = inspect.stack(0)[1].frame.f_globals.setdefault("_hornet_dodo", _Dodo())
    dodo.declared.append(partial(_where, manifest, project))

    def tasks() -> Iterator[Task]:
        from doit.exceptions import InvalidDodoFile

        try:
            owner = project or Project()
            with owner._call() as call:
                request, goals, _ = building.gather(call, [manifest], (), None)
        except HornetError as error:
            raise InvalidDodoFile(str(error)) from None
        named = [goal for goal in goals if goal.name not in request.came_along]
        for goal in goals:
            if goal not in named and dodo.declares(call.root.locate(goal.manifest)):
                continue
            if dodo.owners.setdefault(call.root.run(goal.name).folder, tasks) is tasks:
                is_alone = [goal] == named and not goal.each
                yield from _GoalTasks(owner, goal, request, dodo).tasks("" if is_alone else f"{goal.name}:")

    tasks.__doc__ = f"Build {manifest} with Hornet"
    return tasks


class _GoalTasks:
    """Receipts say what is up to date, as in `hornet build`. doit's own database plays no part."""

    def __init__(self, project: Project, goal: Goal, gathered: BuildRequest, dodo: _Dodo) -> None:
        self._project = project
        self._goal = goal
        self._gathered = gathered
        self._dodo = dodo
        self._forecast: Forecast | None = None

    def tasks(self, prefix: str) -> Iterator[Task]:
        for previous, step in pairwise(["", *step_names(cell.id for cell in self._goal.cells)]):
            link = partial(self._link, step, previous)
            task: Task = {
                "name": f"{prefix}{step}",
                "doc": f"The step {step} of {self._goal.name}",
                "actions": [partial(self._build_up_to, step)],
                "uptodate": [_UpToDate(partial(self._why_stale, step), link)],
            }
            if step == Phase.EXPORT:
                task["targets"] = [portable(self._folder_of(self._goal.name) / PATCH, Path.cwd())]
            yield task

    def _link(self, step: str, previous: str, task: Any) -> None:
        if previous:
            task.task_dep.append(task.name.removesuffix(step) + previous)
        else:
            prerequisites = self._gathered.prerequisites[self._goal.name]
            self._dodo.add_first_task(task, list(map(self._folder_of, prerequisites)))
        if step == Phase.EXPORT:
            self._dodo.add_last_task(task, self._folder_of(self._goal.name))

    def _folder_of(self, name: str) -> Path:
        return self._gathered.root.run(name).folder

    def _request(self, call: Call) -> BuildRequest:
        gathered = self._gathered
        return replace(
            building.request_for(call), manifests=gathered.manifests, prerequisites=gathered.prerequisites
        )

    def _why_stale(self, step: str) -> str | None:
        try:
            # At the first step afresh, as one of the user's tasks may have changed the source.
            if self._forecast is None or step == Phase.SNAPSHOT:
                with self._project._call() as call:
                    ((_, self._forecast),) = forecast_all(self._request(call), [self._goal], False)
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
                request = replace(self._request(call), last_step=step)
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

    def __init__(self, why_stale: Callable[[], str | None], link: Callable[[Any], None]) -> None:
        self._why_stale = why_stale
        self._link = link
        self._why: str | None = None

    def configure_task(self, task: Any) -> None:
        """doit calls this. Only now is it known what the user has named the group of tasks."""
        self._link(task)

    def __call__(self) -> bool:
        self._why = self._why_stale()
        return self._why is None

    def __repr__(self) -> str:
        return f"Hornet: {self._why}" if self._why else "Hornet's receipt"
