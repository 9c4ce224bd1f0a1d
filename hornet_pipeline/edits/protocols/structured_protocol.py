"""The json and native protocols: the same actions, as objects."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from hornet_pipeline.edits.actions import Action, EditContext, Replace, Step
from hornet_pipeline.edits.protocols import blocks, diff_blocks, diffs, fences
from hornet_pipeline.edits.protocols.text_protocol import deletion, edits_for, tool_use
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.reply_paths import as_path, meant, permitted, tidy
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type
from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.rendering import shipped
from hornet_pipeline.source.text import join_lines, split_lines, with_lf

_START = re.compile(r"""(?:\[\s*+)?\{\s*+["']""")
_ACTION_KEY = re.compile(r"""["'](?:actions?|arguments|parameters)["']\s*:""")
_UNFINISHED = re.compile(r"<tool_call>|^\s*[{\[]\s*\Z")
_PATCH_WORDS = ("apply_patch", "applypatch", "apply_diff", "patch", "diff")
# Small models leave raw newlines in strings.
_DECODER = json.JSONDecoder(strict=False)


def schema() -> dict[str, Any]:
    return dict(_load("schema.json"))


def tools() -> tuple[dict[str, Any], ...]:
    return tuple(_load("tools.json"))


def _load(name: str) -> Any:
    return json.loads((shipped("templates") / "protocols" / name).read_bytes())


def read_calls(calls: Sequence[ToolCall], context: EditContext) -> list[Step]:
    return list(_actions([{"name": call.name, "arguments": call.arguments} for call in calls], context))


def read_json(text: str, context: EditContext) -> list[Step]:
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
    actions = list(_actions(values, context))
    if values and not actions:
        raise Refused("no_edit")
    return actions


def _is_envelope(text: str, start: int, context: EditContext) -> bool:
    """False for JSON that is only part of a file in a text reply."""
    before = [line for line in split_lines(text[:start].replace("<tool_call>", "")) if line.strip()]
    if not before:
        return True
    if not _ACTION_KEY.search(text, start) or any(map(fences.SEARCH.match, before)):
        return False
    if diffs.starts_in(before):
        return False
    opened = [at for at, line in enumerate(before) if fences.FENCE.match(line)]
    if len(opened) % 2 == 0:
        return not opened or "<tool_call>" in text
    if opened[-1] != len(before) - 1:
        return False
    has_path_above_fence = len(before) > 1 and as_path(before[-2], context)
    return not has_path_above_fence


def _decode(text: str, start: int = 0) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, start)
    except ValueError as error:
        raise Refused("broken_json", message=str(error)) from None


def _actions(value: Any, context: EditContext) -> Iterator[Step]:
    if isinstance(value, list):
        for item in value:
            yield from _actions(item, context)
    elif not isinstance(value, dict):
        raise Refused("unknown_action", action=str(value))
    elif wrapped := [value[key] for key in ("actions", "tool_calls", "function") if key in value]:
        yield from _actions(wrapped[0], context)
    else:
        yield from _action(_Call(_word(value), _fields(value)), context)


def _word(value: dict[str, Any]) -> str:
    word = value.get("action") or value.get("name")
    if word:
        return str(word).strip().lower()
    return "write" if "content" in value else ""


def _fields(value: dict[str, Any]) -> dict[str, Any]:
    fields = value.get("arguments", value.get("parameters", value))
    if isinstance(fields, str) and diffs.is_diff(split_lines(fields)):
        return {"input": fields}
    if isinstance(fields, str):
        source = fields.strip() or "{}"
        fields, end = _decode(source)
        if source[end:]:
            raise Refused("broken_json", message="text follows the object")
    return fields if isinstance(fields, dict) else {}


@dataclass(frozen=True)
class _Call:
    """One action as the model gave it, not yet checked."""

    word: str
    fields: dict[str, Any]

    def field(self, *names: str, required: bool = True) -> str:
        """The text under the first of these names that was given."""
        for name in names:
            value = self.fields.get(name)
            if isinstance(value, str):
                return with_lf(value)
            if value is not None:
                raise Refused("missing_field", action=self.word, field=names[0])
        if required:
            raise Refused("missing_field", action=self.word, field=names[0])
        return ""


def _action(call: _Call, context: EditContext) -> Sequence[Step]:
    if call.word == "write":
        return _write(call, context)
    if call.word in _PATCH_WORDS:
        _, lines = _diff_lines(call.field("input", "patch", "diff", "content", "argument"))
        return diff_blocks.read_diff(lines, _label(call, context), context.offered, context)
    if call.word == "replace":
        return [_replace(call, context)]
    if call.word == "delete":
        return [_delete(call, context)]
    if call.word == "request_file":
        path = tidy(call.field("path", "argument"))
        return [ToolUse("REQUEST", f"{path}: {call.field('why', required=False)}")]
    if call.word not in ("read", "find", "list", "run", "ask"):
        raise Refused("unknown_action", action=call.word)
    argument = call.field("argument", "path", "text", "command", "question", required=False)
    if call.word == "run" and argument.startswith("apply_patch") and diffs.is_diff(split_lines(argument)):
        return diff_blocks.read_diff(split_lines(argument), None, context.offered, context)
    if request := tool_use(call.word.upper(), argument, context):
        return [request]
    raise Refused("missing_field", action=call.word, field="argument")


def _write(call: _Call, context: EditContext) -> Sequence[Step]:
    content = call.field("content")
    label = _label(call, context)
    tag, lines = _diff_lines(content)
    # A Markdown file may consist of one example, so there the diff must be about the file itself.
    is_example = bool(tag and label) and file_type(label or "") == "md" and f"{label}\n" not in content
    if not is_example and (patches := diff_blocks.patches_in(lines, tag, label, context.offered, context)):
        return patches
    path = _target(call, content, context)
    return edits_for(path, _unfenced(content, path), context)


def _diff_lines(content: str) -> tuple[str, list[str]]:
    """The tag and the lines of the one fenced block that the content is; else all of its lines."""
    lines = split_lines(content.strip("\n"))
    opening = fences.FENCE.match(lines[0]) if lines else None
    closings = [at for at, line in enumerate(lines) if opening and at and line.rstrip() == opening["marks"]]
    if opening and closings == [len(lines) - 1]:
        return opening["info"].strip().lower(), lines[1:-1]
    return "", lines


def _label(call: _Call, context: EditContext) -> str | None:
    name = tidy(call.field("path", required=False))
    return meant(name, context) if name else None


def _target(call: _Call, body: str, context: EditContext, search: str = "") -> str:
    path = _label(call, context) or blocks.owner(body, context.offered, context, search)
    return permitted(path, context)


def _replace(call: _Call, context: EditContext) -> Replace:
    search = call.field("search")
    replacement = call.field("replacement", "replace")
    path = _target(call, replacement, context, search)
    if file_type(path) == "py" and replacement.lstrip().startswith("```"):
        search = join_lines(_unfenced(search, path))
        replacement = join_lines(_unfenced(replacement, path))
    return Replace(path, search, replacement)


def _delete(call: _Call, context: EditContext) -> Action:
    # In `{"name": "delete", "path": ...}`, the name is the action's and not a definition's.
    names_the_action = call.fields.get("name") == call.word and "action" not in call.fields
    name = "" if names_the_action else call.field("name", required=False).strip()
    target = call.field("path")
    if name:
        target += f"::{name}"
    return deletion(target, context)


def _unfenced(content: str, path: str) -> list[str]:
    lines = split_lines(content.strip())
    opening = fences.FENCE.match(lines[0]) if lines else None
    # A Markdown file may well begin with a block of its own.
    if not opening or (file_type(path) == "md" and file_type(opening["info"].strip()) != "md"):
        return split_lines(content)
    if file_type(path) not in ("py", "md") and opening["marks"][0] == "~":
        return split_lines(content)
    return lines[1 : fences.closing_line(lines, 0, file_type(path), lambda line: False)]
