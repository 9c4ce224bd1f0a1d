"""Entries of `files` and `reads` that miss the file which they mean."""

import pytest

from hornet_pipeline.manifest import path_typos
from hornet_pipeline.manifest.goal import Goal
from support.project import edit

PROJECT = (
    "README.md b.py reader.py shop/__init__.py shop/maths.py shop/utils.py src/web/cart.js src/web/list.c "
    "tests/test_a.py tests/test_v1.py"
)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    for name in PROJECT.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return path_typos.SourceFiles(folder)


def said(source, text="Fix it.", **keys):
    goal = Goal("goal", text, "goal.yaml", ".", **keys)
    found = [
        path_typos.mistake(goal, source, *missing) for missing in path_typos.missing_entries(goal, source)
    ]
    return "\n".join(filter(None, found))


@pytest.mark.parametrize("key", ["files", "reads"])
@pytest.mark.parametrize(
    ("entry", "meant"),
    [
        ("maths.py", "shop/maths.py"),
        ("utils.py", "shop/utils.py"),
        ("lib/maths.py", "shop/maths.py"),
        ("shop/maths", "shop/maths.py"),
        ("shop/math.py", "shop/maths.py"),
        ("shop/mahts.py", "shop/maths.py"),
        ("mahts.py", "shop/maths.py"),
        ("shp/maths.py", "shop/maths.py"),
        ("shop/Maths.py", "shop/maths.py"),
        ("readme.md", "README.md"),
        ("web/cart.js", "src/web/cart.js"),
        ("src/cart.js", "src/web/cart.js"),
        ("b.py,", "b.py"),
        ("maths.py, b.py", "[maths.py, b.py]"),
        ("b.py shop/*.py", "[b.py, shop/*.py]"),
        ("b.py\nnew.py", "[b.py, new.py]"),
    ],
)
def test_a_miss_is_answered_with_what_was_meant(source, key, entry, meant):
    assert f"{meant}?" in said(source, "Add a function to maths.py.", **{key: (entry,)})


@pytest.mark.parametrize(
    "files",
    [
        "new.py",
        "header.py",
        "My Notes.md",
        "__init__.py",
        "docs/README.md",
        "tests/maths.py",
        "lib/utils.py",
        "tests/test_b.py|tests/test_v2.py|tests/test_maths.py",
        "src/web/list.h|src/web/cart.ts|cart.css",
        "billing/__init__.py|billing/maths.py",
        "maths.py|shop/maths.py",
        "docs/**|*.md",
    ],
)
def test_a_new_file_is_no_miss(source, files):
    assert said(source, files=tuple(files.split("|"))) == ""


@pytest.mark.parametrize("text", ["Create maths.py.", "Put it in a new top-level module, `maths.py`."])
def test_the_goal_can_ask_for_a_namesake(source, text):
    assert said(source, text, files=("maths.py",)) == ""


def test_a_miss_costs_no_request_and_a_runs_own_files_are_none(project):
    project.write({"shop/maths.py": "N = 1\n"})
    result = project.hornet("work", "--goal", "Fix it.", "--file", "maths.py")
    assert (result.code, project.server.requests) == (2, [])
    assert "Did you mean shop/maths.py?" in result.reason

    project.manifest(goal="Create maths.py.", files="maths.py", checks=[{"file": "maths.py"}])
    project.completed(edit("maths.py", "N = 2"))
    checks = [{"file": "maths.py", "contains": "3"}]
    project.manifest("next.yaml", goal="Make N 3.", parent="goal.yaml", files="maths.py", checks=checks)
    project.completed(edit("maths.py", "N = 3"), file="next.yaml")
