"""Hornet's own pytest, lent to an interpreter that has none. It is pure Python."""

import importlib.util
from functools import cache
from pathlib import Path

_MODULES = (
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"),
    *("exceptiongroup", "tomli", "typing_extensions"),
    "cloudpickle",  # for the calls that are recorded to compare behaviour
)
_LEXERS = ("__init__.py", "_mapping.py", "diff.py", "python.py")
"""Those that pytest uses. Pygments's others are more than half of all there is to send and compile."""


@cache
def locations() -> list[Path]:
    """The packages' folders and the single modules' files."""
    found = []
    for name in _MODULES:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            continue
        origin = Path(spec.origin)
        found.append(origin.parent if origin.name.startswith("__init__.") else origin)
        if name == "pluggy":  # it reads its version from its metadata, for pytest's first line of output
            found += origin.parents[1].glob("pluggy-*.dist-info")
    return found


@cache
def sources() -> dict[str, str]:
    """The same as text, by path, for a worker on another machine."""
    found = {}
    for location in locations():
        files = [location]
        if location.is_dir():
            files = sorted([*location.rglob("*.py"), *location.glob("METADATA")])
        for file in files:
            if file.parent.name != "lexers" or file.name in _LEXERS:
                found[file.relative_to(location.parent).as_posix()] = file.read_text(encoding="utf-8")
    return found
