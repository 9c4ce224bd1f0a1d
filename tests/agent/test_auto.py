"""When `auto` moves from small requests to the agent."""

import pytest

from support.agent import FINISH, FIX, call, shop
from support.project import RIGHT, WRONG, double

TEMPLATE = "{% for tool in tools %}{{ tool }}{% endfor %}{% for call in message.tool_calls %}{% endfor %}"
NO_REVIEWER = {"reviewer": "none"}


@pytest.fixture
def takes_tools(server):
    server.pages["/v1/models"] = {"data": [{"id": "big", "owned_by": "llamacpp"}]}
    server.pages["/props"] = {
        "default_generation_settings": {"n_ctx": 8192},
        "chat_template": f"<think>{TEMPLATE}",
        "chat_template_caps": {"supports_tools": True, "supports_tool_calls": True},
    }


def by_agent(server):
    return ["tools" in body for body in server.requests]


def test_one_small_request_comes_first(project, server, takes_tools):
    result = project.calculator(suite="none").completed(RIGHT)
    assert (by_agent(server), result.json["strategy"]) == ([False], "direct")


def test_the_agent_takes_over_when_that_fails(project, server, takes_tools):
    write = call("write_file", path="calculator.py", content="def double(n):\n    return 2 * n\n")
    server.say(WRONG, double("return n + 3"), write, FINISH)
    result = project.calculator(suite="none", model=NO_REVIEWER).run("build", "goal.yaml")
    assert (result.code, by_agent(server)) == (0, [False, False, True, True])
    assert "agent, as small requests did not do" in result.err + result.out
    assert "An earlier try failed" in server.prompts[2]
    assert project.hornet("status", "goal").json["strategy"] == "agent"


def test_a_wide_goal_goes_to_the_agent_at_once_within_the_servers_window(project, server, takes_tools):
    project.write({f"shop/part{n}.py": f"NUMBER = {n}\n" + "# some words\n" * 2000 for n in range(8)})
    reads = [call("read_file", path=f"shop/part{n}.py") for n in range(8)]
    shop(project, strategy=None, model=NO_REVIEWER).completed(*reads, FIX, FINISH)
    assert all(by_agent(server))
    assert (
        max(
            len(prompt) / 3 + body["max_tokens"]
            for prompt, body in zip(server.prompts, server.requests, strict=True)
        )
        <= 8192
    )
