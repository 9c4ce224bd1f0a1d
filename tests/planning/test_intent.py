"""What is proposed from a goal's words, what a manifest states, and that only the intent reaches the verdict."""

import json
import os
import random

import pytest
import yaml

from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.planning.intent.propose import with_proposal
from hornet_pipeline.planning.scoping import meant
from support.intents import intent_of
from support.project import edit, unittest_file
from support.verdicts import replace, verdicts

UNIQ = "def uniq(items):\n    return list(items)\n"
HOME = "def home():\n    return '/home'\n"
PARSE = "def parse(text):\n    return text.split()\n"
OTHER = "def other(text):\n    return text.upper()\n"
UTIL = "\n\n".join([UNIQ, HOME, PARSE, OTHER])
FILES = {
    "util.py": UTIL,
    "app.py": "class LegacyParser:\n    def read(self):\n        print('reading')\n",
    "README.md": "# Tool\n\n## Getting started\n\nRun it.\n",
    "legacy/a.py": "A = 1\n",
    "test_util.py": "",
    "API说明v2.md": "# 说明\n",
}


def proposed(goal):
    return intent_of(goal, FILES, listed=())


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Make uniq drop duplicates", []),
        ("Make uniq remove other items that are equal.", []),
        ("Strip whitespace using parse", []),
        ("Remove whitespace with parse.", []),
        ("Remove the off-by-one in parse, and document other.", []),
        ("Remove dead code, and all unused functions.", []),
        ("Do not remove parse. Never delete util.py.", []),
        ("Move util.py to lib/.", []),
        ("Use uniq to remove home, and remove other from the result.", []),
        ("Replace parse with split in app.py. Remove everything except home.", []),
        ("home() is unused; delete it.", ["home"]),
        ("Keep other and remove parse", ["parse"]),
        ("Please delete `parse()`, home and the old other function.", ["parse", "home", "other"]),
        ("- Removed the deprecated util.parse\n- home is no longer needed", ["parse", "home"]),
        ("Rename parse to split_words.", ["parse"]),
        ("Get rid of the legacy parser.", ["LegacyParser", "LegacyParser.*"]),
        ("Drop the Getting started section.", ["Getting started"]),
        ("Remove the debug print from app.py.", ["app.py::print"]),
        ("Delete legacy/ and app.py.", ["legacy/**", "app.py"]),
        ("Rewrite the README.", ["README.md"]),
        ("Rewrite util.py.", ["util.py:*"]),
    ],
)
def test_words_permit_only_the_removal_of_what_they_name(goal, expected):
    assert list(proposed(goal).may_remove) == expected


@pytest.mark.parametrize(
    ("goal", "is_left"),
    [
        ("Fix uniq() in util.py so that zero is returned unchanged", False),
        ("Make util.py leave blank lines alone, and not modify its input.", False),
        ("util.py should not change the order of items.", False),
        ("Change nothing other than util.py.", False),
        ("Make app.py call `parse`. util.py is off limits", True),
        ("Use `parse`, but leave README.md and util.py as they are.", True),
        ("Use `parse`. `util.py` must not be modified.", True),
        ("Rename `parse` in all files except util.py.", True),
    ],
)
def test_a_file_is_left_only_if_it_is_the_file_that_must_stay(goal, is_left, tree_of):
    assert ("util.py" in proposed(goal).leave) == is_left
    assert ("util.py" in meant(goal, tree_of(FILES)).files) != is_left


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("Make parse() ignore case", []),
        ("Make parse() skip blank lines, and fall back to an empty list.", []),
        ("Do not ignore errors in parse().", []),
        ("Ignore errors in parse().", ["swallowed_exception:util.py"]),
        ("Silence the lint warning in app.py.", ["suppression:app.py"]),
        ("Silence all lint warnings.", []),
        ("Convert app.py to LF. Keep the line endings of util.py.", ["line_ends:app.py"]),
    ],
)
def test_words_never_allow_a_whole_kind_of_concern(goal, expected):
    assert list(proposed(goal).allow) == expected


