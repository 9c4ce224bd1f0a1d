"""Conversations with tool calls, and requests for several samples."""

import json
import re
from dataclasses import replace

import pytest

from hornet_pipeline.model import request_body
from hornet_pipeline.model.exchange import Message, Request, ToolCall
from hornet_pipeline.model.request_body import Feature
from hornet_pipeline.model.servers import Kind, Served, Server
from support.scripted import Raw, Say, samples

CONVERSATION = (
    Message("system", "Be brief."),
    Message("user", "What is in a?"),
    Message("assistant", "", (ToolCall("read", '{"path": "a"}', "c7"),)),
    Message("tool", "Nothing.", tool_call_id="c7"),
)
REASONED = (*CONVERSATION[:2], replace(CONVERSATION[2], reasoning="Let me look."), CONVERSATION[3])


def written_for(kind, *without, messages=CONVERSATION, model=None):
    request = Request(messages, None, 10, 0, 0)
    server = Server(kind, "http://host/v1")
    return request_body.url_and_body(server, model or Served("m"), request, without)[1]["messages"]


def test_a_result_refers_to_its_call_by_the_servers_own_id(chat, server):
    server.say(Say(tool_calls=[("read", {"path": "a"}), ("read", {"path": "b"})]), "Done.")
    calls = chat.ask().tool_calls
    results = [Message("tool", "Nothing.", tool_call_id=call.id) for call in calls]
    chat.ask(messages=(Message("user", "Hello"), Message("assistant", "", calls), *results))
    _, assistant, *sent = server.requests[1]["messages"]
    assert [call["id"] for call in assistant["tool_calls"]] == ["call0", "call1"]
    assert assistant["tool_calls"][1]["function"] == {"name": "read", "arguments": '{"path": "b"}'}
    assert sent[1] == {"role": "tool", "content": "Nothing.", "tool_call_id": "call1"}


def test_calls_with_no_id_or_the_same_one_get_their_own(chat, server):
    calls = [{"id": name, "function": {"name": "read", "arguments": "{}"}} for name in ("", "x", "x")]
    server.say(Raw({"choices": [{"message": {"tool_calls": calls}}]}))
    first, kept, third = (call.id for call in chat.ask().tool_calls)
    assert kept == "x" and first != third
    assert re.fullmatch("[a-zA-Z0-9]{9}", first) and re.fullmatch("[a-zA-Z0-9]{9}", third)


@pytest.mark.parametrize("given", ["", "call_0"])
def test_ids_stay_unique_over_a_conversation(chat, server, given):
    call = {"id": given, "function": {"name": "read", "arguments": "{}"}}
    server.respond = lambda body: Raw({"choices": [{"message": {"tool_calls": [call]}}]})
    messages = (Message("user", "Hello"),)
    for _ in range(4):
        calls = chat.ask(messages=messages).tool_calls
        messages += (Message("assistant", "", calls), Message("tool", "Nothing.", tool_call_id=calls[0].id))
    assert len({message.tool_call_id for message in messages} - {""}) == 4


def test_ids_that_the_template_refuses_are_shortened(chat, server):
    server.say(Say("Tool call IDs should be alphanumeric strings with length 9!", status=500), "Done.")
    assert chat.ask(messages=CONVERSATION).text == "Done."
    *_, assistant, result = server.requests[1]["messages"]
    assert assistant["tool_calls"][0]["id"] == result["tool_call_id"] and len(result["tool_call_id"]) == 9


