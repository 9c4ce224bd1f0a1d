"""The user's own variables, which `--env` passes to commands."""

import os
from collections.abc import Sequence

from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.manifest.env import why_unusable

SHORTEST_HIDDEN = 6
"""As in worker/variables.py."""


def passed_variables(names: Sequence[str], report: Reporter) -> tuple[str, ...]:
    for given in names:
        name, has_value, _ = given.partition("=")
        if has_value:
            raise BadInput(
                f"--env takes a name alone. Set the variable in your shell, and pass --env {name}. "
                "A value that is no secret can go under `env:` in the manifest."
            )
        if problem := why_unusable(name):
            raise BadInput(f"The name after --env {problem}.")
    for name, value in values_of(names).items():
        if 0 < len(value.strip()) < SHORTEST_HIDDEN:
            report(Note(f"The value of {name} is too short to be hidden if a command prints it."))
    return tuple(dict.fromkeys(names))


def values_of(names: Sequence[str]) -> dict[str, str]:
    unset = [name for name in names if name not in os.environ]
    if unset:
        raise BadInput(f"--env {unset[0]} is part of this run, and {unset[0]} is not set. Set and export it.")
    return {name: os.environ[name] for name in names}
