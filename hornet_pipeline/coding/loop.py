"""The attempt loop. All that it knows is in the job's records, so it goes on from wherever it was stopped."""

from functools import partial

from hornet_pipeline.coding import history
from hornet_pipeline.coding.asking import Turn
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt, best
from hornet_pipeline.coding.budget import Shortage
from hornet_pipeline.coding.disputed_checks import ask_about_disputed_checks
from hornet_pipeline.coding.guidance import has_unanswered_hint
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.reuse import Reuse
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, GiveUp, Judge, Strategy
from hornet_pipeline.coding.thinking import lost_replies_reason
from hornet_pipeline.coding.user_questions import put_to_the_user
from hornet_pipeline.errors import Failed, NoChange


def work(job: Job, strategy: Strategy, rejected: frozenset[str]) -> Attempt:
    """The attempt that meets the job's criteria. Raises when the budget ends or the user is needed."""
    reuse = Reuse(job, rejected)
    while True:
        job.session.shared.cancellation.check()
        match step := strategy.next_step(job.attempt_tree, _conditions(job)):
            case Apply(reply):
                job.apply(reply)
            case Judge(attempt):
                job.judge(attempt)
            case Accept(attempt):
                assert attempt.passed, "a strategy cannot overrule a verdict"
                return attempt
            case GiveUp(reason):
                if not reuse.add_next():
                    raise NoChange(reason, ())
            case Ask():
                if not reuse.add_next():
                    _ask_the_user(job)
                    _ask_the_model(job, strategy, step)


def _conditions(job: Job) -> Conditions:
    session, criteria = job.session, job.criteria
    acceptance = criteria.acceptance
    all_pass = bool(acceptance.checks) and not acceptance.failed_before
    return Conditions(
        doubtful=acceptance.doubtful,
        has_fallback=bool(session.settings.models.fallback),
        has_turn=job.budget.lacks_turn() is None,
        requests_made=job.budget.requests_made(),
        may_be_done=all_pass and job.start == session.snapshot and not criteria.asks_for_tests,
        out_of_reach=frozenset(each.path for each in criteria.deliverables) - set(job.deliverable_files),
        has_unanswered_hint=has_unanswered_hint(job),
    )


def _ask_the_user(job: Job) -> None:
    """Stops the run while a question from the model, or one about a check, has no answer."""
    questions = job.session.run.questions
    for attempt in job.attempts:
        for result in attempt.outcome.tool_results:
            if result.use.tool in QUESTION_TOOLS:
                put_to_the_user(job, result.use)
    ask_about_disputed_checks(questions, job.attempt_tree, job.criteria.acceptance)


def _ask_the_model(job: Job, strategy: Strategy, step: Ask) -> None:
    shortage = job.budget.lacks_turn()
    if shortage:
        raise _out_of_turns(job, shortage)
    turn = Turn(
        job.cell.id,
        job.next_id,
        step.purpose,
        job.session.settings.model_for("fallback" if step.use_fallback else "coder"),
        step.temperature,
        overthought=sum(attempt.outcome.kind == "thought" for attempt in job.attempts),
        samples=step.samples,
    )
    job.ask(turn, partial(strategy.prompt, job, step))


def _out_of_turns(job: Job, shortage: Shortage) -> Failed:
    lost = sum(attempt.outcome.kind == "thought" for attempt in job.attempts)
    go_on = lost_replies_reason(lost, len(job.attempts))
    go_on += f"To go on: hornet resume {shortage.flags}, or edit the manifest and build."
    leader = best(job.attempts)
    if leader:
        failure = leader.failures[0]
        return shortage.error(
            f"Cell {job.cell.id} has used its turns. Its best attempt, number {leader.id}, "
            f"failed `{failure.label}`:\n{failure.detail}\n{go_on}"
        )
    had_candidate = any(best(history.attempts_of(job.records, folder)) for folder in job.earlier)
    if job.attempts and job.start == job.session.snapshot and not had_candidate:
        message = f"The model changed nothing in {len(job.attempts)} replies. {go_on}"
        return NoChange(message, tuple(shortage.raised_limits))
    return shortage.error(f"The turns ran out before cell {job.cell.id} had a candidate. {go_on}")
