"""Hornet's own pytest, lent to an interpreter that has none. It is pure Python."""

import importlib.util
from functools import cache
from pathlib import Path

_MODULES = (
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"),
    *("exceptiongroup", "tomli", "typing_extensions"),
)


def locations() -> list[Path]:
    origins = (
        Path(spec.origin) for name in _MODULES if (spec := importlib.util.find_spec(name)) and spec.origin
    )
    return [origin.parent if origin.name.startswith("__init__.") else origin for origin in origins]


@cache
def sources() -> dict[str, str]:
    return {
        file.relative_to(location.parent).as_posix(): file.read_text(encoding="utf-8")
        for location in locations()
        for file in (sorted(location.rglob("*.py")) if location.is_dir() else [location])
    }
