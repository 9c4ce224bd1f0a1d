"""What a goal's words ask for besides working code."""

import json

import pytest

from hornet_pipeline.checks.concerns.missing import deliverables_of
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.planning.intent.propose import from_words
from support.project import edit, unittest_file
from support.toolchains import needs
from support.verdicts import replace, verdicts

FILES = ["calc.py", "cli.py", "util.py", "config.json", "README.md", "CHANGES.rst", "tests/test_calc.py"]
TEST, CHANGELOG, DOCS = "test tests/test_calc.py", "changelog CHANGES.rst", "docs README.md"


@pytest.fixture(scope="module")
def tree(tree_of):
    return tree_of(dict.fromkeys(FILES, "x\n"))


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        (
            "Fix double so that double(2) == 4. Add a regression test and a changelog entry.",
            [TEST, CHANGELOG],
        ),
        ("Add triple(n), with tests.", [TEST]),
        ("Add triple(n), write unit tests for it and mention it in the README.", [TEST, DOCS]),
        ("Fix the rounding, and test it. Note it in the changelog.", [TEST, CHANGELOG]),
        ("Please add tests, docs and a changelog entry", [TEST, CHANGELOG, DOCS]),
        ("Add a test of a in calc.py to tests/test_calc.py", [TEST]),
        ("Add triple.\n- update the docs\n- add tests", [TEST, DOCS]),
        ("Rename double to twice in calc.py and cli.py.", ["file calc.py", "file cli.py"]),
        (
            "In calc.py, make double(n) return 2 * n. Add a line to README.md.",
            ["file calc.py", "file README.md"],
        ),
        ("Create shop/tax.py with vat(price).", ["file shop/tax.py"]),
        ("Fix cli.py to use the helper in util.py.", ["file cli.py"]),
        ("Make cli.py read config.json.", ["file cli.py"]),
        ("Make tests/test_calc.py pass.", []),
        ("Fix double. Don't forget the changelog. A regression test is required.", [TEST, CHANGELOG]),
        ("Fix double. The README should mention it.", [DOCS]),
        ("Update `auto-changelog`. Removed old.json.", []),
        ("Make this work:\n```\nadd_one.py\n```", []),
        ("Make the tests pass.", []),
        ("Add triple so that the tests pass, and tests must stay fast.", []),
        ("Fix double. Do not add tests. No changelog entry is needed.", []),
        ("Fix double without adding a test.", []),
        ("Add a test_mode flag, and add a test helper.", []),
        ("Fix the bug in calc.py or util.py.", []),
        ("Make double behave as the docs say.", []),
        ("The crash is in calc.py.", []),
    ],
)
def test_the_goals_words(tree, goal, expected):
    assert [
        f"{each.kind} {each.path}" for each in deliverables_of(from_words(goal, tree), tree, ["calc.py"])
    ] == expected


def test_a_new_test_goes_beside_the_others(tree):
    assert deliverables_of(from_words("Add tests.", tree), tree, ["cli.py"])[0].path == "tests/test_cli.py"


@pytest.mark.parametrize(
    ("script", "tests", "expected"),
    [
        ("node --test", [], "src/sum.test.js"),
        ("jest", ["spec/helpers.js", "spec/other.spec.ts"], "spec/sum.spec.ts"),
        ("node --test test/test-*.js", ["test/test-other.js"], "test/test-sum.js"),
        ("mocha test/unit/", ["test/e2e/a.js", "test/unit/a.js"], "test/unit/sum.test.js"),
        ("node --test ./test/all.js", ["test/all.js", "test/sum.test.js"], "test/all.js"),
        ("npm run unit", ["test.js"], "test.js"),
    ],
)
def test_a_new_test_goes_where_the_suite_finds_it(tree_of, script, tests, expected):
    package = json.dumps({"scripts": {"test": script, "unit": "node test"}})
    tree = tree_of({"package.json": package} | dict.fromkeys(["src/sum.js", *tests], "x\n"))
    assert deliverables_of(Intent(deliver=("test",)), tree, ["src/sum.js"], "npm test")[0].path == expected


