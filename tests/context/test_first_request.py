"""What a first request tells of the task: failing output, a pasted traceback's code, and AGENTS.md."""

import shutil

import pytest

from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.context.selection import ContextRequest, gather
from support.project import CALCULATOR, WRONG, edit
from support.verdicts import replace

LINTER = """
    import pathlib, sys

    found = [
        f"{path}:{number}:1: F401 `{line[7:]}` imported but unused"
        for path in sorted(pathlib.Path("app").glob("*.py"))
        for number, line in enumerate(path.read_text().split("\\n"), 1)
        if line.startswith("import ")
    ]
    print(*found, f"Found {len(found)} errors.", sep="\\n")
    sys.exit(bool(found))
"""
LINT = {"goal": "Make the linter pass.", "checks": [{"run": "python lint.py"}], "suite": "none"}
TRACEBACK = r"""
Traceback (most recent call last):
  File "C:\env\Lib\site-packages\shop\bills.py", line 4, in total
    return maths.share(10, people)
  File "C:\env\Lib\site-packages\shop\maths.py", line 7, in share
    return amount // people
ZeroDivisionError: integer division or modulo by zero
"""
SHARE = "def share(amount, people):\n    return amount // people\n"


def filler(count):
    return "".join(f"def step_{n}(price):\n    return price + {n}\n\n\n" for n in range(count))


def first_prompt(project, *flags):
    project.build("Thinking.", flags=["--max-turns", 1, *flags])
    return project.server.prompts[0]


def chosen(tree, permitted, wording, room, reported=()):
    return gather(ContextRequest(tree, permitted, (), {}, (), wording, reported=reported), room)


def test_the_demos_request_has_not_grown(project):
    shutil.copytree(CALCULATOR, project.folder, dirs_exist_ok=True)
    assert len(first_prompt(project, "--context-chars", 400_000)) == 377


def test_a_linters_errors_are_shown_with_all_of_a_small_file(project):
    text = f"import os\n\n\n{filler(103)}def lint():\n    pass\n"
    project.write({"lint.py": LINTER, "app/a.py": text}).manifest(**LINT, files=["app/a.py"])
    prompt = first_prompt(project)
    assert len(text) > 4500 and text in prompt and len(prompt) < 5500
    assert "app/a.py:1:1: F401 `os` imported but unused" in prompt
    assert "<<<<<<< SEARCH" in prompt, "no new version of a function removes an import"


def test_the_lines_that_a_linter_names_are_shown_from_many_large_files(project):
    project.write({f"app/m{n}.py": f"{filler(150)}import unused{n}\n{filler(150)}" for n in range(7)})
    project.write({"lint.py": LINTER}).manifest(**LINT, files=["app"], limits={"max_cells": 1})
    prompt = first_prompt(project, "--context-chars", 400_000)
    assert all(f"app/m{n}.py:601-601\n```python\nimport unused{n}\n" in prompt for n in range(7))
    assert len(prompt) < 2000


@pytest.mark.slow
def test_each_cell_sees_what_fails_when_it_starts(project, server):
    project.write({"lint.py": LINTER, "app/a.py": "import os\nA = 1\n", "app/b.py": "import re\nB = 1\n"})
    cells = [{"task": f"Tidy {name}.", "files": f"app/{name}.py"} for name in "ab"]
    project.manifest(**LINT, cells=cells)
    project.build(replace("app/a.py", "import os\nA = 1", "A = 1"), flags=["--max-turns", 1])
    server.say("Thinking.", replace("app/b.py", "import re\nB = 1", "B = 1"))
    assert project.hornet("resume", "--max-turns", 3).status == "completed"
    first, second, third = server.prompts
    assert "`os` imported" in first and "Change app/a.py." in first
    assert all("`re` imported" in prompt and "`os` imported" not in prompt for prompt in (second, third))


def test_failing_tests_are_shown_once_each(project):
    tests = "".join(
        f"    def test_{name}(self):\n        self.assertEqual({call}, 0)\n\n"
        for name, call in (("nobody", "share(1, 0)"), ("one", "share(77, 1)"))
    )
    head = "import unittest\nfrom maths import *\n\nclass T(unittest.TestCase):\n"
    project.write({"maths.py": SHARE, "test_maths.py": head + tests})
    checks = [{"test": "test_maths.py"}, {"test": "test_maths.py::T::test_nobody"}, {"run": "false"}]
    project.manifest(goal="Mend it.", files=["maths.py"], checks=checks, suite="python -m unittest")
    prompt = first_prompt(project)
    assert (prompt.count("ZeroDivisionError"), prompt.count("77 != 0")) == (1, 1)
    assert "exited with" not in prompt, "a command that prints nothing has nothing to add"


