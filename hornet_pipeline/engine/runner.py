"""Taking a run through its graph, and recording where it stopped."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from hornet_pipeline.cancellation import INTERRUPTED
from hornet_pipeline.checks import permissions
from hornet_pipeline.checks.open_checker import open_checker
from hornet_pipeline.cluster import proxies
from hornet_pipeline.coding.history import usage
from hornet_pipeline.coding.rewinding import rewind
from hornet_pipeline.coding.session import Session, take_hints
from hornet_pipeline.engine import graph, preloading
from hornet_pipeline.engine.graph import Passes, Step
from hornet_pipeline.errors import (
    BudgetExhausted,
    HornetError,
    Interrupted,
    NeedsInspection,
    Paused,
    RedoSteps,
    Waiting,
    from_os_error,
    status_after,
)
from hornet_pipeline.events import Reporter, StepStarted
from hornet_pipeline.evidence import receipts
from hornet_pipeline.evidence.layout import COMPLETION, PATCH
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import STOPPED, Run, settings_fingerprint
from hornet_pipeline.evidence.snapshots import outside_paths
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.phases import Phase
from hornet_pipeline.sharing import ALONE, Shared

_HOW_TO_HINT = 'A hint gives the model advice and a new budget: hornet hint --text "...", then hornet resume'


@contextmanager
def open_session(
    root: Root, run: Run, settings: Settings, report: Reporter, shared: Shared = ALONE
) -> Iterator[Session]:
    def model() -> Model:
        from hornet_pipeline.model.connect import open_model

        url, options = settings.chosen.base_url, settings.model_options
        if shared.lease:
            return proxies.RemoteModel(shared.lease, url, options)
        return open_model(
            url, api_key(), **options, report=report, host=shared.host, cancellation=shared.cancellation
        )

    outside = outside_paths(root, run.checkpoint.goal, settings)
    with (
        open_checker(root, run, settings, report, shared) as checker,
        closing(Session(checker, model, outside, shared)) as session,
    ):
        yield session


def run_steps(session: Session, passes: Passes, last_step: str | None = None) -> None:
    run = session.run

    def starting(step: Step) -> None:
        session.shared.cancellation.check()
        # In this order, so that no kill leaves a run that says completed and is not.
        run.save(
            phase=step.name,
            status=Paused.status,
            reason=STOPPED,
            waiting_on=(),
            exhausted=(),
            completion=None,
        )
        receipts.withdraw(run.records, Phase.EXPORT)
        run.records.supersede(COMPLETION)
        run.records.supersede(PATCH)
        session.report(StepStarted(step.name))

    preloading.load_while_waiting()
    run.questions.take_from_inbox()
    if not run.checkpoint.completion:  # else the hint came too late, and waits for a rebuild
        take_hints(session, renews_budget=True)
    _run_until_settled(session, passes, starting, last_step)
    if passes == graph.WHOLE:
        run.records.require(run.records.stored(COMPLETION)["links"])
        completion, counters = run.records.digest(COMPLETION), usage(run.records)
        run.save(
            phase=Phase.EXPORT,
            status="completed",
            reason=None,
            waiting_on=(),
            exhausted=(),
            completion=completion,
            verified=None,
            counters=counters,
            completed_with=settings_fingerprint(session.settings),
        )


def _run_until_settled(
    session: Session, passes: Passes, starting: Callable[[Step], None], last_step: str | None
) -> None:
    run = session.run
    while True:
        try:
            _go_back_where_denied(session)
            _run_passes(session, passes, starting, last_step)
            return
        except RedoSteps as cause:
            session.note(str(cause))
        except Waiting:
            if not run.questions.take_from_inbox():
                raise


def _run_passes(
    session: Session, passes: Passes, starting: Callable[[Step], None], last_step: str | None
) -> None:
    try:
        for phases in passes:
            graph.run_phases(session, phases, starting, last_step)
    except BudgetExhausted as stop:
        # A hint that came during the last request does what it would do after a `resume`.
        if take_hints(session, renews_budget=True):
            raise RedoSteps("Going on, with the hint.") from None
        permissions.require_answers(session.run)  # a `deny` gives the turns since then back
        stop.args = (f"{stop}\n{_HOW_TO_HINT}",)
        raise


def _go_back_where_denied(session: Session) -> None:
    if session.run.checkpoint.completion:  # its result does without those files
        return
    for question in permissions.denied(session.run):
        session.note(f"{question.id} is denied, so the goal goes back to where it asked.")
        rewind(session.records, question.id)
        session.checker.forget_plan()


@contextmanager
def recording_stops(run: Run) -> Iterator[None]:
    """Whatever stops the run becomes its status, and is raised as a HornetError."""
    try:
        yield
        return
    except HornetError as error:
        stop = error
    except OSError as error:
        stop = from_os_error(error)
    except KeyboardInterrupt:
        stop = Interrupted(INTERRUPTED)
    # A checkpoint that cannot be written says "paused" already, or belongs to a run that had not moved.
    with suppress(OSError, HornetError):
        # While it has a completion no step has begun, and a new goal must not be saved beside the old result.
        if run.exists and not run.checkpoint.completion:
            status = status_after(stop)
            counters = run.checkpoint.counters
            with suppress(NeedsInspection):
                counters = usage(run.records)
            waiting_on = stop.questions if isinstance(stop, Waiting) else ()
            exhausted = stop.limits if isinstance(stop, BudgetExhausted) else ()
            run.save(
                status=status, reason=str(stop), waiting_on=waiting_on, exhausted=exhausted, counters=counters
            )
    run.assume(None)
    raise stop
