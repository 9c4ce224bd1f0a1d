"""Examples on an `async def`."""

import pytest

from hornet_pipeline.checks.async_examples import pinned, with_awaits
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.manifest.goal import Check
from support.intents import intent_of
from support.project import edit
from support.verdicts import judged


def code(halve, body, one="def"):
    return f"{halve} halve(n):\n    return {body}\n\n\n{one} one():\n    return 1\n"


def test_an_async_function_is_awaited_and_stays_async(project):
    project.write({"m.py": code("async def", "n")})
    project.manifest(goal="Fix halve.", files="m.py", checks=[{"example": "halve(8) == 4"}])
    judged(
        project,
        (edit("m.py", code("def", "n // 2")), "halve(8) cannot be awaited"),
        (edit("m.py", code("async def", "n // 2")), "passed"),
    )


def test_a_plain_one_stays_plain(trial):
    tried = trial({"m.py": code("def", "n")}, {"example": "one() == 1"})
    assert "must stay a plain `def`" in tried.failure({"m.py": code("def", "n", "async def")})


def test_an_example_may_await_it_in_any_way(trial):
    examples = ["str(halve(halve(8))) == '2'", "halve(None) raises TypeError"]
    examples += ["await halve(6) == 3", "asyncio.run(halve(2)) == 1"]
    tried = trial({"m.py": code("async def", "n // 2")}, *({"example": each} for each in examples))
    assert [finding.detail for finding in tried.before] == [""] * 4


@pytest.mark.parametrize(
    ("goal", "awaited", "kind"),
    [
        ("Fix it, and do not remove async.", True, "async"),
        ("Keep the asynchronous cache in sync.", True, "async"),
        ("Make halve synchronous.", True, None),
        ("Drop the async from halve.", True, None),
        ("Fix it.", False, "plain"),
        ("Make halve async.", False, None),
    ],
)
def test_only_the_goal_may_make_or_unmake_an_async_function(goal, awaited, kind):
    before = Finding("id", "", False, observed="== 8", awaited=awaited)
    check = Check("id", "example", "halve(8) == 4", lookup=("m.py",))
    assert pinned(check, before, intent_of(goal, {"m.py": ""})).type == kind


def test_an_example_too_deep_to_rewrite_is_left_as_it_is():
    call = "+".join(["f(1)"] * 900)
    assert with_awaits(call)[0] == call
