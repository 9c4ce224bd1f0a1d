"""A result with concerns is delivered only to someone who asks for it, and sees them."""

import pytest

from support.front_ends import in_this_process
from support.project import STEP, double, edit
from support.repositories import commit, names, repository, without_user_config
from support.revisions import HALF, HALVING, once, revise

COMMANDS = {"commit": ["commit", "--branch", "work"], "apply": ["apply"]}


def build_doubtful(project):
    repository(project.calculator(suite="none", limits={"max_turns": 1}))
    assert project.completed(STEP).json["unproven"]


def build_revised(project):
    once(project, build_doubtful).manifest("half.yaml", parent="goal.yaml", **HALVING)
    project.completed(HALF, file="half.yaml")


@pytest.fixture
def revised(project):
    """The doubtful run `goal`, and `half`, which builds on it."""
    return without_user_config(once(project, build_revised))


@pytest.fixture
def doubtful(project):
    return without_user_config(once(project, build_doubtful))


def delivered(result):
    return result.json["runs_written"] if "runs_written" in result.json else names(result)


def test_bulk_delivery_leaves_it_out_and_that_is_no_failure(revised):
    keys = {"goal": "Leave a note.", "files": ["note.txt"], "checks": [{"file": "note.txt"}], "suite": "none"}
    revised.manifest("note.yaml", **keys).completed(edit("note.txt", "Noted."), file="note.yaml")
    for command in COMMANDS.values():
        result = revised.hornet(*command, "--all")
        assert (result.code, result.status, delivered(result)) == (0, "completed", ["note"])
        assert result.json["with_concerns"] == ["goal", "half"]
        assert all("matching their inputs" in each["reason"] for each in result.json["left_out"])


def test_it_takes_with_concerns_and_no_strict(revised):
    assert "--with-concerns" in revised.run("apply", "--all").out
    for command in COMMANDS.values():
        everything = (*command, "--all", "--with-concerns")
        strict = revised.hornet(*everything, "--strict")
        assert (strict.code, delivered(strict)) == (1, [])
        taken = revised.run(*everything)
        assert (taken.code, "Concern: half: From goal: calculator.py answers" in taken.out) == (0, True)


def test_the_api_leaves_it_out_too(doubtful, monkeypatch):
    api = in_this_process(doubtful, monkeypatch)
    assert api.apply_all().with_concerns == api.commit_all(branch="work").with_concerns == ["goal"]
    assert "14" not in doubtful.read("calculator.py") and not doubtful.git("branch", "--list", "work")


def test_by_name_it_goes_ahead_with_its_concerns_shown(revised):
    for command in COMMANDS.values():
        result = revised.run(*command, "half")
        assert (result.code, "From goal: calculator.py answers the checks" in result.out) == (0, True)
    assert b"\nConcerns:\n- hard_coded: calculator.py answers" in revised.git(
        "log", "-1", "--format=%B", "work~"
    )
    assert b"From goal: calculator.py answers" in revised.git("log", "-1", "work")


def test_a_revision_shows_all_that_it_would_write(revised):
    result = revised.hornet("status", "half").json
    assert (result["brings"], result["would_write"]) == (["goal"], ["calculator.py", "half.py"])
    assert [concern["kind"] for concern in result["concerns"]] == ["hard_coded"]
    whole, own = (revised.run("diff", "half", *flags).out for flags in ([], ["--own"]))
    assert (whole.count("diff --git"), own.count("diff --git")) == (2, 1)
    revised.hornet("apply", "goal")
    alone = revised.hornet("status", "half").json
    assert (alone["would_write"], alone["concerns"]) == (["half.py"], [])


def test_a_revision_that_mends_the_concern_is_clean_and_takes_its_parent_along(doubtful):
    result = revise(
        doubtful, double("return 2 * n"), goal="Do not hard-code it: double(1) == 2.", name="mend"
    )
    assert (result.status, result.json["concerns"]) == ("completed", [])
    assert names(commit(doubtful, "--all", "--strict")) == ["goal", "mend"]
    assert doubtful.hornet("apply", "mend", "--strict").json["runs_written"] == ["goal", "mend"]
