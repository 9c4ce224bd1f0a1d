import select
import socket
from contextlib import closing

import pytest

from hornet_pipeline.errors import Paused
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.exchange import ToolCall
from support.scripted import Raw, Say

DRAFT = "```python\nx = 1\n```\n"
FINAL = "```python\nx = 2\n```\n"
TOOLS = ({"type": "function", "function": {"name": "read"}},)


def fenced(text):
    return text.count("```") >= 2


def stream(*deltas, finish="stop"):
    choices = [{"delta": delta, "finish_reason": ""} for delta in deltas] + [{"finish_reason": finish}]
    return Raw([{"choices": [choice]} for choice in choices])


@pytest.mark.parametrize(
    ("answer", "finish"),
    [(Say("a", finish="length"), "length"), (Say("a", end="cut"), "cut"), (Say("a", finish="abort"), "cut")],
)
def test_only_a_positive_signal_is_a_stop(server, chat, answer, finish):
    server.say(answer)
    reply = chat.ask()
    assert (reply.text, reply.finish) == ("a", finish)


@pytest.mark.parametrize("piece", ["x", "a long piece " * 50])
def test_an_endless_stream_is_cut_off(server, chat, piece):
    server.say(Say(piece, end="endless"))
    reply = chat.ask(max_tokens=100)
    assert reply.finish == "length" and len(reply.text) <= 1600 + len(piece)
    assert server.hung_up.wait(10)


def test_hanging_up_resets_the_connection(stack):
    """A server that is blocked in a write notices nothing less."""
    listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    connection = stack.enter_context(closing(HttpConnection(url, None, 20)))
    with closing(connection.stream(url, {}, 20)) as events:
        next(events)
        line = stack.enter_context(listener.accept()[0])
        line.sendall(b'HTTP/1.1 200 OK\r\n\r\ndata: {"said": 1}\n')
        assert next(filter(None, events)) == {"said": 1}
    watcher = select.poll()
    watcher.register(line, select.POLLERR)
    assert watcher.poll(10_000)


@pytest.mark.parametrize(
    "answer", [Say(end="pings"), Say("a", end="pings"), Say("a", end="hang"), Say(delay=60)]
)
def test_silence_pauses_whatever_the_pings(server, connect, answer):
    server.say(answer)
    with pytest.raises(Paused, match="--timeout"):
        connect(server.url, timeout=0.1).ask()
    assert len(server.requests) == 1


def test_a_long_prompt_earns_time_before_the_first_token(server, connect):
    server.say(Say("late", delay=0.7))
    assert connect(server.url, timeout=0.5).ask("word " * 200).text == "late"


def test_enough_hangs_up_once_the_reasoning_is_over(server, chat):
    server.say(Say(f"<think>{DRAFT}</think>\n{FINAL}", end="pings"))
    reply = chat.ask(enough=fenced)
    assert (reply.text.strip(), reply.finish) == (FINAL.strip(), "enough")
    assert server.hung_up.wait(10)


def test_enough_is_not_satisfied_by_a_draft_before_a_lone_tag(server, chat):
    server.say(f"Perhaps\n{DRAFT}No, that is wrong, let me see.\n</think>\n{FINAL}")
    reply = chat.ask(enough=fenced)
    assert reply.text.strip() == FINAL.strip() and DRAFT in reply.reasoning


def test_what_follows_enough_is_dropped(server, chat):
    server.say(Say(FINAL + " " * 16 + DRAFT, finish="length"))
    reply = chat.ask(enough=fenced)
    assert (reply.text.strip(), reply.finish) == (FINAL.strip(), "enough")


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning", "thinking"])
def test_reasoning_is_read_under_each_name(server, chat, field):
    server.say(stream({field: DRAFT, "content": None}, {"content": FINAL}))
    reply = chat.ask()
    assert (reply.reasoning, reply.text) == (DRAFT, FINAL)


def test_json_filed_under_reasoning_counts_only_for_a_schema(server, chat):
    server.respond = lambda body: Say(reasoning='{"cells": []}')
    assert chat.ask(schema={"type": "object"}).text == '{"cells": []}'
    assert chat.ask().text == ""


def test_a_call_filed_under_reasoning_is_a_call(server, chat):
    server.say(Say(reasoning='I should look. <tool_call>{"name": "read"}</tool_call>'))
    reply = chat.ask(tools=TOOLS)
    assert (reply.reasoning, reply.tool_calls) == ("I should look.", (ToolCall("read", "{}"),))


def part(name=None, arguments=None, **keys):
    return keys | {"function": {"name": name, "arguments": arguments}}


A, B = '{"path": "a"}', '{"path": "b"}'


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([part("read", "", index=0, id="1"), part(None, A[:4], index=0), part(None, A[4:], index=0)], [A]),
        ([part("read", {"path": "a"}, id="")], [A]),
        ([part("read", A[:4], index=0), part("read", A[4:], index=0)], [A]),
        ([part("read", A, index=0), part("read", B, index=0)], [A, B]),
        ([part("read", A), part("read", B)], [A, B]),
        ([part("read", index=0), part("read", B, index=1), part(None, A, index=0)], [A, B]),
        ([part("read", '{"path": ')], ['{"path": ']),
    ],
    ids=["pieces", "object", "name-repeated", "same-index", "no-index", "interleaved", "broken"],
)
def test_tool_calls_are_read_however_they_are_sent(server, chat, parts, expected):
    server.say(stream(*({"tool_calls": [part]} for part in parts), finish="tool_calls"))
    reply = chat.ask(tools=TOOLS)
    assert reply.tool_calls == tuple(ToolCall("read", arguments) for arguments in expected)
    assert reply.finish == "stop" and server.requests[0]["tools"] == list(TOOLS)


def test_mistyped_events_are_passed_over(server, chat):
    odd = [{"choices": 3}, {"choices": [None]}, {"choices": [{"delta": {"content": 1, "tool_calls": "x"}}]}]
    server.say(Raw([*odd, {"usage": {"prompt_tokens": "9"}}, *stream({"content": "fine"}).body]))
    assert chat.ask().text == "fine"
