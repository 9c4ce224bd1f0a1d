import codecs

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.manifest.load import load

CLEAN = """\
name: slugs
goal: |
  Strip accents, so that slugify("Crème") == "creme".
  Keep the rest.
files: [pkg/slug.py]
checks:
  - run: python cli.py "A b"   # must exit 0
    contains: [a-b]
  - test: tests/test_slug.py::test_accents
limits: {max_turns: 12}
"""


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content):
        path = tmp_path / "goal.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(path, tmp_path)

    return read


@pytest.fixture
def mistakes(read):
    def mistakes(content):
        with pytest.raises(BadInput) as raised:
            read(content)
        return str(raised.value)

    return mistakes


def test_the_smallest_manifest_is_a_goal(read):
    goal = read("goal: Fix it")
    assert (goal.name, goal.text, goal.source, goal.limits) == ("goal", "Fix it", ".", Limits())


def test_the_source_is_the_git_work_tree_by_default(tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "goals").mkdir()
    (tmp_path / "goals/a.yaml").write_text("goal: Fix it")
    assert load(tmp_path / "goals/a.yaml", tmp_path).source == "."


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", " \t \n"),
        CLEAN.rstrip(),
        f"---\n{CLEAN}\n\n...\n",
        CLEAN.replace("pkg/", ".\\pkg\\").replace("tests/", "tests\\"),
        CLEAN.replace("[pkg/slug.py]", "pkg/slug.py").replace("[a-b]", "a-b"),
        CLEAN.replace("12", '"12"') + "cells:\nsetup:\n",
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert read(saved) == read(CLEAN)


def test_scalars_mean_what_was_typed(read):
    goal = read("name: 1.10\ngoal: no\nchecks: [{file: 010, contains: [1:30, 2026-13-45]}]")
    assert (goal.name, goal.text) == ("1.10", "no")
    assert (goal.checks[0].target, goal.checks[0].contains) == ("010", ("1:30", "2026-13-45"))


def test_anchors_and_merges_work(read):
    goal = read("goal: g\nfiles: &f [a.py]\ncells:\n- &c {id: a, task: t, files: *f}\n- {<<: *c, id: b}")
    assert [(cell.id, cell.task, cell.files) for cell in goal.cells] == [
        ("a", "t", ("a.py",)),
        ("b", "t", ("a.py",)),
    ]


