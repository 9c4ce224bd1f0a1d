"""A scan dictates the old code to the model, and the search tries what the model would rather have written."""

import pytest

from hornet_pipeline.coding.search.replies import mostly_takes_away
from hornet_pipeline.coding.search.scans import Doubt
from hornet_pipeline.coding.search.versions import blends, with_token
from hornet_pipeline.coding.strategies import auto
from hornet_pipeline.languages.python.slips import PythonSlips
from support.front_ends import in_this_process
from support.project import edit
from support.scripted import Say, samples
from support.searching import CHECKS, STATS, drawing, mend_stats

SEARCH = ["--strategy", "search"]


def is_small(llama):
    llama.pages["/v1/models"]["data"][0]["meta"] = {"size": 10**9}


def test_auto_starts_with_a_scan_for_a_small_model_whose_own_token_costs_no_further_request(stats, llama):
    is_small(llama)
    llama.can.add("think")
    llama.respond = drawing({}, [("result =", " 7", 0.3), ("result =", " 0", 0.6)])
    result = stats.completed(flags=["--cell-turns", "1"])
    assert "search, as the model is small" in result.err
    assert b"-    result = 1\n+    result = 0\n" in stats.patch() and result.json["concerns"] == []
    (scan,) = llama.requests
    assert "result = 1" in scan["grammar"] and "result = 1" not in llama.prompts[0]
    assert (scan["temperature"], scan["logprobs"], "n" in scan) == (0, True, False)
    assert scan["chat_template_kwargs"] == {"enable_thinking": False}


def test_the_model_goes_on_from_its_own_token_after_a_resume(stats, llama):
    llama.respond = drawing({"result = len": ["([])"]}, [("result =", " len", 0.9)])
    assert stats.build(flags=[*SEARCH, "--cell-turns", "1"]).status == "budget_exhausted"
    assert stats.hornet("resume", "--cell-turns", "2").status == "completed"
    assert b"+    result = len([])\n" in stats.patch()
    assert llama.requests[1]["messages"][-1]["content"].endswith("\n    result = len")


def test_a_missing_statement_is_put_in_where_the_model_expects_one(stats, llama):
    stats.write({"stats.py": STATS.replace("result = 1", "result = 0").replace("clamp(value)\n", "value\n")})
    mend_stats(stats, checks=CHECKS[:1])
    llama.respond = drawing({"value": [" = clamp(value)\n"]}, [("in values:\n       ", " value", 0.8)])
    stats.completed(flags=[*SEARCH, "--cell-turns", "2"])
    assert b"+        value = clamp(value)\n         result += value\n" in stats.patch()


def test_a_pass_that_the_model_does_not_believe_in_is_a_concern(stats, llama):
    llama.respond = drawing({}, [("result =", " 0", 0.05)])
    (concern,) = stats.completed(flags=[*SEARCH, "--cell-turns", "1"]).json["concerns"]
    assert (concern["kind"], concern["path"]) == ("long_shot", "stats.py")


def test_so_is_one_that_mostly_takes_a_name_or_a_text_away(project, llama):
    project.write({"m.py": "def draft(path):\n    return path + '.part'\n"})
    project.manifest(goal="Mend it.", files=["m.py"], checks=[{"example": "draft(3) == 3"}])
    llama.respond = drawing({}, [("return path", "\n", 0.9)])
    (concern,) = project.completed(flags=[*SEARCH, "--cell-turns", "1"]).json["concerns"]
    assert b"+    return path\n" in project.patch()
    assert concern["kind"] == "long_shot" and "take code away" in concern["text"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [("not path", "path", False), ("a.real != b.real and a.imag == b.imag", "bool(a + b)", True)],
)
def test_a_long_line_that_gives_way_to_a_short_one_takes_code_away_and_a_lost_not_does_not(
    tree_of, old, new, expected
):
    before, after = (tree_of({"m.py": f"def f(a, b, path):\n    return {code}\n"}) for code in (old, new))
    assert mostly_takes_away(before, after) == expected


