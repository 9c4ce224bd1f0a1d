"""`for_each`: which runs a manifest makes, and their names."""

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.load import load_all
from hornet_pipeline.manifest.templating import for_each as each
from support.project import Project


@pytest.fixture
def goals(tmp_path):
    project = Project(tmp_path / "project")
    names = ("src/a.py", "src/b.py", "src/deep/c.py", "src/made.py", "src/notes.txt", "src/.env")
    project.write(dict.fromkeys(names, "x = 1\n") | {".gitignore": "made.py\n"})

    def load(for_each, file="types.yaml", **keys):
        project.manifest(file, **{"goal": "Type {{ m }}.", "files": ["{{ m }}"], "for_each": for_each} | keys)
        return list(load_all(project.folder / file, project.folder))

    load.project = project
    return load


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("src/*.py", ["src/a.py", "src/b.py"]),
        (".\\src\\*.py", ["src/a.py", "src/b.py"]),
        ("**/*.py", ["src/a.py", "src/b.py", "src/deep/c.py"]),
        ("src/*", ["src/a.py", "src/b.py", "src/notes.txt"]),
        ("src/*/", ["src/deep"]),
        ("*", [".gitignore"]),
    ],
)
def test_a_glob_sees_what_a_snapshot_would(goals, glob, found):
    assert [goal.files[0] for goal in goals({"m": glob})] == found


def test_a_new_match_renames_no_other(goals):
    assert [goal.name for goal in goals({"m": "src/*.py"})] == ["types-src-a.py", "types-src-b.py"]
    goals.project.write({"src/A.py": "", "src/0.py": ""})
    names = [goal.name for goal in goals({"m": "src/*.py"})]
    assert names[2:] == ["types-src-a.py", "types-src-b.py"]
    assert len({name.lower() for name in names}) == 4


def test_values_that_look_alike_get_names_of_their_own(goals):
    values = ["a/b", "a-b", "a b", "A/b", "é", "?", "x" * 200, "x" * 201, "a.", "{{ 7 }}"]
    made = goals({"m": values}, files=None)
    assert len({goal.name.lower() for goal in made}) == len(values)
    assert [goal.text for goal in made] == [f"Type {value}." for value in values]


def test_names_filters_and_combinations(goals):
    check = {"run": "mypy -m {{ m | dotted }} {{ flag | quote }}"}
    made = goals({"m": "**/c.py", "flag": ["-a", "b c"]}, name="{{ m | stem }} {{ flag }}", checks=[check])
    assert [(goal.name, goal.checks[0].target) for goal in made] == [
        ("c -a", "mypy -m deep.c -a"),
        ("c b c", "mypy -m deep.c 'b c'"),
    ]


def test_a_files_name_never_becomes_shell_syntax(goals):
    goals.project.write({"src/x || true.py": ""})
    with pytest.raises(BadInput, match=r"checks\[0\].run would put .* Write {{ m \| quote }}"):
        goals({"m": "src/*.py"}, checks=[{"run": "mypy {{ m }}"}])
    assert goals({"m": "src/x*"}, suite="mypy {{ m | quote }}")[0].suite == "mypy 'src/x || true.py'"


@pytest.mark.parametrize(
    ("for_each", "said"),
    [
        ({"m": "lib/*.py"}, r"types.yaml:\d+: for_each.m matches nothing"),
        ({"m": []}, "needs a glob, or a list"),
        ({"m": [{"a": "b"}]}, "needs a glob, or a list"),
        ({"m": "../*.py"}, "inside the source folder"),
        ({"a-b": ["x"]}, "cannot name a variable"),
        ("src/*.py", "takes a name and a glob or a list"),
        ({"n": ["x"]}, "needs the variable m"),
        ({key: list("abcdefghijk") for key in "mnop"}, f"makes 14641 runs, and the most is {each.MAX_RUNS}"),
    ],
)
def test_mistakes(goals, for_each, said):
    with pytest.raises(BadInput, match=said):
        goals(for_each)


def test_a_revision_must_say_which_of_its_parents_runs_it_follows(goals):
    goals({"m": "?.py"}, "first.yaml", source="src")
    paired = goals({"m": "?.py"}, parent="first.yaml")
    assert [goal.parent_for for goal in paired] == [(("m", "a.py"),), (("m", "b.py"),)]
    plain = {"goal": "More.", "files": None, "parent": "first.yaml"}
    assert goals(None, **plain, parent_for={"m": "b.py"})[0].source == "src"
    with pytest.raises(BadInput, match="none is chosen"):
        goals(None, **plain)
    with pytest.raises(BadInput, match=r"has no run for b\.txt"):
        goals(None, **plain, parent_for={"m": "b.txt"})
