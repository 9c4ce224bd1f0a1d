"""Each kind of server, imitated from its documentation."""

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.model.exchange import PromptTooLong, ToolCall
from hornet_pipeline.model.servers import Kind, discover
from support.imitations import listing, llama_server, lm_studio, native, ollama
from support.scripted import Raw, Say

CODE = "def total(items):\n    return sum(item.price for item in items)\n\n"


def test_discovery_names_each_server_and_skips_the_rest(serve):
    kinds = [
        lm_studio(a=None, b=4096),
        ollama(),
        llama_server(),
        listing("v", max_model_len=2048),
        listing("g"),
    ]
    servers = [serve(pages) for pages in kinds]
    website = serve({"/props": Raw(b"<html></html>"), "/v1/models": Raw(b"<html></html>")})
    stopped = serve()
    stopped.stop()
    found = discover(server.port for server in [*servers, website, stopped])
    assert [(server.kind, server.models) for server in found] == [
        (Kind.LM_STUDIO, ("a", "b")),
        (Kind.OLLAMA, ("coder:latest",)),
        (Kind.LLAMA_SERVER, ("/models/Coder-Q4.gguf",)),
        (Kind.VLLM, ("v",)),
        (Kind.OTHER, ("g",)),
    ]
    assert [server.url for server in found] == [server.url for server in servers]
    assert not any(server.requests or server.probes for server in servers)


@pytest.mark.parametrize(
    ("pages", "window"),
    [
        (lm_studio(a=None, b=4096), 4096),
        ({"/api/v0/models": {"data": [{"id": "a", "state": "loaded", "loaded_context_length": 3000}]}}, 3000),
        (llama_server(2048), 2048),
        (llama_server(0) | {"/props?model=%2Fmodels%2FCoder-Q4.gguf": llama_server(1024)["/props"]}, 1024),
        (listing("v", max_model_len=2048), 2048),
        (ollama(), 7680),
        (ollama(running=4096), 7680),
        (ollama(running=32768), 32768),
        (ollama(trained=2048), 2048),
        (listing("g"), None),
    ],
)
def test_the_window_is_the_one_in_force(serve, connect, pages, window):
    assert connect(serve(pages).root).window(None) == window


def test_a_prompt_that_cannot_fit_is_not_sent(serve, connect):
    server = serve(lm_studio(a=1024))
    with pytest.raises(PromptTooLong) as caught:
        connect(server.url).ask(CODE * 100)
    assert (caught.value.window, server.requests) == (1024, [])


@pytest.mark.parametrize(("name", "problem"), [("c", "no model named 'c'"), (None, "which model")])
def test_a_wrong_or_missing_name_lists_the_names(serve, connect, name, problem):
    server = serve(lm_studio(a=4096, b=4096))
    with pytest.raises(BadInput, match=f"{problem}.*--model with one of: a, b$"):
        connect(server.url).ask(model=name)
    assert server.requests == []


@pytest.mark.parametrize(
    ("pages", "typed", "sent"),
    [(lm_studio(a=None, b=4096), None, "b"), (llama_server(), "coder-q4", "/models/Coder-Q4.gguf")],
)
def test_the_name_sent_is_the_servers_own(serve, connect, pages, typed, sent):
    server = serve(pages).say("fine")
    connect(server.url).ask(model=typed)
    assert server.requests[0]["model"] == sent


def test_lm_studio_shows_its_window_once_the_model_is_loaded(serve, connect):
    server = serve(lm_studio(a=None))
    server.respond = lambda body: server.pages.update(lm_studio(a=1024)) or Say("nonsense", usage=False)
    chat = connect(server.url)
    assert chat.window("a") is None
    with pytest.raises(PromptTooLong):
        chat.ask(CODE * 100)
    assert chat.window(None) == 1024


def test_lm_studio_may_overflow_into_an_empty_reply(serve, connect):
    server = serve(lm_studio(a=1024))
    server.respond = lambda body: Say(usage=False)
    chat = connect(server.url)
    assert chat.ask().text == ""
    with pytest.raises(PromptTooLong):
        chat.ask(CODE * 60)


def test_llama_server_is_identified_after_it_has_loaded(serve, connect):
    server = serve({"/v1/models": Raw({"error": {"message": "Loading model"}}, 503)})
    chat = connect(server.url)
    assert chat.window(None) is None
    server.pages = llama_server()
    assert chat.window(None) == 4096


def test_enough_hangs_up_at_once_unless_the_model_thinks(serve, connect):
    plain = serve(llama_server()).say(Say("done", end="pings"))
    assert connect(plain.url).ask(enough=bool).finish == "enough"
    thinking = serve(llama_server(), can={"think"}).say("a draft to begin\n</think>final")
    assert connect(thinking.url).ask(enough=bool).text.startswith("final")


def test_vllm_is_not_asked_for_more_than_its_window(serve, connect):
    server = serve(listing("v", max_model_len=2048)).say("fine", "fine")
    chat = connect(server.url)
    chat.ask(max_tokens=500)
    chat.ask(max_tokens=2048)
    assert [body.get("max_tokens") for body in server.requests] == [500, None]


def test_ollama_is_asked_natively_with_one_window_and_no_cutting(serve, connect):
    server = serve(ollama(), chat_path="/api/chat")
    call = {"function": {"name": "read", "arguments": {"path": "a"}}}
    server.say(native({"thinking": "Hm."}, {"content": "fine"}), native({"tool_calls": [call]}))
    chat = connect(server.url)
    reply = chat.ask(model="coder")
    assert (reply.reasoning, reply.text, reply.finish) == ("Hm.", "fine", "stop")
    assert (reply.input_tokens, reply.output_tokens) == (12, 3)
    reply = chat.ask(CODE * 20, think=False, schema={"type": "object"})
    assert reply.tool_calls == (ToolCall("read", '{"path": "a"}'),)
    for body in server.requests:
        assert body["options"] == {"num_ctx": 7680, "num_predict": 200, "seed": 7, "temperature": 0.25}
        assert (body["model"], body["truncate"], body["shift"]) == ("coder:latest", False, False)
    assert [(body.get("think"), body.get("format")) for body in server.requests] == [
        (None, None),
        (False, {"type": "object"}),
    ]


def test_an_ollama_that_cuts_all_the_same_is_caught(serve, connect):
    server = serve(ollama(trained=4096), chat_path="/api/chat")
    server.say(native({"content": "cut"}, counted=2050), native({"content": "cached"}, counted=300))
    chat = connect(server.url)
    with pytest.raises(PromptTooLong) as caught:
        chat.ask(CODE * 240)
    assert caught.value.window == 4096
    assert chat.ask(CODE * 100).text == "cached"


def test_an_ollama_stream_that_is_never_done_is_cut(serve, connect):
    server = serve(ollama(), chat_path="/api/chat").say(
        Raw(b'{"message": {"content": "a a"}, "done": false}\n')
    )
    assert connect(server.url).ask().finish == "cut"
