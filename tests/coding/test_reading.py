"""What a reply that stands alone comes to: which files it reaches, and whether it changes anything."""

import json
from dataclasses import replace

import pytest

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding import reading
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Exchange, PromptContext
from hornet_pipeline.coding.direct_replies import is_idle
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.manifest.goal import Cell, Check, Goal
from hornet_pipeline.model.exchange import Reply, Request, ToolCall
from hornet_pipeline.source.scope import Scope
from support.project import edit

MAIN = "src/app/core.py"
FIXED = "def one():\n    return 2\n"
OTHERS = [f"part_{number}.py" for number in range(30)]


@pytest.fixture(scope="module")
def assignment(tree_of):
    """Its one file is a guess, so the scope can widen."""
    tree = tree_of({MAIN: "def one():\n    return 1\n"} | dict.fromkeys(OTHERS, "X = 1\n"))
    criteria = Criteria(Acceptance((), ()), (), Scope((MAIN,), tree, can_widen=True), None, final=True)
    goal = Goal("goal", "Mend it.", "goal.yaml", ".")
    return Assignment(goal, Cell("main", goal.text), (), (), tree, tree, criteria, lambda path: True)


def having(assignment, **criteria):
    return replace(assignment, criteria=replace(assignment.criteria, **criteria))


def read(assignment, text, calls=()):
    shown = PromptContext(assignment.start.id, "text", None, (MAIN,), (MAIN,))
    reply = Reply(text, "stop", tool_calls=calls)
    exchange = Exchange("main", "first try", "", Request((), None, 100, 0, 0), reply, shown)
    return reading.read_saved_reply(exchange, 0, assignment)


@pytest.fixture
def parses(monkeypatch):
    calls, read_reply = [], reading.read_reply
    monkeypatch.setattr(reading, "read_reply", lambda *given: calls.append(given) or read_reply(*given))
    return calls


LABELLED = f"{{0}}\n```python\n{FIXED}```\n"
IN_A_SENTENCE = f"Now update `{{0}}`:\n```python\n{FIXED}```\n"


@pytest.mark.parametrize(
    ("form", "count", "expected"),
    [
        (LABELLED, 0, 1),
        (LABELLED, 30, 2),
        (f"```python\n# {{0}}\n{FIXED}```\n", 30, 2),
        ("```diff\n--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-X = 1\n+X = 2\n```\n", 30, 2),
        ("DELETE {0}\n", 30, 2),
        (IN_A_SENTENCE, 4, 5),
    ],
)
def test_files_outside_the_scope_are_let_in_within_five_parses(assignment, parses, form, count, expected):
    found = read(assignment, edit(MAIN, FIXED) + "".join(map(form.format, OTHERS[:count])))
    assert (list(found.outside), len(parses)) == (OTHERS[:count], expected)
    assert set(found.tree.changed_from(assignment.start)) == {MAIN, *OTHERS[:count]}


def test_so_are_those_of_tool_calls(assignment, parses):
    calls = tuple(ToolCall("write", json.dumps({"path": path, "content": "X = 2"})) for path in OTHERS)
    assert (list(read(assignment, "", calls).outside), len(parses)) == (OTHERS, 2)


PASSING_MENTION = f"With this, part_9.py no longer fails.\n```python\n{FIXED}```\n"


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("lead", ["", "It was noticed in:\n- part_9.py\n"])
def test_a_file_that_is_only_mentioned_gets_no_block_in_any_parse(assignment, lead, count):
    found = read(assignment, lead + PASSING_MENTION + "".join(map(IN_A_SENTENCE.format, OTHERS[:count])))
    assert (found.tree.text(MAIN), list(found.outside)) == (FIXED, OTHERS[:count])


def test_a_reply_that_needs_more_parses_is_refused_and_is_read_once_it_has_labels(assignment, parses):
    found = read(assignment, PASSING_MENTION + "".join(map(IN_A_SENTENCE.format, OTHERS[:5])))
    assert (found.tree, found.refusal.kind, len(parses)) == (assignment.start, "no_path", 5)
    assert "path on a line of its own" in reminder(found.refusal, "text")
    assert list(read(assignment, "".join(map(LABELLED.format, [MAIN, *OTHERS[:5]]))).outside) == OTHERS[:5]


@pytest.mark.parametrize("label", ["solution.py", "app/core.py", "With this, part_9.py no longer fails."])
def test_a_vague_name_or_a_passing_mention_opens_no_file_beside_those_that_are_named(assignment, label):
    named = "".join(edit(path, "X = 2") for path in OTHERS[:4])
    found = read(assignment, f"{label}\n```python\n{FIXED}```\n{named}")
    assert (found.tree.text(MAIN), list(found.outside)) == (FIXED, OTHERS[:4])


def test_a_file_that_nothing_opens_is_refused_among_many_that_are_let_in(assignment):
    refusal = read(assignment, "".join(edit(path, "X = 2") for path in [*OTHERS, "../up.py"])).refusal
    assert (refusal.kind, refusal.facts["path"]) == ("not_permitted", "../up.py")


def test_a_broken_edit_outside_the_users_own_scope_is_not_worth_mending(assignment):
    broken = edit(OTHERS[0], "def (")
    assert read(assignment, broken).refusal.kind == "syntax"
    fixed_scope = having(assignment, scope=replace(assignment.criteria.scope, can_widen=False))
    assert read(fixed_scope, broken).refusal.kind == "not_permitted"


@pytest.mark.parametrize(
    ("failing", "asked_for", "expected"),
    [("example", (), True), ("example", (Deliverable("file", MAIN),), False), ("run", (), False)],
)
def test_a_comment_is_no_change_only_where_it_cannot_be_the_work(assignment, failing, asked_for, expected):
    acceptance = Acceptance((Check("check", failing, "one() == 2"),), (Finding("check", "", False),))
    given = having(assignment, acceptance=acceptance, deliverables=asked_for)
    assert is_idle(given, read(given, edit(MAIN, "def one():\n    return 1  # Fine."))) == expected
    assert not is_idle(given, read(given, edit(MAIN, FIXED)))
