"""Replies that Hornet starts for the model."""

from dataclasses import replace

import pytest

from hornet_pipeline.coding.prefill import is_over, prefill_for
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.context.selection import PromptFiles
from support.probed import LLAMA
from support.project import edit
from support.scripted import Say

HEAD = '''@cache
def double(n):
    """Twice n, for any whole number.

    Negative numbers stay negative, and nought stays nought, as one would hope.
    """'''
IMPORT = "from functools import cache\n\n\n"
STUB = f"{IMPORT}{HEAD}\n    raise NotImplementedError\n"
OPENING = f"calculator.py\n```python\n{HEAD}\n   "
SHELF = PromptFiles([Block("calculator.py", f"{STUB}\n\ndef calculator():\n    pass")])


def as_llama(server, *also):
    server.can = {*LLAMA, *also}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    server.pages["/v1/models"] = {"data": [{"id": "coder"}]}


def started(server):
    return [body["messages"][-1] == {"role": "assistant", "content": OPENING} for body in server.requests]


def stub(project):
    project.calculator(suite="none").write({"calculator.py": STUB})
    return project


def test_the_model_writes_only_the_body_until_it_needs_an_import(project, server):
    as_llama(server)
    stub(project).completed(
        Say(" return mul(2, n)\n```\nAnd so on", end="hang"),
        edit("calculator.py", f"from operator import mul\n\n\n{HEAD}\n    return mul(3, n)"),
        "\n    return mul(2, n)\n```",
    )
    assert started(server) == [True, False, True]
    project.hornet("apply")
    imports = "from functools import cache\nfrom operator import mul\n\n\n"
    assert project.read("calculator.py") == f"{imports}{HEAD}\n    return mul(2, n)\n"


def test_a_started_reply_that_loops_is_stopped_and_refused(project, server):
    as_llama(server)
    result = stub(project).completed(Say("\n    n += 1", end="endless"), "\n    return 2 * n\n```")
    assert result.json["usage"]["output_tokens"] < 300


def test_code_that_was_there_gets_one_head_start_and_a_server_may_ignore_it(project, server):
    as_llama(server)
    stub(project).write({"calculator.py": f"{IMPORT}{HEAD}\n    return n\n"})
    project.completed(
        *(edit("calculator.py", f"{HEAD}\n    return {k} * n") for k in (3, 2)),
        flags=("--strategy", "direct"),
    )
    assert started(server) == [True, False]
    assert "def double(n):\n    return n\n" in server.prompts[0]


def test_a_model_that_may_reason_is_left_to_and_heard_out(project, server):
    as_llama(server, "think")
    reply = f"{OPENING} return 2 * n\n```\n"
    stub(project).completed(reply + "\n" * 20 + edit("other.py", "pass"), reply)
    assert started(server) == [False, False]


@pytest.mark.parametrize("goal", ["Fix double(n) in calculator.py.", "Make double do as its docstring says."])
def test_a_goal_about_one_body(goal):
    assert prefill_for(SHELF, goal, "").text == HEAD
    assert prefill_for(replace(SHELF, unshown=["other.py"]), goal, "") is None


@pytest.mark.parametrize(
    "goal",
    [
        "Write triple(n). Preserve double(n).",
        "Give double a second parameter.",
        "Correct the docstring of double.",
        "Make calculator use double.",
        "Fix the bug.",
    ],
)
def test_a_goal_that_may_need_more(goal):
    assert prefill_for(SHELF, goal, "") is None


def test_a_fence_in_a_string_or_a_long_body_is_not_the_end():
    assert not is_over(OPENING, f"{OPENING}\n    return '''\n```\n")
    assert not is_over(OPENING, OPENING + "".join(f"\n    {'x' * n} = n" for n in range(1, 60)))


def test_a_server_that_refuses_a_started_reply_is_asked_without_and_the_docstring_is_sent_once(
    project, server
):
    as_llama(server)
    stub(project).completed(Say("no prefill", status=400), edit("calculator.py", f"{HEAD}\n    return 2 * n"))
    assert started(server) == [True, False]
    assert [prompt.count("nought stays nought") for prompt in server.prompts] == [1, 1]
    assert ["READ path" in prompt for prompt in server.prompts] == [False, True]
    assert ["NotImplementedError" in prompt for prompt in server.prompts] == [False, True]
    assert all(IMPORT.strip() in prompt for prompt in server.prompts)
