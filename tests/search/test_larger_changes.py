"""What a search can do beyond one token: guards, wider conditions, imports, two places, and gaps."""

import pytest

from hornet_pipeline.coding.attempts import Exchange
from hornet_pipeline.coding.search import choice
from hornet_pipeline.coding.search.holes import suspect_at
from hornet_pipeline.coding.search.prompt import _test_code
from hornet_pipeline.coding.search.versions import from_draw
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.locating.place import Place
from hornet_pipeline.model.exchange import Reply
from support.scripted import samples
from support.searching import drawing

SEARCH = ["--strategy", "search"]
PYTHON = """\
def size(value):
    if value in ("é", "b") and value:
        return 1
    else:
        return len(
            value)
"""
JAVASCRIPT = """\
function size(value) {
  if (value === "é") {
    return 1;
  }
  const text = `
${value}`;
  return text.length;
}
"""


def suspect_in(tree, path):
    [function] = [each for each in language_of(path).definitions(tree.text(path)) if each.kind == "function"]
    return suspect_at(tree, Place(path, function.name, function.first, function.last, 1))


def versions(tree, path, start, written):
    hole = next(each for each in suspect_in(tree, path).additions if each.start == start)
    opening = f"{path}\n```\n{start}"
    return [each.data.decode() for each in from_draw(tree, hole, opening, Reply(opening + written, "stop"))]


@pytest.mark.parametrize(
    ("path", "start", "written", "old", "new"),
    [
        (
            "m.py",
            "    if",
            " value is None:\n        return 0",
            "    if v",
            "    if value is None:\n        return 0\n    if v",
        ),
        (
            "m.py",
            "    elif",
            " not value:\n        return -1\n    else:",
            "    else",
            "    elif not value:\n        return -1\n    else",
        ),
        ("m.py", '    if value in ("é", "b",', ' "c"):', '"b")', '"b", "c")'),
        (
            "m.py",
            '    if value in ("é", "b") and value or',
            " value == 3:",
            "and value:",
            "and value or value == 3:",
        ),
        (
            "m.js",
            "  if",
            " (!value) {\n    return 0;",
            "  if (v",
            "  if (!value) {\n    return 0;\n  }\n  if (v",
        ),
        (
            "m.ts",
            "  } else if",
            " (!value) {\n    return 0;",
            "1;\n",
            "1;\n  } else if (!value) {\n    return 0;\n",
        ),
        ("m.js", '  if (value === "é" ||', ' value === "b") return 1;', '"é")', '"é" || value === "b")'),
    ],
)
def test_a_case_is_added_where_the_grammar_allows_one(tree_of, path, start, written, old, new):
    code = PYTHON if path.endswith(".py") else JAVASCRIPT
    assert code.replace(old, new, 1) in versions(tree_of({path: code}), path, start, written)


def test_a_javascript_test_is_shown_up_to_the_line_that_failed(tree_of):
    code = 'test("sizes", () => {\n  expect(size("ab")).toBe(2);\n  expect(size("")).toBe(0);\n});\n'
    shown = _test_code(tree_of({"m.test.js": code}), "m.test.js::sizes", "at m.test.js:2:22", 300)
    assert shown == 'sizes\ntest("sizes", () => {\n  expect(size("ab")).toBe(2);'


def test_a_statement_ends_where_the_grammar_says_and_no_guard_goes_inside_one(tree_of):
    suspect = suspect_in(tree_of({"m.js": JAVASCRIPT}), "m.js")
    assert (5, 6) in [(hole.first, hole.last) for hole in suspect.holes if hole.kind == "block"]
    assert {hole.first for hole in suspect.additions if hole.kind == "guard"} == {2, 3, 4, 5, 7}


@pytest.mark.parametrize(
    ("condition", "line"),
    [
        ("math.isnan(value)", "import math"),
        ("isinstance(value, Mapping)", "from collections.abc import Mapping"),
        ("is_odd(value)", "from .numbers import is_odd"),
        ("os.sep in value", None),
        ("is_unknown(value)", None),
        ("token", None),
    ],
)
def test_a_new_name_brings_its_import(tree_of, condition, line):
    other = "from .numbers import is_even, is_odd\n"
    tree = tree_of({"p/m.py": f'"""Sizes."""\n\nimport os\n\n\n{PYTHON}', "p/other.py": other})
    [version] = versions(tree, "p/m.py", "    if", f" {condition}:\n        return 0")
    imports = [each for each in version.splitlines() if "import " in each]
    assert sorted(imports) == sorted(filter(None, ["import os", line])) and version.startswith('"""Sizes')


