"""The calls in a reply: native ones, JSON, or the text protocol's lines and blocks."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from hornet_pipeline.coding.agent.calls import Call, from_tool_call, named
from hornet_pipeline.edits.actions import Edit, EditContext, ToolUse
from hornet_pipeline.edits.protocols import fences, text_protocol
from hornet_pipeline.edits.replies import MAX_REPLY_CHARS
from hornet_pipeline.edits.sequence import actions_of
from hornet_pipeline.model.exchange import Reply, ToolCall
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import split_lines, with_lf

MAX_CALLS = 100
_ENDING = re.compile(r"[\s*`]*(FINISH|GIVE[ _]UP)\b[*`:]*\s*(.*)")
_BARE_RUN = re.compile(r"[\s*`]*RUN[*`:\s]*")
_STARTS_AS_JSON = re.compile(r"\s*(```(json)?\s*)?(?=(\[\s*)?\{)")
_TOOLS = {"FIND": "search", "LIST": "list_files", "RUN": "run", "ASK": "ask"}


def read_calls(reply: Reply, context: EditContext) -> list[Call]:
    """Raises Refused if the reply as a whole is of no use."""
    if reply.malformed:
        raise Refused("malformed_call", complaint=reply.malformed)
    if reply.finish in ("length", "cut"):
        raise Refused("cut_off")
    if len(reply.text) + sum(len(call.arguments) for call in reply.tool_calls) > MAX_REPLY_CHARS:
        raise Refused("too_big")
    text = with_lf(reply.text).removeprefix("\ufeff")
    try:
        if reply.tool_calls:
            calls = [from_tool_call(call) for call in reply.tool_calls]
        elif start := _STARTS_AS_JSON.match(text):
            calls = list(_from_json(_decoded(text, start.end())))
        else:
            calls = list(_from_text(split_lines(text), context))
    except RecursionError:
        raise Refused("too_big") from None
    if len(calls) > MAX_CALLS:
        raise Refused("too_big")
    if not calls:
        raise Refused("no_call")
    return calls


def _decoded(text: str, start: int) -> Any:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text, start)[0]
    except ValueError as error:
        raise Refused("broken_json", message=str(error)) from None


def _from_json(value: Any) -> Iterator[Call]:
    if isinstance(value, dict):
        value = value.get("actions", value.get("tool_calls", [value]))
    for item in value if isinstance(value, list) else [value]:
        if not isinstance(item, dict):
            raise Refused("unknown_action", action=str(item))
        name = str(item.get("action") or item.get("tool") or item.get("name") or "")
        arguments = item.get("arguments", item.get("parameters"))
        if isinstance(arguments, str):
            yield from_tool_call(ToolCall(name, arguments))
        elif isinstance(arguments, dict):
            yield named(name, arguments)
        else:
            yield named(name, {key: given for key, given in item.items() if given != name})


def _from_text(lines: list[str], context: EditContext) -> Iterator[Call]:
    """The lines that only an agent has are taken out here. The text protocol reads what lies between them."""
    start = at = 0
    while at < len(lines):
        ending = _ENDING.fullmatch(lines[at])
        is_script = (
            _BARE_RUN.fullmatch(lines[at]) and at + 1 < len(lines) and fences.FENCE.match(lines[at + 1])
        )
        if ending:
            yield from _from_part(lines[start:at], context)
            said = "\n".join([ending[2], *lines[at + 1 :]]).strip()
            if _holds_block(lines[at + 1 :]):  # it ends the turn wherever it stands
                yield from _from_part(lines[at + 1 :], context)
                said = ending[2]
            yield Call("finish" if ending[1] == "FINISH" else "give_up", {"argument": said})
            return
        if is_script:
            yield from _from_part(lines[start:at], context)
            end = _end_of_block(lines, at + 1)
            yield named("run", {"command": "\n".join(lines[at + 2 : end])})
            start = at = end + 1
        elif fences.FENCE.match(lines[at]) or fences.SEARCH.match(lines[at]):
            at = _end_of_block(lines, at) + 1
        else:
            at += 1
    yield from _from_part(lines[start:], context)


def _holds_block(lines: list[str]) -> bool:
    return any(fences.FENCE.match(line) or fences.SEARCH.match(line) for line in lines)


def _end_of_block(lines: list[str], start: int) -> int:
    fence = fences.FENCE.match(lines[start])
    if fence:
        return fences.closing_line(lines, start, fence["info"].strip(), lambda line: False)
    return next((at for at in range(start, len(lines)) if fences.REPLACE.match(lines[at])), len(lines))


def _from_part(lines: list[str], context: EditContext) -> Iterator[Call]:
    try:
        actions = actions_of(text_protocol.read_text("\n".join(lines), context), context)
    except Refused as refused:
        yield Call("edit", {"text": lines}, refusal=refused.refusal)
        return
    for is_tool, group in groupby(actions, key=lambda action: isinstance(action, ToolUse)):
        edits: list[Edit] = []
        for action in group:
            if isinstance(action, ToolUse):
                yield _from_line(action)
            else:
                edits.append(action)
        if not is_tool:
            yield Call("edit", edits=tuple(edits))


def _from_line(use: ToolUse) -> Call:
    if use.tool == "READ":
        path, first, last = re.findall(r"(?s)^(.*?)(?::(\d+)(?:-(\d*))?)?$", use.argument)[0]
        return Call("read_file", {"path": path, "start_line": first, "end_line": last})
    if use.tool == "REQUEST":
        path, _, why = use.argument.partition(":")
        return Call("request_file", {"path": path, "why": why.strip()})
    return named(_TOOLS[use.tool], {"argument": use.argument})