@pytest.mark.slow
def test_a_crash_in_an_example_is_shown_unless_the_model_wrote_the_example(project, server):
    project.write({"maths.py": SHARE})
    goal = {"goal": "Make share give nothing to nobody.", "files": ["maths.py"], "suite": "none"}
    project.manifest(**goal).build("assert share(4321, 0) == 0", "Thinking.", flags=["--max-turns", 2])
    assert "4321" not in server.prompts[1] and "ZeroDivisionError" not in server.prompts[1]
    project.manifest("own.yaml", **goal, checks=[{"example": "share(4321, 0) == 0"}])
    project.build("Thinking.", file="own.yaml", flags=["--max-turns", 1])
    assert "share(4321, 0) raised ZeroDivisionError" in server.prompts[2]


TOTAL = "def total(people):\n    return maths.share(10, people)\n"
SHOP = {
    "shop/__init__.py": "",
    "shop/bills.py": f"from shop import maths\n\n\n{filler(300)}{TOTAL}",
    "shop/maths.py": filler(300) + SHARE,
    "main.py": "from shop.bills import total\n",
}


def test_a_pasted_traceback_opens_its_frames_when_the_scope_was_guessed(project, server):
    trace = TRACEBACK.replace(r"C:\env\Lib\site-packages\shop", "/srv/app/shop")
    goal = f"Running main.py crashes.\n{trace}"
    cells = [{"task": goal, "checks": [{"run": "python -c 'import main; main.total(0)' 2>/dev/null"}]}]
    project.write(SHOP).manifest(goal=goal, cells=cells, suite="none")
    fix = edit("shop/maths.py", SHARE.replace("// people", "// (people or 1)"))
    assert project.completed(fix).json["changed"] == ["shop/maths.py"]
    [prompt] = server.prompts
    assert prompt.index(f"shop/maths.py:1201-1202\n```python\n{SHARE}") < prompt.index("def total(people)")
    assert "read only" not in prompt and "step_" not in prompt


def test_a_pasted_tracebacks_frames_are_read_only_outside_the_users_files(tree_of):
    files = chosen(tree_of(SHOP), ["main.py"], f"Mend this.\n{TRACEBACK}", 15_000)
    assert [block.path for block in files.editable] == ["main.py"]
    assert Block("shop/maths.py", SHARE.strip(), "1201-1202") in files.read_only
    assert any("def total(people)" in block.text for block in files.read_only)


def test_short_instructions_are_shown_as_text_and_long_ones_are_named(project):
    rules = "Use tabs. {{ 6 * 7 }}\n```\nmake test\n```"
    project.write(
        {"CLAUDE.md": rules, "a/AGENTS.md": "Be long. " * 600, "a/b/AGENTS.md": "Name things well."}
    )
    project.write({"a/b/code.py": "x = 1\n", "other/AGENTS.md": "Elsewhere."})
    (project.folder / "AGENTS.md").symlink_to("CLAUDE.md")
    checks = [{"file": "a/b/code.py", "contains": "2"}]
    project.manifest(goal="Set x to two.", files=["a/b/code.py"], checks=checks, suite="none")
    prompt = first_prompt(project, "--context-chars", 400_000)
    assert f"````\n{rules}\n````" in prompt and "Name things well." in prompt
    assert "a/AGENTS.md has" in prompt and "Be long" not in prompt and "Elsewhere" not in prompt


@pytest.mark.parametrize("name", ["CHANGELOG.md", "docs/versions.rst"])
def test_one_line_in_a_long_document_does_not_fill_a_large_window(tree_of, name):
    entries = "".join(f"## 1.{n}\n\n- Mended thing {n} in the widget.\n\n" for n in range(2000, 0, -1))
    tree = tree_of({name: f"# Versions\n\n## Unreleased\n\n{entries}"})
    files = chosen(tree, [name], "Add a line: Python 3.13 works.", 100_000)
    assert "## Unreleased" in files.editable[0].text and files.size < 5500


def test_work_on_all_of_a_file_is_shown_all_of_it(tree_of):
    tree = tree_of({"big.py": filler(1000)})
    [block] = chosen(tree, ["big.py"], "Rename price in step_3() and elsewhere.", 100_000).editable
    assert filler(1000).strip() in block.text


@pytest.mark.slow
def test_a_repair_shows_the_edit_that_failed_wherever_it_is(project, server):
    project.calculator(suite="none").write({"calculator.py": f"{filler(200)}def double(n):\n    return n\n"})
    failing = WRONG + edit("calculator.py", "def step_100(price):\n    return -price")
    project.build(failing, "Thinking.", flags=["--max-turns", 2])
    assert "return -price" in server.prompts[1] and len(server.prompts[1]) < 1500


def test_a_function_that_is_shown_in_part_is_not_asked_for_in_full(project):
    steps = "".join(f"    total += {n}\n" for n in range(300))
    project.write({"long.py": f"def add(total):\n{steps}    total /= 0\n{steps}    return total\n"})
    checks = [{"example": "add(1) == 2"}]
    project.manifest(goal="Stop the crash.", files=["long.py"], checks=checks, suite="none")
    prompt = first_prompt(project, "--context-chars", 2000)
    assert "    total += 299\n    total /= 0\n    total += 0\n" in prompt and "<<<<<<< SEARCH" in prompt
