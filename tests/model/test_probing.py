"""A model is known by what it does, and is then asked only in ways that work on its server."""

import json
import re

import pytest

from hornet_pipeline.errors import Paused
from hornet_pipeline.model.exchange import Abilities, Gap, Message, ToolCall
from hornet_pipeline.model.servers import parameters_in
from support import probed
from support.imitations import listing, llama_server, lm_studio, ollama
from support.scripted import Raw, Say, logprobs

FIELDS = {
    "continue": "continues",
    "grammar": "obeys_grammar",
    "alternatives": "gives_alternatives",
    "gaps": "fills_gaps",
    "tools": "calls_tools",
    "think": "thinks",
    "always think": "always_thinks",
}
OPENING = "a.py\n```python\ndef f(a, b):\n   "


def on_ollama(serve, *can):
    return serve(ollama(), "/api/chat", can)


@pytest.mark.parametrize(
    ("pages", "can"),
    [
        (llama_server(template="{% if tools %}{% if thinking %}<think>"), probed.LLAMA | {"gaps"}),
        (llama_server(), probed.LLAMA | {"think", "tools"}),
        (ollama(capabilities=["tools", "thinking"]), {"continue", "alternatives", "gaps"}),
        (ollama(), {"think", "always think", "tools"}),
        (lm_studio(a=4096), {"continue", "tools"}),
        (listing("anything"), probed.LLAMA),
        (listing("anything"), set()),
    ],
)
def test_only_what_the_model_does_counts(serve, connect, pages, can):
    server = serve(pages, "/api/chat" if "/api/show" in pages else "/v1/chat/completions", can)
    assert connect(server.url).model.profile(None).can == Abilities(
        True, **{FIELDS[each]: True for each in can}
    )
    assert len(server.probes) <= 8 and not server.requests


def test_it_is_remembered_until_the_model_changes_or_doctor_asks(serve, connect):
    server = serve(llama_server(), can={"tools"})
    assert connect(server.url).model.profile(None).can.calls_tools
    server.can, server.probes = {"continue"}, []
    assert connect(server.url).model.profile(None).can.calls_tools and not server.probes
    assert connect(server.url).model.profile(None, afresh=True).can.continues

    server.can, server.pages = {"think"}, llama_server(template="another")
    assert connect(server.url).model.profile(None).can == Abilities(is_tried=True, thinks=True)


def test_a_server_that_lists_no_models_is_probed_only_by_doctor(serve, connect):
    server = serve(can={"tools"})
    assert connect(server.url).model.profile(None).can == Abilities() and not server.probes
    connect(server.url).model.profile(None, afresh=True)
    assert connect(server.url).model.profile(None).is_capable


def test_a_refusal_is_an_answer_and_an_outage_is_not(serve, connect):
    server = serve(llama_server())
    server.can = None
    server.respond = lambda body: (
        Say("no", status=500) if "tools" in body else probed.answer(body, {"continue"})
    )
    assert connect(server.url).model.profile(None).can == Abilities(is_tried=True, continues=True)

    server.respond = lambda body: Say("gone", status=503)
    server.say("ready")
    with pytest.raises(Paused, match="gone"):
        connect(server.url).model.profile(None, afresh=True)
    assert connect(server.url).model.profile(None).can.continues


@pytest.mark.parametrize(
    ("reply", "thinks"),
    [
        (Say("Okay, the user wants the word ready, so", finish="length"), True),
        (Say("<think>Hm", finish="length"), True),
        (Say("**Ready**! I am here to help with", finish="length"), False),
        (Say("Sure."), False),
    ],
)
def test_unmarked_reasoning_is_told_from_chatter(serve, connect, reply, thinks):
    server = serve(llama_server())
    server.can, server.respond = None, lambda body: reply
    assert connect(server.url).model.profile(None).can.thinks == thinks


def test_a_server_that_is_down_says_nothing(server, chat):
    server.stop()
    assert chat.model.profile(None).can == Abilities()


@pytest.mark.parametrize(
    ("name", "billions"),
    [("qwen2.5-coder:1.5b", 1.5), ("Qwen3-30B-A3B-4bit", 30), ("SmolLM2-360M", 0.36), ("gpt-4o-1m", None)],
)
def test_a_size_is_read_from_a_name(name, billions):
    assert parameters_in(name) == (billions and int(billions * 1e9))


