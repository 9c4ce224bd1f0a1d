"""Runs the goal's examples, the model's calls and the doctests, so that their calls are recorded."""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress
from typing import Any

from . import ROOT, own_imports
from .isolation import Isolation

with own_imports():
    sys.path.append(os.environ["HORNET_INSIDE"])
    from probe import Awaiter, load

    from .recording import RECORDER

_SECONDS = 0.5


def run(isolation: Isolation, code: str, names: dict[str, Any]) -> None:
    with suppress(BaseException), isolation.limited(_SECONDS):
        try:
            compiled = compile(code, "<example>", "eval")
        except SyntaxError:
            compiled = compile(code, "<example>", "exec")
        result = eval(compiled, names)
        if hasattr(result, "__next__"):  # a generator starts only when it is read
            next(result)


def doctests(path: str) -> list[str]:
    with open(f"{ROOT}/{path}", errors="replace") as file:
        text = file.read()
    with own_imports():
        from doctest import DocTestParser

    found = []
    for paragraph in text.replace('"""', "\n\n").replace("'''", "\n\n").split("\n\n"):
        with suppress(ValueError):
            found += [example.source for example in DocTestParser().get_examples(paragraph)]
    return found


def main() -> None:
    request, isolation = RECORDER.request, Isolation()
    sys.path[:0] = [os.path.join(ROOT, folder) for folder in request["folders"]]
    isolation.forbid_effects()
    for example in request["examples"]:
        with suppress(BaseException):
            names = {binding["name"]: load(binding) for binding in example["bindings"]}
            RECORDER.start(example["is_own"])
            run(isolation, example["code"], {**names, "_awaited": Awaiter()})
    for path, module in request["doctests"].items():
        with suppress(BaseException):
            names = dict(vars(importlib.import_module(module)))
            for code in doctests(path):
                RECORDER.start()
                run(isolation, code, names)