def test_every_mistake_is_listed_at_once_with_line_and_remedy(mistakes):
    found = mistakes(
        "goal: g\nfiles: [a.py, ../b.py]\nlimits: {max_turns: lots, timeout: 0}\ncells:\n"
        "  - task: t\n    file: a.py\n    files: [c.py]\nchecks:\n  - example: f(1) = 2\n  - {run: x, file: y}\n"
    ).split("\n")
    assert [line.split(" ")[:2] for line in found] == [
        ["goal.yaml:2:", "files[1]"],
        ["goal.yaml:3:", "limits.max_turns"],
        ["goal.yaml:3:", "limits.timeout"],
        ["goal.yaml:6:", "cells[0].file"],
        ["goal.yaml:7:", "cells[0].files[0]"],
        ["goal.yaml:9:", "checks[0].example"],
        ["goal.yaml:10:", "checks[1]"],
    ]
    assert found[3] == 'goal.yaml:6: cells[0].file is not a known key. Did you mean "files"?'


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "key: value"),
        ("Fix the bug", 1, "key: value"),
        ("name: a", 1, "goal is missing"),
        ("goal: '  '", 1, "goal is empty"),
        ("goal: g\nchecks:\n\t- run: x", 3, "tab"),
        ("```yaml\ngoal: g\n```", 1, "Markdown fence"),
        ("name:\u00a0a\ngoal: g", 1, "no-break space"),
        ("goal: g\nfiles: *.py", 2, 'Quote it: "*.py"'),
        ("goal: g\nfiles: [a.py, **/*.py]", 2, 'Quote it: "**/*.py"'),
        ("goal: g\nfiles:\n  - *_old", 3, "quote it"),
        ('goal: g\nchecks:\n  - example: f({"a": 1}) == 2', 3, """Quote it: example: 'f({"a": 1}) == 2'"""),
        ("goal: Fix this: the bug", 1, "Quote it"),
        ("goal: g\nchecks:\n  - example: f(\u201ca\u201d) == 2", 3, "curly quotes"),
        ("goal: So that f(\u201ca\u201d) == 2.", 1, "curly quotes"),
        ("goal: g\nfiles: [a]\nfiles: [b]", 3, "duplicate key (first on line 2)"),
        ("goal: fix #12 today", 1, "Quote it: goal: 'fix #12 today'"),
        ("goal: Add a ## Install section", 1, "Quote it: goal: 'Add a ## Install section'"),
        ("goal: Remove the # TODO notes", 1, "cuts goal short"),
        ("goal: Fix bug # 12", 1, "cuts goal short"),
        ("goal: Fix the bug in\n  #12 today", 1, "cuts goal short"),
        ("goal: g\nchecks:\n- file: a\n  contains: ## Install", 4, "Quote it: contains: '## Install'"),
        ("goal: g\nchecks:\n- file: a\n  lacks: # TODO", 4, "Quote it: lacks: '# TODO'"),
        ("goal: g\nchecks:\n- file: a\n  lacks:\n  - x\n  - # TODO", 6, "leaves lacks empty"),
        ("goal: g\nchecks:\n- file: a\n  lacks:\n  - color #fff", 5, "cuts lacks short"),
        ("goal: g\nchecks:\n- file: a\n  lacks:", 4, "lacks is empty"),
        ("goal: g\nchecks:\n- file: a\n  lacks: null", 4, "Quote it: lacks: 'null'"),
        ("goal: g\nchecks:\n- file: a\n  contains: &mut self", 4, "Quote it: contains: '&mut self'"),
        ("goal: g\ncells:\n- task: t\n  checks: [{file: a, min_bytes: }]", 4, "min_bytes is empty"),
        ("goal: g\nchecks:\n- run: grep #x f", 3, "the shell needs quotes"),
        ('goal: g\nchecks:\n- run: grep "a # b" f', 3, """Quote it: run: 'grep "a # b" f'"""),
        ("goal: g\nchecks:\n- run: ! grep x f", 3, "Quote it: run: '! grep x f'"),
        ("goal: g\nchecks:\n- run: python check.py 2>&1 | tail -3", 3, "ends in `| tail`"),
        ('goal: g\nchecks:\n- example: f("a #b") == 1', 3, """Quote it: example: 'f("a #b") == 1'"""),
        ("goal: g\nsetup:\n- echo #x > f", 3, "cuts setup short"),
        ('goal: g\nfiles: ["src\\pkg\\a.py"]', 2, "backslash"),
        ("goal: g\nchecks: [{example: f(1) == g(1)}]", 2, "not a literal"),
        ("goal: g\nchecks: [{example: x == 1}]", 2, "Python call"),
        ("goal: g\nchecks: [f(1) == 2]", 2, "mapping"),
        ("goal: g\nchecks: [{test: t.py, contains: x}]", 2, "goes only with"),
        ("goal: g\nchecks: [{file: a, id: x}, {file: b, id: x}]", 2, "repeats x"),
        ("goal: g\ncells: [{id: a, task: t}, {id: A, task: u}]", 2, "repeats A"),
        ("goal: g\ncells: [{task: t, result: {type: int}}]", 2, "of: call()"),
        ("goal: g\ncells: [{id: ../x, task: t}]", 2, "letters"),
        ("goal: g\nname: a/b", 2, "letters"),
        ("goal: g\nfiles: [/etc/passwd]", 2, "inside the source"),
        ("goal: g\nfiles: [.git/config]", 2, "inside the source"),
        ("goal: g\nfiles: [{a: b}, [c]]", 2, "must be text"),
        ("goal: g\nlimits: {max_turns: true}", 2, "whole number"),
        ("goal: g\nlimits: 3", 2, "mapping"),
        ("goal: g\nmodel: {protocol: xml}", 2, "one of: text"),
        ("goal: g\nmodel: {base_url: http://elsewhere}", 2, "--base-url"),
        ("goal: g\nsource: nowhere", 2, "not a folder"),
        ("goal: g\n---\ngoal: h", 3, "second YAML document"),
        ("goal: g\n\x00", 2, "control character"),
        ("goal: g\n# caf\xe9".encode("latin-1"), 2, "UTF-8"),
        pytest.param("goal: " + "x" * 2**20, 1, "over 1 MB", id="size"),
        pytest.param("goal: g\nfiles: " + "[" * 200_000, 2, "past 50 levels", id="depth"),
        pytest.param(
            "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 60)),
            50,
            "past 50 levels",
            id="depth by aliases",
        ),
        pytest.param(
            "a0: &a0 [lol]\n" + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)),
            7,
            "aliases expand",
            id="aliases",
        ),
    ],
)
def test_a_mistake_is_named_with_its_line(mistakes, content, line, cause):
    found = mistakes(content)
    assert found.startswith(f"goal.yaml:{line}: ")
    assert cause in found


def test_ordinary_comments_anchors_and_pipes_are_legal(read):
    goal = read(
        """\
# The goal
goal: Don't crash # it's urgent (really)
vars: {run: , test: }
files:  # later
checks:  ## all of them
  - run: &command python a.py "x" | grep -q y  # says "y"
    contains: # both
      - a  # the first
      #- b
      - "## c" #quoted
  - run: *command
  - {run: python a.py | tail -1, contains: x}
"""
    )
    assert (goal.text, goal.checks[0].contains, len(goal.checks)) == ("Don't crash", ("a", "## c"), 3)


def test_braces_are_plain_text_without_vars(read):
    assert read("goal: Render {{ name }}").text == "Render {{ name }}"


def test_examples_in_the_goal_can_be_turned_off(read):
    assert [check.target for check in read("goal: So f(1) == 2.").checks] == ["f(1) == 2"]
    assert read("goal: So f(1) == 2.\nexamples_in_goal: false").checks == ()


def test_a_derived_id_does_not_depend_on_the_position(read):
    first = read("goal: g\nchecks: [{file: a}, {file: b}]").checks
    assert read("goal: g\nchecks: [{file: b}, {file: a}]").checks == first[::-1]


def test_a_folder_that_does_not_exist_yet_is_no_file(read):
    assert read("goal: g\nfiles: [tests/, docs\\, a.py]").files == ("tests/**", "docs/**", "a.py")


def test_any_file_name_gives_a_run_name(tmp_path):
    (tmp_path / "My goal (1).yaml").write_text("goal: g")
    assert load(tmp_path / "My goal (1).yaml", tmp_path).name == "my-goal-1"


def test_an_accent_saved_apart_from_its_letter_names_the_same_run(read):
    assert read("goal: g\nname: cre\u0300me").name == "cr\u00e8me"
