"""`Project`: all that the commands do to runs, for programs.

Each method imports what it needs, so that `status` does not pay for a build, nor a build for a report.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from hornet_pipeline.api.call import Call
from hornet_pipeline.api.settings import Settings, choices_from, resolved, with_paths_as_text
from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.delivery import journal
from hornet_pipeline.errors import BadInput, NeedsInspection, from_os_error
from hornet_pipeline.events import Note, Reporter, silent
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.report import views
from hornet_pipeline.report.result import Diff, Question, Result
from hornet_pipeline.sharing import Shared

if TYPE_CHECKING:
    from hornet_pipeline.api.activity import Activity
    from hornet_pipeline.api.background import Background
    from hornet_pipeline.api.results import (
        Applied,
        AppliedAll,
        CheckReport,
        Cleaned,
        Committed,
        Forecast,
        GoalFiles,
        Planned,
        Report,
        Verified,
    )


class Project:
    """The runs under one root. It keeps nothing but its settings, so threads may share one.

    `run` is a run's name, folder or manifest, and may be left out when there is one run. A goal that
    does not complete is a result; what keeps a call from working at all is raised as a `HornetError`.
    """

    def __init__(
        self,
        root: str | Path = ".",
        *,
        cwd: str | Path | None = None,
        on_event: Reporter = silent,
        **settings: Unpack[Settings],
    ) -> None:
        """Relative paths in arguments resolve against `cwd`, or else against the root."""
        self.root = resolved(Path(), root)
        if not self.root.is_dir():
            raise BadInput(f"{self.root} is not a folder.")
        self.cwd = resolved(Path(), cwd) if cwd else self.root
        self.settings = settings = with_paths_as_text(settings)
        self._on_event = on_event
        self._choices = choices_from(settings, self.cwd)

    @cached_property
    def background(self) -> Background:
        from hornet_pipeline.api.background import Background

        return Background(self.root, self.settings, self._call)

    @contextmanager
    def _call(
        self,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
        time_budget: str | float | None = None,
        *,
        frees_room: bool = False,
    ) -> Iterator[Call]:
        """Every call first settles an apply that was interrupted."""
        root, report = Root(self.root), on_event or self._on_event
        shared = Shared(cancellation=cancel or Cancellation())
        if time_budget is not None:
            from hornet_pipeline.engine.time_budget import seconds_in, with_deadline

            shared = with_deadline(shared, seconds_in(time_budget))
        try:
            root.require_own()
            try:
                journal.recover(root, report)
            except OSError:
                if not frees_room:
                    raise
            yield Call(root, self.cwd, self._choices, self.settings.get("strict", False), report, shared)
        except BrokenPipeError:  # the reporter's own
            raise
        except OSError as error:
            raise from_os_error(error) from error

    # Building

    def build(
        self,
        *manifests: str | Path,
        force: Sequence[str] = (),
        jobs: int | None = None,
        cluster: str | None = None,
        sample: int | None = None,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Result:
        """Brings each goal up to date. A folder stands for the manifests in it."""
        from hornet_pipeline.api import building

        with self._call(on_event, cancel, time_budget) as call:
            return building.build(call, manifests, force=force, jobs=jobs, cluster=cluster, sample=sample)

    def dry_run(
        self,
        *manifests: str | Path,
        force: Sequence[str] = (),
        cluster: str | None = None,
        sample: int | None = None,
    ) -> Forecast:
        """The steps that `build` would run, and why."""
        from hornet_pipeline.api import previews

        with self._call() as call:
            return previews.dry_run(call, manifests, force, sample, bool(cluster))

    def plan(
        self,
        manifest: str | Path,
        *,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Planned:
        """Builds up to the frozen checks."""
        from hornet_pipeline.api import previews

        with self._call(on_event, cancel, time_budget) as call:
            return previews.plan(call, manifest)

    def resume(
        self,
        run: str | None = None,
        *,
        retry: Sequence[str] = (),
        cluster: str | None = None,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Result:
        from hornet_pipeline.api import building

        with self._call(on_event, cancel, time_budget) as call:
            return building.resume(call, run, retry, cluster)

    def autowork(
        self,
        goal: str,
        *,
        files: Sequence[str] = (),
        checks: Sequence[Mapping[str, object]] = (),
        name: str | None = None,
        one_cell: bool = False,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Result:
        """Saves a goal in plain words as a manifest, and builds it. `checks` are as in a manifest."""
        from hornet_pipeline.api import new_goals

        with self._call(on_event, cancel, time_budget) as call:
            return new_goals.build_goal(call, new_goals.save_goal(call, goal, files, checks, name, one_cell))

    def revise(
        self,
        run: str | None = None,
        *,
        feedback: str | None = None,
        goal: str | None = None,
        files: Sequence[str] = (),
        retire: Sequence[str] = (),
        template: str = "revision",
        variables: Mapping[str, str | Sequence[str]] | None = None,
        name: str | None = None,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Result:
        """Saves a follow-up manifest beside the run's own, and builds it."""
        from hornet_pipeline.api import new_goals

        draft = new_goals.Draft.of(template, goal, files, variables or {}, name)
        with self._call(on_event, cancel, time_budget) as call:
            return new_goals.build_goal(*new_goals.save_revision(call, run, draft, feedback, retire))

    def fix(
        self,
        *tests: str,
        suite: str | None = None,
        force: Sequence[str] = (),
        jobs: int | None = None,
        cluster: str | None = None,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Result:
        """Runs the tests, saves a manifest for each cause of failure, and builds them."""
        from hornet_pipeline.api import new_goals

        with self._call(on_event, cancel, time_budget) as call:
            return new_goals.fix(call, tests, suite, force, jobs, cluster)

    def dry_run_fix(self, *tests: str, suite: str | None = None) -> Forecast:
        """The manifests that `fix` would save."""
        from hornet_pipeline.api import new_goals

        with self._call() as call:
            return new_goals.forecast_fixes(call, tests, suite)

    def notify(self, result: Result) -> None:
        """Runs the `on_stop` of the user's config file, as the commands do when a build ends."""
        from hornet_pipeline.api import on_stop

        on_stop.notify(self.root, result, self._on_event)

    # Steering

    def answer(self, run: str | None, question: str, text: str) -> Result:
        """Starts nothing. If the result is `running`, the build takes the answer up."""
        from hornet_pipeline.engine import steering

        with self._call() as call:
            found = call.run(run)
            is_running = steering.answer(call.root, found, question, text)
            return views.result_of(call.root, found).with_extras(running=is_running)

    def hint(self, run: str | None, text: str) -> Result:
        """Starts nothing. If the result is `running`, the next request shows the hint."""
        from hornet_pipeline.engine import steering

        with self._call() as call:
            found = call.run(run)
            steering.hint(call.root, found, text)
            return views.state(call.root, found)

    def stop(self, run: str | None = None) -> Result:
        """Pauses a run that any process is building, and returns once it has paused."""
        from hornet_pipeline.engine import steering

        with self._call() as call:
            held = [each for each in call.root.running_runs() if run in (None, each.name)]
            found = held[0] if len(held) == 1 else call.run(run)
            was_running = steering.stop(call.root, found)
            if found.exists:
                state = views.state(call.root, call.root.run(found.name))
            else:
                state = views.brief_result(call.root, found, "paused", "Stopped before its first step.")
            return state.with_extras(was_running=was_running)

    # Looking

    def names(self) -> list[str]:
        """Of all runs."""
        return [run.name for run in Root(self.root).runs()]

    def runs(self, run: str | None = None) -> list[Result]:
        """Where all runs stand, or those of one manifest."""
        from hornet_pipeline.report import status_cache

        with self._call() as call:
            found = call.runs(run, may_be_none=True)
            if len(found) == 1:
                return [_status(call.root, found[0])]
            return status_cache.states(call.root, found)

    def status(self, run: str | None = None) -> Result:
        with self._call() as call:
            return _status(call.root, call.run(run))

    def activity(self, name: str | None = None) -> dict[str, Activity]:
        """What each running goal is doing now, by name, whichever process builds it."""
        from hornet_pipeline.api.activity import read_activity

        root = Root(self.root)
        running = [run for run in root.running_runs() if name in (None, run.name)]
        return {run.name: read_activity(root.event_log(run)) for run in running}

    def diff(
        self,
        run: str | None = None,
        *,
        verified: bool = False,
        own: bool = False,
        on_event: Reporter | None = None,
    ) -> Diff:
        """The patch, or an unfinished goal's best attempt. `verified`: the last patch that completed.

        A revision's has all that `apply` would write, or with `own` only its own change.
        """
        with self._call(on_event) as call:
            root, found = call.root, call.run(run)
            result = views.result_of(root, found)
            patch = views.verified_patch(root, found) if verified else views.patch_of(root, found, own)
            if result.status != "completed" and not verified:
                status = "running" if root.is_held(found) else result.status
                shown = "This is its best attempt." if patch else "It has changed nothing so far."
                call.report(
                    Note(views.with_way_back(found, f"{found.name} is not completed ({status}). {shown}"))
                )
            return Diff(**vars(result), patch=patch.decode(errors="surrogateescape"))

    def questions(self, run: str | None = None) -> list[Question]:
        with self._call() as call:
            found, runs = [], call.runs(run, may_be_none=True)
            for each in runs:
                try:
                    found += [replace(question, run=each.name) for question in views.questions(each)]
                except BadInput as error:  # of a newer format
                    if len(runs) == 1:
                        raise
                    call.report(Note(f"Left out {each.name}: {error}"))
            return found

    def verify(
        self,
        run: str | None = None,
        *,
        strength: bool = False,
        max_mutations: int | None = None,
        max_seconds: int | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Verified:
        """Validates the evidence and reruns the frozen checks, with no model."""
        from hornet_pipeline.api import checking

        with self._call(on_event, cancel) as call:
            return checking.verify(call, call.run(run), strength, max_mutations, max_seconds)

    def check(
        self,
        *manifests: str | Path,
        junit: str | Path | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> CheckReport:
        """Runs the manifests' own checks on the source as it stands. It needs no model, and saves no run."""
        from hornet_pipeline.api import checking

        with self._call(on_event, cancel) as call:
            return checking.check(call, manifests, junit)

    def goal_files(self, run: str | None = None) -> GoalFiles:
        from hornet_pipeline.api import reviewing

        with self._call() as call:
            return reviewing.goal_files(call.root, call.run(run))

    def report(self, run: str | None = None) -> Report:
        """Writes the HTML report; for several runs, also a page that links theirs."""
        from hornet_pipeline.api import reviewing

        with self._call() as call:
            return reviewing.write_report(call.root, call.runs(run))

    def markdown(self, run: str | None = None) -> str:
        """The text of a pull request: for the run and its ancestors, or for all runs."""
        from hornet_pipeline.api import reviewing

        with self._call() as call:
            return reviewing.markdown_of(call.root, call.runs(run))

    # Delivering

    def apply(self, run: str | None = None, *, on_event: Reporter | None = None) -> Applied:
        from hornet_pipeline.api import delivering

        with self._call(on_event) as call:
            return delivering.apply(call, call.run(run))

    def apply_all(self, *, with_concerns: bool = False, on_event: Reporter | None = None) -> AppliedAll:
        """Results that have concerns are left out, unless `with_concerns`."""
        from hornet_pipeline.api import delivering

        with self._call(on_event) as call:
            return delivering.apply_all(call, with_concerns)

    def commit(
        self,
        run: str | None = None,
        *,
        branch: str,
        hooks: str | None = None,
        on_event: Reporter | None = None,
    ) -> Committed:
        """A git commit of the result on `branch`, after those of its ancestors. Raises if it cannot be made.

        A repository with git hooks needs `hooks`, "run" or "skip", here or in the config file.
        """
        from hornet_pipeline.api import delivering

        with self._call(on_event) as call:
            return delivering.commit(call, call.run(run), branch, with_concerns=True, hooks=hooks)

    def commit_all(
        self,
        *,
        branch: str,
        with_concerns: bool = False,
        hooks: str | None = None,
        on_event: Reporter | None = None,
    ) -> Committed:
        """One commit for each completed goal that goes with the others, as `apply_all` would choose them."""
        from hornet_pipeline.api import delivering

        with self._call(on_event) as call:
            return delivering.commit(call, None, branch, with_concerns, hooks)

    def undo(self, run: str | None = None) -> Applied:
        from hornet_pipeline.api import delivering

        with self._call() as call:
            return delivering.undo(call, call.run(run))

    def clean(
        self, run: str | None = None, *, force: bool = False, confirm: Callable[[str], bool] | None = None
    ) -> Cleaned:
        """Removes one run, or all that are safe to remove. `confirm` is shown what would go."""
        from hornet_pipeline.api import delivering

        # An interrupted apply may need the room that this is to make.
        with self._call(frees_room=True) as call:
            return delivering.clean(call, run, force, confirm)


def _status(root: Root, run: Run) -> Result:
    """Showing a state succeeds, whichever it is, unless the state itself is in doubt."""
    state = views.state(root, run)
    if state.status == NeedsInspection.status:
        return replace(state, exit_code=NeedsInspection.exit_code)
    return state
