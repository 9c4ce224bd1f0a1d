"""A result with concerns is delivered only to someone who asks for it, and sees them."""

import pytest

from support.front_ends import in_this_process
from support.project import STEP, double
from support.repositories import commit, names, repository, without_user_config
from support.revisions import HALF, HALVING, TRIPLE, revise

COMMANDS = {"commit": ["commit", "--branch", "work"], "apply": ["apply"]}


def build_doubtful(project):
    repository(project.calculator(suite="none", limits={"max_turns": 1}))
    assert project.completed(STEP).json["unproven"]


@pytest.fixture
def doubtful(project, once):
    return without_user_config(once(project, build_doubtful))


def delivered(result):
    return result.json["runs_written"] if "runs_written" in result.json else names(result)


def test_bulk_delivery_leaves_it_out_and_that_is_no_failure(doubtful):
    doubtful.manifest("half.yaml", suite="none", **HALVING).completed(HALF, file="half.yaml")
    revise(doubtful, TRIPLE)
    for command in COMMANDS.values():
        everything = (*command, "--all")
        result = doubtful.hornet(*everything)
        assert (result.code, result.status, delivered(result)) == (0, "completed", ["half"])
        assert result.json["with_concerns"] == ["goal", "triple"]
        assert all("matching their inputs" in each["reason"] for each in result.json["left_out"])
        assert "--with-concerns" in doubtful.run(*everything).out
        strict = doubtful.hornet(*everything, "--strict", "--with-concerns")
        assert (strict.code, delivered(strict)) == (1, [])
        taken = doubtful.run(*everything, "--with-concerns")
        assert (taken.code, "Concern: triple: From goal: calculator.py answers" in taken.out) == (0, True)


def test_the_api_leaves_it_out_too(doubtful, monkeypatch):
    api = in_this_process(doubtful, monkeypatch)
    assert api.apply_all().with_concerns == api.commit_all(branch="work").with_concerns == ["goal"]
    assert "14" not in doubtful.read("calculator.py") and not doubtful.git("branch", "--list", "work")


def test_by_name_it_goes_ahead_with_its_concerns_shown(doubtful):
    revise(doubtful, TRIPLE)
    for command in COMMANDS.values():
        result = doubtful.run(*command, "triple")
        assert (result.code, "From goal: calculator.py answers the checks" in result.out) == (0, True)
    assert b"\nConcerns:\n- hard_coded: calculator.py answers" in doubtful.git(
        "log", "-1", "--format=%B", "work~"
    )
    assert b"From goal: calculator.py answers" in doubtful.git("log", "-1", "work")


def test_a_revision_shows_all_that_it_would_write(doubtful):
    result = (
        doubtful.manifest("half.yaml", parent="goal.yaml", **HALVING).completed(HALF, file="half.yaml").json
    )
    assert (result["brings"], result["would_write"]) == (["goal"], ["calculator.py", "half.py"])
    assert [concern["kind"] for concern in result["concerns"]] == ["hard_coded"]
    whole, own = (doubtful.run("diff", "half", *flags).out for flags in ([], ["--own"]))
    assert (whole.count("diff --git"), own.count("diff --git")) == (2, 1)
    doubtful.hornet("apply", "goal")
    alone = doubtful.hornet("status", "half").json
    assert (alone["would_write"], alone["concerns"]) == (["half.py"], [])


def test_a_revision_that_mends_the_concern_is_clean_and_takes_its_parent_along(doubtful):
    result = revise(
        doubtful, double("return 2 * n"), goal="Do not hard-code it: double(1) == 2.", name="mend"
    )
    assert (result.status, result.json["concerns"]) == ("completed", [])
    assert names(commit(doubtful, "--all", "--strict")) == ["goal", "mend"]
    assert doubtful.hornet("apply", "mend", "--strict").json["runs_written"] == ["goal", "mend"]
