"""The manifest's `env`."""

import re
from collections.abc import Callable
from typing import Any

from hornet_pipeline.manifest.goal import Values
from hornet_pipeline.manifest.reader import Where

_LONGEST_VALUE = 30_000


def why_unusable(name: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return "is not a variable's name. Use letters, digits and _"
    if name.startswith("HORNET_"):
        return "starts with HORNET_, as only Hornet's own variables may"
    return None


def written(table: dict[Any, Any], note: Callable[[Where, str], None]) -> Values:
    variables = {}
    for name, value in table.items():
        if problem := why_unusable(str(name)):
            note(("env", name), problem)
        elif value is None:
            note(("env", name), f'has no value. Write one, or "". To pass your own, use --env {name}')
        elif not isinstance(value, str):
            note(("env", name), "must be text. Quote it if it holds `: ` or starts with { or [")
        elif "\0" in value or len(value) > _LONGEST_VALUE:
            note(("env", name), f"must be up to {_LONGEST_VALUE} characters, none of them NUL")
        else:
            variables[name] = value
    return tuple(sorted(variables.items()))