def test_a_guard_and_its_import_mend_what_no_scan_can(project, llama):
    project.write({"m.py": "def whole(value):\n    return int(value)\n"})
    checks = [{"example": "whole(float('inf')) == None"}, {"example": "whole(2.5) == 2"}]
    project.manifest(goal="Mend it.", files=["m.py"], checks=checks)
    llama.respond = drawing({"if": [" not math.isfinite(value):\n        return None"]})
    project.completed(flags=SEARCH)
    assert b"+import math\n" in project.patch() and b"+    if not math.isfinite(value):\n" in project.patch()


@pytest.mark.parametrize(
    ("code", "doubts"),
    [
        ("    a = n - 1\n    b = n - 1\n", [("a = n", " +", 0.9)]),
        ("    a = n - 1\n    b = 1 * n\n", [("a = n", " +", 0.9), ("b = 1", " +", 0.9)]),
    ],
)
def test_one_scan_mends_two_places_that_one_check_needs(project, llama, code, doubts):
    project.write({"m.py": f"def pair(n):\n{code}    return a, b\n"})
    project.manifest(goal="Mend it.", files=["m.py"], checks=[{"example": "pair(3) == (4, 4)"}])
    llama.respond = drawing({}, doubts)
    project.completed(flags=[*SEARCH, "--cell-turns", "1"])
    assert project.patch().count(b"\n+    ") == 2


def test_a_second_opinion_is_sought_at_the_changed_line_and_not_at_its_import(project, llama):
    project.write({"m.py": "def root(value):\n    return value\n"})
    project.manifest(goal="Mend it.", files=["m.py"], checks=[{"example": "root(9) == 3"}])
    llama.respond = drawing({"return math": [".isqrt(value)"]}, [("return", " math", 0.9)])
    project.completed(flags=SEARCH)
    assert b"+import math\n" in project.patch()
    assert llama.prompts[2].endswith("def root(value):\n   ")


def test_a_guard_is_started_with_what_only_the_failing_test_passes_in(project, llama):
    tests = "".join(
        f"    def test_{n}(self):\n        assert size({value}) == {n}\n"
        for n, value in enumerate([None, "'a'"])
    )
    project.write({"m.py": "def size(value):\n    return len(value)\n"})
    project.write(
        {"test_m.py": f"import unittest\nfrom m import size\n\n\nclass T(unittest.TestCase):\n{tests}"}
    )
    project.manifest(goal="Mend it.", checks=[{"test": "test_m.py"}], suite="python -m unittest")
    llama.respond = drawing({"if": [" value is None:\n        return 0"]})
    project.completed(flags=SEARCH)
    assert any(prompt.endswith("    # Also handle value: NoneType\n    if") for prompt in llama.prompts)
    assert b"#" not in project.patch()


def test_a_model_that_fills_gaps_sees_the_code_after_the_hole(stats, llama):
    llama.can = {"continue", "gaps"}
    llama.respond = lambda body: " result = 0" if "input_suffix" in body else drawing({})(body)
    stats.completed(flags=[*SEARCH, "--cell-turns", "1"])
    [request] = llama.requests
    assert "# These must pass" in request["input_prefix"] and "result = 1" not in request["input_prefix"]
    assert request["input_suffix"].startswith("\n    for value in values:")


def test_the_suspects_that_the_model_names_move_up(tree_of):
    names = ["first", "second", "Shop.third", "fourth"]
    tree = tree_of({"m.py": "def f():\n    return 1\n"})
    suspects = [suspect_at(tree, Place("m.py", name, 1, 2, 1)) for name in names]
    said = [Reply(text, "stop") for text in ("fourth", "It is third(), I think", "Shop.third", "absent")]
    answer = Exchange("goal", "", "", None, Reply("first", "stop", more_samples=tuple(said)))
    assert [each.name for each in choice.reordered(suspects, answer)] == [
        "first",
        "Shop.third",
        "fourth",
        "second",
    ]


def test_the_model_is_asked_to_choose_once_the_first_places_have_failed(project, llama):
    steps = "".join(f"def step{n}(x):\n    return step{n + 1}(x) + 1\n\n\n" for n in range(6))
    project.write({"m.py": f"{steps}def step6(x):\n    return x\n"})
    test = "import unittest\nfrom m import step0\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    project.write({"test_m.py": test + "        assert step0(1) == 1000\n"})
    project.manifest(goal="Mend it.", checks=[{"test": "test_m.py"}], suite="python -m unittest")

    def respond(body):
        is_choice = body["messages"][-1]["content"].endswith("function `")
        return samples("step5", "step5") if is_choice else drawing({})(body)

    llama.respond = respond
    project.build(flags=[*SEARCH, "--cell-turns", "10"])
    [asked] = [at for at, prompt in enumerate(llama.prompts) if "Which of them" in prompt]
    assert not any(
        "def step5(x):\n   " in body["messages"][-1]["content"][-20:] for body in llama.requests[:asked]
    )
    assert "def step5(x):" in llama.prompts[asked + 2]