@needs("npm")
def test_a_test_that_npm_never_runs_is_sent_back_as_that(project, server):
    def asserting(value):
        return f"require('assert').equal(require('./sum')({value}, {value}), {2 * value});"

    project.write({"package.json": '{"scripts": {"test": "node test.js"}}', "test.js": asserting(0) + "\n"})
    project.write({"sum.js": "module.exports = (a, b) => a - b;\n"})
    checks = [{"file": "sum.js", "contains": "a + b"}]
    project.manifest(goal="Fix sum.js, and add a test.", checks=checks, strategy="direct")
    misplaced = edit("sum.js", "module.exports = (a, b) => a + b;") + edit("sum.test.js", asserting(2))
    result = project.completed(misplaced, edit("test.js", f"{asserting(0)}\n{asserting(2)}"))
    assert "a test (test.js)" in str(server.requests[0])
    assert "are never run by `npm test`" in str(server.requests[1])
    assert result.json["concerns"] == []


GOAL = "Fix double so that double(2) == 4. Add a regression test and a changelog entry."
OLD_TESTS = unittest_file("calc", "test_zero", "double(0) == 0")
FIX = edit("calc.py", "def double(n):\n    return 2 * n")
NEW_TEST = edit("test_calc.py", OLD_TESTS + "\n    def test_three(self):\n        assert double(3) == 6")
ENTRY = replace("CHANGELOG.md", "# Changes", "# Changes\n\n- double doubles.")


@pytest.fixture
def calc(project):
    files = {
        "calc.py": "def double(n):\n    return n\n",
        "test_calc.py": OLD_TESTS,
        "CHANGELOG.md": "# Changes\n",
    }
    return project.write(files).manifest(goal=GOAL, suite="python -m unittest")


def kinds(result):
    return [(concern["kind"], concern["path"]) for concern in result.json["concerns"]]


def test_one_reply_can_hold_all_that_was_asked_for(calc, server):
    result = calc.completed(FIX + NEW_TEST + ENTRY)
    assert (result.json["changed"], kinds(result)) == (["CHANGELOG.md", "calc.py", "test_calc.py"], [])
    assert "a test (test_calc.py), a changelog entry (CHANGELOG.md)" in server.prompts[0]
    assert [calc.hornet(command).code for command in ("verify", "apply")] == [0, 0]


def test_what_is_missing_goes_back_to_the_model(calc, server):
    result = calc.completed(FIX, NEW_TEST + ENTRY)
    assert (len(result.json["changed"]), result.json["unproven"]) == (3, False)
    assert "passes its checks, but" in server.prompts[1] and "return 2 * n" in server.prompts[1]


def test_what_stays_missing_is_a_concern(calc, server):
    result = calc.completed(FIX, ENTRY)
    assert (kinds(result), len(server.requests)) == ([("missing", "test_calc.py")], 2)
    assert result.json["changed"] == ["CHANGELOG.md", "calc.py"]


def test_a_follow_up_that_breaks_things_loses_nothing(calc):
    wrong = NEW_TEST.replace("== 6", "== 7")
    result = calc.completed(FIX, wrong, wrong.replace("== 7", "== 8"))
    assert (result.json["changed"], len(kinds(result)), len(verdicts(calc))) == (["calc.py"], 2, 3)


def test_no_request_is_spent_on_what_the_manifest_rules_out(calc, server):
    result = calc.manifest(goal=GOAL, files=["calc.py"], suite="none").completed(FIX)
    assert (kinds(result), len(server.requests)) == (
        [("missing", "test_calc.py"), ("missing", "CHANGELOG.md")],
        1,
    )


def test_a_new_file_that_is_named_without_a_folder_may_be_put_in_one(calc):
    goal = "Fix double so that double(2) == 4, and add rates.py and fees.py."
    calc.manifest(goal=goal, files=["**"], cells=[{"id": "all", "task": goal}], suite="none")
    reply = FIX + edit("shop/rates.py", "VAT = 20") + edit("shop/taxes.py", "FEE = 1")
    result = calc.completed(reply, "That is all.")
    assert [path for kind, path in kinds(result) if kind == "missing"] == ["fees.py"]
