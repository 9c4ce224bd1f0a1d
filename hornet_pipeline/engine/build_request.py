"""What a command asks to have built, and all that can be found wrong with it before anything is written."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hornet_pipeline.checks.open_checker import site_for
from hornet_pipeline.errors import BadInput, NeedsInspection
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.ancestry import goal_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import NeedCause
from hornet_pipeline.evidence.snapshots import outside_paths
from hornet_pipeline.manifest import path_typos
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import written_in
from hornet_pipeline.manifest.settings import Choices, resolve
from hornet_pipeline.report import views
from hornet_pipeline.sharing import ALONE, Shared
from hornet_pipeline.source.scope import matches


@dataclass(frozen=True)
class BuildRequest:
    """What was asked on the command line."""

    root: Root
    choices: Choices
    report: Reporter
    force: Sequence[str] = ()
    """Cells to redo."""
    manifests: Sequence[Path] = ()
    """Those that are about to have runs, and so are no part of a snapshot."""
    matches: frozenset[str] = frozenset()
    """The values of `for_each` that are being built."""
    shared: Shared = ALONE
    retry: Sequence[str] = ()
    """Operations in doubt that `resume` may run again."""
    last_step: str | None = None
    """To stop within a phase that has several steps."""
    sources: dict[Path, path_typos.SourceFiles] = field(default_factory=dict, compare=False)
    """So that many goals list their project once."""
    prerequisites: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each goal that is being built, those among them that its manifest has it build on."""
    came_along: frozenset[str] = frozenset()
    """The goals that are being built only because another needs them."""
    found_needs: Mapping[str, NeedCause] = field(default_factory=dict)
    """Results that a batch has just found this goal to need."""

    def for_goal(self, goal: Goal) -> "BuildRequest":
        return replace(self, force=(), last_step=None) if goal.name in self.came_along else self

    @property
    def cluster(self) -> str | None:
        return self.shared.lease.cluster.address if self.shared.lease else None


LEAST_PROMPT = 400
"""Characters that any coding request needs besides the goal and the task."""


def validate_goal(request: BuildRequest, goal: Goal, on_cluster: bool = False) -> None:
    root = request.root
    settings = resolve(goal, request.choices)
    outside_paths(root, goal, settings)
    if not on_cluster and site_for(root, settings, request.shared).local and goal.python:
        from hornet_pipeline.workers import toolchain

        toolchain.local(root.locate(goal.source), goal.python, goal.setup, (), ())
    _require_own_name(root, goal)
    _require_room(root, goal, settings.limits.context_chars)
    _require_meant_files(request, goal)
    if request.for_goal(goal).force:
        _require_cells(root, goal, request.force)


def validate_goals(request: BuildRequest, goals: Sequence[Goal], on_cluster: bool) -> None:
    by_name: dict[str, Goal] = {}
    for goal in goals:
        with suppress(NeedsInspection):  # a damaged run stops only its own goal
            validate_goal(request, goal, on_cluster)
        other = by_name.setdefault(goal.name.lower(), goal)
        if other is goal:
            continue
        both = f"{other.manifest} and {goal.manifest} are both"
        if other.manifest == goal.manifest:
            both = f"{goal.manifest}: two values of for_each give runs that are"
        raise BadInput(f"{both} named {goal.name}. Give one another `name`.")


def _require_own_name(root: Root, goal: Goal) -> None:
    run = root.run(goal.name)
    if not run.exists:
        return
    manifest, owner = root.locate(goal.manifest), root.locate(run.checkpoint.goal.manifest)
    if owner != manifest and owner.exists():
        raise BadInput(
            f"{manifest.name}: the run {goal.name} belongs to {owner}. Give this goal another `name`."
        )


def _require_meant_files(request: BuildRequest, goal: Goal) -> None:
    root = request.root
    folder = root.locate(goal.source)
    if not folder.is_dir():
        return
    source = request.sources.setdefault(folder, path_typos.SourceFiles(folder))
    missing = path_typos.missing_entries(goal, source)
    own = _made_or_removed(root, goal) if missing else []
    mistakes = []
    for key, entry in missing:
        if not matches(own, entry) and (mistake := path_typos.mistake(goal, source, key, entry)):
            mistakes.append(f"{written_in(goal, root.path, key, entry)}: {mistake}")
    if mistakes:
        raise BadInput("\n".join(mistakes))


def _made_or_removed(root: Root, goal: Goal) -> list[str]:
    """Files that the source may lack because of the goal's own result, or one that it builds on."""
    paths = []
    for member in goal_chain(root, goal):
        if member.needs:
            return ["**"]
        run = root.run(member.name)
        if run.exists and run.checkpoint.completion:
            paths += run.changed_files
        elif member is not goal:
            paths += member.files or ["**"]
    return paths


def _require_room(root: Root, goal: Goal, context_chars: int) -> None:
    longest_task = max((len(cell.task) for cell in goal.cells), default=0)
    needed = LEAST_PROMPT + len(goal.text) + longest_task
    if needed > context_chars:
        raise BadInput(
            f"{root.locate(goal.manifest).name}: the goal cannot fit in a request: "
            f"context_chars is {context_chars}, and it needs over {needed}. "
            "Raise --context-chars, or shorten the goal."
        )


def _require_cells(root: Root, goal: Goal, names: Sequence[str]) -> None:
    run, cells = root.run(goal.name), goal.cells
    if not cells and run.exists:
        cells = views.cells_of(run)
    known = [cell.id for cell in cells]
    unknown = [name for name in names if name not in known]
    if unknown:
        listed = ", ".join(known) or "none yet"
        raise BadInput(f"--force {unknown[0]}: there is no such cell. The cells: {listed}")
