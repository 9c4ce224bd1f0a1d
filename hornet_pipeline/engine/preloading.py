"""Loading what the later steps of a build need, at a moment when that costs no time."""

import importlib
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial

from hornet_pipeline.phases import Phase
from hornet_pipeline.rendering import environment
from hornet_pipeline.workers import local

_TEMPLATES = ("coder_system", "coder", "blocks", "answers")


@cache
def load_while_waiting() -> None:
    """While the sandbox starts, and while it runs the project's tests."""
    local.chores.extend(_in_order_of_need())


def load_now() -> None:
    """Before threads start: those that import one package at once can find it half made."""
    for name in ("doit", "filelock", "pathspec", "hornet_pipeline.engine.runner"):
        importlib.import_module(name)
    for load in _in_order_of_need():
        load()


def _in_order_of_need() -> Iterator[Callable[[], object]]:
    for phase in Phase:
        yield partial(importlib.import_module, f"hornet_pipeline.tasks.{phase}")
        if phase == Phase.CELL:
            for name in (
                "hornet_pipeline.coding.strategies.auto",
                "hornet_pipeline.model.client",
                "hornet_pipeline.model.connect",
                "hornet_pipeline.checks.judge",
                "encodings.idna",
                "httpcore",
            ):
                yield partial(importlib.import_module, name)
            yield _import_httpx
            for name in _TEMPLATES:
                yield partial(_compile, name)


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
