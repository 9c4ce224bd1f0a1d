"""Which goals are taken to leave behaviour alone or to ask for speed."""

import pytest

from hornet_pipeline.planning.intent.behaviour import asks_for_speed, stays_the_same
from support.project import unittest_file

SAME = [
    "Refactor parse.",
    "Refactor parse() and load() into a class, and add tests.",
    "Extract the date handling of parse() into a helper. The tests must still pass.",
    "Rename parse to split_words in all files, and update its callers.",
    "Move the Stamp class to stamps.py, with no change in behaviour.",
    "Use a dict in place of the ifs, without changing behaviour.",
    "Replace the loop with sum().\nDo not change what the code does.",
    "Simplify parse(), and extract a helper.",
    "Refactor ordinal() in words.py to use if/elif in place of the dict.",
    "Add type hints to util.py.",
    "Make util.py pass `mypy --strict`.",
    "Make ruff check pass.",
    "Fix the lint warnings in app.py.",
    "Make total() twice as fast, with the same results.",
    "Speed up parse. Keep the public API.",
]
CHANGES = [
    "Refactor parse and make it return None.",
    "Refactor parse to return a list.",
    "Refactor parse to strip whitespace.",
    "Refactor parse so that it takes bytes too.",
    "Refactor parse and sort the output.",
    "Refactor parse. Empty lines are now an error.",
    "Rename parse, and fix its crash.",
    "Rename the --out flag.",
    "Support floats, keeping the same behaviour for ints.",
    "Add a --json flag without changing the existing behaviour.",
    "Extract the year from the date.",
    "Simplify fractions.",
    "Deduplicate the headers in send().",
    "Split statements that call functions correctly.",
    "Move the cursor to the end of the line.",
    "Add type hints, and reject negative sizes.",
    "Speed up parse, and drop the sorting.",
    "Make the parser fail fast.",
    "Fix the type error in parse.",
    "Make the tests pass.",
    "Do not refactor parse.",
]


@pytest.mark.parametrize("goal", SAME + CHANGES)
def test_same_is_proposed_only_if_the_whole_goal_is_of_that_kind(goal):
    assert stays_the_same(goal) == (goal in SAME)


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Make total() twice as fast.", True),
        ("The import is too slow. Cache it.", True),
        ("Optimise parse, and fix its crash.", True),
        ("Improve the performance of the lexer.", True),
        ("Fix parse. Do not optimise it, or make it faster.", False),
        ("Add a --fast flag, and fix optimize().", False),
        ("Make the parser fail fast.", False),
    ],
)
def test_which_goals_ask_for_speed(goal, expected):
    assert asks_for_speed(goal) == expected


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"checks": [{"example": "double(2) == 4"}]}, "changes"),
        ({"checks": [{"run": "python -m unittest test_d.T.test_four"}]}, "changes"),
        ({"checks": [{"example": "double(2) == 4"}], "behaviour": "same"}, "same"),
        ({"checks": [{"example": "helper(2) == 4"}, {"run": "python -m unittest test_new"}]}, "same"),
    ],
)
def test_a_check_that_fails_today_overrules_a_proposed_same(project, keys, expected):
    project.write({"test_d.py": unittest_file("calculator", "test_four", "double(2) == 4")})
    project.write({"test_new.py": unittest_file("calculator", "test_new", "helper(2) == 4")})
    project.calculator(goal="Refactor double.", suite="none", **keys)
    assert f"behaviour: {expected}" in project.run("plan", "goal.yaml").out