@pytest.mark.parametrize(
    ("goal", "deliver", "behaviour"),
    [
        ("Please add tests, docs and a changelog entry", ["test", "changelog", "docs"], "changes"),
        ("Add a test of uniq in util.py to test_util.py", ["test", "test:uniq", "test_util.py"], "changes"),
        ("Add twice(n) and document it.", ["twice()", "docstring"], "changes"),
        ("Refactor parse.", [], "same"),
        ("Rename parse, and fix its crash.", [], "changes"),
    ],
)
def test_what_is_to_be_delivered(goal, deliver, behaviour):
    assert (list(proposed(goal).deliver), proposed(goal).behaviour) == (deliver, behaviour)


def test_a_folder_can_be_left():
    assert proposed("Never edit anything in legacy/. Fix `parse`.").leave == ("legacy",)


def test_a_name_is_found_in_a_text_without_spaces(tree_of):
    assert meant("请更新API说明v2.md中的标题", tree_of(FILES)).files == ("API说明v2.md",)


def test_a_models_proposal_permits_only_what_the_goal_names(tree_of):
    reply = {
        "may_remove": ["parse", "home", "*", "legacy/**", "app.py", "pars"],
        "leave": ["README.md", "util.py"],
        "deliver": ["test", "test_util.py"],
        "allow": ["removed"],
    }
    goal = "删除parse函数*。不要改README.md。加一个测试。"
    intent = with_proposal(Intent(), json.dumps(reply), goal, tree_of(FILES))
    assert intent == Intent(may_remove=("parse",), leave=("README.md",), deliver=("test",))
    assert with_proposal(Intent(), "好的", goal, tree_of(FILES)) == Intent()


FIX = replace("util.py", "    return list(items)", "    return list(dict.fromkeys(items))")
WITHOUT_HOME = FIX + "DELETE util.py::home\n"


def uniq(project, **keys):
    usual = {"files": ["util.py"], "checks": [{"example": "uniq([1, 1]) == [1]"}], "suite": "none"}
    return project.write({"util.py": UTIL}).manifest(**usual | keys)


def kinds(result):
    return [concern["kind"] for concern in result.json["concerns"]]


@pytest.mark.main_path
def test_the_intent_is_printed_and_a_correction_costs_no_request(project, server):
    result = uniq(project, goal="Make uniq drop duplicates").completed(WITHOUT_HOME)
    assert kinds(result) == ["removed"] and "Intent: may remove nothing." in result.err
    planned = yaml.safe_load(project.run("plan", "goal.yaml").out)
    assert [planned[key] for key in ("may_remove", "leave", "deliver", "allow")] == [[], [], [], []]
    corrected = planned | {"may_remove": ["home"]}
    del corrected["cells"]
    result = uniq(project, goal="Make uniq drop duplicates", **corrected).completed()
    assert (kinds(result), len(server.requests)) == ([], 1)
    assert result.json["intent"] == {key: corrected[key] for key in vars(Intent())}


def test_a_stated_key_takes_nothing_from_the_words(project):
    goal = "Fix uniq, remove home, and add a test."
    result = uniq(project, goal=goal, may_remove=[], deliver=[]).completed(WITHOUT_HOME)
    assert kinds(result) == ["removed"]


def test_a_capable_planner_reads_another_language(project, server):
    uniq(project, goal="让uniq去重。删除home。", model={"planner": "large"})
    result = project.completed(json.dumps({"may_remove": ["home", "parse"]}), WITHOUT_HOME)
    assert (result.json["intent"]["may_remove"], kinds(result)) == (["home"], [])


def test_what_is_left_never_changes_even_if_it_is_listed(project):
    project.write({"api.py": "A = 1\n"})
    uniq(project, goal="Fix uniq.", files=["*.py", "api.py"], leave=["api*"], cells=[{"task": "Fix it."}])
    result = project.completed(FIX + edit("api.py", "A = 2"), FIX)
    assert (verdicts(project), result.json["changed"]) == (["not_permitted", "passed"], ["util.py"])


def test_a_mistake_in_the_intent_is_named(project):
    result = uniq(project, goal="Fix uniq.", allow=["supression"], behaviour="equal", leave=["../a"]).build()
    assert result.code == 2
    for words in (
        "allow[0] must be one of: ",
        "behaviour must be one of: same, changes",
        "leave[0] must be a path",
    ):
        assert words in result.out


