"""`for_each` over a command's output, and `--sample`."""

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.load import load_all
from support.modules import asked, module, name, right
from support.project import Project, edit
from support.quick import with_modules

UNFINISHED = "grep -l 'return n$' mods/*.py"


def listing(project, line, count=2, **keys):
    return with_modules(project, count, for_each={"module": {"run": line}}, **keys)


def names(result):
    return [run["name"] for run in result.json["runs"]]


def test_each_line_is_a_run_that_outlives_its_line(project, server):
    server.respond = right
    line = f"echo noise >&2; touch made; {UNFINISHED}; echo; echo $PWD/mods/m0.py; exit 1"
    before = listing(project, line).files()
    assert names(project.completed()) == [name(0), name(1)] and project.files() == before

    listing(project, UNFINISHED)
    assert project.hornet("apply", "--all").json["runs_written"] == [name(0), name(1)]
    again = project.completed()
    assert (names(again), asked(server)) == ([], [0, 1]) and "nothing to do" in again.err

    listing(project, "no-such-linter")
    assert [run["outdated"] for run in project.hornet("status", "goal.yaml").json["runs"]] == [False, False]
    assert project.hornet("resume", name(0)).status == "completed"


@pytest.mark.slow
def test_the_other_commands_take_such_a_manifest(project, server):
    listing(project, "cat $LIST", env={"LIST": "list.txt", "OWN": "{{ module }}"})
    project.write({"list.txt": f"./{module(1)}\r\n".encode()})
    assert names(project.build(flags=["--dry-run"])) == [name(1)]
    assert not (project.folder / ".hornet" / "runs").exists()
    assert "1 of 1 fail before any change" in project.run("doctor", "goal.yaml").out
    assert project.hornet("plan", "goal.yaml").json["files"] == [module(1)]
    server.respond = right
    project.completed()
    server.respond = lambda body: edit(module(1), "def double(n):\n    return 2 * n  # twice")
    assert project.hornet("revise", name(1), "--feedback", "Say why.").status == "completed"

    project.write({"list.txt": ""})
    assert project.hornet("plan", "goal.yaml").code == 0
    assert project.build(flags=["--dry-run", "--sample", 1]).json["runs"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("no-such-linter | cut -d: -f1", "no-such-linter: not found"),
        ("python -m no_such_linter | sort", "No module named no_such_linter"),
        ("python -c 'print(\"mods/m0.py\"); 1/0' | sort", "ZeroDivisionError"),
        ("echo bad settings >&2; exit 1", "bad settings"),
        ("exit 2", "exited with 2"),
    ],
)
def test_a_command_that_fails_is_quoted(project, server, line, said):
    result = listing(project, line).build()
    assert (result.code, server.requests) == (2, [])
    assert (
        result.reason.startswith("goal.yaml:2: for_each.module") and said in result.reason.split("which")[1]
    )


@pytest.fixture
def goals(tmp_path):
    project = Project(tmp_path / "project")
    project.write(
        dict.fromkeys(("a.py", "[id].js", ".env", "made.py", "src/b.py"), "") | {".gitignore": "made.py"}
    )

    def load(*lines, **keys):
        project.manifest(**{"goal": "Mend it.", "for_each": {"m": {"run": "list"}}} | keys)
        return list(load_all(project.folder / "goal.yaml", project.folder, run=lambda goal, line: lines))

    return load


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(
            ("files", value)
            for value in ("../x", "/etc/hosts", ".", "**", "*.py", ".env", "made.py", ".git/config")
        ),
        ("reads", "../x"),
        ("reads", ".env"),
        ("include", "**"),
        ("include", "made.py"),
    ],
)
def test_a_value_names_only_what_a_glob_could(goals, key, value):
    with pytest.raises(BadInput, match=rf"{key}\[0\] would be"):
        goals("a.py", value, **{key: ["{{ m }}"]})


def test_a_value_is_only_text(goals):
    assert len(goals("[id].js", "new.py", files=["{{ m }}", "*.md"], reads=".env")) == 2
    assert goals("src", files="{{ m }}/**")[0].files == ("src/**",)
    assert goals("a.py:3: [*] bad", files="{{ m.split(':')[0] }}")[0].files == ("a.py",)
    made = goals("../..", "{{ 7 }}", "a;b", checks=[{"run": "lint {{ m | quote }}"}])
    assert [goal.checks[0].target for goal in made] == ["lint ../..", "lint '{{ 7 }}'", "lint 'a;b'"]
    assert all(goal.name.startswith("goal-") and "/" not in goal.name for goal in made)
    with pytest.raises(BadInput, match="into a command"):
        goals("a;b", format="tidy {{ m }}")
    with pytest.raises(BadInput, match="control characters"):
        goals("a.py\0b.py")
    with pytest.raises(BadInput, match="or one command"):
        goals(for_each={"m": {"command": "list"}})


def test_a_sample_is_always_the_same_and_a_larger_one_holds_it(project, server):
    server.respond = right
    with_modules(project, 6)
    one = names(project.completed(flags=["--sample", 1]))
    three = names(project.build(flags=["--sample", 3, "--dry-run"]))
    assert (len(one), len(three), len(server.requests)) == (1, 3, 1) and one[0] in three
    with_modules(project, 6, for_each={"module": [module(number) for number in range(5, -1, -1)]})
    assert sorted(names(project.build(flags=["--sample", 3, "--dry-run"]))) == three
    assert project.calculator().build(flags=["--sample", 1]).code == 2
