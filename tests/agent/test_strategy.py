"""The agent strategy's choices, from the attempt tree alone."""

from dataclasses import replace

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.coding.attempts import Attempt, AttemptTree, CallResult, Outcome
from hornet_pipeline.coding.strategies.agent import Agent
from hornet_pipeline.coding.strategy import Accept, Ask, Conditions, GiveUp
from hornet_pipeline.concerns import Concern, ConcernKind

MISSING, REVIEW, REMOVED = ConcernKind.MISSING, ConcernKind.REVIEW, ConcernKind.REMOVED


def turn(key, kind="worked", tool="run", verdict=None):
    calls = (CallResult(tool, "why", "", key),)
    return Attempt(
        Outcome(0, None, kind, key, key, verification=verdict and key, strategy="agent", calls=calls), verdict
    )


def passing(key, *kinds):
    concerns = tuple(Concern(kind, kind) for kind in kinds)
    return turn(key, "candidate", "finish", Verdict(key, (), concerns=concerns))


def failing(key):
    return turn(key, "candidate", "finish", Verdict(key, (Finding("check", "check", False),)))


def step_after(*turns, **conditions):
    numbered = [replace(each, outcome=replace(each.outcome, id=at)) for at, each in enumerate(turns, 1)]
    return Agent.next_step(AttemptTree(tuple(numbered)), Conditions(**conditions))


def test_each_request_builds_on_the_last_turn_even_when_that_failed():
    assert step_after(turn("a"), failing("b")).parent == 2


def test_going_back_and_forth_is_a_loop_and_a_hint_ends_it():
    swinging = [turn(key) for key in "ababab"]
    assert step_after(*swinging[:5]).temperature > step_after(*swinging[:2]).temperature
    assert isinstance(step_after(*swinging), GiveUp)
    assert isinstance(step_after(*swinging, turn("c")), Ask)
    assert isinstance(step_after(*swinging, hints=1), Ask)


def test_work_goes_back_once_for_each_kind_of_doubter():
    assert isinstance(step_after(passing("a", REMOVED)), Accept)
    assert isinstance(step_after(passing("a", MISSING)), Ask)
    assert isinstance(step_after(passing("a", MISSING), passing("b", REVIEW)), Ask)
    assert step_after(passing("a", MISSING), passing("b", MISSING)).attempt.id == 2


def test_what_has_passed_is_kept_whatever_follows():
    first = passing("a", REVIEW)
    assert isinstance(step_after(first, failing("b")), Ask)
    assert step_after(first, failing("b"), has_turn=False).attempt.id == 1
    assert step_after(first, turn("b", "gave_up", "give_up")).attempt.id == 1
    assert step_after(first, passing("b", REVIEW, REMOVED)).attempt.id == 1
