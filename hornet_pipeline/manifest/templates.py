"""Templates: manifests with variables, from which `new` and `revise` write plain ones."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import reader
from hornet_pipeline.manifest.load import display
from hornet_pipeline.manifest.reader import Document
from hornet_pipeline.manifest.templating.variables import is_template, substitute
from hornet_pipeline.rendering import shipped


def shipped_templates() -> dict[str, Path]:
    return {path.stem: path for path in sorted((shipped("templates") / "manifests").glob("*.yaml"))}


def read_template(given: str, as_path: Path) -> Document:
    """A shipped template's name, or a file. It takes the command's goal and files even if it has no such keys."""
    known = shipped_templates()
    if given not in known and not as_path.is_file():
        raise BadInput(f"--template {given} is neither a file nor one of: {', '.join(known)}.")
    name = f"template {given}" if given in known else display(as_path)
    template = reader.read(reader.file_text(known.get(given, as_path), name), name)
    data = template.data
    if not isinstance(data, dict) or not isinstance(data.get("vars") or {}, dict):
        raise BadInput(
            f"{name}:1: a template is a manifest: lines of `key: value`, with `vars` as a mapping."
        )
    for key, value in (("goal", "{{ goal }}"), ("files", "{{ files | default([]) }}")):
        if key not in data:
            data[key], data.lines[key] = value, 1  # type: ignore[attr-defined]
    return template


def fill(template: Document, given: dict[str, Any], derived: dict[str, Any]) -> dict[str, Any]:
    """The manifest's data, without `vars`. The template must use all that the user has `given`."""
    defaults = template.data.get("vars") or {}
    used = set(_variables({key: value for key, value in template.data.items() if key != "vars"}))
    substitute(template, defaults | derived | given, _how_to_give)
    unused = given.keys() - used
    if used & derived.keys():  # those are made from the files
        unused.discard("files")
    if unused:
        name = min(unused)
        hint = f"It has: {', '.join(sorted(used - derived.keys()))}."
        if close := difflib.get_close_matches(name, used, 1):
            hint = f"Did you mean {close[0]}?"
        raise BadInput(f"{template.name} has no variable {name}. {hint}")
    return dict(template.data)


def _how_to_give(name: str) -> str:
    return "Pass " + {"goal": "--goal TEXT", "files": "--file PATH"}.get(name, f"--var {name}=VALUE")


def _variables(value: Any) -> Iterator[str]:
    from jinja2 import TemplateError, nodes

    from hornet_pipeline.manifest.templating.jinja_sandbox import Expander, TooLarge

    expander, waiting = Expander(), [value]
    while waiting and expander.left > 0:
        value = waiting.pop()
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif is_template(value):
            with suppress(TemplateError, TooLarge, RecursionError):  # rendering reports these, with the line
                names = list(expander.parsed(value).find_all(nodes.Name))
                bound = {"loop", *(name.name for name in names if name.ctx != "load")}
                yield from (name.name for name in names if name.name not in bound)
