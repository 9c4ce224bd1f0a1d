"""The ways of reasoning models and gateways."""

import json

import pytest

from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.events import Note
from hornet_pipeline.model import streaming
from support.imitations import listing, llama_server, lm_studio, native, ollama, openrouter
from support.scripted import Raw, Say

TOOLS = ({"type": "function", "function": {"name": "read"}},)
BAD_CALL = (
    'error parsing tool call: raw=\'{"content": "model not found' + " x" * 900 + "', err=invalid character"
)


def serving(serve, pages):
    is_ollama = "/api/show" in pages
    server = serve(pages, "/api/chat" if is_ollama else "/v1/chat/completions")
    server.respond = lambda body: native({"content": "fine"}) if is_ollama else "fine"
    return server


def test_a_window_grows_only_where_hornet_chooses_it(serve, connect):
    server = serving(serve, ollama(trained=32768))
    chosen, fixed = connect(server.url), connect(serve(llama_server(4096)).url)
    for tokens in (0, 20000, 9000, 50000):
        chosen.model.ask_for_window(tokens)
        fixed.model.ask_for_window(tokens)
        chosen.ask()
    assert [body["options"]["num_ctx"] for body in server.requests] == [7680, 20000, 20000, 32768]
    assert fixed.window(None) == 4096


def switches(effort, **for_template):
    return {"reasoning_effort": effort, "chat_template_kwargs": for_template}


@pytest.mark.parametrize(
    ("pages", "can", "off", "high"),
    [
        (ollama(), "think", {"think": False}, {"think": "high"}),
        (ollama(), "always think", {"think": "low"}, {"think": "high"}),
        (
            openrouter("reasoning"),
            "think",
            {"reasoning": {"effort": "none"}},
            {"reasoning": {"effort": "high"}},
        ),
        (
            listing("g"),
            "think",
            switches("none", enable_thinking=False),
            switches("high", enable_thinking=True),
        ),
        (
            listing("v", max_model_len=4096),
            "always think",
            switches("low", enable_thinking=False),
            switches("high", enable_thinking=True),
        ),
        (
            llama_server(),
            "always think",
            switches("low", enable_thinking=False, reasoning_effort="low"),
            switches("high", enable_thinking=True, reasoning_effort="high"),
        ),
    ],
)
def test_thinking_is_asked_for_in_the_servers_form(serve, connect, pages, can, off, high):
    server = serving(serve, pages)
    server.can = {can}
    chat = connect(server.url)
    for choice in ({}, {"think": False}, {"effort": "high"}):
        chat.ask(**choice)
    names = {"think", "reasoning", "reasoning_effort", "chat_template_kwargs"}
    assert [{name: body[name] for name in names & set(body)} for body in server.requests] == [{}, off, high]


def test_a_level_that_is_refused_is_dropped_and_said_once(serve, connect):
    server = serving(serve, ollama())
    server.say(Raw({"error": 'think value "low" is not supported for this model'}, 400))
    chat = connect(server.url)
    assert [chat.ask(effort="low").text for _ in range(2)] == ["fine", "fine"]
    assert [body.get("think") for body in server.requests] == ["low", None, None]
    assert chat.told(Note)[1:] == ["The model server refuses --thinking low for this model."]


def test_openais_reasoning_models_get_what_they_take(server, chat):
    refusals = {
        "chat_template_kwargs": "Unknown parameter: 'chat_template_kwargs'.",
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.25 with this model.",
    }

    def respond(body):
        for name, refusal in refusals.items():
            if name in body:
                return Say(refusal, status=400)
        if body["reasoning_effort"] == "none":
            return Say("Unsupported value: 'reasoning_effort' does not support 'none'.", status=400)
        usage = {"completion_tokens": 200, "completion_tokens_details": {"reasoning_tokens": 192}}
        return Raw({"choices": [{"message": {"content": "{}"}}], "usage": usage})

    server.respond = respond
    assert [chat.ask(think=False, schema={"type": "object"}).reasoning_tokens for _ in range(2)] == [192, 192]
    last = server.requests[-1]
    assert (last["max_completion_tokens"], last["reasoning_effort"], len(server.requests)) == (200, "low", 6)
    assert "response_format" in last and "seed" in last


def test_hidden_reasoning_in_a_tight_window_is_no_overflow(serve, connect):
    usage = {"prompt_tokens": 800, "completion_tokens": 200}
    server = serve(lm_studio(a=1024))
    server.say(Raw({"choices": [{"message": {}, "finish_reason": "length"}], "usage": usage}))
    assert connect(server.url).ask("word " * 700).finish == "length"


@pytest.mark.parametrize(
    "answer",
    [
        Raw({"error": BAD_CALL}, 500),
        Raw(b'{"message": {"thinking": "Hm."}}\n' + json.dumps({"error": BAD_CALL}).encode()),
        Raw(b'{"message": {"thinking": "Hm."}}\n{"error parsing tool call": "invalid character"}'),
    ],
)
def test_a_call_that_ollama_cannot_parse_is_a_reply(serve, connect, answer):
    server = serving(serve, ollama()).say(answer)
    reply = connect(server.url).ask(tools=TOOLS)
    assert reply.malformed.startswith("error parsing") and reply.malformed.endswith("invalid character")
    assert (len(reply.malformed) <= 400, reply.finish, len(server.requests)) == (True, "stop", 1)


def test_ollama_may_be_silent_while_it_holds_back_a_call(serve, connect, monkeypatch):
    server = serving(serve, ollama())
    server.respond = lambda body: Say("late", delay=0.7)
    chat = connect(server.url, timeout=0.2)
    assert chat.ask("", tools=TOOLS).text == "late"
    with pytest.raises(Paused, match="--timeout"):
        chat.ask("")
    server.say(Say("a", end="hang"))
    monkeypatch.setattr(streaming, "_SLOW_WRITING", 1000)
    with pytest.raises(Paused, match="--timeout"):
        chat.ask("", tools=TOOLS)


@pytest.mark.parametrize("pages", [openrouter("tools"), listing("maker/coder", "maker/other")])
def test_a_gateway_takes_a_listed_name_with_a_suffix(serve, connect, pages):
    server = serving(serve, pages)
    chat = connect(server.url)
    chat.ask(model="maker/coder:nitro")
    with pytest.raises(BadInput, match="no model named"):
        chat.ask(model="maker/absent:nitro")
    assert [body["model"] for body in server.requests] == ["maker/coder:nitro"]


def test_a_rate_limit_is_waited_out_and_its_cause_is_named(server, chat):
    error = {
        "message": "Provider returned error",
        "code": 429,
        "metadata": {"raw": "coder is limited upstream"},
    }
    server.say(*[Raw({"error": error}, 429)] * 5, Raw([{"error": error}]), "fine")
    assert chat.ask().text == "fine"
    server.respond = lambda body: Raw({"error": error}, 429)
    with pytest.raises(Paused, match=r"coder is limited upstream\. Wait for its rate limit"):
        chat.ask()


def test_a_rate_limit_is_waited_for_no_longer_than_the_timeout(server, connect):
    server.respond = lambda body: Raw({"error": "slow down"}, 429, (("Retry-After", "3600"),))
    with pytest.raises(Paused, match="rate limit"):
        connect(server.url, timeout=0.5).ask()
    assert len(server.requests) == 2


def test_an_empty_account_is_not_waited_for(server, chat):
    server.say(Raw({"error": {"message": "Check your plan.", "code": "insufficient_quota"}}, 429))
    with pytest.raises(Paused, match="Add credit"):
        chat.ask()
