"""How `auto` uses a model, by its size and by what it was seen to do."""

import pytest

from support.agent import FINISH, FIX, call, shop
from support.imitations import lm_studio, ollama
from support.project import RIGHT, WRONG, double

NO_REVIEWER = {"reviewer": "none"}
WRITE = call("write_file", path="calculator.py", content="def double(n):\n    return 2 * n\n")


def serve(server, parameters=30e9, window=65536, can=("tools",)):
    server.pages["/v1/models"] = {"data": [{"id": "coder", "meta": {"n_params": int(parameters)}}]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": window}}
    server.can = set(can)


def by_agent(server):
    return ["tools" in body for body in server.requests]


def test_a_capable_model_gets_tools_and_room_from_its_first_request(project, server):
    serve(server)
    result = project.calculator(suite="none", model=NO_REVIEWER).completed(WRITE, FINISH)
    assert (by_agent(server), result.json["strategy"]) == ([True, True], "agent")
    assert server.requests[0]["max_tokens"] == 8192


@pytest.mark.parametrize("model", [{"parameters": 1.5e9}, {"can": ()}])
def test_a_small_model_or_one_that_calls_no_tools_is_never_made_an_agent(project, server, model):
    serve(server, **model)
    project.calculator(suite="none", files=["calculator.py", "a.py", "b.py"], limits={"max_cells": 1})
    project.write({"calculator.py": "def double(n):\n    raise NotImplementedError\n"})
    project.completed(WRONG, double("return n + 3"), RIGHT)
    assert by_agent(server) == [False] * 3


def test_a_small_model_on_ollama_counts_as_small(project, server):
    server.pages, server.chat_path, server.can = ollama(), "/api/chat", {"tools", "think"}
    server.pages["/api/show"]["model_info"]["general.parameter_count"] = 1_500_000_000
    project.calculator(suite="none").completed(RIGHT)
    assert by_agent(server) == [False] and server.requests[0]["think"] is False


def test_a_capable_verifier_looks_first_and_writes_more_than_three_checks(project, server):
    serve(server)
    project.calculator(
        suite="none", checks=None, goal="Make double return twice its argument.", model=NO_REVIEWER
    )
    project.write({"notes.txt": "Halves stay halves.\n"})
    checks = "".join(f"assert double({n}) == {2 * n}\n" for n in range(1, 11))
    result = project.completed(call("read", argument="notes.txt"), checks, WRITE, FINISH)
    look, write = server.requests[:2]
    assert [tool["function"]["name"] for tool in look["tools"]] == ["read", "find", "list"]
    assert "Halves stay halves." in server.prompts[1] and write["max_tokens"] == 8192
    assert "10 of 10 checks fail" in result.err


def test_a_window_too_small_for_tools_is_named_before_any_request(project, server):
    server.pages, server.can = lm_studio(coder=4096), {"tools"}
    paused = project.calculator(suite="none").build(flags=["--strategy", "agent"])
    assert (paused.status, server.requests) == ("paused", [])
    assert "4096 tokens" in paused.reason and "Context Length in LM Studio" in paused.reason

    result = project.completed(RIGHT, flags=["--strategy", "auto"])
    assert by_agent(server) == [False] and result.err.count("Context Length in LM Studio") == 1


def test_the_agent_keeps_within_the_servers_window(project, server):
    serve(server, window=8192)
    project.write({f"shop/part{n}.py": f"NUMBER = {n}\n" + "# some words\n" * 2000 for n in range(8)})
    reads = [call("read_file", path=f"shop/part{n}.py") for n in range(8)]
    shop(project, strategy=None, model=NO_REVIEWER).completed(*reads, FIX, FINISH)
    assert all(by_agent(server))
    for prompt, body in zip(server.prompts, server.requests, strict=True):
        assert len(prompt) / 3 + body["max_tokens"] <= 8192
