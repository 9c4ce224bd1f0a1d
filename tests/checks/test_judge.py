"""The judge's rules on trees, each under an intent that is stated."""

import pytest

from hornet_pipeline.checks.judge import judge
from hornet_pipeline.edits.actions import Write
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.scope import Protection
from support.edit_contexts import context_of, fenced, outcome
from support.intents import intent_of

LOAD = "def load(name):\n    return TABLE[name]\n"
HOME = "def home():\n    return '/home'\n"
SHAPE = "class Shape:\n    def area(self):\n        return 1\n\n    def side(self):\n        return 2\n"
BEFORE = {
    "m.py": f"{LOAD}\n\n{HOME}\n\n{SHAPE}",
    "legacy/old.py": HOME.replace("home", "away"),
    "a.json": '{"deep": {"port": 1, "host": "h"}}\n',
    "README.md": "# Tool\n\nIt runs jobs.\n\n## Use\n\nCall it.\n",
    "needs.txt": "click\nrich\nhttpx\n",
}
SWALLOWING = LOAD.replace(
    "    return TABLE[name]", "    try:\n        return TABLE[name]\n    except Exception:\n        pass"
)


def without(path, text):
    return {path: BEFORE[path].replace(text, "")}


@pytest.fixture
def kinds(tree_of):
    def judged(changes, intent, before=BEFORE):
        after = {path: text for path, text in (before | changes).items() if text is not None}
        return [concern.kind for concern in judge(tree_of(before), tree_of(after), intent)]

    return judged


@pytest.mark.parametrize(
    ("changes", "permitting", "not_permitting"),
    [
        (
            without("m.py", HOME),
            ["home", "m.py::home", "ho*", "m.py", "*.py"],
            ["load", "b.py::home", "m.py:*"],
        ),
        (without("m.py", SHAPE), ["Shape"], ["area"]),
        (
            without("m.py", SHAPE[SHAPE.index("\n    def side") :]),
            ["side", "Shape.side", "Shape"],
            ["Box.side"],
        ),
        ({"legacy/old.py": None}, ["legacy/**", "legacy", "away"], ["old", "*.py"]),
        (without("a.json", '"port": 1, '), ["port", "deep.port", "deep"], ["host"]),
        (without("README.md", "\n## Use\n\nCall it.\n"), ["Use"], ["Install"]),
        (without("needs.txt", "rich\n"), ["rich", "needs.txt:*"], ["click"]),
    ],
)
def test_what_may_go(kinds, changes, permitting, not_permitting):
    for entry in permitting + not_permitting:
        assert kinds(changes, Intent(may_remove=(entry,))) == ([] if entry in permitting else ["removed"]), (
            entry
        )
    assert kinds(changes, Intent(allow=("removed",))) == []


@pytest.mark.parametrize(
    ("goal", "changes", "expected"),
    [
        ("Make load drop duplicates", without("m.py", HOME), ["removed"]),
        ("Strip whitespace using home", without("m.py", HOME), ["removed"]),
        ("Keep load and remove home", without("m.py", HOME), []),
        (
            "Make load ignore case",
            {"m.py": BEFORE["m.py"].replace(LOAD, SWALLOWING)},
            ["swallowed_exception"],
        ),
        ("Please add tests, docs and a changelog entry", {"n.py": '"""Docs."""\n'}, ["missing"] * 3),
    ],
)
def test_a_goals_words_switch_off_no_rule(kinds, goal, changes, expected):
    assert kinds(changes, intent_of(goal, BEFORE)) == expected


@pytest.mark.parametrize(
    ("allow", "expected"),
    [
        ("swallowed_exception", []),
        ("swallowed_exception:m.py", []),
        ("swallowed_exception:n.py", ["swallowed_exception"]),
    ],
)
def test_a_kind_is_allowed_everywhere_or_in_some_files(kinds, allow, expected):
    assert kinds({"m.py": BEFORE["m.py"].replace(LOAD, SWALLOWING)}, Intent(allow=(allow,))) == expected


