"""Two candidates that pass the same checks and give different answers cannot both be right."""

from hornet_pipeline.checks.concerns.answers.asked import asked_cases
from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.examples import ProbeResult, probe
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.results.review import change_id
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.python.cases import varied_calls
from hornet_pipeline.languages.python.names import Binding, Unbound, bind
from hornet_pipeline.source.tree import Tree

_MOST_CASES, _MOST_RIVALS = 4, 3
_SECONDS = 10


def compare(job: Job, chosen: Attempt) -> None:
    """Saves a concern if another candidate of the search disagrees with the chosen one."""
    session, tree = job.session, job.start.at(chosen.outcome.tree)
    rivals = {}
    for attempt in job.attempts:
        if attempt.passed and attempt.outcome.reply != chosen.outcome.reply and not attempt.concerns:
            rivals[attempt.outcome.tree] = job.start.at(attempt.outcome.tree)
    rivals.pop(tree.id, None)
    if chosen.outcome.strategy != "search" or not rivals or session.checker.worker.site.network:
        return
    name = _record(session, tree)
    if job.records.exists(name):
        return
    assert chosen.verdict
    commands = session.checker.commands(name)
    calls = _calls(PassedChange(tree, job.criteria, chosen.verdict, commands))
    if not calls:
        return
    ours = probe(commands, tree, calls, _SECONDS)[0]
    for rival in list(rivals.values())[:_MOST_RIVALS]:
        for (call, _), own, other in zip(
            calls, ours, probe(commands, rival, calls, _SECONDS)[0], strict=True
        ):
            if other.value is not None and own.has_run and not _agree(own, other):
                gives = f"gives {own.value}" if own.value is not None else f"raises {own.raised[0]}"
                text = (
                    f"Another change passes the checks too, and they disagree: {call} {gives[:200]} here, "
                    f"and {other.value[:200]} there. Add a check for that input."
                )
                job.records.add(
                    name, Concern(ConcernKind.DISAGREEMENT, text, tree.changed_from(job.start)[0])
                )
                return


def saved_disagreement(session: Session, tree: Tree) -> Concern | None:
    if not session.records.names(layout.disagreement("*")):
        return None
    return session.records.find(_record(session, tree), Concern)


def _record(session: Session, tree: Tree) -> str:
    return layout.disagreement(change_id(session, tree, session.checker.acceptance().checks))


def _agree(own: ProbeResult, other: ProbeResult) -> bool:
    """A value that no literal has cannot be compared."""
    return own.value == other.value or (own.value is None and not own.raised)


def _calls(change: PassedChange) -> list[tuple[str, list[Binding]]]:
    """The calls that the checks make, with their inputs varied."""
    sources = tuple(each.path for each in change.texts)
    calls = {}
    for case in [case for case in asked_cases(change)[0] if case.call][:_MOST_CASES]:
        for call in varied_calls(case.call, case.answer):
            try:
                calls[call] = bind(change.tree, call, case.lookup or sources)
            except Unbound:
                continue
    return list(calls.items())
