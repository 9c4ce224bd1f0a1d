"""What a build does with the comparison, and how the user sees it."""

import pytest

from hornet_pipeline.coding.suggested_calls import calls_in
from support.project import edit, unittest_file
from support.toolchains import needs

COOKIE = 'def cookie(age=None):\n    if age is not None:\n        return f"Max-Age={age}"\n    return ""\n'
PLURAL = 'def plural(word):\n    if word.endswith("sh"):\n        return word + "es"\n    return word + "s"\n'
RARE = "def check(key):\n    if sum(map(ord, key)) * 7919 == 8655467:\n        return 1 + 1\n    return 0\n"


def kinds(result):
    return [concern["kind"] for concern in result.json["concerns"]]


def refactoring(project, code, assertion):
    project.write({"m.py": code, "test_m.py": unittest_file("m", "test_it", assertion)})
    return project.manifest(goal="Refactor m.py.", files=["m.py"])


def test_a_refactoring_that_differs_is_refused_and_the_right_one_is_clean(project, server):
    refactoring(project, COOKIE, "cookie(5) == 'Max-Age=5'")
    helper = 'def _age(age):\n    return f"Max-Age={age}"\n\n\n'
    helper += 'def cookie(age=None):\n    return _age(age) if %s else ""'
    result = project.completed(edit("m.py", helper % "age"), edit("m.py", helper % "age is not None"))
    assert "`cookie(age=0)`, before: 'Max-Age=0', after: ''" in server.prompts[1]
    behaviour = result.json["behaviour"]
    assert (kinds(result), behaviour["differences"], behaviour["not_reached"]) == ([], [], [])
    assert f"on {behaviour['calls']} calls" in project.run("status").out
    assert len(list(project.run_folder().glob("behaviour/*.json"))) == 2, (
        "the final verdict compares nothing again"
    )


@pytest.mark.parametrize(
    ("calls", "expected"), [("assert check(chr(1093)) == 99", []), ("I cannot.", ["no_proof"])]
)
def test_the_model_is_asked_for_calls_and_never_for_their_results(project, server, calls, expected):
    refactoring(project, RARE, "check('a') == 0")
    result = project.completed(edit("m.py", RARE.replace("1 + 1", "2")), calls)
    assert "return 2  # NOT RUN" in server.prompts[1]
    assert (kinds(result), result.json["usage"]["requests"]) == (expected, 2)
    assert ("m.py:3" in (result.reason or "")) == bool(expected)


def test_calls_are_read_from_a_reply_in_any_dress():
    reply = "Try:\n```python\nf(1) == 2\n>>> print(Box(2).area())\n1. `g('a')` \n"
    reply += "x = h([])  # empty\nk({a: true}) // 5\n```"
    assert calls_in(reply) == ["f(1)", "Box(2).area()", "g('a')", "h([])", "k({a: true})"]


def test_a_side_effect_goes_back_once_and_is_then_shown_everywhere(project, server):
    project.write({"m.py": PLURAL})
    keys = {
        "goal": "Words in x take es.",
        "files": ["m.py"],
        "checks": [{"example": "plural('box') == 'boxes'"}],
    }
    wrong, right = (edit("m.py", PLURAL.replace('"sh"', ending)) for ending in ('"x"', '("sh", "x")'))
    project.manifest(suite="none", **keys)
    assert kinds(project.completed(wrong, right)) == []
    assert "`plural('sh')`, before: 'shes', after: 'shs'" in server.prompts[1]

    project.manifest("kept.yaml", suite="none", **keys)
    result = project.completed(wrong, wrong, file="kept.yaml")
    assert (kinds(result), len(server.requests)) == (["side_effect"], 4)
    project.hornet("report", "kept")
    page = (project.run_folder("kept") / "report.html").read_text()
    for shown in (project.run("status", "kept").out, project.run("report", "kept", "--markdown").out, page):
        assert "shes" in shown.partition("This also changes")[2]


def test_another_language_says_that_it_was_not_compared(project):
    project.write({"run.sh": "echo one\n"})
    project.manifest(
        goal="Say two.", files=["run.sh"], suite="none", checks=[{"run": "sh run.sh", "contains": "two"}]
    )
    result = project.completed(edit("run.sh", "echo two"))
    assert (kinds(result), result.json["behaviour"]["not_compared"]) == ([], ["run.sh"])
    assert "Not compared: run.sh" in project.run("status").out


def test_no_secret_enters_the_comparison(project):
    secret = project.env["TOKEN"] = "zq8-Vk3x-91Lm-secret"
    old = "import os\n\ndef sign(n):\n    return os.environ['TOKEN'][::-1] * (n > 9)\n"
    project.write({"m.py": old})
    project.manifest(
        goal="Sign more.", files=["m.py"], suite="none", checks=[{"example": "bool(sign(7)) == True"}]
    )
    result = project.completed(edit("m.py", old.replace("9", "0")), flags=["--env", "TOKEN"])
    assert result.json["behaviour"]["differences"]
    assert secret[::-1] not in result.out


@needs("node")
def test_a_javascript_refactoring_is_judged_in_the_same_way(project, server):
    code = "exports.age = function (n) {\n  return %s ? `Max-Age=${n}` : ''\n}\n"
    project.write({"m.js": code % "n !== undefined"})
    checks = [{"run": "node -e \"require('./m').age(5)\""}]
    project.manifest(goal="Refactor m.js.", files=["m.js"], suite="none", checks=checks)
    result = project.completed(edit("m.js", code % "n"), edit("m.js", code % "typeof n !== 'undefined'"))
    assert "`age(0)`" in server.prompts[1]
    assert kinds(result) == []


def test_spacing_in_a_docstring_is_no_refactoring_and_types_need_no_call(project, server):
    code = 'def half(n):\n    """Half of it.\n\n  Rounded down."""\n    return n // 2\n'
    refactoring(project, code, "half(4) == 2")
    replies = [
        edit("m.py", code.replace(*pair)) for pair in (("  Rounded", "    Rounded"), ("(n)", "(n: int)"))
    ]
    result = project.completed(*replies)
    assert "only comments or spacing changed" in server.prompts[1]
    assert (kinds(result), result.json["behaviour"]["calls"]) == ([], 0)
    for command in (["status"], ["report", "--markdown"]):
        assert "Only types, comments" in project.run(*command).out
