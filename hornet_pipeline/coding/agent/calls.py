"""An agent's reply as calls of its tools, whichever protocol carried it and whatever it called them."""

import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from hornet_pipeline.edits.actions import Edit, EditContext
from hornet_pipeline.edits.protocols import fences, text_protocol
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import MAX_REPLY_CHARS, actions_of
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.model.exchange import Reply, ToolCall
from hornet_pipeline.source.text import split_lines, with_lf

MAX_CALLS = 100
_ENDING = re.compile(r"[\s*`]*(FINISH|GIVE[ _]UP)\b[*`:]*\s*(.*)")
_BARE_RUN = re.compile(r"[\s*`]*RUN[*`:\s]*")
_STARTS_AS_JSON = re.compile(r"\s*(```(json)?\s*)?(?=(\[\s*)?\{)")

# What model families call these tools when they go by their training and not by the request.
_OTHER_NAMES = {
    "read_file": "read view view_file open open_file cat print_file get_file",
    "search": "grep find rg ripgrep search_files search_code grep_search search_file_content",
    "list_files": "list ls list_dir list_directory glob find_files print_tree tree",
    "edit": "replace str_replace edit_file search_replace replace_in_file replace_string_in_file",
    "write_file": "write create create_file write_to_file save_file",
    "delete": "delete_file remove remove_file rm",
    "apply_patch": "applypatch apply_diff patch diff",
    "run": "bash sh shell exec execute terminal run_command run_shell_command execute_command execute_bash",
    "request_file": "request request_files",
    "ask": "ask_user ask_question ask_followup_question",
    "finish": "done submit attempt_completion final_answer task_complete",
    "give_up": "giveup abort",
}
_OTHER_ARGUMENTS = {
    "path": "file_path filepath file filename file_name target_file dir directory dir_path folder paths",
    "start_line": "line_start start from_line offset",
    "end_line": "line_end end to_line",
    "pattern": "query regex text",
    "old_string": "old_str old_text old search",
    "new_string": "new_str new_text new replacement replace",
    "content": "contents file_text text code",
    "patch": "input diff content",
    "command": "cmd script",
    "why": "reason",
    "summary": "message result answer",
}
# A single editing tool, whose `command` says what to do.
_EDITORS = ("str_replace_editor", "str_replace_based_edit_tool", "file_editor", "text_editor")


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    edits: tuple[Edit, ...] = ()
    """The blocks of a text reply. They are taken or refused together."""
    refusal: Refusal | None = None
    """Why it could not be read."""

    def given(self, name: str) -> Any:
        for spelling in (name, *_OTHER_ARGUMENTS.get(name, "").split()):
            if self.arguments.get(spelling) is not None:
                return self.arguments[spelling]
        return None

    def text(self, name: str, default: str | None = None) -> str:
        value = self.given(name)
        if value is None:
            value = self.arguments.get("argument", default)
        if not isinstance(value, str):
            raise Refused("missing_field", action=self.tool, field=name)
        return with_lf(value)

    def number(self, name: str) -> int | None:
        """None too for the -1 that some models give for "to the end"."""
        value = str(self.given(name))
        return int(value) if re.fullmatch(r"\d{1,9}", value) else None

    def switch(self, name: str) -> bool:
        return str(self.given(name)).lower() == "true"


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


def from_tool_call(call: ToolCall) -> Call:
    if call.arguments.lstrip().startswith("*** Begin Patch"):
        return Call("apply_patch", {"patch": call.arguments}, call.id)
    try:
        arguments = json.loads(call.arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        return Call(call.name, id=call.id, refusal=Refusal("broken_json", {"message": str(error)}))
    return _named(call.name, arguments if isinstance(arguments, dict) else {"argument": arguments}, call.id)


def _named(name: str, arguments: dict[str, Any], call_id: str = "") -> Call:
    """The call in this module's own words. A tool that is unknown keeps its name."""
    word = name.partition("<|")[0].rpartition(".")[2].strip().lower().replace("-", "_")
    if word in _EDITORS:
        word = str(arguments.get("command"))
    tool = next((tool for tool, others in _OTHER_NAMES.items() if word in (tool, *others.split())), name)
    call = Call(tool, arguments, call_id)
    if tool == "run":
        return _as_command_line(call)
    if tool == "read_file" and isinstance(lines := arguments.get("view_range"), list):
        return Call(tool, arguments | dict(zip(("start_line", "end_line"), lines, strict=False)), call_id)
    return call


def _as_command_line(call: Call) -> Call:
    """Some families give a list of words, and send a patch through the shell."""
    command = call.given("command") or call.arguments.get("argument")
    if isinstance(command, list):
        words = [str(word) for word in command]
        is_wrapped = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
        if words[:1] == ["apply_patch"]:
            return Call("apply_patch", {"patch": "\n".join(words[1:])}, call.id)
        command = words[2] if is_wrapped else shlex.join(words)
    if isinstance(command, str) and re.match(r"\s*apply_patch\b", command):
        return Call("apply_patch", {"patch": command}, call.id)
    return Call("run", {"command": command}, call.id)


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
            yield _named(name, arguments)
        else:
            yield _named(name, {key: given for key, given in item.items() if given != name})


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
            if any(map(_opens_block, lines[at + 1 :])):  # it ends the turn wherever it stands
                yield from _from_part(lines[at + 1 :], context)
                said = ending[2]
            yield Call("finish" if ending[1] == "FINISH" else "give_up", {"argument": said})
            return
        if is_script:
            yield from _from_part(lines[start:at], context)
            end = _end_of_block(lines, at + 1)
            yield _named("run", {"command": "\n".join(lines[at + 2 : end])})
            start = at = end + 1
        elif _opens_block(lines[at]):
            at = _end_of_block(lines, at) + 1
        else:
            at += 1
    yield from _from_part(lines[start:], context)


def _opens_block(line: str) -> bool:
    return bool(fences.FENCE.match(line) or fences.SEARCH.match(line))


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
    return _named(use.tool, {"argument": use.argument})
