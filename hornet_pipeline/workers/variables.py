"""The user's own variables, which `--env` passes to commands."""

import os
from collections.abc import Sequence

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.fields import why_unusable

SHORTEST_HIDDEN = 6
"""As in worker/variables.py."""


def passed_variables(names: Sequence[str]) -> tuple[str, ...]:
    for given in names:
        name, has_value, _ = given.partition("=")
        if has_value:
            raise BadInput(
                f"--env takes a name alone. Set the variable in your shell, and pass --env {name}. "
                "A value that is no secret can go under `env:` in the manifest."
            )
        if problem := why_unusable(name):
            raise BadInput(f"The name after --env {problem}.")
    values_of(names)
    return tuple(dict.fromkeys(names))


def values_of(names: Sequence[str]) -> dict[str, str]:
    for name in names:
        if name not in os.environ:
            raise BadInput(f"--env {name} is part of this run, and {name} is not set. Set and export it.")
        if 0 < len(os.environ[name].strip()) < SHORTEST_HIDDEN:
            raise BadInput(
                f"The value of {name} has fewer than {SHORTEST_HIDDEN} characters, so it cannot be hidden where "
                f"a command prints it. If it is no secret, put it under `env:` in the manifest, and build "
                f"without --env {name}."
            )
    return {name: os.environ[name] for name in names}