def test_the_search_goes_on_past_a_change_that_breaks_a_documented_example(project, llama):
    code = 'def step(n):\n    """\n    >>> step(0)\n    0\n    """\n    return n * 3\n'
    project.write({"m.py": code}).manifest(
        goal="Mend it.", files=["m.py"], checks=[{"example": "step(3) == 6"}]
    )
    llama.respond = drawing({'"""': [" return n * 4 // 2"]}, [("return n", " +", 0.9)])
    assert project.completed(flags=SEARCH).json["concerns"] == []
    assert b"+    return n * 4 // 2\n" in project.patch()


def test_only_an_example_that_was_true_and_is_not_now_is_a_concern(project):
    examples = "    >>> step(1)\n    4\n    >>> step(2)\n    99\n    >>> step(0)\n    0\n"
    code = f'def step(n):\n    """\n{examples}    """\n    return n * 3\n'
    project.write({"m.py": code}).manifest(
        goal="Mend it.", files=["m.py"], checks=[{"example": "step(4) == 7"}]
    )
    (concern,) = project.completed(edit("m.py", code.replace("*", "+"))).json["concerns"]
    assert concern["kind"] == "broken_example"
    assert [f"step({n})" in concern["text"] for n in range(3)] == [True, False, False]


@pytest.mark.parametrize("how", ["ignores", "refuses"])
def test_a_server_without_grammars_still_gets_draws(stats, llama, how):
    draws = drawing({"'The sum": [" result = 0"]})
    scanned = samples(" return 3") if how == "ignores" else Say("no grammar here", status=400)
    llama.respond = lambda body: scanned if "grammar" in body else draws(body)
    stats.completed(flags=[*SEARCH, "--cell-turns", "2"])
    assert b"+    result = 0\n" in stats.patch()


def test_auto_gives_direct_a_turn_when_the_search_finds_nothing(stats, llama, monkeypatch):
    monkeypatch.setattr(auto, "SEARCHES_BEFORE_DIRECT", 3)
    is_small(llama)
    useless = drawing({})
    fix = "def total(values):\n    return sum(map(clamp, values))\n```"
    llama.respond = lambda body: useless(body) if "stop" in body or "grammar" in body else Say(f" \n{fix}")
    assert in_this_process(stats, monkeypatch).build("goal.yaml").status == "completed"
    assert len(llama.requests) == 4 and b"sum(map(clamp" in stats.patch()


@pytest.mark.parametrize(
    ("old", "before", "token", "new"),
    [
        ("  if a <= b:  # why", "  if a", " <", "  if a < b:  # why"),
        ("  x = key", "  x =", " def", "  x = default"),
        ("  if ready(a):", "  if", " not", "  if not ready(a):"),
        ("  if a is not None:", "  if a is", " None", "  if a is None:"),
        ("  put(f(a, b), key)", "  put(", "key", "  put(key, f(a, b))"),
        ("  n += 12", "  n += 1", "0", "  n += 10"),
    ],
)
def test_a_token_is_spliced_into_the_old_line(old, before, token, new):
    assert new in with_token(old, Doubt(1, before + token, 0.5, True, len(before)), ["default", "not"])


def test_each_difference_of_a_drawn_line_is_tried_alone():
    assert blends("if a <= n and b is None:", "if a < n and b:") == [
        "if a < n and b is None:",
        "if a <= n and b:",
    ]


@pytest.mark.parametrize(
    ("body", "is_leftover"),
    [
        ("c = a - 1\n return g(c, b)", False),
        ("return g(a, b)", False),
        ("c = a + 1\n return g(c, c)", True),
        ("c = a + 1\n return g(a, b)", True),
        ("c = a + 1\n return c\n return g(c, b)", True),
    ],
)
def test_a_version_that_leaves_code_pointless_is_not_tried(body, is_leftover):
    head = "def f(a, b, unused):\n "
    old = PythonSlips(head + "c = a + 1\n return g(c, b)")
    assert PythonSlips(head + body).has_more_dead_code(old) == is_leftover
