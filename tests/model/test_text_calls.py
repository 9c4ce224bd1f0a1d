"""Tool calls that a server left in the text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hornet_pipeline.model.exchange import ToolCall
from hornet_pipeline.model.json_fields import parsed
from hornet_pipeline.model.markup.reasoning import split
from hornet_pipeline.model.markup.text_calls import call_amid_talk, calls_in_text


def deepseek(text):
    return text.replace("<|", "<\uff5c").replace("|>", "\uff5c>").replace("~", "\u2581")


DSML = "\uff5cDSML\uff5c"
# CALL and ARGUMENTS stand for JSON, PYTHON for a literal, and TEXT for the text itself.
FORMS = {
    "hermes": "<tool_call>\nCALL\n</tool_call>",
    "hermes-unclosed": "<tool_call>CALL",
    "hermes-fenced": "<tool_call>\n```json\nCALL\n```\n</tool_call>",
    "hermes-python": "<tool_call>{'name': 'write', 'arguments': {'path': 'a', 'content': PYTHON}}</tool_call>",
    "granite": "<|tool_call|>[CALL]",
    "nemotron": "<TOOLCALL>[CALL]</TOOLCALL>",
    "qwen-coder": "<tool_call>\n<function=write>\n<parameter=path>\na\n</parameter>\n"
    "<parameter=content>\nTEXT\n</parameter>\n</function>\n</tool_call>",
    "qwen-coder-careless": "<function=write>\n<parameter=path>\na\n<parameter=content>\nTEXT\n</function>",
    "mistral-list": "[TOOL_CALLS] [CALL]",
    "mistral": "[TOOL_CALLS]write[ARGS]ARGUMENTS",
    "mistral-id": "[TOOL_CALLS]write[CALL_ID]a1b2c3d4e[ARGS]ARGUMENTS",
    "llama": '<|python_tag|>{"name": "write", "parameters": ARGUMENTS}<|eom_id|>',
    "llama-function": "<function=write>ARGUMENTS</function>",
    "llama-python": "<|python_start|>[write(path='a', content=PYTHON)]<|python_end|>",
    "harmony": "<|channel|>commentary to=functions.write <|constrain|>json<|message|>ARGUMENTS<|call|>",
    "harmony-role": "<|start|>assistant to=functions.write<|channel|>commentary json<|message|>ARGUMENTS<|call|>",
    "deepseek": deepseek(
        "<|tool~calls~begin|><|tool~call~begin|>function<|tool~sep|>write\n```json\nARGUMENTS\n```"
        "<|tool~call~end|><|tool~calls~end|>"
    ),
    "deepseek-3.1": deepseek("<|tool~call~begin|>write<|tool~sep|>ARGUMENTS<|tool~call~end|>"),
    "deepseek-3.2": f'<{DSML}function_calls>\n<{DSML}invoke name="write">\n'
    f'<{DSML}parameter name="path" string="true">a</{DSML}parameter>\n'
    f'<{DSML}parameter name="content" string="true">TEXT</{DSML}parameter>\n'
    f"</{DSML}invoke>\n</{DSML}function_calls>",
    "minimax": '<minimax:tool_call>\n<invoke name="write">\n<parameter name="path">a</parameter>\n'
    '<parameter name="content">TEXT</parameter>\n</invoke>\n</minimax:tool_call>',
    "glm": "<tool_call>write\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n"
    "<arg_key>content</arg_key>\n<arg_value>TEXT</arg_value>\n</tool_call>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.write:0<|tool_call_argument_begin|>"
    "ARGUMENTS<|tool_call_end|><|tool_calls_section_end|>",
    "gemma": '<|tool_call>call:write{path:<|"|>a<|"|>,content:<|"|>TEXT<|"|>}<tool_call|>',
    "function-gemma": "<start_function_call>call:write{path:<escape>a<escape>,content:<escape>TEXT<escape>}"
    "<end_function_call>",
}
CODE = "    if a < b: {\"é\": '\\n'}\n```\n<div>\n</div>\n"
SCHEMA = {"properties": {"line": {"type": "integer"}, "all": {"type": "boolean"}, "path": {"type": "string"}}}
TOOLS = ({"type": "function", "function": {"name": "read", "parameters": SCHEMA}},)
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


def written(form, content=CODE):
    arguments = {"path": "a", "content": content}
    form = form.replace("\nCALL\n", "\nJSON\n").replace(">CALL", ">JSON").replace("[CALL]", "[JSON]")
    fillings = {
        "JSON": json.dumps({"name": "write", "arguments": arguments}),
        "ARGUMENTS": json.dumps(arguments),
        "PYTHON": repr(content),
        "TEXT": content,
    }
    [slot] = [slot for slot in fillings if slot in form]
    return form.replace(slot, fillings[slot])


def read(calls):
    return [(call.name.removeprefix("functions."), parsed(call.arguments)) for call in calls]


@every_form
@pytest.mark.parametrize("gap", ["", "\n\n"])
def test_each_familys_form_is_read_twice_over(form, gap):
    text, calls = calls_in_text(f"I'll write it.{gap}{written(form)}{gap}{written(form, '{}')}")
    assert text == "I'll write it."
    assert read(calls) == [("write", {"path": "a", "content": content}) for content in (CODE, "{}")]


@every_form
def test_the_client_hands_them_on_with_ids(form, server, chat):
    server.say(f"<think>Perhaps {written(form, 'a draft')}\n</think>\n{written(form)}")
    reply = chat.ask()
    [call] = reply.tool_calls
    assert (reply.text, call.name, parsed(call.arguments)["content"], len(call.id)) == ("", "write", CODE, 9)


@every_form
@pytest.mark.parametrize(
    "around",
    [
        "notes.md\n````\n{}\n````",
        "notes.md\n~~~\nFor example:\n{}\n~~~\nDone.",
        "notes.md\n<<<<<<< SEARCH\nold\n=======\n{}\n>>>>>>> REPLACE",
    ],
)
def test_a_form_in_a_files_text_is_no_call(form, around):
    text = around.format(written(form, "x"))
    assert calls_in_text(text) == (text, ())
    assert split(text) == ("", text)


@pytest.mark.parametrize(
    "text",
    [
        'It writes `<tool_call>{"name": "read"}</tool_call>` for that.',
        "Models write <tool_call> or <function=name> or [TOOL_CALLS] first.",
        'RUN echo <tool_call>{"name": "read"}',
        '--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+<tool_call>{"name": "read"}</tool_call>\n',
        '*** Begin Patch\n*** Add File: x\n+<tool_call>{"name": "read"}</tool_call>\n*** End Patch',
        json.dumps({"actions": [{"action": "write", "content": "<function=read></function>"}]}, indent=1),
        'Like this:\n\n    <tool_call>{"name": "read"}</tool_call>\n',
    ],
)
def test_a_form_that_is_only_mentioned_is_no_call(text):
    assert calls_in_text(text) == (text, ())


@pytest.mark.parametrize("name", ["hermes", "qwen-coder", "glm", "minimax"])
def test_a_call_may_write_a_file_that_quotes_one(name):
    quoted = written(FORMS[name], "x")
    assert read(calls_in_text(written(FORMS[name], quoted))[1]) == [
        ("write", {"path": "a", "content": quoted})
    ]


@every_form
def test_a_call_that_stops_short_writes_nothing(form):
    whole = written(form, "first half, second half")
    _, calls = calls_in_text(whole[: whole.index("second")])
    assert [parsed(call.arguments) for call in calls] in ([], [None])


@pytest.mark.parametrize(
    "harmony",
    [
        "<|channel|>analysis<|message|>Look.<|end|><|start|>assistant<|channel|>commentary to=functions.read "
        '<|constrain|>json<|message|>{"path": "a"}',
        'analysisLook.assistantcommentary to=functions.read json{"path": "a"}',
    ],
)
def test_harmonys_call_follows_its_reasoning(server, chat, harmony):
    server.say(harmony)
    reply = chat.ask()
    assert (reply.reasoning, reply.text, reply.tool_calls) == (
        "Look.",
        "",
        (ToolCall("read", '{"path": "a"}'),),
    )


def test_the_tools_schema_says_which_text_is_a_number(server, chat):
    values = {"line": "12", "all": "True", "path": "7"}
    server.say(
        "<function=read>"
        + "".join(f"<parameter={k}>{v}</parameter>" for k, v in values.items())
        + "</function>"
    )
    assert read(chat.ask(tools=TOOLS).tool_calls) == [("read", {"line": 12, "all": True, "path": "7"})]


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "read", "parameters": {"path": "a"}}',
        '```json\n{"name": "read", "arguments": {"path": "a"}}\n```',
        '[read(path="a")]',
        '```tool_code\nread(path="a")\n```',
    ],
)
def test_a_call_with_no_marker_counts_only_for_a_tool_on_offer(server, chat, text):
    server.say(text, text, text.replace("read", "other"))
    assert read(chat.ask(tools=TOOLS).tool_calls) == [("read", {"path": "a"})]
    assert chat.ask().tool_calls == chat.ask(tools=TOOLS).tool_calls == ()


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(list(FORMS.values())), st.integers(0, 200), st.integers(0, 200))))
def test_any_scraps_of_calls_are_read_without_an_error(scraps):
    text = "".join(written(form)[start : start + size] for form, start, size in scraps)
    rest, calls = calls_in_text(split(text)[1])
    assert calls or rest == split(text)[1]


def test_a_line_of_json_amid_talk_is_a_call_unless_it_is_quoted_or_names_no_tool():
    line = '{"name": "search", "arguments": {"pattern": r"a\\s"}} '
    text = f"I will look.\n\n{line}\n\nIt is in a.py.\n{line}"
    assert call_amid_talk(text, ["search"]) == (
        "I will look.",
        (ToolCall("search", '{"pattern": "a\\\\s"}'),),
    )
    assert call_amid_talk(text, ["edit"]) == (text, ())
    quoted = f"notes.md\n```\n{line}\n```\n"
    assert call_amid_talk(quoted, ["search"]) == (quoted, ())


@pytest.mark.parametrize(
    "wrapped",
    [
        "```json\nCALL\n```",
        "<tools>\nCALL\n</tools>",
        "<tools>CALL</tools>",
        "```xml\n<function_call>\n  CALL\n</function_call>\n```",
        "```xml\n<response>\n    CALL\n</response>\n```",
        "```xml\n<response>\n  <function_call>\n    CALL\n  </function_call>\n</response>\n```",
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_call_in_a_wrapper_that_the_model_made_up_is_known_by_its_tool(wrapped, indent):
    call = wrapped.replace(
        "CALL", json.dumps({"name": "search", "arguments": {"pattern": "a"}}, indent=indent)
    )
    found = (ToolCall("search", '{"pattern": "a"}'),)
    assert call_amid_talk(call, ["search"]) == ("", found)
    assert call_amid_talk(f"I will look:\n\n{call}\nThen I edit.", ["search"]) == ("I will look:", found)
    assert call_amid_talk(call, ["edit"]) == (call, ())
    in_a_file = f"notes.md\n````\n{call}\n````\n"
    assert call_amid_talk(in_a_file, ["search"]) == (in_a_file, ())
