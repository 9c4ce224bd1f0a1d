import pytest
import yaml
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hornet_pipeline.api.new_goals import Draft
from hornet_pipeline.manifest import reader
from support.project import RIGHT, WRONG, double, edit
from support.revisions import SAYS_TWICE, TRIPLE, built_calculator, revise

pytestmark = pytest.mark.slow
UNITTEST = "suite: python -m unittest\n"
"""It starts several times faster than pytest."""


def new(project, template, goal, file, *variables):
    pairs = [part for variable in variables for part in ("--var", variable)]
    result = project.hornet(
        "new", "--template", template, "--goal", goal, "--file", file, "--name", "made", *pairs
    )
    assert result.code == 0, result.err
    return project


def unittest_file(line):
    head = "import unittest\n\nimport calculator\n\n\nclass T(unittest.TestCase):\n"
    return f"{head}    def test_it(self):\n        {line}"


def test_fix_holds_the_model_to_the_reproduction(project):
    new(
        project.calculator().write({".hornet.yaml": "suite: none\n"}),
        "fix",
        "double is wrong.",
        "calculator.py",
        "example=double(2) == 4",
        "example=double(5) == 10",
    )
    assert project.completed(WRONG, RIGHT, file="made.yaml").json["usage"]["requests"] == 2


def test_feature_wants_its_examples_and_its_tests(project, server):
    built_calculator(project, suite="python -m unittest", checks=SAYS_TWICE)
    flags = ["--template", "feature", "--var", "example=triple(2) == 6", "--var", "tests=test_triple.py"]
    tests = edit("test_triple.py", unittest_file("assert calculator.triple(3) == 9"))

    result = revise(project, TRIPLE, tests, goal="Add triple.", flags=[*flags, "--max-cells", "1"])

    assert (result.status, result.json["changed"]) == ("completed", ["calculator.py", "test_triple.py"])
    assert "Test the new behaviour in test_triple.py." in server.prompts[-1]


def test_add_tests_shows_the_module_and_wants_an_assertion(project, server):
    project.write({"calculator.py": "def double(n):\n    return n + n\n", ".hornet.yaml": UNITTEST})
    new(project, "add-tests", "Cover negative numbers.", "test_more.py", "module=calculator.py")
    lines = ("calculator.double(-1)", "assert calculator.double(-1) == -2")

    result = project.completed(
        *(edit("test_more.py", unittest_file(line)) for line in lines), file="made.yaml"
    )

    assert result.json["usage"]["requests"] == 2
    assert "return n + n" in server.prompts[0]


def test_refactor_pins_behaviour_and_wants_the_old_text_gone(project):
    project.write({"calculator.py": "def double(n):\n    return sum([n, n])\n"})
    new(project, "refactor", "Simplify double.", "calculator.py", "gone=sum(", "example=double(4) == 8")
    result = project.completed(double("return sum((n, n))"), WRONG, RIGHT, file="made.yaml")
    assert result.json["usage"]["requests"] == 3


def test_a_template_file_with_defaults_and_its_own_source(project):
    project.write({"app/a.py": ""})
    project.write(
        {
            "mine.yaml": "vars: {word: old, size: 5}\nsource: app\nchecks: {run: 'grep {{ word }} -m{{ size }} a.py'}"
        }
    )
    new(project, "mine.yaml", "Say: it", "app/a.py", "word=a=b")
    new(project, "mine.yaml", "Another", "a.py")

    saved = yaml.safe_load(project.read("made.yaml"))
    assert saved == {
        "goal": "Say: it",
        "source": "app",
        "files": ["a.py"],
        "checks": {"run": "grep a=b -m5 a.py"},
    }
    assert yaml.safe_load(project.read("made-2.yaml"))["files"] == ["a.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs the variable goal. Pass --goal"),
        (["--goal=g", "--template=fix"], "needs the variable example. Pass --var example="),
        (["--goal=g", "--var=exmple=f() == 1"], "no variable exmple. Did you mean example?"),
        (["--goal=g", "--template=refactor"], "needs the variable files. Pass --file"),
        (["--goal=g", "--template=fixes"], "one of: add-tests, feature, fix, refactor, revision, upgrade"),
        (["--goal=g", "--var=example"], "is not NAME=VALUE"),
        (["--goal=g", "--var=example=works"], "call == literal"),
        (["--goal=g", "--var=example=works"], "   4    - example: works"),
        (["--goal=g", "--file=../a.py"], "inside the source"),
        (["--goal=g", "--name=../a"], "cannot name a run"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(project, arguments, message):
    result = project.hornet("new", *arguments)
    assert (result.code, message in result.reason) == (2, True), result.reason
    assert not list(project.folder.iterdir())


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(text=st.text(st.sampled_from("{}%#:'\"\\-|&*![], \t\n\r\x85é~a0"), min_size=1))
@example(text="{{ 7 * 7 }}: 'a' \"b\" {% raw %}\n---\nparent: x  \n\n")
@example(text="null")
def test_any_text_comes_through_unchanged(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp()
    draft = Draft("revision", {"goal": text, "run": [text, "b"]}, None)
    _, written = draft.written(folder, folder, folder)
    assert reader.read(written, "saved").data == {"goal": text, "checks": [{"run": text}, {"run": "b"}]}
