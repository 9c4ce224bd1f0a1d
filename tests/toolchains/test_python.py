"""uv, Poetry and pyenv, and what Python code expects of a system."""

import sys
import sysconfig
from pathlib import Path

import pytest

from support.project import RIGHT, WRONG, unittest_file
from support.toolchains import first_on_path, in_sandbox, needs, one_cell, outside, own_home, question, script
from support.verdicts import judged

pytestmark = pytest.mark.slow

PYTHON = Path(sys.executable).resolve()
PACKAGES = f"lib/python{sysconfig.get_python_version()}/site-packages"
PROJECT = '[project]\nname = "calculator"\nversion = "1"\nrequires-python = ">=3.10"\n'
CODE = "import own_dependency\n\n\ndef double(n):\n    return n\n"
TEST = "from calculator import double\n\n\ndef test_two():\n    assert double(2) == 4\n"


@needs("uv")
def test_uv_run_in_a_packaged_and_synced_project(project):
    own_home(project)
    backend = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    project.write(
        {"pyproject.toml": PROJECT + backend, "src/calculator/__init__.py": CODE, "test_it.py": TEST}
    )
    outside(project, f"uv sync --offline --python {PYTHON}")
    project.write({f".venv/{PACKAGES}/own_dependency.py": ""})
    one_cell(project, ["src/calculator/__init__.py"], {"test": "test_it.py"}, suite="uv run pytest")
    before = project.files()
    wrong, right = (reply.replace("calculator.py", "src/calculator/__init__.py") for reply in (WRONG, RIGHT))
    judged(project, (wrong.replace("n + 2", "n + 1"), "test_two failed"), (right, "passed"))
    assert project.files() == before


@needs("poetry")
def test_poetrys_environment_in_its_cache(project):
    own_home(project)
    project.write({"pyproject.toml": PROJECT, "calculator.py": CODE, "test_it.py": TEST})
    outside(project, f"poetry env use {PYTHON}", POETRY_VIRTUALENVS_OPTIONS_NO_PIP="1")
    environment = Path(outside(project, "poetry env info --path").strip())
    assert not environment.is_relative_to(project.folder)
    (environment / PACKAGES / "own_dependency.py").touch()
    one_cell(project, ["calculator.py"], {"test": "test_it.py"}, suite="poetry run pytest").completed(RIGHT)


def test_pyenvs_version_file(project):
    pyenv = own_home(project) / ".pyenv"
    outside(project, f"{PYTHON} -m venv --without-pip {pyenv}/versions/3.99.1")
    (pyenv / "versions/3.99.1" / PACKAGES / "own_dependency.py").touch()
    script(pyenv / "shims/python3", "exit 1")
    first_on_path(project, pyenv / "shims")
    project.write({".python-version": "3.99\n"})
    printed = in_sandbox(project, "python -c 'import own_dependency; print(own_dependency.__file__)'")
    assert printed.startswith(f"{pyenv}/versions/3.99.1/")


def test_groups_services_and_var_tmp(project):
    calls = "grp.getgrgid(os.getgid()); tempfile.mkdtemp(dir='/var/tmp')"
    if Path("/etc/services").exists():
        calls += "; assert socket.getservbyname('http') == 80"
    assert in_sandbox(project, f'python -c "import grp, os, socket, tempfile; {calls}"') == ""


def test_an_ignored_extension_module_gets_an_include_line(project):
    module = f"fast/_core{sysconfig.get_config_var('EXT_SUFFIX')}"
    project.write(
        {".gitignore": "*.so\n", "fast/__init__.py": "", module: b"\x7fELF", "fast/libz9.so": b"\x7fELF"}
    )
    project.write({"calculator.py": CODE.replace("import own_dependency", "from fast import _core")})
    assert f"Add: include: [{module}]" in question(project.calculator())
    project.write({"calculator.py": CODE.replace("own_dependency", "ctypes; ctypes.CDLL('fast/libz9.so')")})
    assert "Add: include: [fast/libz9.so]" in question(project)


def test_after_the_advised_mount_the_question_names_the_present_cause(project):
    sdk = own_home(project) / ".sdk"
    script(sdk / "bin/judge", "echo 'the licence has run out'; exit 1")
    first_on_path(project, sdk / "bin")
    project.write({"run.py": "import os, sys\nsys.exit(bool(os.system('judge')))\n"})
    assert f"--mount {sdk}" in question(project.calculator(suite="python run.py"))
    asked = question(project, "--mount", sdk)
    assert "the licence has run out" in asked and "--mount" not in asked
    assert len(project.hornet("status", "goal").json["questions"]) == 1


def test_a_write_outside_the_project_is_named_before_any_request(project):
    project.calculator(suite="none", checks=[{"run": "mkdir /reports && python -m unittest"}])
    assert "it writes where the sandbox only reads: mkdir" in question(project)


def test_an_error_that_a_test_makes_up_is_no_fault_of_the_environment(project):
    test = unittest_file("calculator", "test_two", "double(2) == 4 or connect()")
    test += "\n\ndef connect():\n    raise OSError('Network is unreachable')\n"
    project.write({"test_calculator.py": test}).calculator(checks=[{"test": "test_calculator.py"}])
    [asked] = project.build("ASK Twice what?").json["questions"]
    assert asked["text"] == "Twice what?" and "Network is unreachable" in project.server.prompts[0]
