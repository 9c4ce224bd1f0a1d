"""The attempt loop. All that it knows is in the job's records, so it goes on from wherever it was stopped."""

from functools import partial

from hornet_pipeline.coding import disputed_checks, notes, policy, reuse
from hornet_pipeline.coding.asking import Turn, ask
from hornet_pipeline.coding.history import Attempt, Exchange, attempts_of, best
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.prompt import compose
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.errors import BudgetExhausted, Failed, NoChange
from hornet_pipeline.manifest.goal import words


def work(job: Job, rejected: frozenset[str]) -> Attempt:
    """The attempt that meets the job's standard. Raises when the budget ends or the user is needed."""
    session, saved_work = job.session, reuse.reusable_work(job, rejected)
    while True:
        name = job.next_exchange
        if exchange := job.records.find(name, Exchange):
            job.record(job.settle(name, exchange))
            if refusal := job.attempts[-1].outcome.refusal:
                session.note(f"Reply refused: {reminder(refusal, session.settings.protocol)}")
        elif winner := _winner(job):
            return winner
        elif outcome := next(saved_work, None):
            job.record(outcome)
        else:
            _raise_questions(job)
            _request(job, name)


def _winner(job: Job) -> Attempt | None:
    passing = [(a, a.verdict) for a in job.attempts if a.verdict and a.verdict.passed]
    for attempt, verdict in passing:
        if not verdict.matches_inputs or attempt.outcome.carried:
            return attempt
    if not passing:
        return None
    # Code that only recognises the examples gets one rival.
    first = passing[0][0]
    had_rival = any(later.outcome.kind not in ("looked", "thought") for later in job.attempts[first.number :])
    return first if had_rival or job.budget.no_turn() else None


def _raise_questions(job: Job) -> None:
    questions = job.session.run.questions
    uses = (look.use for attempt in job.attempts for look in attempt.outcome.looks)
    for text in (use.argument for use in uses if use.tool == "ASK"):
        questions.ask(notes.ASKED + words(text), text)
    disputed_checks.ask_about_disputed_checks(questions, job.attempts, job.criteria.acceptance)


def _request(job: Job, name: str) -> None:
    if flags := job.budget.no_turn():
        raise _out_of_turns(job, flags)
    settings, doubtful = job.session.settings, job.criteria.acceptance.doubtful
    move = policy.next_move(job.attempts, doubtful, has_fallback=bool(settings.models.fallback))
    model = settings.model_for("fallback" if move.starts >= policy.STARTS_BEFORE_FALLBACK else "coder")
    overthought = sum(attempt.outcome.kind == "thought" for attempt in job.attempts)
    turn = Turn(job.cell.id, len(job.attempts) + 1, move.purpose, model, move.temperature, overthought)
    job.session.checker.worker.check()  # no reply is bought that could not be checked
    ask(job.session, name, turn, partial(compose, job, move))


def _out_of_turns(job: Job, flags: str) -> Failed:
    go_on = f"To go on: hornet resume {flags}, or edit the manifest and build."
    leader = best(job.attempts)
    if leader and leader.verdict:
        failure = leader.verdict.failures[0]
        return BudgetExhausted(
            f"Cell {job.cell.id} has used its turns. Its best attempt, number {leader.number}, "
            f"failed `{failure.label}`:\n{failure.detail}\n{go_on}"
        )
    earlier = [attempt for folder in job.earlier for attempt in attempts_of(job.records, folder)]
    if job.attempts and job.start == job.session.snapshot and not best(earlier):
        return NoChange(f"The model changed nothing in {len(job.attempts)} replies. {go_on}")
    return BudgetExhausted(f"The turns ran out before cell {job.cell.id} had a candidate. {go_on}")
