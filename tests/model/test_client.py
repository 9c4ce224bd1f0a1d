"""What holds for any OpenAI-compatible server, shown on one that has nothing but its chat path."""

import json
import subprocess
import sys

import pytest

from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.events import Note, Token
from hornet_pipeline.model.exchange import PromptTooLong
from support.scripted import Raw, Say

SCHEMA = {"type": "object", "properties": {"cells": {"type": "array"}}}
CODE = "def total(items):\n    return sum(item.price for item in items)\n\n"


def test_a_reply_streams_with_its_counts(server, chat):
    server.say("A reply long enough to arrive in pieces.")
    reply = chat.ask("x" * 391, model="tiny")
    assert (reply.text, reply.finish) == ("A reply long enough to arrive in pieces.", "stop")
    assert (reply.model, reply.input_tokens, reply.output_tokens) == ("tiny", 100, 10)
    assert len(chat.told(Token)) == 3 and "".join(chat.told(Token)) == reply.text
    [sent] = server.requests
    assert [message["role"] for message in sent["messages"]] == ["system", "user"]
    assert (sent["seed"], sent["temperature"], sent["max_tokens"]) == (7, 0.25, 200)
    assert [path for method, path, _ in server.hits if method == "POST"] == ["/v1/chat/completions"]


def test_opening_imports_and_contacts_nothing(server):
    program = """
import sys
from hornet_pipeline.model.connect import open_model
for url in (sys.argv[1], None):
    open_model(url, None, timeout=1, prompt_chars=1, max_tokens=1, report=print).close()
print(sorted({"httpx", "numpy", "huggingface_hub", "xllamacpp", "gguf"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program, server.url], text=True) == "[]\n"
    assert server.hits == []


def test_missing_usage_is_estimated(server, chat):
    server.say(Say("y" * 40, usage=False))
    reply = chat.ask("x" * 389)
    assert (reply.input_tokens, reply.output_tokens) == (100, 10)


@pytest.mark.parametrize(
    "answer",
    [
        Say("plain", streamed=False),
        Raw(json.dumps({"choices": [{"message": {"content": "plain"}}]}).encode()),
    ],
)
def test_an_answer_that_is_not_streamed_is_read(server, chat, answer):
    server.say(answer)
    reply = chat.ask()
    assert (reply.text, reply.finish) == ("plain", "stop")


def test_text_survives_both_ways(server, chat):
    server.say("é\u2028\x85🐝\r\n")
    assert chat.ask("caf\udce9 ü").text == "é\u2028\x85🐝\r\n"
    assert server.prompts == ["Be brief.\ncaf? ü"]


@pytest.mark.parametrize(
    "fault",
    [
        Say("half a rep", end="lost"),
        Say("busy", status=503),
        Say("error loading model: out of memory", status=500),
        Raw(b"<html>Bad Gateway</html>", 502),
        Raw({"error": "the engine crashed"}),
        Raw([{"choices": [{"delta": {"content": "half"}}]}, {"error": {"message": "the engine crashed"}}]),
        Raw([{"choices": [{"delta": {"content": "half"}}]}, '{"choices": [{"del', "[DONE]"]),
        Raw({"status": "ok"}),
    ],
)
def test_a_transient_fault_is_retried_and_then_pauses(server, chat, fault):
    server.say(fault, fault, "whole")
    assert chat.ask().text == "whole"
    server.respond = lambda body: fault
    with pytest.raises(Paused, match=server.url):
        chat.ask()
    assert len(server.requests) == 3 + 4


def test_a_refused_connection_pauses_with_the_cause(server, chat):
    server.stop()
    assert chat.window(None) is None
    with pytest.raises(Paused, match=r"cannot be reached.*refused"):
        chat.ask()


def test_a_final_error_is_not_retried(server, chat):
    with pytest.raises(Paused, match="no more replies"):
        chat.ask(schema=SCHEMA)
    assert len(server.requests) == 1


def test_loading_outlasts_the_retries_but_not_the_timeout(server, connect, monkeypatch):
    monkeypatch.setattr("hornet_pipeline.model.client.LOADING_DELAY", 0.01)
    loading = Raw({"error": {"code": 503, "message": "Loading model", "type": "unavailable_error"}}, 503)
    server.say(*[loading] * 6, "ready")
    chat = connect(server.url)
    assert chat.ask().text == "ready"
    assert chat.told(Note) == ["The model server is loading its model. Waiting."]
    server.respond = lambda body: loading
    with pytest.raises(Paused, match="Wait until it has loaded"):
        connect(server.url, timeout=0.5).ask()


def test_the_key_is_sent_and_never_repeated(server, connect):
    server.say(Say("Incorrect key: sk-secret-123.", status=401))
    with pytest.raises(Paused, match="HORNET_API_KEY") as caught:
        connect(server.url, "sk-secret-123\n").ask()
    assert "secret" not in str(caught.value)
    assert server.hits[-1][2]["Authorization"] == "Bearer sk-secret-123"
    with pytest.raises(BadInput) as caught:
        connect(server.url, "“sk-secret”")
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "window"),
    [
        (
            Raw(
                {"error": {"type": "exceed_context_size_error", "n_prompt_tokens": 5000, "n_ctx": 4096}}, 400
            ),
            4096,
        ),
        (Raw({"error": "Trying to keep the first 5000 tokens when context the overflows."}, 400), None),
        (Raw({"error": "Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)"}), 4096),
        (Raw([{"error": {"message": "Context size has been exceeded."}}]), None),
        (Raw(b'event: error\ndata: {"error": {"message": "Context size has been exceeded."}}\n\n'), None),
        (
            Raw({"object": "error", "message": "This model's maximum context length is 2048 tokens."}, 400),
            2048,
        ),
        (Say("This model's maximum context length is 2048 tokens.", status=400), 2048),
        (Say("Input length (5000) exceeds model's maximum context length (2048).", status=400), 2048),
        (Raw({"error": "the input length exceeds the context length"}, 400), None),
        (Raw({"error": "no user query found in messages"}, 500), None),
    ],
)
def test_every_shape_of_overflow_is_recognised(server, chat, answer, window):
    server.say(answer)
    with pytest.raises(PromptTooLong) as caught:
        chat.ask()
    assert caught.value.window == chat.window(None) == window
    assert len(server.requests) == 1


@pytest.mark.parametrize("enough", [None, bool])
def test_a_prompt_cut_in_silence_is_caught(server, chat, enough):
    server.say(Say("An answer to half a question", reasoning="Hm.", usage=2050))
    with pytest.raises(PromptTooLong):
        chat.ask(CODE * 250, enough)


@pytest.mark.parametrize(
    ("prompt", "counted"),
    [(CODE * 250, 3500), (CODE * 250, 0), (CODE * 250, 10), (f"{' ' * 60}x\n" * 250, 750)],
)
def test_an_honest_or_absent_count_is_no_cut(server, chat, prompt, counted):
    server.say(Say("fine", usage=counted))
    assert chat.ask(prompt).text == "fine"


@pytest.mark.parametrize(
    "refusal",
    [Say("System role not supported", status=400), Say("Conversation roles must alternate", status=500)],
)
def test_a_template_with_no_system_role_gets_one_message(server, chat, refusal):
    server.respond = lambda body: refusal if len(body["messages"]) > 1 else "fine"
    assert [chat.ask().text, chat.ask().text] == ["fine", "fine"]
    assert [len(body["messages"]) for body in server.requests] == [2, 1, 1]
    assert server.requests[1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


def test_a_refused_schema_is_dropped_for_that_request(server, chat):
    server.say(Say("failed to parse grammar", status=400), "{}", "{}")
    assert chat.ask(schema=SCHEMA).text == chat.ask(schema=SCHEMA).text == "{}"
    assert ["response_format" in body for body in server.requests] == [True, False, True]
    assert server.requests[0]["response_format"]["json_schema"]["schema"] == SCHEMA


def test_thinking_is_turned_off_where_the_server_allows(server, chat):
    server.say("thought", Say("reasoning_effort: unknown value", status=400), "{}")
    chat.ask()
    chat.ask(think=False, schema=SCHEMA)
    assert [body.get("reasoning_effort") for body in server.requests] == [None, "none", "low"]
    assert server.requests[1]["chat_template_kwargs"] == {"enable_thinking": False}
    assert "response_format" in server.requests[2]


def test_a_server_without_stream_options_is_asked_again(server, chat):
    server.say(Say("unknown field stream_options", status=422), "fine")
    assert chat.ask().text == "fine"
    assert "stream_options" not in server.requests[1]


def test_a_server_without_tools_names_the_remedy(server, chat):
    server.say(Say("tiny does not support tools", status=400))
    with pytest.raises(Paused, match="--protocol text"):
        chat.ask(tools=({"type": "function", "function": {"name": "read"}},))


def test_a_name_that_an_unlisted_server_refuses_is_bad_input(server, chat):
    server.say(Say("The model `big` does not exist.", status=404))
    with pytest.raises(BadInput, match="no model named 'big'"):
        chat.ask(model="big")
