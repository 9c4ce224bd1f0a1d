"""An agent's reply as calls of its tools, whichever protocol carried it and whatever it called them."""

import json
import re
import shlex
from dataclasses import dataclass, field
from typing import Any

from hornet_pipeline.edits.actions import Edit
from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.refusals import Refusal, Refused
from hornet_pipeline.source.text import with_lf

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


def from_tool_call(call: ToolCall) -> Call:
    if call.arguments.lstrip().startswith("*** Begin Patch"):
        return Call("apply_patch", {"patch": call.arguments}, call.id)
    try:
        arguments = json.loads(call.arguments.strip() or "{}", strict=False)
    except (ValueError, RecursionError) as error:
        return Call(call.name, id=call.id, refusal=Refusal("broken_json", {"message": str(error)}))
    return named(call.name, arguments if isinstance(arguments, dict) else {"argument": arguments}, call.id)


def named(name: str, arguments: dict[str, Any], call_id: str = "") -> Call:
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
