"""Makes the calls of examples, each in a process of its own, and reports what came back as data.

It is never told the expected values: the controller compares. Runs under the project's interpreter.
"""

# Few imports, as each could be shadowed by a module of the project, or shadow one.

from __future__ import annotations

import os
import sys

ROOT = os.environ["HORNET_ROOT"]
SEARCH_PATH = sys.path[1:]
sys.path[:] = [folder for folder in SEARCH_PATH if folder not in (ROOT, f"{ROOT}/src")]
OWN_PATH = sys.path[:]

import importlib  # noqa: E402
import json  # noqa: E402

TYPE_CHECKING = False  # importing `typing` would be a third of a probe's time
if TYPE_CHECKING:
    from typing import Any

MAX_VALUE_CHARS = 200_000
_SCALARS = (type(None), bool, int, float, complex, str, bytes)


def foreign_type(value: Any) -> str | None:
    """The first type inside the value that no literal has. Subclasses count: they can lie."""
    kind = type(value)
    if any(kind is scalar for scalar in _SCALARS):
        return None
    if kind is dict:
        return foreign_type(list(value.items()))
    if kind is list or kind is tuple or kind is set:
        return next(filter(None, map(foreign_type, value)), None)
    return kind.__name__ or "object"


def load(binding: dict[str, Any]) -> object:
    folder = os.path.normpath(os.path.join(ROOT, binding["folder"]))
    top = binding["module"].partition(".")[0]
    if folder not in sys.path:
        sys.path.insert(0, folder)
    if not (getattr(sys.modules.get(top), "__file__", None) or "").startswith(f"{ROOT}/"):
        sys.modules.pop(top, None)
    module = importlib.import_module(binding["module"])
    if binding["attribute"]:
        return getattr(module, binding["attribute"])
    return module if binding["leaf"] else sys.modules[top]


def source_line(file: str, number: int) -> str:
    try:
        with open(file, "rb") as source:
            return source.read().splitlines()[number - 1].decode(errors="replace").strip()
    except (OSError, IndexError, TypeError):
        return ""


def failure(stage: str, error: BaseException) -> dict[str, Any]:
    places, entry = [], error.__traceback__
    while entry:
        places.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
        entry = entry.tb_next
    ours = [(file, number) for file, number in places if file.startswith(f"{ROOT}/")]
    return {
        "stage": stage,
        "raised": [kind.__name__ for kind in type(error).__mro__],
        "message": str(error).replace(f"{ROOT}/", "")[:500],
        "frames": [
            f"{file[len(ROOT) + 1 :]}:{number}: {source_line(file, number)}" for file, number in ours[-3:]
        ],
    }


class Awaiter:
    """Runs coroutines to their end, all on one loop, and lets other values through."""

    def __init__(self) -> None:
        self.loop: Any = None

    def __call__(self, value: Any) -> Any:
        if not hasattr(type(value), "__await__"):
            return value
        if self.loop is None:
            sys.path[:], search_path = OWN_PATH, sys.path[:]
            import asyncio

            sys.path[:] = search_path
            self.loop = asyncio.new_event_loop()
            asyncio.set_event_loop(self.loop)
        return self.loop.run_until_complete(value)


def attempt(call: dict[str, Any]) -> dict[str, Any]:
    sys.path[:] = SEARCH_PATH
    try:
        names = {binding["name"]: load(binding) for binding in call["bindings"]}
    except BaseException as error:
        return failure("import", error)
    awaiter = names["_awaited"] = Awaiter()
    return {**evaluate(call["expression"], names), "awaited": awaiter.loop is not None}


def evaluate(expression: str, names: dict[str, Any]) -> dict[str, Any]:
    try:
        value = eval(expression, names)
        if foreign := foreign_type(value):
            return {"stage": "call", "foreign": foreign}
        return {"stage": "call", "value": repr(value)[:MAX_VALUE_CHARS]}
    except BaseException as error:
        return failure("call", error)


def main() -> None:
    calls = json.load(sys.stdin)
    del sys.argv[1:]
    report = os.open(os.environ.pop("HORNET_REPORT"), os.O_WRONLY | os.O_APPEND)
    for index, call in enumerate(calls):
        child = os.fork()
        if child == 0:
            try:
                os.write(report, json.dumps({"index": index, **attempt(call)}).encode() + b"\n")
                sys.stdout.flush()
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else -os.WTERMSIG(status)
        os.write(report, json.dumps({"index": index, "exit": code}).encode() + b"\n")


if __name__ == "__main__":
    main()
    os._exit(0)  # nothing is left to tidy, and trying would take a sixth of a probe's time
