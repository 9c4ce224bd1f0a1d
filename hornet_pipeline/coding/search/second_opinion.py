"""Two candidates that pass the same checks and give different answers cannot both be right."""

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.checks.concerns.hardcoding.asked_cases import asked_cases
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.examples import ProbeResult, results_of
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.review import change_id
from hornet_pipeline.coding.search.replies import mostly_takes_away
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.python.asserted_cases import varied_calls
from hornet_pipeline.source.tree import Tree

_MOST_CASES, _MOST_RIVALS = 4, 3


def compare(session: Session, job: Job, chosen: Attempt, *, is_sample: bool) -> None:
    """For the choice among many versions: saves a concern if another disagrees, or it was a long shot."""
    tree = job.tree_of(chosen)
    name = _record(session, tree)
    if job.records.exists(name):
        return
    path = tree.changed_from(job.start)[0]
    rivals = _rivals(job, chosen)
    if text := _disagreement(session.checker, job.assignment.criteria, tree, rivals, name):
        job.records.add(name, Concern(ConcernKind.DISAGREEMENT, text, path))
    elif is_sample and not rivals:
        text = (
            f"Of {len(job.attempts)} samples, only this one passes. "
            "It may only fit the checks. Read it, or add a check of what else that code must do."
        )
        job.records.add(name, Concern(ConcernKind.LONG_SHOT, text, path))
    elif chosen.outcome.is_long_shot:
        tried = len({key for attempt in job.attempts for key in attempt.outcome.tried})
        doubt = "it was not the model's first choice"
        if mostly_takes_away(job.start, tree):
            doubt = "most of what it does is take code away"
        text = (
            f"Of {tried} versions that the search tried, this one passes, but {doubt}. "
            "It may only fit the tests. Read it, or add a test of what else that code must do."
        )
        job.records.add(name, Concern(ConcernKind.LONG_SHOT, text, path))


def _rivals(job: Job, chosen: Attempt) -> list[Tree]:
    rivals = {}
    for attempt in job.attempts:
        # A long shot says nothing against a change that the model believes in.
        is_peer = chosen.outcome.is_long_shot or not attempt.outcome.is_long_shot
        is_clean = attempt.passed and not attempt.concerns
        if is_clean and is_peer and attempt.outcome.tree != chosen.outcome.tree:
            rivals[attempt.outcome.tree] = job.tree_of(attempt)
    return list(rivals.values())


def _disagreement(
    checker: Checker, criteria: Criteria, tree: Tree, rivals: list[Tree], label: str
) -> str | None:
    if not rivals or checker.worker.site.network:
        return None
    commands = checker.commands(label)
    calls = _calls(Change(checker.snapshot, tree, criteria.intent, ()), criteria, commands)
    ours = results_of(commands, tree, calls)
    for rival in rivals[:_MOST_RIVALS]:
        for call, other in results_of(commands, rival, calls).items():
            own = ours.get(call)
            if own and other.value is not None and own.has_run and not _agree(own, other):
                gives = f"gives {own.value}" if own.value is not None else f"raises {own.raised[0]}"
                return (
                    f"Another change passes the checks too, and they disagree: {call} {gives[:200]} here, "
                    f"and {other.value[:200]} there. Add a check for that input."
                )
    return None


def saved_doubt(session: Session, tree: Tree) -> Concern | None:
    if not session.records.names(layout.disagreement("*")):
        return None
    return session.records.find(_record(session, tree), Concern)


def _record(session: Session, tree: Tree) -> str:
    return layout.disagreement(change_id(session, tree, session.checker.acceptance().checks))


def _agree(own: ProbeResult, other: ProbeResult) -> bool:
    """A value that no literal has cannot be compared."""
    return own.value == other.value or (own.value is None and not own.raised)


def _calls(change: Change, criteria: Criteria, commands: CommandRunner) -> dict[str, tuple[str, ...]]:
    """The calls that the checks make, with their inputs varied."""
    sources = tuple(each.path for each in change.texts)
    calls: dict[str, tuple[str, ...]] = {}
    failed, _ = asked_cases(change, criteria.checks, criteria.acceptance, criteria.tests, commands)
    for case in [case for case in failed if case.call][:_MOST_CASES]:
        calls |= dict.fromkeys(varied_calls(case.call, case.answer), case.lookup or sources)
    return calls