@pytest.mark.parametrize("written", ["return a", OPENING + "return a"])
def test_a_started_reply_holds_its_opening_once(serve, connect, written):
    server = serve(listing("v", max_model_len=8192), can={"continue"}).say(written)
    assert connect(server.url).ask(opening=OPENING).text == OPENING + "return a"
    assert server.requests[0]["continue_final_message"] is True


def generated(*tokens):
    """As Ollama streams them. Each is the likeliest tokens at its place, of which the first is written."""
    lines = [{"response": next(iter(top)), "logprobs": [logprobs(next(iter(top)), top)]} for top in tokens]
    return Raw("\n".join(map(json.dumps, [*lines, {"done": True, "done_reason": "stop"}])).encode())


def test_ollama_is_dictated_to_with_raw_prompts(serve, connect):
    server = on_ollama(serve, "continue", "alternatives")
    server.say(
        generated({" return": 0.9}, {" a": 0.8, " b": 0.1}, {" +": 0.7, " -": 0.2}, {" 1": 0.9}),
        generated(),
        generated({"\n": 0.9}),
    )
    reply = connect(server.url).ask(opening=OPENING, dictation=" return a - b\n", stop=("```",))
    assert reply.text == OPENING + " return a - b\n"
    assert [(each.at, each.token, each.is_preferred) for each in reply.alternatives] == [
        (7, " b", False),
        (9, " +", True),
    ]
    starts = ("", " return a -", " return a - b")
    assert [body["prompt"] for body in server.requests] == [
        f"<user>Be brief.Hello<assistant>{OPENING}{start}" for start in starts
    ]
    assert all(body["raw"] and body["options"]["stop"] == ["```"] for body in server.requests)


def test_a_gap_goes_to_a_model_that_fills_gaps_and_any_other_goes_on_from_the_opening(serve, connect):
    events = [{"index": 1, "content": " b"}, {"index": 0, "content": " a"}]
    events += [
        {"index": 0, "stop": True, "stop_type": "eos"},
        {"index": 1, "stop": True, "stop_type": "limit"},
    ]
    filling, other = (
        serve(llama_server(), can={"gaps"}).say(Raw(events)),
        on_ollama(serve, "continue").say(" c"),
    )
    asked = {"opening": OPENING, "gap": Gap("before", "after"), "samples": 2}
    samples = connect(filling.url).ask(**asked).samples
    assert [(each.text, each.finish) for each in samples] == [
        (OPENING + " a", "stop"),
        (OPENING + " b", "length"),
    ]
    assert (filling.hits[-1][1], filling.requests[0]["input_suffix"]) == ("/infill", "after")
    assert connect(other.url).ask(**asked).text == OPENING + " c" and "suffix" not in other.requests[0]


def test_where_roles_must_alternate_a_hint_joins_the_tools_result(server, chat):
    def respond(body):
        roles = "".join(message["role"][0] for message in body["messages"])
        return Say("Conversation roles must alternate", status=500) if re.search("tu", roles) else "fine"

    server.respond = respond
    called = Message("assistant", "", (ToolCall("read", "{}", "c1"),))
    messages = (Message("user", "Go"), called, Message("tool", "Text", (), "c1"), Message("user", "A hint"))
    assert [chat.ask(messages=messages).text for _ in range(2)] == ["fine", "fine"]
    assert len(server.requests) == 3 and server.requests[-1]["messages"][-1]["content"] == "Text\n\nA hint"


def test_ollamas_embedding_model_is_not_chosen_though_it_is_loaded(serve, connect):
    server = on_ollama(serve).say("fine")
    server.pages["/api/tags"]["models"].insert(0, {"name": "embedder:latest"})
    server.pages["/api/ps"] = {"models": [{"name": "embedder:latest"}]}
    kinds = {"embedder:latest": ["embedding"], "coder:latest": ["completion"]}
    server.pages["/api/show"] = lambda body: {"capabilities": kinds[body["model"]]}
    connect(server.url).ask()
    assert server.requests[0]["model"] == "coder:latest"