@pytest.mark.parametrize(
    ("entry", "changes"),
    [
        ("test", {"test_m.py": "def test_it():\n    assert load('a')\n"}),
        ("changelog", {"CHANGELOG.md": "- New.\n"}),
        ("docs", {"README.md": BEFORE["README.md"] + "\nMore.\n"}),
        ("docstring", {"n.py": '"""Docs."""\n'}),
        ("twice()", {"n.py": "def twice(n): ...\n"}),
        ("guide", {"guide/a.txt": "Words.\n"}),
    ],
)
def test_what_is_to_be_delivered(kinds, entry, changes):
    assert kinds({"o.py": "X = 1\n"}, Intent(deliver=(entry,))) == ["missing"]
    assert kinds(changes, Intent(deliver=(entry,))) == []


def conflict(ours, theirs, base=None):
    between = "" if base is None else f"||||||| base\n{base}"
    return f"<<<<<<< HEAD\n{ours}{between}=======\n{theirs}>>>>>>> topic\n"


LIST = "Buy:\n{}- tea\n"
FUNCTION = "def rate():\n{}\n\n" + HOME


@pytest.mark.parametrize(
    ("path", "frame", "sides", "resolved"),
    [
        ("m.py", FUNCTION, ("    return 1\n", "    return 2\n"), "    return 2\n"),
        (
            "m.py",
            FUNCTION,
            ("    return 1\n", "    x = 4\n    return x\n", "    return 0\n"),
            "    return 5\n",
        ),
        ("m.py", "import os\n\n\n{}", (LOAD, SHAPE), f"{LOAD}\n\n{SHAPE}"),
        ("a.json", '{{\n{}  "b": 2\n}}\n', ('  "a": 1,\n', '  "a": 3,\n'), '  "a": 3,\n'),
        ("list.md", LIST, ("- milk\n- eggs\n- jam\n", "- bread\n"), "- bread\n"),
    ],
)
def test_a_merge_conflict_may_be_resolved(kinds, path, frame, sides, resolved):
    before, text = {path: frame.format(conflict(*sides))}, frame.format(resolved)
    assert apply_edits([Write(path, text)], context_of(before)) == {path: text.encode()}
    assert kinds({path: text}, Intent(), before) == []


def test_but_what_lies_outside_it_and_one_sides_function_are_still_missed(kinds):
    before = {"m.py": FUNCTION.format(conflict("    return 1\n", "    return 2\n"))}
    assert kinds({"m.py": "def rate():\n    return 2\n"}, Intent(), before) == ["removed"]
    assert kinds({"m.py": LOAD}, Intent(), {"m.py": conflict(LOAD, SHAPE)}) == ["removed"]


@pytest.mark.parametrize(
    ("path", "spelt"), [("API说明v2.md", "API 说明 v2.md"), ("docs/用法.md", "docs/用 法.md")]
)
def test_another_spelling_of_a_name_makes_no_twin(kinds, path, spelt):
    before = {path: "# 说明\n"}
    reply = f"{spelt}\n" + fenced("# 说明\n\n新的。\n", "markdown")
    assert list(outcome(reply, context_of(before, path, "*"))) == [path]
    assert kinds({spelt: "新的。\n"}, Intent(), before) == ["twin_file"]


@pytest.mark.parametrize(
    ("head", "is_generated"),
    [
        ("# generated, DO NOT EDIT\n", True),
        ("// Code generated by protoc-gen-go. DO NOT EDIT.\n", True),
        ("/*\n * Do not modify: this is generated from schema.json.\n */\n", True),
        ("/** @generated */\n", True),
        ("# This file was automatically generated by SWIG.\n", True),
        ('"""Helpers for auto-generated ids."""\n', False),
        ("# Do not edit the order of these.\n", False),
        ("\n" * 20 + "HEAD = '# generated, DO NOT EDIT'\n", False),
    ],
)
def test_a_file_that_says_it_is_generated_is_protected(tree_of, head, is_generated):
    assert Protection(tree_of({"m.x": head + LOAD})).covers("m.x") == is_generated
