"""The attempt loop. All that it knows is in the job's records, so it goes on from wherever it was stopped."""

from functools import partial

from hornet_pipeline.coding import history
from hornet_pipeline.coding.agent.turn import carry_out
from hornet_pipeline.coding.asking import Turn
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt, SavedReply, best
from hornet_pipeline.coding.budget import Shortage
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.questions.disputed_checks import ask_about_disputed_checks
from hornet_pipeline.coding.questions.user_questions import put_to_the_user
from hornet_pipeline.coding.requests.guidance import has_unanswered_hint, hint_count
from hornet_pipeline.coding.results import dropped_lines, review
from hornet_pipeline.coding.reuse import Reuse
from hornet_pipeline.coding.search import second_opinion
from hornet_pipeline.coding.search.draws import try_draws
from hornet_pipeline.coding.search.places import is_repair, suspects_of
from hornet_pipeline.coding.search.targets import remaining_tests
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, GiveUp, Judge, Strategy
from hornet_pipeline.coding.thinking import lost_replies_reason
from hornet_pipeline.context.selection import are_small
from hornet_pipeline.context.sizes import is_sweeping
from hornet_pipeline.errors import Failed, GaveUp, NoChange, SetAside

_RECENT_TURNS = 8
"""In a long conversation, a reply that was lost to thought counts for so long."""
_AT_A_GLANCE = 300
"""Characters of code in which even a small model sees the fault."""
WIDE = 3
"""From this many files on, one small request is unlikely to do a cell's work."""


def work(job: Job, strategy: Strategy, rejected: frozenset[str]) -> Attempt:
    """The attempt that meets the job's criteria. Raises when the budget ends or the user is needed."""
    reuse = Reuse(job, rejected)
    review.add_saved_objections(job)
    dropped_lines.add_to_passing_attempts(job)
    requests = 0
    while True:
        job.session.shared.cancellation.check()
        match step := strategy.next_step(job.attempt_tree, _conditions(job)):
            case Apply(reply):
                _apply(job, reply)
            case Judge(attempt):
                job.judge(attempt)
                dropped_lines.add_to_passing_attempts(job)
            case Accept(attempt):
                assert attempt.passed, "a strategy cannot overrule a verdict"
                if not review.raises_objection(job, attempt):
                    second_opinion.compare(job, attempt)
                    return attempt
            case GiveUp(reason, has_failed):
                if not reuse.add_next():
                    ask_about_disputed_checks(
                        job.session.run.questions, job.attempt_tree, job.criteria.acceptance
                    )
                    raise GaveUp(reason, ()) if has_failed else NoChange(reason, ())
            case Ask():
                if not reuse.add_next():
                    _ask_the_user(job)
                    _yield_to_others(job, requests)
                    _ask_the_model(job, strategy, step)
                    requests += 1


def _apply(job: Job, reply: SavedReply) -> None:
    context = job.exchange(reply.origin).context
    if context and context.conversation:
        job.strategy = "agent"
        carry_out(job, reply)
    elif context and context.hole:
        job.strategy = "search"
        try_draws(job, reply)
    else:
        job.apply(reply)


def _conditions(job: Job) -> Conditions:
    session, criteria = job.session, job.criteria
    acceptance = criteria.acceptance
    all_pass = any(not check.of_project for check in acceptance.checks) and not acceptance.failed_before
    return Conditions(
        doubtful=acceptance.doubtful,
        has_fallback=bool(session.settings.models.fallback),
        has_turn=job.budget.lacks_turn() is None,
        requests_made=job.budget.requests_made(),
        may_be_done=all_pass and job.start == session.snapshot and not criteria.asks_for_tests,
        out_of_reach=frozenset(each.path for each in criteria.deliverables) - set(job.deliverable_files),
        has_unanswered_hint=has_unanswered_hint(job),
        start=job.start.id,
        hints=hint_count(job),
        is_wide=_is_wide(job),
        takes_tools=session.takes_tools,
        is_server_known=session.is_server_known,
        has_suspects=lambda: bool(suspects_of(job, None)),
        is_repair=partial(is_repair, job),
        is_beyond_direct=partial(_is_beyond_direct, job),
        can_sample=partial(_can_sample, job),
    )


def _is_wide(job: Job) -> bool:
    files = job.own_files
    if not files or len({*files, *job.deliverable_files}) >= WIDE:
        return True
    is_vague = "**" in job.scope.files or is_sweeping(job.cell.task)
    return job.scope.can_widen and is_vague and not are_small(job.start, files)


def _is_beyond_direct(job: Job) -> bool:
    session = job.session
    if (
        job.deliverable_files
        or are_small(job.start, job.own_files, _AT_A_GLANCE)
        or not remaining_tests(job, None)
    ):
        return False
    return session.has_small_model() and session.can_dictate() and is_repair(job)


def _can_sample(job: Job) -> bool:
    first = next(attempt for attempt in job.attempts if not attempt.outcome.carried)
    context, session = job.exchange(first.outcome.origin).context, job.session
    return context is not None and context.is_stub and session.has_small_model() and session.can_dictate()


def _ask_the_user(job: Job) -> None:
    """Stops the run while a question from the model, or one about a check, has no answer."""
    questions = job.session.run.questions
    for attempt in job.attempts:
        for result in attempt.outcome.tool_results:
            if result.use.tool in QUESTION_TOOLS:
                put_to_the_user(job, result.use)
    ask_about_disputed_checks(questions, job.attempt_tree, job.criteria.acceptance)


def _yield_to_others(job: Job, requests: int) -> None:
    """A cell that has passed only polishes its work, and one with no turn left is to say so."""
    turns = job.session.shared.turns_a_cell
    if turns is None or requests < turns or job.budget.lacks_turn():
        return
    if not any(attempt.passed for attempt in job.attempts):
        raise SetAside("Set aside, so that other goals get their turn. To go on: hornet resume")


def _ask_the_model(job: Job, strategy: Strategy, step: Ask) -> None:
    if step.strategy != "direct":
        job.strategy = step.strategy
    is_conversation = step.strategy == "agent"
    shortage = job.budget.lacks_turn()
    if shortage:
        raise _out_of_turns(job, shortage)
    recent = job.attempts[-_RECENT_TURNS:] if is_conversation else job.attempts
    turn = Turn(
        job.cell.id,
        job.next_id,
        step.purpose,
        job.session.settings.model_for("fallback" if step.use_fallback else "coder"),
        step.temperature,
        overthought=sum(attempt.outcome.kind == "thought" for attempt in recent),
        is_conversation=is_conversation,
        samples=step.samples,
        limits=job.limits,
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
    if job.attempts and job.attempts[-1].outcome.strategy == "search":
        tried = sum(len(attempt.outcome.tried) for attempt in job.attempts)
        return shortage.error(f"The search has used its turns. None of {tried} versions passed. {go_on}")
    if job.attempts and job.attempts[-1].outcome.by_agent:
        changed = job.start.at(job.attempts[-1].outcome.tree).changed_from(job.start)
        if changed:
            work = ", ".join(changed[:8])
            return shortage.error(
                f"The turns ran out before the agent finished. Its work on {work} is kept. {go_on}"
            )
    had_candidate = any(best(history.attempts_of(job.records, folder)) for folder in job.earlier)
    if job.attempts and job.start == job.session.snapshot and not had_candidate:
        message = f"The model changed nothing in {len(job.attempts)} replies. {go_on}"
        return NoChange(message, tuple(shortage.raised_limits))
    return shortage.error(f"The turns ran out before cell {job.cell.id} had a candidate. {go_on}")
