"""The earlier patch after a rewording, and how guidance shares its room."""

from types import SimpleNamespace

import pytest

from hornet_pipeline.coding.guidance import guidance_for_roles
from hornet_pipeline.coding.session import goal_wording
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Checkpoint, Revised
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.source.store import FILE, Content
from support.project import RIGHT, WRONG, double

ONE_TURN = ["--max-turns", "1"]
SUM = double("return n + n")


def test_a_reworded_goal_shows_the_verified_patch_before_any_failure_and_force_shows_none(project, server):
    assert project.calculator(suite="none").build(WRONG, flags=ONE_TURN).code == 1
    project.calculator(suite="none", goal="Double n.").completed(RIGHT)
    assert ("which failed" in server.prompts[1], "+    return n + 2" in server.prompts[1]) == (True, True)

    assert project.calculator(suite="none", goal="Use a sum.").build(WRONG, flags=ONE_TURN).code == 1
    project.calculator(suite="none", goal="Add n to n.").completed(SUM)
    for prompt in server.prompts[2:]:
        assert all(text in prompt for text in ("which passed", "not applied", "+    return 2 * n"))

    project.completed(RIGHT, flags=["--force", "goal"])
    assert "reworded" not in server.prompts[4]

    project.hornet("apply")
    project.calculator(suite="none", goal="Use a sum after all.").completed(SUM)
    assert "The code has it already." in server.prompts[5]


def test_a_reworded_task_shows_only_its_own_cells_patch(project, server):
    project.three_cells().completed()
    assert not any("reworded" in prompt for prompt in server.prompts)
    project.three_cells(factors=(2, 7, 4)).completed()
    added = [line for line in server.prompts[3].splitlines() if line.startswith("+ ")]
    assert (added, len(server.requests)) == (["+    return n * 3"], 4)


@pytest.fixture
def session(tmp_path):
    """Of a revision whose parent wrote a long file, a short one and a picture."""
    root = Root(tmp_path)
    root.store.create()
    before = root.tree(root.store.put([("short.py", Content(FILE, b"OLD = 1\n"))]))
    long = "".join(f"line_{number} = '```'\n" for number in range(3000))
    after = before.with_files({"long.py": long.encode(), "picture.png": b"\0\xff", "short.py": b"NEW = 1\n"})
    goal, run = Goal("child", "Tidy it.", "child.yaml", "."), root.run("child")
    revised = Revised("parent", "Write it. " * 500, before.id, after.id, (), ())
    run.assume(Checkpoint("id", goal, Choices(), after.id, "sandbox", "", revises=(revised,)))
    return SimpleNamespace(run=run, goal=goal, snapshot=after)


def add_hint(session, text, wording=None):
    session.run.hints.post(text)
    session.run.hints.take_from_inbox(wording or goal_wording(session.goal), (), renews_budget=False)


def test_a_long_diff_leaves_room_for_a_short_one(session):
    _, diff = guidance_for_roles(session, 3000)
    assert all(text in diff for text in ("+line_0", "+NEW = 1", "````diff", "in full: long.py, picture.png"))


@pytest.mark.parametrize("room", [500, 1500, 6000])
def test_paragraphs_keep_their_text_and_their_room_and_the_newest_hint_is_never_lost(session, room):
    seen = set(guidance_for_roles(session, room))
    for number in range(1, 20):
        text = f"Advice {number}. " * 30
        add_hint(session, text)
        paragraphs = guidance_for_roles(session, room)
        assert text in paragraphs[-1]
        assert sum(map(len, paragraphs)) <= room + 100
        assert all("older hints" in paragraph for paragraph in set(paragraphs[:-1]) - seen)
        seen.update(paragraphs)


def test_a_hint_from_before_a_rewording_says_so_and_a_cut_one_says_where_the_rest_is(session):
    add_hint(session, "word " * 200, wording="other")
    (paragraph,) = guidance_for_roles(session, 500)
    assert ("before the goal was reworded" in paragraph, ".hornet/hints" in paragraph) == (True, True)
