"""A project's syntax is judged by its own Python, whichever runs Hornet."""

import shutil
import subprocess
from pathlib import Path

import pytest

from hornet_pipeline.languages.table import language_of
from support.edit_contexts import context_of, fenced, outcome
from support.project import edit
from support.verdicts import judged, stored

PYTHON = language_of("a.py")
NEWER = [
    "def f[T](x: T) -> T:\n    return x\n",
    "async def f[\n    T: list[int],  # a ] here\n    *Ts,\n\n    **P,\n](x):\n    return x\n",
    "class Box[T = int](Base):\n    def get[U](self): return 'é'\n",
    "type N = int\n",
    "type Pair[T] = tuple[T, T]\n",
    'NAME = f"{row["é"]} {"\\n".join(T)}"\n',
    'NAME = f"{\n    T  # why\n}"\n',
    'NAME = t"{T}"\n',
    "try:\n    pass\nexcept OSError, T:\n    pass\n",
]
KEPT = "def kept():\n    return 1\n"


@pytest.mark.parametrize("code", NEWER)
def test_newer_syntax_is_merged_into_and_merged_in(code):
    context = context_of({"a.py": f"{code}\n\n{KEPT}"}, excerpted=["a.py"])
    changed = KEPT.replace("1", "2")
    assert outcome("a.py\n" + fenced(changed), context) == {"a.py": f"{code}\n\n{changed}".encode()}
    assert outcome("a.py\n" + fenced("def kept(:\n"), context).kind == "syntax"
    if code.startswith("try"):
        return
    revised = code.replace("T", "V").replace("= int\n", "= str\n")
    assert outcome("a.py\n" + fenced(revised), context) == {"a.py": f"{revised}\n\n{KEPT}".encode()}
    assert PYTHON.code(code) != PYTHON.code(revised)
    assert PYTHON.code(code) == PYTHON.code(f"# A remark.\n{code}")


def test_a_mistake_beside_newer_syntax_is_named_by_its_own_line():
    assert PYTHON.syntax_error(f"{NEWER[1]}return 1\n").line == 8


def use_python(project, version):
    """Gives the project an environment of that version."""
    candidates = [
        shutil.which(f"python{version}"),
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
    ]
    for path in filter(None, candidates):
        command = [path, "-m", "venv", "--without-pip", project.folder / ".venv"]
        if subprocess.run(command, capture_output=True).returncode == 0:
            return
    pytest.skip(f"needs Python {version}")


def test_a_project_on_a_newer_python(project):
    project.write({"calculator.py": f"type N = int\n\n\ndef double(n: N):\n    return n\n\n\n{KEPT}"})
    use_python(project, "3.12")
    project.calculator(suite="none")
    generic = "def double[T](n: T) -> T:\n    return 2 * n\n"
    project.completed(edit("calculator.py", generic))
    assert stored(project, "tree")["calculator.py"].decode() == f"type N = int\n\n\n{generic}\n\n{KEPT}"


@pytest.mark.parametrize(
    ("version", "code"),
    [
        ("3.11", "type N = int"),
        pytest.param("3.10", "try:\n    N = 1\nexcept* OSError:\n    N = 2", marks=pytest.mark.slow),
    ],
)
def test_syntax_that_is_too_new_fails_though_no_check_imports_it(project, version, code):
    use_python(project, version)
    checks = [{"run": "grep -q N names.py"}]
    project.manifest(goal="Define N.", files=["names.py"], checks=checks, suite="none")
    judged(
        project,
        (edit("names.py", code), f"names.py: Python {version}, which runs this project, cannot read it"),
        (edit("names.py", 'N = f"{int}"'), "passed"),
    )
