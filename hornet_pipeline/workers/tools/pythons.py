"""Where a project's Python environment may be: venv, uv, conda, Poetry and pyenv."""

import base64
import hashlib
import os
import shutil
import tomllib
from pathlib import Path
from typing import Any

from hornet_pipeline.source.snapshot import is_environment, work_tree
from hornet_pipeline.workers.tools.folders import home_of, newest, text_of, versions_asked

USUAL_ENVIRONMENTS = (".venv", "venv")


def environments(source: Path) -> list[Path]:
    """The likeliest first."""
    found = [folder for folder in source.iterdir() if is_environment(folder)]
    found.sort(key=lambda folder: (folder.name not in USUAL_ENVIRONMENTS, folder))
    if os.environ.get("UV_PROJECT_ENVIRONMENT"):
        found.insert(0, source / os.environ["UV_PROJECT_ENVIRONMENT"])
    # In a workspace of several packages, the environment is at the top.
    top = work_tree(source) or source
    for folder in source.parents:
        if folder.is_relative_to(top) or (folder / "uv.lock").exists():
            found.append(folder / ".venv")
    return [*found, *_active("VIRTUAL_ENV"), *_of_poetry(source), *_active("CONDA_PREFIX")]


def _active(variable: str) -> list[Path]:
    return [Path(os.environ[variable])] if os.environ.get(variable) else []


def _of_poetry(source: Path) -> list[Path]:
    """Poetry names an environment PROJECT-HASH-pyVERSION, where the hash is of the project's path."""
    if not (source / "pyproject.toml").exists():
        return []
    digest = hashlib.sha256(os.fsencode(source.resolve())).digest()
    mark = base64.urlsafe_b64encode(digest).decode()[:8]
    folder = _poetry_folder()
    found = sorted(folder.glob(f"*-{mark}-py*"), key=os.path.getmtime, reverse=True)
    # `poetry env use` notes its choice.
    for name, chosen in _toml(folder / "envs.toml").items():
        if name.endswith(f"-{mark}") and isinstance(chosen, dict):
            found.insert(0, folder / f"{name}-py{chosen.get('minor')}")
    return found


def _poetry_folder() -> Path:
    settings = os.environ.get("POETRY_CONFIG_DIR") or home_of("XDG_CONFIG_HOME", ".config") / "pypoetry"
    config = _toml(Path(settings, "config.toml"))
    cache = os.environ.get("POETRY_CACHE_DIR") or config.get("cache-dir")
    cache = cache or home_of("XDG_CACHE_HOME", ".cache") / "pypoetry"
    folder = os.environ.get("POETRY_VIRTUALENVS_PATH") or config.get("virtualenvs", {}).get("path")
    return Path(str(folder or "{cache-dir}/virtualenvs").replace("{cache-dir}", str(cache))).expanduser()


def _toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(file))
    except tomllib.TOMLDecodeError:
        return {}


def pinned(source: Path) -> str | None:
    """The version of pyenv's that the user's shell or `.python-version` asks for."""
    return _in_pyenv("python3", _pinned_versions(source))


def which(program: str, source: Path) -> str | None:
    """As on the user's PATH, but never a version manager's shim, which needs the home folder."""
    found = shutil.which(program)
    if found is None or Path(found).parent.name != "shims":
        return found
    versions = _pinned_versions(source) or text_of(home_of("PYENV_ROOT", ".pyenv") / "version").split()
    others = [folder for folder in os.get_exec_path() if Path(folder).name != "shims"]
    return _in_pyenv(program, versions) or shutil.which(program, path=os.pathsep.join(others))


def _pinned_versions(source: Path) -> list[str]:
    if os.environ.get("PYENV_VERSION"):
        return os.environ["PYENV_VERSION"].split(":")
    return versions_asked(source, ".python-version")


def _in_pyenv(program: str, versions: list[str]) -> str | None:
    installed = list(home_of("PYENV_ROOT", ".pyenv").glob("versions/*"))
    for version in versions:
        if version == "system":
            break
        folder = newest(installed, version)
        if folder and (folder / "bin" / program).is_file():
            return str(folder / "bin" / program)
    return None
