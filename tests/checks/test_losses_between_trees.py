"""The one rule for loss, and two changes that merge into something which neither made."""

import pytest

from hornet_pipeline.checks.losses import Losses
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.manifest.intent import Intent
from support.intents import intent_of

ROWS = "".join(f"{name},{name[::-1]}\n" for name in ("anna", "bert", "carla", "dirk", "edith", "frank"))
OTHER = "one\ntwo\nthree\nfour\nfive\nsix\n"
CODE = "def a():\n    return 1\n\n\ndef b():\n    return 2\n"


@pytest.mark.parametrize(
    ("before", "after", "removed", "goal"),
    [
        ({"a.csv": ROWS}, {}, ["a.csv"], "Delete a.csv."),
        ({"a.csv": ROWS}, {"a.csv": "\n"}, ["a.csv"], "Empty a.csv."),
        ({"a.csv": "1"}, {"a.csv": ""}, ["a.csv"], "a.csv should be empty."),
        ({"a.csv": ROWS}, {"a.csv": OTHER}, ["a.csv"], "Regenerate a.csv."),
        ({"a.csv": ROWS}, {"a.csv": ROWS[:42]}, ["a.csv:5-6"], "Remove the last two rows."),
        ({"a.csv": ROWS}, {"b.csv": ROWS[:42]}, ["a.csv:5-6"], "Remove the last two rows."),
        ({"a.csv": ROWS, "b.txt": OTHER}, {"b.txt": ROWS}, ["a.csv", "b.txt"], "Overwrite b.txt."),
        ({"a.csv": ROWS}, {"b.csv": OTHER * 9 + ROWS[:42]}, ["a.csv", "a.csv:5-6"], "Drop the last rows."),
        ({"a.csv": ROWS}, {"a.csv": ROWS[:32] + OTHER}, ["a.csv:4-6"], "Replace the last rows."),
        ({"a.png": b"\0a"}, {}, ["a.png"], "Remove a.png."),
        ({"a.png": b"\0a"}, {"a.png": b"\0b"}, ["a.png"], "Make a.png blue."),
        ({"a.png": b"\0a"}, {"a.png": b""}, ["a.png"], "Truncate a.png."),
        ({"go.py": "import os\n\nos.sync()\n"}, {}, ["go.py"], "Delete go.py."),
        ({"_m.py": CODE}, {"_m.py": ""}, ["_m.py"], "Remove a and b."),
        ({"m.py": CODE}, {"m.py": CODE[:22]}, ["m.py::b"], "Remove b."),
    ],
)
def test_what_goes_is_named_and_only_the_goal_excuses_it(tree_of, before, after, removed, goal):
    losses = Losses(tree_of(before), tree_of(after))
    assert list(losses.labels()) == removed
    assert losses.unasked(
        intent_of(f"Skip empty lines in {next(iter(before)).replace('png', 'txt')}.", before)
    )
    assert not losses.unasked(intent_of(goal, before))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.csv": ROWS, "a.png": b"\0a"}, {"new/b.txt": ROWS, "new/b.png": b"\0a"}),
        ({"a.csv": ROWS, "b.csv": OTHER}, {"a.csv": OTHER, "b.csv": ROWS}),
        ({"a.csv": ROWS, "b.csv": OTHER}, {"a.csv": "", "b.csv": OTHER + ROWS}),
        ({"m.py": CODE}, {"m.py": CODE.replace("return", "yield")}),
        ({"VERSION": "1.0\n"}, {"VERSION": "2.5\n"}),
        ({"a.txt": ""}, {"a.txt": OTHER}),
    ],
)
def test_moves_and_edits_lose_nothing(tree_of, before, after):
    assert not Losses(tree_of(before), tree_of(after)).unasked(Intent())


def test_a_line_that_gives_way_to_another_is_listed_and_is_no_concern(tree_of):
    losses = Losses(tree_of({"a.csv": ROWS}), tree_of({"a.csv": ROWS.replace("bert,treb", "gus,sug")}))
    assert (losses.labels(), losses.unasked(Intent())) == (("a.csv:2-2",), [])


@pytest.mark.parametrize(
    ("path", "base", "top", "bottom", "is_clash"),
    [
        ("m.py", CODE, "def _clean(s):\n    return s\n", "def _clean(s):\n    return s.strip()\n", True),
        ("m.py", CODE, "LIMIT = 1\n", "LIMIT = 2\n", True),
        ("m.py", CODE, "from json import loads\n", "from pickle import loads\n", True),
        ("m.py", CODE, "from os import stat\n", "def stat():\n    return 3\n", True),
        ("m.js", "function a() {}\n", "const b = 1;\n", "const b = 1;\n", True),
        ("a.yaml", "a: 1\n", "port: 1\n", "port: 2\n", True),
        ("a.toml", "a = 1\n", "port = 1\n", "port = 1\n", True),
        ("m.py", CODE, "import re\n", "import re\n", False),
        ("m.py", CODE, "def c():\n    return 3\n", "def d():\n    return 4\n", False),
        ("a.md", "# A\n\nText.\n", "# Notes\n", "# Notes\n", False),
    ],
)
def test_two_changes_that_add_one_name_clash(tree_of, path, base, top, bottom, is_clash):
    trees = [tree_of({path: text}) for text in (base, top + base, base + bottom)]
    merged = merge_trees(*trees)
    assert merged == (Conflict((path,)) if is_clash else tree_of({path: top + base + bottom}))
