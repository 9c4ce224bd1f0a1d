"""The direct strategy's choices, from attempt trees made by hand."""

import pytest

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, Outcome, SavedReply
from hornet_pipeline.coding.strategies.direct import Direct
from hornet_pipeline.coding.strategy import Accept, Apply, Ask, Conditions, Judge
from hornet_pipeline.concerns import Concern, ConcernKind


def verdict(passes=0, fails=(), detail="wrong", matches_inputs=False):
    findings = [Finding(f"ok-{number}", "", True) for number in range(passes)]
    findings += [Finding(check, "", False, detail) for check in fails]
    concerns = [Concern(ConcernKind.HARD_CODED, "")] * matches_inputs
    return Verdict("tree", tuple(findings), concerns=tuple(concerns))


PASSES, FAILS, MATCHES_INPUTS = verdict(), verdict(fails=["check"]), verdict(matches_inputs=True)


class Play:
    """Gives each of the strategy's requests the outcome that the test names."""

    def __init__(self, **conditions):
        self.conditions = Conditions(**conditions)
        self.attempts = []

    @property
    def step(self):
        return Direct.next_step(AttemptTree(tuple(self.attempts)), self.conditions)

    def then(self, *results, kind="candidate", carried=False):
        """A result is a verdict, or the kind of an outcome that has none."""
        for result in results:
            number, parent = len(self.attempts) + 1, None if carried else self.step.parent
            if isinstance(result, str):
                attempt = Attempt(Outcome(number, parent, result, "start", "reply"))
            else:
                outcome = Outcome(number, parent, kind, "tree", "reply", carried=carried, verification="name")
                attempt = Attempt(outcome, result)
            self.attempts.append(attempt)
        return self


def test_it_begins_with_one_cool_request():
    assert Play().step == Ask("first try", parent=None, temperature=0.2, samples=1)


def test_what_was_bought_is_applied_and_judged_before_anything_else():
    reply = SavedReply("reply")
    assert Direct.next_step(AttemptTree((), (reply,)), Conditions()) == Apply(reply)
    play = Play().then(None)
    assert play.step == Judge(play.attempts[0])


def test_the_first_candidate_that_passes_is_accepted():
    play = Play().then(FAILS, PASSES)
    assert play.step == Accept(play.attempts[1])


def test_a_repair_builds_on_the_best_of_its_branch_not_on_the_last():
    play = Play().then(verdict(2, ["c"]), verdict(1, ["b", "c"]))
    assert (play.step.purpose, play.step.parent) == ("repair", 1)


def test_after_two_repairs_it_starts_afresh_and_warmer():
    step = Play().then(FAILS, FAILS, FAILS).step
    assert (step.purpose, step.parent, step.use_fallback) == ("fresh start", None, False)
    assert step.temperature == pytest.approx(0.6)


def test_the_third_start_goes_to_the_fallback_model():
    play = Play().then(*[FAILS] * 6)
    assert (play.step.purpose, play.step.use_fallback, play.step.temperature) == ("fresh start", True, 0.8)
    assert [len(branch) for branch in AttemptTree(tuple(play.attempts)).branches()] == [3, 3]


def test_a_refusal_counts_as_a_try_and_a_look_does_not():
    assert Play().then("refused", "refused", "refused").step.purpose == "fresh start"
    step = Play().then("looked", "thought", "looked", "refused").step
    assert (step.purpose, step.parent) == ("next try", 4)


def test_all_saved_work_counts_as_one_try():
    play = Play().then(FAILS, FAILS, FAILS, carried=True)
    assert (play.step.purpose, play.step.parent) == ("repair", 3)
    assert play.then(FAILS, FAILS).step.purpose == "fresh start"


def test_a_model_that_copies_gets_new_samples_instead_of_repairs():
    play = Play().then(FAILS).then(FAILS, kind="duplicate")
    assert (play.step.purpose, play.step.show_failures) == ("fresh start", False)
    assert play.then(FAILS).step.purpose == "fresh start"
    assert play.then(verdict(fails=["check"], detail="NameError: re")).step.purpose == "repair"


def test_the_fallback_model_is_not_held_to_the_copying_of_the_first():
    play = Play(has_fallback=True).then(FAILS).then(FAILS, kind="duplicate").then(FAILS, FAILS)
    assert (play.step.purpose, play.step.use_fallback) == ("repair", True)


def test_a_check_in_doubt_gets_one_second_opinion_before_any_repair():
    play = Play(doubtful=frozenset({"check"})).then(FAILS)
    assert play.step.purpose == "fresh start"
    assert play.then(FAILS).step.purpose == "repair"


@pytest.mark.parametrize(("rival", "winner"), [(PASSES, 2), (FAILS, 1), (MATCHES_INPUTS, 1), ("refused", 1)])
def test_code_that_matches_the_inputs_gets_one_rival(rival, winner):
    play = Play().then(MATCHES_INPUTS)
    assert play.step.purpose == "fresh start"
    assert play.then(rival).step == Accept(play.attempts[winner - 1])


def test_with_no_turn_left_it_gets_none():
    play = Play(has_turn=False).then(MATCHES_INPUTS)
    assert play.step == Accept(play.attempts[0])


LACKS_A_TEST = Verdict("tree", (), concerns=(Concern(ConcernKind.MISSING, "", "test_a.py"),))


def test_what_is_missing_gets_one_more_request_and_one_repair():
    play = Play().then(LACKS_A_TEST)
    assert (play.step.purpose, play.step.parent) == ("finish", 1)
    assert (play.then(FAILS).step.purpose, play.step.parent) == ("repair", 2)
    assert play.then(FAILS).step == Accept(play.attempts[0])


def test_no_request_is_spent_on_a_file_out_of_reach():
    play = Play(out_of_reach=frozenset({"test_a.py"})).then(LACKS_A_TEST)
    assert play.step == Accept(play.attempts[0])
