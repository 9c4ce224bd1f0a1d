"""The json and native protocols: the same actions, as objects."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from hornet_pipeline.edits.actions import Action, EditContext, Replace
from hornet_pipeline.edits.protocols import fences, placement
from hornet_pipeline.edits.protocols.text_protocol import deletion, edits_for, tool_use
from hornet_pipeline.edits.reply_paths import as_path, meant, permitted, tidy
from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.refusals import Refused
from hornet_pipeline.rendering import shipped
from hornet_pipeline.source.text import join_lines, split_lines, with_lf

_START = re.compile(r"""(?:\[\s*+)?\{\s*+["']""")
_ACTION_KEY = re.compile(r"""["'](?:actions?|arguments|parameters)["']\s*:""")
_UNFINISHED = re.compile(r"<tool_call>|^\s*[{\[]\s*\Z")
# Small models leave raw newlines in strings.
_DECODER = json.JSONDecoder(strict=False)


def schema() -> dict[str, Any]:
    loaded: dict[str, Any] = _load("schema.json")
    return loaded


def tools() -> tuple[dict[str, Any], ...]:
    return tuple(_load("tools.json"))


def _load(name: str) -> Any:
    return json.loads((shipped("templates") / "protocols" / name).read_bytes())


def read_calls(calls: Sequence[ToolCall], context: EditContext) -> list[Action]:
    return list(_actions([{"name": call.name, "arguments": call.arguments} for call in calls], context))


def read_json(text: str, context: EditContext) -> list[Action]:
    """The actions in a reply's text. Empty when it is not written as JSON."""
    start = _START.search(text)
    if start and not _is_envelope(text, start.start(), context):
        return []
    values, end = [], 0
    while start:
        value, end = _decode(text, start.start())
        values.append(value)
        start = _START.search(text, end)
    if _UNFINISHED.search(text[end:].strip()) and (values or "```" not in text):
        raise Refused("broken_json", message="it is incomplete")
    if values and not (actions := list(_actions(values, context))):
        raise Refused("no_edit")
    return actions if values else []


def _is_envelope(text: str, start: int, context: EditContext) -> bool:
    """False for JSON that is only part of a file in a text reply."""
    before = [line for line in split_lines(text[:start].replace("<tool_call>", "")) if line.strip()]
    if not before:
        return True
    if not _ACTION_KEY.search(text, start) or any(map(fences.SEARCH.match, before)):
        return False
    opened = [at for at, line in enumerate(before) if fences.FENCE.match(line)]
    if len(opened) % 2 == 0:
        return not opened or "<tool_call>" in text
    return opened[-1] == len(before) - 1 and not any(as_path(line, context) for line in before[-2:-1])


def _decode(text: str, start: int = 0) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except ValueError as error:
        raise Refused("broken_json", message=str(error)) from None


def _actions(value: Any, context: EditContext) -> Iterator[Action]:
    if isinstance(value, list):
        for item in value:
            yield from _actions(item, context)
    elif not isinstance(value, dict):
        raise Refused("unknown_action", action=str(value))
    elif wrapper := next((key for key in ("actions", "tool_calls", "function") if key in value), None):
        yield from _actions(value[wrapper], context)
    else:
        fields = value.get("arguments", value.get("parameters", value))
        if isinstance(fields, str):
            source = fields.strip() or "{}"
            fields, end = _decode(source)
            if source[end:]:
                raise Refused("broken_json", message="text follows the object")
        word = value.get("action") or value.get("name") or "write" * ("content" in value)
        yield from _action(str(word).strip().lower(), fields if isinstance(fields, dict) else {}, context)


def _action(word: str, fields: dict[str, Any], context: EditContext) -> Sequence[Action]:
    def field(*names: str, required: bool = True) -> str:
        value = next((fields[name] for name in names if fields.get(name) is not None), None)
        if not isinstance(value, str) and (required or value is not None):
            raise Refused("missing_field", action=word, field=names[0])
        return with_lf(value or "")

    def target(body: str, search: str = "") -> str:
        name = tidy(field("path", required=False))
        path = meant(name, context) if name else None
        return permitted(path or placement.owner(body, context.offered, context, search), context)

    if word == "write":
        path = target(field("content"))
        return edits_for(path, _unfenced(field("content"), path), context)
    if word == "replace":
        search, replacement = field("search"), field("replacement", "replace")
        path = target(replacement, search)
        if file_type(path) == "py" and replacement.lstrip().startswith("```"):
            search, replacement = (join_lines(_unfenced(text, path)) for text in (search, replacement))
        return [Replace(path, search, replacement)]
    if word == "delete":
        name = (
            field("name", required=False).strip() if fields.get("name") != word or "action" in fields else ""
        )
        return [deletion(field("path") + (f"::{name}" if name else ""), context)]
    if word not in ("read", "find", "list", "run", "ask"):
        raise Refused("unknown_action", action=word)
    argument = field("argument", "path", "text", "command", "question", required=False)
    if request := tool_use(word.upper(), argument, context):
        return [request]
    raise Refused("missing_field", action=word, field="argument")


def _unfenced(content: str, path: str) -> list[str]:
    lines = split_lines(content.strip())
    opening = fences.FENCE.match(lines[0]) if lines else None
    # A Markdown file may well begin with a block of its own.
    if not opening or (file_type(path) == "md" and file_type(opening["info"].strip()) != "md"):
        return split_lines(content)
    if file_type(path) not in ("py", "md") and opening["marks"][0] == "~":
        return split_lines(content)
    return lines[1 : fences.closing_line(lines, 0, file_type(path), lambda line: False)]
