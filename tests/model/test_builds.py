"""Reasoning models and their servers, through the command line."""

import pytest

from support.imitations import native, ollama
from support.project import RIGHT, WRONG
from support.scripted import Raw, Say
from support.toolchains import DOUBLES

THOUGHT = Say(reasoning="Let me see...", finish="length")
CODE = "def double(n):\n    return 2 * n\n"


@pytest.fixture
def gpt_oss(server):
    server.pages = ollama()
    server.can = {"always think"}
    server.chat_path = "/api/chat"
    return server


def sizes(server):
    return [(body["options"]["num_predict"], body["options"]["num_ctx"]) for body in server.requests]


def test_a_reasoning_model_gets_room_and_then_a_lower_level(project, gpt_oss):
    lost = native({"thinking": "Let me see..."}, finish="length")
    result = project.calculator(suite="none", checks=[DOUBLES]).completed(lost, native({"content": RIGHT}))
    assert sizes(gpt_oss) == [(10240, 15872)] * 2
    assert [body.get("think") for body in gpt_oss.requests] == [None, "low"]
    assert "Thinking used up the reply's 10240 tokens" in result.err and "window of 15872" in result.err


def test_what_the_user_has_set_stands_and_the_end_names_the_settings(project, gpt_oss):
    gpt_oss.respond = lambda body: native({"thinking": "Let me see..."}, finish="length")
    flags = ["--thinking", "high", "--max-tokens", 9000, "--cell-turns", 3]
    result = project.calculator(suite="none", checks=[DOUBLES]).build(flags=flags)
    assert sizes(gpt_oss) == [(9000, 14592)] * 3
    assert [body["think"] for body in gpt_oss.requests] == ["high"] * 3
    for words in ("Thinking used up 3 of 3 replies", "--thinking", "--max-tokens", "window"):
        assert words in result.reason


def test_hidden_reasoning_gets_room_before_it_is_switched_off_and_a_draft_never_lands(project, server):
    text = f"<|channel|>analysis<|message|>{WRONG}<|end|><|start|>assistant<|channel|>final<|message|>{RIGHT}"
    last = Raw({"choices": [{"message": {"content": text}}], "timings": {"cache_n": 90, "prompt_n": 10}})
    project.calculator(suite="none", checks=[DOUBLES])
    result = project.completed(Say(finish="length"), THOUGHT, last)
    assert "100 tokens in (90 cached)" in result.err and b"n + 2" not in project.patch()
    sent = [(body["max_tokens"], body.get("reasoning_effort")) for body in server.requests]
    assert sent == [(2048, None), (10240, None), (10240, "none")]
    assert result.err.count("Thinking used up") == 2


def test_a_long_answer_after_a_short_thought_was_cut_off_by_its_own_length(project, server):
    cut = Say(RIGHT * 5, reasoning="Easy.", finish="length")
    project.calculator(suite="none", checks=[DOUBLES]).completed(cut, RIGHT, flags=["--thinking", "off"])
    assert "cut off" in server.prompts[1]
    assert [(body["max_tokens"], body["reasoning_effort"]) for body in server.requests] == [
        (2048, "none")
    ] * 2


def test_a_call_that_cannot_be_parsed_is_saved_and_answered(project, gpt_oss):
    bad = Raw({"error": "error parsing tool call: raw='{{ x }}]', err=invalid character ']'"}, 500)
    call = f"<function=write><parameter=path>calculator.py</parameter><parameter=content>{CODE}</parameter></function>"
    project.calculator(suite="none", checks=[DOUBLES])
    result = project.completed(
        bad, native({"content": call}), flags=["--strategy", "direct", "--protocol", "native"]
    )
    assert result.json["usage"]["requests"] == len(gpt_oss.requests) == 2
    assert "raw='{{ x }}]', err=invalid character ']'). Call it again" in gpt_oss.prompts[1]
