"""`vars` and `for_each`: with either, a manifest's text values are Jinja templates.

YAML is parsed first and values are rendered after, once, so a variable's text is never read as either.
"""

import re
from collections.abc import Callable
from typing import Any

from hornet_pipeline.manifest.reader import MAX_BYTES, Document, Mapping, Sequence, Where

_OWN = ("vars", "for_each")


def is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def _add_to_vars(name: str) -> str:
    return f"Add `{name}: ...` to vars"


def substitute(
    document: Document, variables: dict[str, Any], remedy: Callable[[str], str] = _add_to_vars
) -> None:
    """Renders the document's values, all but the variables themselves. `remedy` says how to give a missing variable."""
    from jinja2 import UndefinedError

    from hornet_pipeline.manifest.templating.jinja_sandbox import Expander, TooLarge, size_of

    expander = Expander()
    room = MAX_BYTES
    given = {name: value for name, value in variables.items() if value is not None}

    def rendered(text: str, where: Where) -> Any:
        nonlocal room
        try:
            value = expander.expand(text, given)
            room -= size_of(value)
            if room < 0:
                raise TooLarge
            return _placed(value, document.line(where))
        except TooLarge:
            document.note(
                where, "expands past 1 MB, or takes too many steps. Use shorter variables and loops"
            )
            document.raise_mistakes()
        except UndefinedError as error:
            missing = re.fullmatch(r"'(\w+)' is undefined", str(error))
            if missing:
                document.note(where, f"needs the variable {missing[1]}. {remedy(missing[1])}")
            else:
                document.note(where, f"needs a value that is missing: {error}")
        except Exception as error:  # a template can raise anything that a Python expression can
            cause = str(error).rstrip(".")
            document.note(where, f"is not a usable Jinja template: {cause}. Put literal braces in a variable")
        return text

    def walk(value: Any, where: Where) -> Any:
        """Copies as it goes: aliases share their data, which must not be rendered twice."""
        if isinstance(value, Mapping):
            table = Mapping()
            table.lines = {}
            for key, item in value.items():
                if where or key not in _OWN:
                    table[key] = walk(item, (*where, key))
                    table.lines[key] = value.lines[key]
            return table
        if isinstance(value, Sequence):
            items = Sequence()
            items.lines = {}
            for index, item in enumerate(value):
                made = walk(item, (*where, index))
                # An item that gives a list stands for that list's items.
                parts = made if isinstance(made, list) and is_template(item) else [made]
                for part in parts:
                    items.lines[len(items)] = value.lines[index]
                    items.append(part)
            return items
        if is_template(value):
            return rendered(value, where)
        return value

    document.data = walk(document.data, ())
    document.raise_mistakes()


def _placed(value: Any, line: int) -> Any:
    """A rendered value as the reader would have given it, with each part on its template's line."""
    if isinstance(value, dict):
        table = Mapping({str(key): _placed(item, line) for key, item in value.items()})
        table.lines = dict.fromkeys(table, line)
        return table
    if isinstance(value, list | tuple):
        items = Sequence(_placed(item, line) for item in value)
        items.lines = dict.fromkeys(range(len(items)), line)
        return items
    return None if value is None else str(value)
