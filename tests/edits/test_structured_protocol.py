import json

import pytest

from hornet_pipeline.edits.actions import Delete, Replace, Write
from hornet_pipeline.edits.protocols.structured_protocol import schema, tools
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.model.exchange import Reply, ToolCall
from support.edit_contexts import context_of, fenced, outcome

NEW = "def f():\n    return {'action': 2}\n"
DESK = context_of({"app.py": "def f():\n    return 1\n", "test_app.py": ""}, "app.py")
FIELDS = {"path": "app.py", "content": NEW}
WRITE = json.dumps({"action": "write", **FIELDS})
CALL = json.dumps({"name": "write", "arguments": FIELDS})


@pytest.mark.parametrize("protocol", ["json", "native"])
@pytest.mark.parametrize(
    "text",
    [
        f'{{"actions": [{WRITE}]}}',
        WRITE,
        f"[{WRITE}]",
        WRITE.replace("\\n", "\n"),
        "Sure:\n" + fenced(WRITE + "\n", "json") + "Done.",
        CALL,
        f"I will fix it.\n<tool_call>\n{CALL}\n</tool_call>",
        f"<tool_call>[{CALL}]</tool_call>",
        json.dumps({"type": "function", "function": {"name": "write", "arguments": json.dumps(FIELDS)}}),
        json.dumps({"action": "WRITE", "path": ".\\app.py", "content": fenced(NEW)}),
        json.dumps({"action": "write", "content": NEW.rstrip()}),
        "app.py\n" + fenced(NEW),
    ],
)
def test_forms_of_one_write(text, protocol):
    assert outcome(text, DESK, protocol) == {"app.py": NEW.encode()}


def test_a_json_file_in_a_text_reply_is_a_file():
    body = '{"action": "run", "argument": "x"}\n'
    assert outcome("a.json\n" + fenced(body, "json"), context_of({}, "a.json"), "json") == {
        "a.json": body.encode()
    }


def test_markdown_keeps_a_block_of_its_own():
    body = fenced("app\n", "sh")
    for content in (body, fenced(body, "markdown")):
        text = json.dumps({"action": "write", "path": "a.md", "content": content})
        assert outcome(text, context_of({}, "a.md"), "json") == {"a.md": body.encode()}


def test_schema_and_tools_describe_the_actions_that_are_read():
    shapes = {
        word: [field for field in shape["properties"] if field != "action"]
        for shape in schema()["properties"]["actions"]["items"]["anyOf"]
        for word in shape["properties"]["action"]["enum"]
    }
    functions = [tool["function"] for tool in tools()]
    assert shapes == {function["name"]: list(function["parameters"]["properties"]) for function in functions}
    fields = {word: dict.fromkeys(names, "app.py") for word, names in shapes.items()}
    expected = (
        Write("app.py", "app.py\n"),
        Replace("app.py", "app.py", "app.py"),
        Delete("app.py", "app.py"),
        ToolUse("REQUEST", "app.py: app.py"),
        *(ToolUse(tool, "app.py") for tool in ("READ", "FIND", "LIST", "RUN", "ASK")),
    )
    text = json.dumps({"actions": [{"action": word, **values} for word, values in fields.items()]})
    calls = tuple(ToolCall(word, json.dumps(values)) for word, values in fields.items())
    assert read_reply(Reply(text, "stop"), "json", DESK) == expected
    assert read_reply(Reply("", "stop", tool_calls=calls), "native", DESK) == expected


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (f'{{"actions": [{WRITE}', "broken_json"),
        (f"[{WRITE}, ", "broken_json"),
        (f"<tool_call>{CALL}</tool_call><tool_call>", "broken_json"),
        ("{'action': 'write'}", "broken_json"),
        ("{", "broken_json"),
        ('{"actions": []}', "no_edit"),
        ('{"actions": [3]}', "unknown_action"),
        ('{"action": "finish"}', "unknown_action"),
        ('{"action": "write", "path": "app.py"}', "missing_field"),
        ('{"action": "write", "path": 3, "content": ""}', "missing_field"),
        ('{"action": "run"}', "missing_field"),
        (WRITE.replace("app.py", "test_app.py"), "not_permitted"),
        pytest.param('{"actions": ' + "[" * 100_000, "too_big", id="deep"),
    ],
)
def test_refusals(text, kind):
    assert outcome(text, DESK, "json").kind == kind


def test_one_broken_call_refuses_them_all():
    calls = (ToolCall("write", json.dumps(FIELDS)), ToolCall("run", '{"argument": '))
    assert outcome("", DESK, "native", calls=calls).kind == "broken_json"