@pytest.mark.parametrize("kind", [Kind.OLLAMA, Kind.LLAMA_SERVER])
@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ('{"path": ', {}),
        ("[1]", {}),
        ("", {}),
        ('{"a": "x\ny"}', {"a": "x\ny"}),
        ('{"a": NaN}', {"a": "NaN"}),
    ],
)
def test_broken_arguments_go_back_as_valid_ones(kind, arguments, sent):
    messages = (Message("user", "Hello"), Message("assistant", "", (ToolCall("", arguments, "c7"),)))
    function = written_for(kind, messages=messages)[1]["tool_calls"][0]["function"]
    assert function == {"name": "unknown", "arguments": sent if kind is Kind.OLLAMA else json.dumps(sent)}


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        (Kind.OLLAMA, {"thinking"}),
        (Kind.LLAMA_SERVER, {"reasoning_content"}),
        (Kind.LM_STUDIO, {"reasoning_content"}),
        (Kind.VLLM, {"reasoning", "reasoning_content"}),
        (Kind.OPENROUTER, {"reasoning"}),
        (Kind.OTHER, {"reasoning_content"}),
    ],
)
def test_reasoning_goes_back_in_the_servers_field(kind, fields):
    assistant = written_for(kind, messages=REASONED)[2]
    assert {name for name, value in assistant.items() if value == "Let me look."} == fields


def test_reasoning_that_is_refused_is_left_out_from_then_on(chat, server):
    refusal = Say("'messages.2': property 'reasoning_content' is unsupported", status=400)
    server.respond = lambda body: refusal if "reasoning_content" in body["messages"][2] else "Done."
    assert [chat.ask(messages=REASONED, effort="low").text for _ in range(2)] == ["Done."] * 2
    assert [body["reasoning_effort"] for body in server.requests] == ["low"] * 3


def test_reasoning_takes_room_but_a_template_that_drops_it_has_cut_nothing(chat, server):
    thought = Message("assistant", "Hm.", reasoning="Let me see. " * 2000)
    assert len(thought.text) > 24000
    server.say(Say("Done.", usage=400))
    assert chat.ask(messages=(Message("user", "Hello"), thought, Message("user", "Go on."))).text == "Done."


def test_a_template_that_drops_calls_gets_them_as_the_model_wrote_them():
    messages = (*REASONED, Message("user", "Go on."))
    model = Served("m", drops_calls=True)
    call = '<tool_call>\n{"name": "read", "arguments": {"path": "a"}}\n</tool_call>'
    assert written_for(Kind.LLAMA_SERVER, messages=messages, model=model)[2:] == [
        {"role": "assistant", "content": f"<think>\nLet me look.\n</think>\n{call}"},
        {"role": "user", "content": "<tool_response>\nNothing.\n</tool_response>\nGo on."},
    ]


@pytest.mark.parametrize(
    "counts",
    [
        {"timings": {"cache_n": 90, "prompt_n": 10}},
        {"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 90}}},
    ],
)
def test_cached_tokens_are_part_of_the_prompt(chat, server, counts):
    server.say(Raw({"choices": [{"message": {"content": "Done."}}]} | counts))
    reply = chat.ask()
    assert (reply.input_tokens, reply.cached_tokens) == (100, 90)


def test_ollama_gets_arguments_as_an_object_and_results_by_the_tools_name():
    *_, assistant, result = written_for(Kind.OLLAMA)
    assert (assistant["tool_calls"][0]["function"]["arguments"], result["tool_name"]) == (
        {"path": "a"},
        "read",
    )


def test_without_a_system_role_only_the_first_message_changes():
    first, *rest = written_for(Kind.VLLM, Feature.SYSTEM_ROLE)
    assert first == {"role": "user", "content": "Be brief.\n\nWhat is in a?"}
    assert rest == written_for(Kind.VLLM)[2:]


def test_samples_that_arrive_in_turn_are_kept_apart(chat, server):
    texts = ["one " * 9, "two", "three " * 12]
    server.say(samples(*texts))
    reply = chat.ask(samples=3)
    assert [(sample.text, sample.finish) for sample in reply.samples] == [(text, "stop") for text in texts]
    assert (server.requests[0]["n"], reply.input_tokens, reply.output_tokens) == (3, 900, 60)


def test_a_server_that_ignores_or_refuses_samples_gives_one(chat, server):
    server.say("Alone.", Say("Only one completion choice is allowed", status=400), "Alone.")
    for _ in range(2):
        assert [sample.text for sample in chat.ask(samples=3).samples] == ["Alone."]
    assert ["n" in request for request in server.requests] == [True, True, False]