def test_a_generated_file_is_protected(project, server):
    project.write({"util.py": f"# Code generated by gen.py. DO NOT EDIT.\n{UTIL}", "gen.py": "pass\n"})
    project.manifest(
        goal="Make uniq() drop duplicates", checks=[{"example": "util.uniq([1, 1]) == [1]"}], suite="none"
    )
    result = project.build(FIX)
    question = result.json["questions"][0]
    assert (result.code, question["choices"], "generated" in question["text"]) == (3, ["allow", "deny"], True)


def test_a_check_on_a_changelog_that_the_goal_asks_for_is_kept(project):
    project.write({"util.py": UTIL, "CHANGELOG.md": "# Changes\n"})
    project.manifest(goal="Make uniq() drop duplicates. Add a changelog entry.", suite="none")
    project.server.say("assert uniq([1, 1]) == [1]\nfile: CHANGELOG.md contains uniq")
    assert "CHANGELOG.md" in [
        check.get("file") for check in project.hornet("plan", "goal.yaml").json["checks"]
    ]


def test_a_test_that_is_appended_is_clean(project):
    old = unittest_file("m", "test_old", "a(0) == 0")
    project.write({"m.py": "def a(n):\n    return n * 2\n", "test_m.py": old})
    checks = [{"run": "python -m unittest test_m.T.test_a"}]
    goal = "Add a test of a in m.py to test_m.py"
    project.manifest(goal=goal, files=["test_m.py"], checks=checks, suite="python -m unittest")
    assert (
        kinds(project.completed(edit("test_m.py", old + "\n    def test_a(self):\n        assert a(4) == 8")))
        == []
    )


WORDS = [
    "remove",
    "delete",
    "drop",
    "strip",
    "rename",
    "move",
    "rewrite",
    "replace",
    "ignore",
    "skip",
    "silence",
    "suppress",
    "catch",
    "fall",
    "back",
    "keep",
    "leave",
    "unchanged",
    "always",
    "constant",
    "stub",
    "refactor",
    "add",
    "update",
    "test",
    "tests",
    "docs",
    "changelog",
    "docstring",
    "README.md",
    "util.py",
    "home",
    "parse",
    "uniq",
    "duplicates",
    "dead",
    "code",
    "unused",
    "errors",
    "warnings",
    "noqa",
    "async",
    "indent",
    "CRLF",
    "the",
    "and",
    "not",
    "never",
    "without",
    ",",
    ".",
    "删除",
    "忽略",
    "entfernen",
]
DOUBTFUL = replace(
    "util.py",
    "    return list(items)",
    "    try:  # noqa: BLE001\n        return list(dict.fromkeys(items))\n    except Exception:\n        pass",
)
REPLIES = [
    edit("util.py", UNIQ.replace("return list(items)", "return [1]")),
    edit("util.py", UTIL.replace("    return text.upper()", "    pass")),
    DOUBTFUL + "DELETE util.py::home\nDELETE util.py::parse\n",
]


def test_rewording_a_goal_changes_no_verdict_while_its_intent_is_held(project, server):
    held = {"may_remove": ["parse"], "leave": [], "deliver": [], "allow": [], "behaviour": "changes"}
    chance = random.Random(27)
    goals = [
        "Fix uniq.",
        "Remove home. Make other a no-op. Ignore errors. Add a noqa. uniq always gives 1. Add docs.",
    ]
    goals += [
        " ".join(chance.choices(WORDS, k=60)) for _ in range(int(os.environ.get("HORNET_TEST_SEEDS", "3")))
    ]
    for number, goal in enumerate(goals):
        uniq(project, file=f"g{number}.yaml", goal=goal, strategy="direct", **held)
        result = project.completed(*REPLIES, file=f"g{number}.yaml")
        first, *others = verdicts(project, f"g{number}")
        assert ("hard-codes" in first, others) == (True, ["lost", "passed"]), goal
        assert kinds(result) == ["removed", "suppression", "swallowed_exception"], goal
        assert "`home`" in result.json["concerns"][0]["text"] and result.json["intent"] == held
