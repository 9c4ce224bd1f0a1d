"""Loading what the later steps of a build need, at a moment when that costs no time."""

import importlib
import sys
from collections.abc import Callable
from functools import cache, partial

from hornet_pipeline.phases import Phase
from hornet_pipeline.rendering import environment
from hornet_pipeline.workers import local

_OURS = (*(f"tasks.{phase}" for phase in Phase), "engine.runner", "model.connect", "coding.strategies.auto")
_THEIRS = ("doit", "filelock", "pathspec", "httpcore")
_TEMPLATES = ("coder_system", "coder", "blocks", "answers")


@cache
def load_while_waiting() -> None:
    """While the sandbox starts, and while it runs the project's tests."""
    local.chores.extend(_loads())


def load_now() -> None:
    """Before threads start: those that import one package at once can find it half made."""
    for load in _loads():
        load()


def _loads() -> list[Callable[[], object]]:
    modules = [*(f"hornet_pipeline.{name}" for name in _OURS), *_THEIRS]
    imports = [partial(importlib.import_module, name) for name in modules]
    return [*imports, _import_httpx, *(partial(_compile, name) for name in _TEMPLATES)]


def _import_httpx() -> None:
    """Without its optional command line, which would import most of rich and pygments."""
    if "httpx" in sys.modules:
        return
    sys.modules["httpx._main"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("httpx")
    finally:
        sys.modules.pop("httpx._main", None)


def _compile(template: str) -> None:
    environment().get_template(f"prompts/{template}.j2")
