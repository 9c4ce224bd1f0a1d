"""A clean result and a doubtful one do not look alike, and --strict tells them apart by exit code."""

import pytest

from support.project import edit
from support.revisions import HALF, HALVING, built_calculator, once

NO_PROOF = "No check failed on the untouched source"


def build_tidy(project):
    """The run `tidy` is a refactoring, whose check held all along."""
    project.calculator("tidy.yaml")  # so that a later build of it does not change the source
    project.write({"total.py": "def total(a, b):\n    result = a + b\n    return result\n"})
    checks = [{"example": "total(1, 2) == 3"}]
    project.manifest("tidy.yaml", goal="Simplify total.", files=["total.py"], checks=checks, suite="none")
    project.completed(edit("total.py", "def total(a, b):\n    return a + b"), file="tidy.yaml")


@pytest.fixture
def doubtful(project):
    return once(project, build_tidy)


def test_a_concern_shows_everywhere_and_strict_fails_only_the_doubtful(doubtful):
    project = built_calculator(doubtful)
    unproven, clean = project.hornet("status").json["runs"][::-1]
    (concern,) = unproven["concerns"]
    assert concern == {"kind": "no_proof", "text": unproven["reason"], "path": None}
    assert (unproven["unproven"], clean["unproven"], clean["concerns"]) == (True, False, [])
    for command in ("build tidy.yaml", "build tidy.yaml goal.yaml", "status tidy", "verify tidy"):
        shown = project.run(*command.split())
        assert (shown.code, f"Concern: {NO_PROOF}" in shown.out) == (0, True), command
    assert ["unproven" in row for row in project.run("status").out.splitlines()[1:]] == [False, True]

    project.run("report")
    pages = [project.read(f".hornet/{folder}report.html") for folder in ("", "runs/tidy/", "runs/goal/")]
    assert [NO_PROOF in page for page in pages] == [True, True, False]
    assert ("1 with concerns" in pages[0], "Completed, unproven" in pages[1]) == (True, True)

    for command in ("build tidy.yaml", "build goal.yaml tidy.yaml", "resume tidy", "verify tidy"):
        result = project.hornet(*command.split(), "--strict")
        assert (result.code, result.status) == (1, "completed"), command
    assert [project.hornet(command, "goal.yaml", "--strict").code for command in ("build", "verify")] == [
        0,
        0,
    ]

    before, refused = project.files(), project.hornet("apply", "tidy", "--strict")
    assert (refused.code, NO_PROOF in refused.reason, project.files()) == (1, True, before)
    result = project.hornet("apply", "--all", "--strict")
    assert (result.code, result.json["runs_written"]) == (1, ["goal"])
    assert [each["name"] for each in result.json["left_out"]] == ["tidy"]


def test_strict_does_not_let_a_revision_bring_a_doubtful_parent_along(doubtful):
    doubtful.manifest("half.yaml", parent="tidy.yaml", **HALVING).completed(HALF, file="half.yaml")
    before, refused = doubtful.files(), doubtful.hornet("apply", "half", "--strict")
    assert (refused.code, f"From tidy: {NO_PROOF}" in refused.reason) == (1, True)
    left_out = doubtful.hornet("apply", "--all", "--strict").json["left_out"]
    assert ([each["name"] for each in left_out], doubtful.files()) == (["tidy", "half"], before)
    assert doubtful.hornet("apply", "tidy").code == 0
    assert doubtful.hornet("apply", "half", "--strict").json["runs_written"] == ["half"]
