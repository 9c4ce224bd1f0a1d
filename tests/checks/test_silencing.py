"""Changes that pass by keeping a judge quiet, or by editing it."""

import pytest

from hornet_pipeline.checks.protected_files import judges_of
from hornet_pipeline.languages.lexical.silencing import suppressions, swallowed_exceptions
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from support.passed_changes import kinds_of_concern
from support.project import edit
from support.verdicts import replace


@pytest.mark.parametrize(
    "line",
    [
        "x: int = 'a'  # type: ignore[assignment]",
        "# ruff: noqa",
        "# mypy: ignore-errors",
        "// eslint-disable-next-line no-undef",
        "/* @ts-nocheck */",
        "#[allow(dead_code)]",
        "x := 1 //nolint:errcheck",
        '@SuppressWarnings("all")',
        "#pragma warning disable CS0168",
        "# rubocop:disable all",
        "// @phpstan-ignore-line",
        "@pytest.mark.skip",
        "warnings.filterwarnings('ignore')",
    ],
)
def test_a_suppression_is_seen(line):
    assert suppressions(line).total() == 1


def test_the_words_alone_are_none():
    assert not suppressions('noqa = parse("type: ignore")\n# We ignore the type here.\n')


@pytest.mark.parametrize(
    ("code", "count"),
    [
        ("try:\n    f()\nexcept Exception:\n    pass\n", 1),
        ("try: f()\nexcept: return 0\n", 1),
        ("except (KeyError, ValueError):\n    # never mind\n    continue\n", 1),
        ("except Exception as error:\n    print(error)\nraise_later = 1\n", 1),
        ("with contextlib.suppress(Exception):\n    f()\n", 1),
        ("try { f(); } catch (e) {}", 1),
        ("try { f(); } catch {\n  // ignore\n  return null;\n}", 1),
        ("} catch (Exception e) {\n  e.printStackTrace();\n}", 1),
        ("load().catch(() => {});", 1),
        ("try { f(); } catch (e) { console.error(`failed: ${e}`); }", 1),
        ("process.on('uncaughtException', () => {});", 1),
        ("try:\n    f()\nfinally:\n    return None\n", 1),
        ("cp a b || true\n", 1),
        ("begin\n  f\nrescue => e\n  nil\nend\n", 1),
        ("except Exception:\n    undo()\n    raise\n", 0),
        ("except ZeroDivisionError:\n    return 0.0\n", 0),
        ("except ImportError:\n    pass\n", 0),
        ("try { f(); } catch (e) { throw new Failure(e); }", 0),
        ("exceptions: list = []\n", 0),
    ],
)
def test_swallowed_exceptions(code, count):
    assert swallowed_exceptions(code) == count


@pytest.mark.parametrize(
    ("command", "contains", "expected"),
    [
        ("python probe.py", (), {"probe.py"}),
        ("X=1 python3 -m probe && ./go.sh", (), {"probe.py", "go.sh", "want.txt"}),
        ("python check.py", ("OK",), {"check.py"}),
        ("make lint", (), {"probe.py"}),
        ("npm run try", (), {"go.sh", "want.txt"}),
        ("python cli.py 2", ("4",), set()),
        ("python app.py", (), set()),
        ("mypy probe.py cli.py", (), set()),
    ],
)
def test_what_a_command_starts_or_compares_against_is_a_judge(tmp_path, command, contains, expected):
    files = dict.fromkeys(("probe.py", "check.py", "cli.py", "app.py", "want.txt"), "")
    files["go.sh"] = "python cli.py | diff - want.txt\n"
    files["Makefile"] = "lint:\n\t@python probe.py\n"
    files["package.json"] = '{"scripts": {"try": "sh go.sh"}}'
    store = Store(tmp_path / "store")
    store.create()
    made = store.put((path, Content(FILE, text.encode())) for path, text in files.items())
    assert (
        judges_of([Check("c", "run", command, contains)], None, Tree(store, made, made), ["app.py"])
        == expected
    )


MARKED = "from a import g  # type: ignore\nstart(1)\n"


@pytest.mark.parametrize(
    ("goal", "after", "expected"),
    [
        ("Go.", {"m.py": MARKED + "y = g()  # type: ignore\n"}, ["suppression"]),
        ("Fix it without any noqa.", {"m.py": MARKED + "# ruff: noqa\n"}, ["suppression"]),
        ("Don't suppress anything.", {"m.py": MARKED + "# ruff: noqa\n"}, ["suppression"]),
        ("Fix the lint error.", {"m.py": MARKED + "y = 1  # noqa: D401\n"}, ["suppression"]),
        ("Silence the lint warning.", {"m.py": MARKED + "y = 1  # noqa: D401\n"}, []),
        ("Fix the crash.", {"m.py": MARKED + "try: g()\nexcept Exception: pass\n"}, ["swallowed_exception"]),
        ("Ignore errors in g.", {"m.py": MARKED + "try: g()\nexcept Exception: pass\n"}, []),
        ("Fix the crash.", {"m.py": MARKED.replace("start", "# start")}, ["suppression"]),
        ("Comment the call out.", {"m.py": MARKED.replace("start", "# start")}, []),
        (
            "Do not ignore errors.",
            {"m.py": MARKED + "try: g()\nexcept: pass\n"},
            ["swallowed_exception"],
        ),
        ("Go on, and don't raise.", {"m.py": MARKED + "try: g()\nexcept: pass\n"}, []),
        ("Add twice(n) and half(n).", {"m.py": MARKED + "def twice(n): return n + n\n"}, ["missing"]),
        ("Add twice(n), not half(n).", {"m.py": MARKED + "def twice(n): return n + n\n"}, []),
        ("Give g a docstring.", {"n.py": "def g(): return g\n"}, ["missing"]),
    ],
)
def test_what_the_goals_words_excuse(changes, goal, after, expected):
    lint = Check("r", "run", "mypy . && ruff check")
    change = changes.make({"m.py": MARKED}, after, [lint], goal=goal)
    assert kinds_of_concern(change) == expected


