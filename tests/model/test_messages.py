"""Conversations with tool calls, and requests for several samples."""

from hornet_pipeline.model import dialects
from hornet_pipeline.model.dialects import Feature
from hornet_pipeline.model.exchange import Message, Request, ToolCall
from hornet_pipeline.model.servers import Kind, Served, Server
from support.scripted import Raw, Say, samples

CONVERSATION = (
    Message("system", "Be brief."),
    Message("user", "What is in a?"),
    Message("assistant", "", (ToolCall("read", '{"path": "a"}', "c7"),)),
    Message("tool", "Nothing.", tool_call_id="c7"),
)


def written_for(kind, *without):
    request = Request(CONVERSATION, None, 10, 0, 0)
    return dialects.chat(Server(kind, "http://host/v1"), Served("m"), request, without)[1]["messages"]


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
    assert [call.id for call in chat.ask().tool_calls] == ["call_1", "x", "call_3"]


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
