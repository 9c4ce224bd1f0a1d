"""The attempt loop. All that it knows is in the job's records, so it goes on from wherever it was stopped."""

from functools import partial
from pkgutil import resolve_name

from hornet_pipeline.coding import history, review
from hornet_pipeline.coding.asking import Turn, ask, lost_replies_reason
from hornet_pipeline.coding.attempts import Attempt, SavedReply, best
from hornet_pipeline.coding.budget import Budget, Shortage
from hornet_pipeline.coding.candidates import judge_candidate
from hornet_pipeline.coding.final_concerns import lines_still_missing
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.outside_failures import OutsideFailures
from hornet_pipeline.coding.reuse import Reuse
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.strategies import STRATEGIES
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, GiveUp, Judge, Strategy
from hornet_pipeline.coding.suggested_calls import suggested_calls
from hornet_pipeline.coding.user_questions import ask_about_disputed_checks, ask_the_models_questions
from hornet_pipeline.errors import Failed, GaveUp, NoChange, SetAside

_RECENT_TURNS = 8
"""In a long conversation, a reply that was lost to thought counts for so long."""


class AttemptLoop:
    def __init__(self, session: Session, job: Job) -> None:
        self.session = session
        self.assignment = job.assignment
        self.job = job
        self.budget = Budget(session, job.assignment.cell)
        self.strategies: dict[str, Strategy] = {}
        for name, class_name in STRATEGIES.items():
            self.strategies[name] = resolve_name(class_name)(session, job, self.budget)
        self.outside_failures = OutsideFailures(session.checker, job)
        self.requests = 0

    def run(self) -> Attempt:
        """The attempt that meets the cell's criteria. Raises when the budget ends or the user is needed."""
        session, job = self.session, self.job
        strategy = self.strategies[session.settings.strategy]
        reuse = Reuse(session, job, self.budget)
        self._add_later_concerns()
        while True:
            session.shared.cancellation.check()
            match step := strategy.next_step(job.attempt_tree, self._conditions()):
                case Ask() | GiveUp() if reuse.add_next():
                    continue  # saved work comes first
                case Ask():
                    ask_the_models_questions(session.run, job)
                    self._ask_about_checks()
                    self._yield_to_others()
                    self._ask_the_model(step)
                case Apply(reply):
                    self._apply(reply)
                case Judge(attempt):
                    more_calls = partial(suggested_calls, session, self.budget.limits)
                    judge_candidate(session.checker, job, attempt, more_calls)
                    self._add_later_concerns()
                case Accept(attempt):
                    assert attempt.passed, "a strategy cannot overrule a verdict"
                    if not self._reviewer_objects(attempt):
                        self.strategies[attempt.outcome.strategy].record_doubts(attempt)
                        return attempt
                case GiveUp(reason, has_failed):
                    self._ask_about_checks()
                    raise GaveUp(reason, ()) if has_failed else NoChange(reason, ())

    def _add_later_concerns(self) -> None:
        """Those of passing attempts that their verdicts' records do not hold."""
        job = self.job
        for attempt in job.attempts:
            if attempt.passed:
                tree = job.tree_of(attempt)
                objection = review.saved_objection(self.session, tree)
                for concern in filter(None, [objection, *lines_still_missing(job.attempts, tree)]):
                    job.add_concern(tree.id, concern)

    def _conditions(self) -> Conditions:
        assignment, criteria = self.assignment, self.assignment.criteria
        acceptance, hints = criteria.acceptance, self.session.run.hints.taken()
        all_pass = any(not check.of_project for check in acceptance.checks) and not acceptance.failed_before
        answers = {attempt.outcome.origin for attempt in self.job.attempts if attempt.is_answer}
        deliverables = frozenset(each.path for each in criteria.deliverables)
        return Conditions(
            doubtful=acceptance.doubtful,
            has_fallback=bool(self.session.settings.models.fallback),
            has_turn=self.budget.lacks_turn() is None,
            requests_made=self.budget.requests_made(),
            may_be_done=all_pass and assignment.start == assignment.snapshot and not criteria.asks_for_tests,
            out_of_reach=deliverables - set(assignment.deliverable_files),
            has_unanswered_hint=bool(hints) and answers.issubset(hints[-1].earlier_requests),
            start=assignment.start.id,
            hints=len(hints),
        )

    def _ask_about_checks(self) -> None:
        acceptance = self.assignment.criteria.acceptance
        ask_about_disputed_checks(self.session.run.questions, self.job.attempt_tree, acceptance)
        self.outside_failures.ask_the_user()

    def _yield_to_others(self) -> None:
        """A cell that has passed only polishes its work, and one with no turn left is to say so."""
        turns = self.session.shared.turns_a_cell
        if turns is None or self.requests < turns or self.budget.lacks_turn():
            return
        if not any(attempt.passed for attempt in self.job.attempts):
            raise SetAside("Set aside, so that other goals get their turn. To go on: hornet resume")

    def _ask_the_model(self, step: Ask) -> None:
        session, job = self.session, self.job
        self.budget.use_limits_of(step.strategy)
        if shortage := self.budget.lacks_turn():
            raise self._out_of_turns(shortage)
        recent = job.attempts[-_RECENT_TURNS:] if step.is_conversation else job.attempts
        turn = Turn(
            self.assignment.cell.id,
            job.next_id,
            step.purpose,
            session.settings.model_for("fallback" if step.use_fallback else "coder"),
            step.temperature,
            overthought=sum(attempt.outcome.kind == "thought" for attempt in recent),
            samples=step.samples,
            limits=self.budget.limits,
        )
        session.checker.worker.check()  # no reply is bought that could not be checked
        name = job.next_exchange
        job.add_replies(name, ask(session, name, turn, partial(self.strategies[step.strategy].prompt, step)))
        self.requests += 1

    def _apply(self, reply: SavedReply) -> None:
        """The strategy that asked for it applies it, even if the run was resumed under another."""
        context = self.job.context_of(reply)
        name = next(name for name, strategy in self.strategies.items() if strategy.has_asked(context))
        self.budget.use_limits_of(name)
        self.strategies[name].apply(reply)

    def _reviewer_objects(self, attempt: Attempt) -> bool:
        model = self.session.settings.models.reviewer
        is_wanted = self.strategies[self.budget.strategy].is_reviewed if model is None else model != "none"
        if not is_wanted or not self.assignment.criteria.final:
            return False
        return review.raises_objection(self.session, self.job, attempt, self.budget.limits)

    def _out_of_turns(self, shortage: Shortage) -> Failed:
        job, cell = self.job, self.assignment.cell
        lost = sum(attempt.outcome.kind == "thought" for attempt in job.attempts)
        go_on = lost_replies_reason(lost, len(job.attempts))
        go_on += f"To go on: hornet resume {shortage.flags}, or edit the manifest and build."
        if leader := best(job.attempts):
            failure = leader.failures[0]
            return shortage.error(
                f"Cell {cell.id} has used its turns. Its best attempt, number {leader.id}, "
                f"failed `{failure.label}`:\n{failure.detail}\n{go_on}"
            )
        if job.attempts:
            if progress := self.strategies[job.attempts[-1].outcome.strategy].describe_progress():
                return shortage.error(f"{progress} {go_on}")
            had_candidate = any(best(history.attempts_of(job.records, folder)) for folder in job.earlier)
            if job.start == self.assignment.snapshot and not had_candidate:
                message = f"The model changed nothing in {len(job.attempts)} replies. {go_on}"
                return NoChange(message, tuple(shortage.raised_limits))
        return shortage.error(f"The turns ran out before cell {cell.id} had a candidate. {go_on}")
