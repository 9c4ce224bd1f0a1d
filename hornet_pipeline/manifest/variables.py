"""`vars`: with them, a manifest's text values are Jinja templates.

YAML is parsed first and values are rendered after, so a variable's text can never become structure.
"""

from collections.abc import Mapping
from typing import Any

from hornet_pipeline.manifest.reader import MAX_BYTES, Document, Where
from hornet_pipeline.rendering import environment


def substitute(document: Document, variables: Mapping[str, Any]) -> None:
    """Renders the document's values in place, all but `vars` itself."""
    room = MAX_BYTES
    # `9 ** 9 ** 9` or a long repeat would be worked out before any size could be checked.
    jinja = environment().overlay(keep_trailing_newline=True)
    jinja.intercepted_binops = frozenset({"*", "**"})  # type: ignore[attr-defined]
    jinja.binop_table = {}  # type: ignore[attr-defined]
    jinja.globals = {}

    def rendered(text: str, where: Where) -> str:
        from jinja2 import UndefinedError

        nonlocal room
        parts = []
        try:
            for part in jinja.from_string(text).generate(variables):
                parts.append(part)
                if (room := room - len(part)) < 0:
                    raise OverflowError("it expands past 1 MB")
        except UndefinedError as error:
            document.note(
                where, f"needs a variable that is missing: {error.message}. Add it to vars, or pass --var"
            )
        except Exception as error:  # a template can raise anything that a Python expression can
            document.note(where, f"is not a usable Jinja template: {error}. Put literal braces in a variable")
        return "".join(parts)

    def walk(value: Any, where: Where) -> Any:
        if isinstance(value, dict | list):
            for key in list(value) if isinstance(value, dict) else range(len(value)):
                if (*where, key) != ("vars",):
                    value[key] = walk(value[key], (*where, key))
        return rendered(value, where) if isinstance(value, str) and "{" in value else value

    document.data = _unshared(document.data)
    walk(document.data, ())
    document.raise_mistakes()


def _unshared(value: Any) -> Any:
    """Aliases share their data, which must not be rendered twice."""
    if not isinstance(value, dict | list):
        return value
    items = (
        [(k, _unshared(v)) for k, v in value.items()] if isinstance(value, dict) else map(_unshared, value)
    )
    copy = type(value)(items)
    copy.lines = value.lines  # type: ignore[union-attr]
    return copy