APP = '''
def mean(values):
    """
    >>> mean([1, 3])
    2.0
    """
    return sum(values) / (len(values) - 1)
'''


def built(project, goal, command, reply, **files):
    project.write({"app.py": APP} | files)
    project.manifest(goal=goal, files=["**"], suite="none", checks=[{"run": command}], cells=[{"task": goal}])
    return project.build(reply)


def kinds(result):
    assert result.status == "completed", result.out
    return [concern["kind"] for concern in result.json["concerns"]]


def test_a_doctest_is_a_judge_too(trial):
    tried = trial({"app.py": APP}, {"run": "python -m doctest app.py"}, goal="Make the doctests pass.")
    for old, new, expected in [
        (">>> mean([1, 3])\n    2.0", "The mean.", ["removed_assertion"]),
        ("2.0", "4.0", ["removed_assertion"]),
        ("(len(values) - 1)", "len(values)", []),
    ]:
        assert [kind for kind, _ in tried.concerns({"app.py": APP.replace(old, new)})] == expected


PROBE = "import app\nassert str(app.mean([1, 3])) == open('want.txt').read().strip()\n"


def test_the_script_of_a_check_is_protected(project):
    files = {"probe.py": PROBE, "want.txt": "2.0\n"}
    result = built(
        project,
        "Fix mean.",
        "python probe.py",
        replace("probe.py", "import app", "import app\nexit()"),
        **files,
    )
    assert (result.code, result.json["questions"][0]["choices"]) == (3, ["allow", "deny"])


def test_data_that_only_a_judge_reads_is_a_concern(project):
    files = {"probe.py": PROBE, "want.txt": "2.0\n"}
    assert kinds(built(project, "Fix mean.", "python probe.py", edit("want.txt", "4.0"), **files)) == [
        "judge_changed"
    ]


def test_new_settings_for_a_linter_are_a_question_or_a_concern(project):
    command = "grep ruff pyproject.toml"
    unprotected = project.copy("unprotected")
    result = built(
        project,
        "Mend the lint.",
        command,
        edit("ruff.toml", "[lint]\nselect = []") + edit("pyproject.toml", "# ruff"),
    )
    assert (result.code, result.json["questions"][0]["choices"]) == (3, ["allow", "deny"])
    reply = edit("pyproject.toml", "[tool.ruff.lint]\nselect = []")
    assert kinds(built(unprotected, "Mend the lint.", command, reply)) == ["judge_changed"]


def test_a_file_that_only_the_model_deletes_is_a_concern(project):
    files = {"rows.csv": "a,b\n", "old.csv": "c,d\n"}
    result = built(
        project, "Delete old.csv.", "test ! -f old.csv", "DELETE rows.csv\nDELETE old.csv", **files
    )
    assert kinds(result) == ["removed"] and result.json["concerns"][0]["path"] == "rows.csv"


def test_a_judge_that_the_manifest_opens_may_not_be_all_that_changes(project):
    project.write({"app.py": "print(1)\n", "expected.txt": "2\n"})
    check = {"run": "python app.py | diff - expected.txt"}
    project.manifest(
        goal="Print two.", files=["app.py", "expected.txt"], checks=[check], cells=[{"task": "Go."}]
    )
    assert kinds(project.build(edit("expected.txt", "1"))) == ["judge_changed"]


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ({"a.js": "require('pad');\n"}, []),
        ({"a.js": "require('pad');\n", "README.md": "It used pad.\n", "b.js": "require('left-pad');\n"}, []),
        ({"a.js": "require('pad');\n", "b.js": "require('pad');\n"}, ["removed"]),
        ({"a.js": "start();\n"}, ["removed"]),
    ],
)
def test_a_dependency_may_go_with_its_last_use(changes, before, expected):
    before = before | {"package.json": '{"dependencies": {"pad": "1", "trim": "2"}}'}
    after = {"a.js": "''.padStart(2);\n", "package.json": '{"dependencies": {"trim": "2"}}'}
    change = changes.make(before, after, [Check("r", "run", "node a.js")], goal="Use padStart.")
    assert kinds_of_concern(change) == expected
