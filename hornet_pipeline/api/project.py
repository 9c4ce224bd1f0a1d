"""`Project`: all that the commands do to runs, for programs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Unpack

from hornet_pipeline.api import building, checking, committing, delivering, new_goals, notifying, reviewing
from hornet_pipeline.api.activity import Activity, read_activity, stamp
from hornet_pipeline.api.background import Background
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.drafting import Draft
from hornet_pipeline.api.results import (
    Applied,
    AppliedAll,
    CheckReport,
    Cleaned,
    Committed,
    Diff,
    Forecast,
    GoalFiles,
    Planned,
    Question,
    Report,
    Result,
    Verified,
)
from hornet_pipeline.api.settings import Settings, choices_from, resolved, with_paths_as_text
from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.checks.strength import Bounds
from hornet_pipeline.delivery import journal
from hornet_pipeline.delivery.apply import applied_together
from hornet_pipeline.delivery.last_copies import last_copies
from hornet_pipeline.engine import answering, steering
from hornet_pipeline.errors import BadInput, HornetError, NeedsInspection, from_os_error
from hornet_pipeline.events import Reporter, silent
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import listing, views
from hornet_pipeline.report.markdown import markdown_of
from hornet_pipeline.report.review import Review, review_without_lock
from hornet_pipeline.sharing import Shared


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
        self.background = Background(self.root, settings, self._call)
        self._choices = choices_from(settings, self.cwd)

    @contextmanager
    def _call(
        self,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
        *,
        frees_room: bool = False,
    ) -> Iterator[Call]:
        """Every call first settles an apply that was interrupted."""
        root, report = Root(self.root), on_event or self._on_event
        shared = Shared(cancellation=cancel or Cancellation())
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
        with self._call(on_event, cancel) as call:
            call = building.timed(call, time_budget)
            return building.build(call, manifests, force=force, jobs=jobs, cluster=cluster, sample=sample)

    def dry_run(
        self,
        *manifests: str | Path,
        force: Sequence[str] = (),
        cluster: str | None = None,
        sample: int | None = None,
    ) -> Forecast:
        """The steps that `build` would run, and why."""
        with self._call() as call:
            return building.dry_run(call, manifests, force, sample, bool(cluster))

    def plan(
        self,
        manifest: str | Path,
        *,
        time_budget: str | float | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Planned:
        """Builds up to the frozen checks."""
        with self._call(on_event, cancel) as call:
            return building.plan(building.timed(call, time_budget), manifest)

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
        with self._call(on_event, cancel) as call:
            return building.resume(building.timed(call, time_budget), run, retry, cluster)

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
        with self._call(on_event, cancel) as call:
            call = building.timed(call, time_budget)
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
        draft = Draft.of(template, goal, files, variables or {}, name)
        with self._call(on_event, cancel) as call:
            call = building.timed(call, time_budget)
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
        with self._call(on_event, cancel) as call:
            call = building.timed(call, time_budget)
            manifests = new_goals.save_fixes(call, tests, suite)
            if not manifests:
                return Result.from_json({"status": "completed", "reason": None, "runs": []})
            return building.build(call, manifests, force=force, jobs=jobs, cluster=cluster, is_batch=True)

    def dry_run_fix(self, *tests: str, suite: str | None = None) -> Forecast:
        """The manifests that `fix` would save."""
        with self._call() as call:
            return new_goals.forecast_fixes(call, tests, suite)

    def notify(self, result: Result) -> None:
        """Runs the `on_stop` of the user's config file, as the commands do when a build ends."""
        notifying.notify(self.root, result.as_json(), self._on_event)

    # Steering

    def answer(self, run: str | None, question: str, text: str) -> Result:
        """Starts nothing. If the result is `running`, the build takes the answer up."""
        with self._call() as call:
            found = call.run(run)
            is_running = answering.answer(call.root, found, question, text)
            return Result.from_json(views.summary(call.root, found) | {"running": is_running})

    def hint(self, run: str | None, text: str) -> Result:
        """Starts nothing. If the result is `running`, the next request shows the hint."""
        with self._call() as call:
            found = call.run(run)
            steering.hint(call.root, found, text)
            return Result.from_json(views.state(call.root, found))

    def stop(self, run: str | None = None) -> Result:
        """Pauses a run that any process is building, and returns once it has paused."""
        with self._call() as call:
            held = [each for each in call.root.running_runs() if run in (None, each.name)]
            found = held[0] if len(held) == 1 else call.run(run)
            was_running = steering.stop(call.root, found)
            if found.exists:
                state = views.state(call.root, call.root.run(found.name))
            else:
                state = views.brief(call.root, found, "paused", "Stopped before its first step.")
            return Result.from_json(state | {"was_running": was_running})

    # Looking

    def names(self) -> list[str]:
        """Of all runs."""
        return [run.name for run in Root(self.root).runs()]

    def runs(self, run: str | None = None) -> list[Result]:
        """Where all runs stand, or those of one manifest."""
        with self._call() as call:
            found = call.runs(run, may_be_none=True)
            if len(found) == 1:
                return [self._status(call, found[0].name)]
            return [Result.from_json(state) for state in listing.states(call.root, found)]

    def status(self, run: str | None = None) -> Result:
        with self._call() as call:
            return self._status(call, call.run(run).name)

    def _status(self, call: Call, name: str) -> Result:
        """Showing a state succeeds, whichever it is, unless the state itself is in doubt."""
        state = views.state(call.root, call.root.run(name))
        in_doubt = state["status"] == NeedsInspection.status
        return Result.from_json(state, NeedsInspection.exit_code if in_doubt else 0)

    def activity(self, name: str | None = None) -> dict[str, Activity]:
        """What each running goal is doing now, by name, whichever process builds it."""
        root = Root(self.root)
        running = [run for run in root.running_runs() if name in (None, run.name)]
        return {run.name: read_activity(root.event_log(run)) for run in running}

    def _stamp(self, name: str | None) -> str:
        """For the page: it changes when that run does, or without a name, when the list of all does."""
        return stamp(Root(self.root), name)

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
            return reviewing.diff(call, call.run(run), verified, own)

    def questions(self, run: str | None = None) -> list[Question]:
        with self._call() as call:
            return reviewing.questions(call, call.runs(run, may_be_none=True))

    def verify(
        self,
        run: str | None = None,
        *,
        strength: bool = False,
        max_mutations: int = reviewing.MAX_MUTATIONS,
        max_seconds: int = reviewing.MAX_SECONDS,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> Verified:
        """Validates the evidence and reruns the frozen checks, with no model."""
        with self._call(on_event, cancel) as call:
            bounds = Bounds(max_mutations, max_seconds) if strength else None
            return reviewing.verify(call, call.run(run), bounds)

    def check(
        self,
        *manifests: str | Path,
        junit: str | Path | None = None,
        on_event: Reporter | None = None,
        cancel: Cancellation | None = None,
    ) -> CheckReport:
        """Runs the manifests' own checks on the source as it stands. It needs no model, and saves no run."""
        with self._call(on_event, cancel) as call:
            return checking.check(call, manifests, junit)

    def goal_files(self, run: str | None = None) -> GoalFiles:
        with self._call() as call:
            return reviewing.goal_files(call.root, call.run(run))

    def report(self, run: str | None = None) -> Report:
        """Writes the HTML report; for several runs, also a page that links theirs."""
        with self._call() as call:
            return reviewing.write_report(call.root, call.runs(run))

    def markdown(self, run: str | None = None) -> str:
        """The text of a pull request: for the run and its ancestors, or for all runs."""
        with self._call() as call:
            return markdown_of(call.root, call.runs(run))

    def _review(self, run: str) -> Review:
        """The variables of the report's templates, for the page that shares them."""
        with self._call() as call:
            return review_without_lock(call.root, call.run(run))

    # Delivering

    def apply(self, run: str | None = None, *, on_event: Reporter | None = None) -> Applied:
        with self._call(on_event) as call:
            return delivering.apply(call, call.run(run))

    def apply_all(self, *, with_concerns: bool = False, on_event: Reporter | None = None) -> AppliedAll:
        """Results that have concerns are left out, unless `with_concerns`."""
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
        with self._call(on_event) as call:
            return committing.commit(call, call.run(run), branch, hooks)

    def commit_all(
        self,
        *,
        branch: str,
        with_concerns: bool = False,
        hooks: str | None = None,
        on_event: Reporter | None = None,
    ) -> Committed:
        """One commit for each completed goal that goes with the others, as `apply_all` would choose them."""
        with self._call(on_event) as call:
            return committing.commit_all(call, branch, with_concerns, hooks)

    def undo(self, run: str | None = None) -> Applied:
        with self._call() as call:
            return delivering.undo(call, call.run(run))

    def _applied_with(self, run: str) -> list[str]:
        """For the page, as are the next three: the runs that `undo` would take back."""
        with self._call() as call:
            applied = call.run(run).checkpoint.applied
            return [each.name for each in applied_together(call.root, applied)] if applied else []

    def _revisions_of(self, run: str) -> list[str]:
        """At any remove, parents first."""
        root = Root(self.root)
        return [revision.name for revision in root.descendants(root.run(run))]

    def _last_copies(self, run: str) -> list[str]:
        with self._call() as call, suppress(HornetError):  # a damaged run can give none back
            return last_copies(call.root, call.run(run))
        return []

    def _undecided_hooks(self, run: str | None) -> list[str]:
        with self._call() as call:
            return committing.undecided_hooks(call, [call.run(run)] if run else call.root.readable_runs())

    def clean(
        self, run: str | None = None, *, force: bool = False, confirm: Callable[[str], bool] | None = None
    ) -> Cleaned:
        """Removes one run, or all that are safe to remove. `confirm` is shown what would go."""
        # An interrupted apply may need the room that this is to make.
        with self._call(frees_room=True) as call:
            return delivering.clean(call, run, force, confirm)
