"""Reports the variables that a suite's command sets on its way to Python, so that examples can have them too."""

from __future__ import annotations

import json
import os

_OF_THE_SHELL = ("_", "PWD", "OLDPWD", "SHLVL")


def report() -> None:
    """Only the outermost Python does: what a test gives to a program that it starts is the test's own affair."""
    given = "\n" + os.environ.pop("HORNET_GIVEN") + "\n"
    variables = {}
    for name, value in os.environ.items():
        if (
            f"\n{name}={value}\n" not in given
            and name not in _OF_THE_SHELL
            and not name.startswith("HORNET_")
        ):
            if name == "PYTHONPATH":  # not every call is made in the suite's folder
                value = ":".join(map(os.path.abspath, value.split(":")))
            variables[name] = _portable(value)
    with open(os.environ["HORNET_REPORT"], "a") as file:
        file.write(json.dumps({"variables": variables}) + "\n")


def _portable(value: str) -> str:
    """For another goal, these folders may lie elsewhere."""
    for name in ("HORNET_INSIDE", "HORNET_ROOT"):
        value = value.replace(os.environ[name], f"[${name}]")
    return value
