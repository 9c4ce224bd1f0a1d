"""Python projects as they are: their layout, their interpreter, and what they lack."""

import sys
import sysconfig
from pathlib import Path
from venv import create as create_environment

import pytest

from support.project import RIGHT, edit
from support.verdicts import judged

pytestmark = pytest.mark.slow

LIBRARY = f"lib/python{sysconfig.get_python_version()}"
TEST = "import own_dependency\nfrom shop.prices import net\n\ndef test_net():\n    assert net(5) == 5\n"


def prices(net, gross):
    return f"def net(n):\n    return {net}\n\n\ndef gross(n):\n    return {gross}\n"


def venv(folder):
    create_environment(folder, symlinks=True)


def like_uv(folder):
    """The interpreter lies elsewhere, behind a link named for its minor version."""
    managed = folder.parents[1] / "uv/python/cpython-3"
    managed.parent.mkdir(parents=True)
    managed.symlink_to(sys.base_prefix)
    python = managed / "bin" / Path(sys.executable).resolve().name
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python").symlink_to(python)
    (folder / "pyvenv.cfg").write_text(
        f"home = {python.parent}\nuv = 0.5\ninclude-system-site-packages = false\n"
    )


def like_conda(folder):
    venv(folder)
    (folder / "conda-meta").mkdir()


def shop(project, place, top, **keys):
    """Installed editable, as pip does it."""
    packages, file = f"{place}/{LIBRARY}/site-packages", f"{top}/shop/prices.py"
    project.write({f"{packages}/own_dependency.py": "", f"{packages}/shop.pth": f"{project.folder / top}\n"})
    project.write({f"{top}/shop/__init__.py": "import own_dependency\n", file: prices("n", "n")})
    project.write({"tests/test_prices.py": TEST, "pyproject.toml": ""})
    project.manifest(goal="gross(5) == 6", files=[file], **keys)
    return file


def test_tests_import_the_candidate_in_an_environment_that_has_no_pytest(project):
    venv(project.folder / ".venv")
    file = shop(project, ".venv", "src")
    result = judged(project, (edit(file, prices("0", "n + 1")), "tests/test_prices.py::test_net failed"))
    assert not result.json["already_failing"]


@pytest.mark.parametrize(
    ("make", "place", "top"), [(like_uv, ".venv", "lib"), (like_conda, "../envs/shop", "src")]
)
def test_checks_import_the_candidate_in_the_projects_environment(project, make, place, top):
    environment = project.folder.joinpath(place).resolve()
    make(environment)
    if make is like_conda:
        project.env |= {"VIRTUAL_ENV": "", "CONDA_PREFIX": str(environment)}
    imported = {"run": "python -c 'from shop.prices import gross; assert gross(5) == 6'"}
    file = shop(project, place, top, suite="none", checks=[imported])
    project.completed(edit(file, prices("n", "n + 1")))
    assert project.read(file) == prices("n", "n")


def test_a_package_of_a_workspace_uses_the_environment_at_the_top(project):
    venv(project.folder / ".venv")
    project.write({f".venv/{LIBRARY}/site-packages/own_dependency.py": ""}).git("init", "-q")
    project.write({"one/calculator.py": "import own_dependency\n\ndef double(n):\n    return n\n"})
    project.manifest(goal="double(2) == 4", source="one", files=["calculator.py"]).completed(RIGHT)


def test_what_is_missing_is_reported_before_any_request(project):
    def complaint(**keys):
        project.calculator(**keys)
        result = project.build()
        assert (result.code, project.server.requests) == (3, [])
        return result.json["questions"][-1]["text"]

    # Neither a document nor a package's own module of that name is the dependency.
    project.write({"docs/absent.md": "", "pkg/__init__.py": "", "pkg/absent.py": ""})
    project.write({"calculator.py": "import absent\n\ndef double(n):\n    return n\n"})
    assert "the module absent is missing" in complaint()
    assert "cannot run: the module absent is missing" in complaint(suite="none")

    project.write({".gitignore": "_version.py", "pkg/_version.py": ""})
    project.write({"calculator.py": "from pkg import _version\n\ndef double(n):\n    return n\n"})
    assert "Add: include: [pkg/_version.py]" in complaint(suite="python -m unittest -v")

    checks = [{"test": "test_calculator.py"}]
    project.write({"pytest.ini": "[pytest]\naddopts = --absent\n"})
    assert "provides --absent" in complaint(suite="pytest", checks=checks, include=["pkg/_version.py"])
    project.calculator(suite="none", include=["pkg/_version.py"]).completed(RIGHT)
