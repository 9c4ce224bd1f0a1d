"""What a commit says."""

import pytest

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.delivery.commits.change_summary import ChangeSummary
from hornet_pipeline.delivery.commits.convention import Convention
from hornet_pipeline.delivery.commits.message import Evidence, commit_message
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.intent import Intent
from support.project import RIGHT, double
from support.repositories import commit, repository
from support.revisions import HALF, HALVING

CODE = "class Price:\n    def parse(self, text):\n        return int(text)\n"
BEFORE = {"shop/money.py": CODE, "README.md": "# Shop\n"}
FIX = {
    "shop/money.py": CODE.replace("int(", "float("),
    "tests/test_money.py": "def test_cents():\n    pass\n",
}
FEATURE = {"shop/money.py": f"{CODE}\n\ndef total(prices):\n    return sum(prices)\n"}
ISSUE = """\
# Crash on prices with cents

**Describe the bug**
Parsing "1.50" raises. It worked in 2.0.

Traceback (most recent call last):
  File "shop/money.py", line 3, in parse
ValueError: invalid literal

To reproduce:

```python
Price().parse("1.50")
```
"""


@pytest.fixture
def message(tree_of):
    def write(text, files, history=(), behaviour="changes", **keys):
        before = tree_of(BEFORE)
        after = before.with_files({path: content.encode() for path, content in files.items()})
        evidence = Evidence(Acceptance((), (), intent=Intent(behaviour=behaviour)), None)
        convention = Convention(history, lambda path: history[:1])
        goal = Goal("goal", text, "goal.yaml", ".", **keys)
        return commit_message(goal, ChangeSummary.of(before, after), evidence, convention)

    return write


@pytest.mark.parametrize(
    ("text", "files", "keys", "subject"),
    [
        ("Accept prices with cents.", FIX, {}, "Accept prices with cents"),
        ("Mend the bug that makes the test fail.", FIX, {}, "Fix Price.parse in money.py"),
        ("Make tests/test_money.py::test_cents pass", FIX, {}, "Fix Price.parse in money.py"),
        ("Fix issue #12", FIX, {}, "Fix Price.parse in money.py"),
        ("parse() crashes on cents", FIX, {}, "Fix Price.parse in money.py"),
        (ISSUE, FIX, {}, "Fix Price.parse in money.py"),
        (ISSUE, FIX, {"title": "Accept cents"}, "Accept cents"),
        ("We need a way to sum prices.", FEATURE, {}, "Add total to money.py"),
        (
            f"Add total(prices), so that {'it sums them all and ' * 4}no more.",
            FEATURE,
            {},
            "Add total(prices)",
        ),
        (f"Add {'very ' * 20}good sums.", FEATURE, {}, "Add total to money.py"),
        ("Add types.", FIX, {"each": (("module", "shop/money.py"),)}, "Add types (shop/money.py)"),
        ("This could be neater.", FIX, {"behaviour": "same"}, "Refactor Price.parse in money.py"),
        ("Nobody uses it.", {"shop/money.py": ""}, {}, "Remove Price from money.py"),
        ("It is untested.", {"test_a.py": "def test_a():\n    pass\n"}, {}, "Add test_a to test_a.py"),
        ("More words, please.", {"README.md": "# Shop\n\nIt sells.\n"}, {}, "Update README.md"),
        ("Use a clearer name.", FIX, {"is_feedback": True}, "Fix Price.parse in money.py"),
        ("支持带分的价格。其他不变。", FIX, {}, "支持带分的价格"),
        ("Accept \x1b[31mcents", FIX, {}, "Accept \\x1b[31mcents"),
    ],
)
def test_the_subject_says_what_changed(message, text, files, keys, subject):
    assert message(text, files, **keys).split("\n")[0] == subject


@pytest.mark.parametrize(
    ("history", "files", "subject"),
    [
        (["feat: add a", "fix: mend b", "Release 1.0"], FIX, "fix: accept cents"),
        (["fix(money): mend a", "docs(api): mend b"], FEATURE, "feat(money): accept cents"),
        (["BUG: Mend a", "ENH: Add b", "MAINT: Tidy"], FEATURE, "ENH: Accept cents"),
        (["prices: mend a", "net/http: add b"], FIX, "prices: accept cents"),
        (["[core] Mend a", "[cli] Add b"], FIX, "[core] Accept cents"),
        (["Fixed a.", "Added b.", "Tidy"], FIX, "Accepted cents."),
        (["SHOP-12: mend a", "SHOP-13: add b"], FIX, "accept cents"),
        (["fix: mend a", "Add b", "Add c"], FIX, "Accept cents"),
    ],
)
def test_it_follows_the_repositorys_convention(message, history, files, subject):
    assert message("Accept cents.", files, history) == f"{subject}\n"


def test_a_title_is_only_put_in_the_repositorys_words_where_that_is_safe(message):
    history = ["fix: mended a", "feat: added b"]
    titles = {
        "Accept cents": "fix: accepted cents",
        "EUR has cents": "fix: EUR has cents",
        "SHOP-1: Go": "SHOP-1: Go",
        "": "fix: corrected Price.parse in money.py",
    }
    assert {title: message(ISSUE, FIX, history, title=title).split("\n")[0] for title in titles} == titles


def test_a_pasted_issue_gives_only_its_reason(message):
    reason = 'Crash on prices with cents\n\nParsing "1.50" raises. It worked in 2.0.\n'
    assert message(ISSUE, FIX).partition("\n\n")[2] == reason
    assert len(message(ISSUE + "It is very bad. " * 500, FIX)) < 200


def test_the_body_has_the_checks_and_feedback_is_folded_in(project):
    repository(project.calculator()).git("commit", "-q", "--amend", "-m", "feat: add the calculator")
    project.completed(RIGHT)
    project.manifest("half.yaml", needs=["goal.yaml"], **HALVING).completed(HALF, file="half.yaml")
    project.server.say(double("return n + n"))
    project.hornet(
        "revise", "goal", "--feedback", "Add instead.", "--name", "sum", "--var", "run=grep + calculator.py"
    )
    made = commit(project, "--all").json["commits"]
    assert [(each["name"], each.get("folded")) for each in made] == [("goal", ["sum"]), ("half", None)]
    assert project.hornet("status", "sum").json["committed"]["commit"] == made[0]["commit"]
    assert b"n + n" in project.git("show", "work~:calculator.py")
    assert project.git("log", "-1", "--format=%B", "work~").decode().strip().split("\n\n") == [
        "fix: make double(n) return twice n",
        "After review:\n- Add instead.",
        "Failed before, and pass now:\n- double(-3) == -6\n- double(7) == 14",
        "Still pass:\n- python -m unittest\n- double(0) == 0",
    ]
    assert sorted(commit(project, "--all").json["already_committed"]) == ["goal", "half", "sum"]
