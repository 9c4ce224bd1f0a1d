"""`.hornet.yaml`: what a goal gets from it."""

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.load import load
from support.project import RIGHT, Project, double, edit, unittest_file

DEFAULTS = """
    checks: [{id: lint, run: sh lint.sh}, {file: README.md}]
    format: tidy .
    suite: make test
    env: {A: usual, B: usual}
    reads: STYLE.md
    setup: [make]
    limits: {max_turns: 7, cell_turns: 3}
    model: {name: usual, planner: big}
    strategy: agent
"""
NO_TODO = "checks: [{id: lint, run: '! grep TODO calculator.py'}]\n"


@pytest.fixture
def loaded(tmp_path):
    project = Project(tmp_path / "project").write({".hornet.yaml": DEFAULTS})

    def goal(file="goal.yaml", **keys):
        project.manifest(file, **{"goal": "Mend it."} | keys)
        return load(project.folder / file, project.folder)

    goal.project = project
    return goal


def test_a_manifest_beats_the_defaults_key_by_key(loaded):
    goal = loaded()
    assert (goal.format, goal.suite, goal.setup, goal.strategy) == (
        ("tidy .",),
        "make test",
        ("make",),
        "agent",
    )
    goal = loaded(
        format=[], suite="none", env={"A": "own"}, reads="a.md", limits={"max_turns": 30}, model="own"
    )
    assert (goal.format, goal.suite, goal.reads) == ((), "none", ("a.md", "STYLE.md"))
    assert dict(goal.env) == {"A": "own", "B": "usual"}
    assert (goal.limits.max_turns, goal.limits.cell_turns) == (30, 3)
    assert (goal.model.name, goal.model.planner) == ("own", "big")


def test_checks_are_added_once_and_take_no_id_of_the_goal(loaded):
    checks = loaded(checks=[{"id": "lint", "run": "other"}, {"file": "README.md"}]).checks
    assert [(check.target, check.of_project) for check in checks] == [
        ("other", False),
        ("README.md", False),
        ("sh lint.sh", True),
    ]
    assert checks[2].id == "project.lint"
    assert [check.target for check in loaded(retire="lint").checks] == ["README.md"]


def test_a_parent_beats_the_defaults_wherever_its_revision_lies(loaded):
    loaded(suite="own", setup=[], model="own")
    revision = loaded("later/more.yaml", parent="../goal.yaml")
    assert (revision.suite, revision.setup, revision.model.name) == ("own", (), "own")
    assert (len(revision.checks), revision.reads, revision.format) == (2, ("STYLE.md",), ("tidy .",))


@pytest.mark.parametrize("text", [b"", b"# later\n", b"---\n", b"{}", b"\xef\xbb\xbfchecks:\r\n"])
def test_a_file_that_says_nothing_changes_nothing(loaded, text):
    loaded.project.write({".hornet.yaml": text})
    goal = loaded()
    (loaded.project.folder / ".hornet.yaml").unlink()
    assert goal == loaded()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("suite: x\nfromat: y", ':2: fromat is not a known key. Did you mean "format"'),
        ("suite: x\nbase_url: y", ":2: base_url is not a known key"),
        ("source: /\nfiles: 3", ":1: source is not a known key"),
        ("suite: x\nchecks:\n  - file: ../x", r":3: checks\[0\].file must be a path inside"),
        ("env: {HORNET_API_KEY: x}", ":1: env.HORNET_API_KEY starts with"),
        ("limits: many", ":1: limits must be a mapping"),
        ("- ruff", ":1: expected lines of"),
    ],
)
def test_a_mistake_names_the_file_and_line(loaded, text, said):
    loaded.project.write({".hornet.yaml": text})
    with pytest.raises(BadInput, match=r"\.hornet\.yaml" + said):
        loaded()


def test_a_misspelt_file_is_not_passed_over(loaded):
    folder = loaded.project.folder
    (folder / ".hornet.yaml").rename(folder / ".hornet.yml")
    with pytest.raises(BadInput, match="Rename it"):
        loaded()


def test_the_projects_check_holds_for_a_goal_and_its_revision(project, server):
    project.calculator(suite=None, checks=None).write({".hornet.yaml": NO_TODO + "suite: none"})
    written = "assert double(7) == 14\nassert double(3) == 6"
    result = project.completed(written, double("return 2 * n  # TODO"), RIGHT)
    assert "Model-written check: double(7) == 14" in result.err
    assert (len(server.requests), result.json["concerns"]) == (3, [])

    server.say(double("return n + n"))
    assert project.hornet("revise", "--feedback", "Add.", "--name", "more").code == 0
    checks = project.record("goal-acceptance.json", "more")["checks"]
    assert sorted(check["kind"] for check in checks) == ["example", "example", "run"]

    project.write({".hornet.yaml": NO_TODO + "suite: none\nlimits: {max_turns: 9}"})
    assert not project.hornet("status", "goal").json["outdated"]
    project.write({".hornet.yaml": "suite: none"})
    assert [run["outdated"] for run in project.hornet("status").json["runs"]] == [True, True]


@pytest.mark.slow
def test_the_projects_check_proves_nothing_and_its_file_is_protected(project):
    project.calculator(suite="none", files="**", checks=[{"example": "double(0) == 0"}], strategy="direct")
    project.write({".hornet.yaml": "checks: [{run: grep -q '2 . n' calculator.py}]\nlimits: {max_cells: 1}"})
    asked = project.build(
        edit(
            ".hornet.yaml",
            "<<<<<<< SEARCH\nlimits: {max_cells: 1}\n=======\nlimits: {max_cells: 2}\n>>>>>>> REPLACE",
        ),
        flags=["--max-turns", 1],
    )
    assert asked.status == "waiting_for_user" and "fails already" in asked.err
    project.hornet("answer", "goal", "q-1", "--text", "deny")
    assert "Only checks of the whole project failed" in project.completed(RIGHT).reason


@pytest.mark.slow
def test_doctor_and_fix_follow_the_defaults_and_stay_in_the_project(project):
    project.write({"check_a.py": unittest_file("os", "test_a", "environ['MODE'] == 'b'")})
    project.write(
        {".hornet.yaml": "suite: python -m unittest check_a\nenv: {MODE: b}\nformat: no-such-tidier ."}
    )
    assert project.hornet("fix").json["runs"] == []
    assert "The formatter `no-such-tidier .` cannot run" in project.hornet("doctor").reason

    project.calculator().write({".hornet.yaml": "suite: none\ninclude: [../elsewhere]"})
    for command in (["build", "goal.yaml"], ["fix"]):
        refused = project.hornet(*command)
        assert refused.code == 2 and ".hornet.yaml:2: include ../elsewhere lies outside" in refused.reason
