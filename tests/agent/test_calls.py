"""Tool calls as model families really write them."""

import json

import pytest

from hornet_pipeline.coding.agent.calls import from_tool_call, read_calls
from hornet_pipeline.errors import Refused
from hornet_pipeline.model.exchange import Reply, ToolCall
from support.agent import FINISH, call, last_said, shop, together
from support.edit_contexts import context_of

PATCH = """*** Begin Patch
*** Update File: shop/prices.py
@@ def total(net):
-    return net + RATE
+    return net + net * RATE // 100
*** End Patch"""


@pytest.mark.parametrize(
    ("name", "arguments", "tool", "fields"),
    [
        ("Read", {"file_path": "a.py"}, "read_file", {"path": "a.py"}),
        ("repo_browser.open_file", {"path": "a.py", "line_start": 3}, "read_file", {"start_line": 3}),
        ("functions.search<|channel|>commentary", {"query": "x"}, "search", {"pattern": "x"}),
        ("str_replace_editor", {"command": "view", "view_range": [2, 9]}, "read_file", {"end_line": 9}),
        ("str_replace_editor", {"command": "create", "file_text": "x"}, "write_file", {"content": "x"}),
        ("str_replace", {"old_str": "a", "new_str": ""}, "edit", {"old_string": "a", "new_string": ""}),
        ("container.exec", {"cmd": ["bash", "-lc", "ls | wc"]}, "run", {"command": "ls | wc"}),
        ("shell", {"command": ["grep", "a b", "."]}, "run", {"command": "grep 'a b' ."}),
        ("shell", {"command": ["apply_patch", PATCH]}, "apply_patch", {"patch": PATCH}),
        ("attempt_completion", {"result": "Done"}, "finish", {"summary": "Done"}),
    ],
)
def test_other_names_for_tools_and_arguments(name, arguments, tool, fields):
    found = from_tool_call(ToolCall(name, json.dumps(arguments)))
    assert (found.tool, {field: found.given(field) for field in fields}) == (tool, fields)


def tools_in(text):
    calls = read_calls(Reply(text, "stop"), context_of({"a.txt": "a\n"}, "*"))
    return [each.tool if not each.refusal else each.refusal.kind for each in calls]


@pytest.mark.parametrize(
    ("text", "tools"),
    [
        ("b.txt\n```\nFINISH the wall\nRUN\n```\n", ["edit"]),
        ("**FINISH:** all done\n\nb.txt\n```\nb\n```", ["edit", "finish"]),
        ("READ a.txt\nDELETE a.txt\nRUN ls\nGIVE UP no way", ["read_file", "edit", "run", "give_up"]),
        ('```json\n{"name": "read_file", "arguments": {"path": "a.txt"}}\n```', ["read_file"]),
        ("As in:\n```\nan example\n```\nREAD a.txt", ["read_file"]),
    ],
)
def test_text_replies(text, tools):
    assert tools_in(text) == tools


@pytest.mark.parametrize(
    "text",
    [
        "I will finish soon.",
        "b.txt\n```\nnever closed",
        '{"actions": [',
        '{"actions": [3]}',
        "[" * 9999 + "{",
    ],
)
def test_what_holds_no_call_is_refused(text):
    with pytest.raises(Refused):
        tools_in(text)


def test_bad_arguments_are_answered_and_apply_patch_lands(project, server):
    bad = [
        call("read_file"),
        call("read_file", path=7),
        call("read_file", path="../../etc/passwd"),
        call("read_file", path="prices.py"),
        call("search", pattern="total("),
        call("list_files", path="*.md"),
        call("run", command="a\0b"),
        call("request_file", path="", why="All."),
        call("edit", path="shop", old_string="a", new_string="b"),
        call("write_file", path="shop/a\ud800.py", content="\ud800"),
    ]
    patch = call("bash", command=f"apply_patch <<'EOF'\n{PATCH}\nEOF")
    absolute = call("read_file", path=str(project.folder / "shop/cart.py"))
    shop(project).completed(together(*bad, absolute), patch, FINISH)
    said = last_said(server, 1)
    for answer in (
        'needs "path"',
        "has no ../../etc/passwd",
        "It has shop/prices.py",
        ":4:def total(",
        "def cost",
    ):
        assert answer in said
    assert [message["role"] for message in server.requests[1]["messages"]].count("tool") == len(bad) + 1
