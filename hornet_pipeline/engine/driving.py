"""Taking a run through its graph, and recording where it stopped."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread

from hornet_pipeline.coding.history import usage
from hornet_pipeline.coding.session import Again, Session, Step
from hornet_pipeline.engine import graph
from hornet_pipeline.errors import (
    BadInput,
    HornetError,
    Interrupted,
    NeedsInspection,
    Paused,
    Waiting,
    from_os_error,
)
from hornet_pipeline.events import StepStarted
from hornet_pipeline.evidence import receipts
from hornet_pipeline.evidence.run import COMPLETION, PATCH, Run
from hornet_pipeline.rendering import environment

STOPPED = "Stopped before the end. To go on: hornet resume"
Passes = Sequence[Sequence[str]]


def _prepare_for_coding() -> None:
    for module in ("httpx", "httpcore"):
        importlib.import_module(module)
    for template in ("coder_system", "coder", "blocks", "answers"):
        environment().get_template(f"prompts/{template}.j2")


def prepare_for_threads() -> None:
    """Threads that import one package at once can find it half made."""
    _prepare_for_coding()
    tasks = (f"hornet_pipeline.tasks.{phase}" for phases in graph.WHOLE for phase in phases)
    for module in ("doit.control", "doit.runner", "doit.reporter", "filelock", "pathspec", *tasks):
        importlib.import_module(module)


def drive(session: Session, passes: Passes) -> None:
    run = session.run

    def starting(step: Step) -> None:
        # In this order, so that no kill leaves a run that says completed and is not.
        run.save(phase=step.name, status=Paused.status, reason=STOPPED, waiting_on=(), completion=None)
        receipts.withdraw(run.records, "export")
        run.records.supersede(COMPLETION)
        run.records.supersede(PATCH)
        session.report(StepStarted(step.name))
        if step.name == "baseline":  # the controller only waits while the suite runs
            Thread(target=_prepare_for_coding).start()

    for phases in passes:
        while True:
            with suppress(Again):
                graph.run_phases(session, phases, starting)
                break
    if passes == graph.WHOLE:
        run.records.require(run.records.read(COMPLETION, dict)["links"])
        completion, counters = run.records.digest(COMPLETION), usage(run.records)
        run.save(
            phase="export",
            status="completed",
            reason=None,
            waiting_on=(),
            completion=completion,
            counters=counters,
        )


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
        stop = Interrupted("Interrupted; nothing is lost. To go on: hornet resume")
    # A checkpoint that cannot be written says "paused" already, or belongs to a run that had not moved.
    with suppress(OSError, HornetError):
        # While it has a completion no step has begun, and a new goal must not be saved beside the old result.
        if run.exists and not run.checkpoint.completion:
            status = Paused.status if isinstance(stop, BadInput) else stop.status
            counters = run.checkpoint.counters
            with suppress(NeedsInspection):
                counters = usage(run.records)
            waiting_on = stop.questions if isinstance(stop, Waiting) else ()
            run.save(status=status, reason=str(stop), waiting_on=waiting_on, counters=counters)
    run.assume(None)
    raise stop


def forecast(session: Session) -> dict[str, str]:
    """The steps that a build would run, and why. One that only follows another may turn out up to date."""
    found: dict[str, str] = {}
    for phases in graph.WHOLE:
        if "plan" in found:  # the cells are not known yet
            cells = [f"cell:{cell.id}" for cell in session.goal.cells] or ["cells"]
            return found | dict.fromkeys(("checks", *cells, "accept", "export"), "it follows plan")
        for step in graph.steps_of(session, phases):
            has_run = session.records.exists(receipts.name_of(step.name))
            why: str | None = "it has not finished yet"
            # Its inputs are records of the steps before, which may not be there yet.
            with suppress(*([NeedsInspection] if found else [])):
                why = graph.why_stale(session, step) if has_run else why
            feeds_it = [name for name in found if name != "snapshot"] if step.name != "plan" else []
            if why or feeds_it or (found and step.name == "export"):
                found[step.name] = why or f"it follows {list(found)[-1]}"
    return found
