"""A model server that says what a test tells it to.

with ScriptedServer() as server:
    server.say("first reply", Say("second", finish="length"), Say("busy", status=503))
    ...  # point Hornet at server.url
    assert "double" in server.prompts[0]
"""

import json
import math
import re
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer


@dataclass(frozen=True)
class Say:
    """One reply. A plain string means Say(string)."""

    text: str = ""
    finish: str = "stop"
    reasoning: str = ""
    tool_calls: tuple = ()
    """Pairs of name and arguments, the latter a dict or JSON text."""
    status: int = 200
    """With any other status, `text` is the error's message."""
    end: str = "done"
    """After the text. `cut`: a clean end with no finish signal. `lost`: the connection drops.
    `endless`: the text repeats for ever. `pings`: only keep-alives follow. `hang`: nothing follows.
    `trickle`: a dot at a time, until `trickle_ends` is set."""
    delay: float = 0
    """Seconds before the first byte."""
    streamed: bool = True
    piece: int = 16
    """Characters in each event of the stream."""
    usage: bool | int = True
    """False reports none; a number is the count of prompt tokens to report."""
    likeliest: dict | None = None
    """Tokens and their probabilities. With these, the text is one token."""


@dataclass(frozen=True)
class Raw:
    """An answer given literally: a dict is JSON, a list is a stream of events, bytes are themselves."""

    body: dict | list | bytes
    status: int = 200
    headers: tuple = ()
    content_type: str = "text/plain"
    """Of bytes."""


class ScriptedServer:
    """With no `pages` it has only POST /v1/chat/completions, and takes any model name.

    `pages` maps other paths to what they answer: a dict, a Raw, or a function of the request's body.
    """

    def __init__(self, pages=None, chat_path="/v1/chat/completions", can=()):
        self.can = set(can)
        """What the model shows when it is probed: see support/probed.py. None leaves probes to the script."""
        self.probes = []
        self.pages = dict(pages or {})
        self.chat_path = chat_path
        self.respond = None
        """A function from a chat request's body to its reply, used when the queue is empty."""
        self.requests = []
        self.hits = []
        """The method, path and headers of every request."""
        self.hung_up = threading.Event()
        """Set once a client leaves in the middle of a reply."""
        self.stopping = threading.Event()
        self.trickle_ends = threading.Event()
        self._queue = deque()
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self.port = self._http.server_address[1]
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.root}/v1"

    @property
    def prompts(self):
        return [
            "\n".join(message["content"] for message in body.get("messages", ())) for body in self.requests
        ]

    def say(self, *replies):
        self._queue.extend(replies)
        return self

    def reply_to(self, body):
        from support import probed

        if self.can is not None and probed.is_probe(body):
            self.probes.append(body)
            return probed.answer(body, self.can)
        self.requests.append(body)
        if self._queue:
            return self._queue.popleft()
        return self.respond(body) if self.respond else Say("the script has no more replies", status=410)

    def stop(self):
        if not self.stopping.is_set():
            self.stopping.set()
            with suppress(OSError):  # A connection wakes the listener, so that it need not poll.
                socket.create_connection(("127.0.0.1", self.port)).close()
            self._thread.join()
            self._http.server_close()

    def _serve(self):
        while not self.stopping.is_set():
            self._http.handle_request()

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *error):
        self.stop()


class _Listener(ThreadingTCPServer):
    daemon_threads = True


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.script = self.server.script
        try:
            self.handle_one_request()
        except ConnectionError:
            self.script.hung_up.set()

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        size = int(self.headers.get("Content-Length", 0))
        sent = self.rfile.read(size)
        if len(sent) < size:
            raise ConnectionResetError
        body = json.loads(sent or "null")
        self.script.hits.append((self.command, self.path, self.headers))
        if (body or {}).get("_debug_render_only"):
            texts = [message["content"] for message in body["messages"]]
            reply = {"_debug_info": {"rendered_template": f"<user>{''.join(texts)}<assistant>"}}
        elif self.command == "POST" and self.path in (self.script.chat_path, "/infill", "/api/generate"):
            reply = self.script.reply_to(body)
        else:
            reply = self.script.pages.get(self.path, Raw(b"not found", 404))
            reply = reply(body) if callable(reply) else reply
        if isinstance(reply, str | Say):
            self._say(Say(reply) if isinstance(reply, str) else reply, body)
        else:
            self._raw(reply if isinstance(reply, Raw) else Raw(reply))

    do_POST = do_GET

    def _raw(self, raw):
        if isinstance(raw.body, list):
            self._begin(200, "text/event-stream")
            for event in raw.body:
                self._event(event)
        elif isinstance(raw.body, dict):
            self._begin(raw.status, "application/json", raw.headers)
            self._write(json.dumps(raw.body, indent=1).encode())
        else:
            self._begin(raw.status, raw.content_type, raw.headers)
            if raw.body:
                self._write(raw.body)
        self._write(b"")

    def _say(self, say, body):
        if self.script.stopping.wait(say.delay):
            return
        head = {"model": body.get("model", "scripted")}
        calls = [_call(index, *call) for index, call in enumerate(say.tool_calls)]
        finish = "tool_calls" if calls and say.finish == "stop" else say.finish
        if say.status != 200:
            self._raw(Raw({"error": {"message": say.text}}, say.status))
        elif say.streamed:
            self._stream(say, head, calls, finish, _usage(say, body))
        else:
            message = {"content": say.text, "reasoning_content": say.reasoning, "tool_calls": calls}
            choices = [{"message": message, "finish_reason": finish}]
            self._raw(Raw(head | {"choices": choices} | _usage(say, body)))

    def _stream(self, say, head, calls, finish, usage):
        def send(delta, finish=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish}
            if say.likeliest and delta.get("content"):
                choice["logprobs"] = {"content": [logprobs(say.text, say.likeliest)]}
            self._event(head | {"choices": [choice]})

        self._begin(200, "text/event-stream")
        send({"role": "assistant"})
        for field, text in (("reasoning_content", say.reasoning), ("content", say.text)):
            for start in range(0, len(text), say.piece):
                send({field: text[start : start + say.piece]})
        for call in calls:
            send({"tool_calls": [call]})
        while say.end == "endless" and not self.script.stopping.is_set():
            send({"content": say.text or "and on "})
        while say.end == "pings" and not self.script.stopping.wait(0.02):
            self._write(b": ping\n\n")
            send({"content": ""})
        while say.end == "trickle" and not (
            self.script.trickle_ends.is_set() or self.script.stopping.wait(0.3)
        ):
            send({"content": "."})
        if say.end == "hang":
            self.script.stopping.wait()
        if say.end in ("done", "trickle"):
            send({}, finish)
            self._event(head | {"choices": []} | usage)
            self._event("[DONE]")
        if say.end in ("done", "trickle", "cut"):
            self._write(b"")

    def _begin(self, status, content_type, headers=()):
        self.send_response(status)
        framing = (("Content-Type", content_type), ("Transfer-Encoding", "chunked"), ("Connection", "close"))
        for name, value in (*framing, *headers):
            self.send_header(name, value)
        self.end_headers()

    def _event(self, event):
        text = event if isinstance(event, str) else json.dumps(event, ensure_ascii=False)
        self._write(f"data: {text}\n\n".encode(errors="backslashreplace"))

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _call(index, name, arguments):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    function = {"name": name, "arguments": text}
    return {"index": index, "id": f"call{index}", "type": "function", "function": function}


def _usage(say, body):
    if say.usage is False:
        return {}
    counted = sum(len(message["content"]) for message in body.get("messages", ())) // 4
    return {
        "usage": {
            "prompt_tokens": counted if say.usage is True else say.usage,
            "completion_tokens": len(say.reasoning + say.text) // 4,
        }
    }


def logprobs(token, likeliest):
    top = [{"token": other, "logprob": math.log(chance)} for other, chance in likeliest.items()]
    return {"token": token, "logprob": math.log(likeliest[token]), "top_logprobs": top}


def dictated(body, doubts=()):
    """What llama.cpp sends under a grammar that allows one text.

    Each doubt is the text that leads up to a token, the model's own token there, and its probability.
    """
    text = re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), body["grammar"].partition('"')[2][:-1])
    events, written = [], body["messages"][-1]["content"]
    for token in re.findall(r"\n\s*(?= )|\s?(?:\w+|\S)|\s", text):
        own = {other: chance for before, other, chance in doubts if written.endswith(before)}
        chosen = {"content": [logprobs(token, own | {token: 1 - sum(own.values())})]}
        events.append({"choices": [{"index": 0, "delta": {"content": token}, "logprobs": chosen}]})
        written += token
    return Raw([*events, {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}, "[DONE]"])


def samples(*texts):
    """One reply with several choices, whose pieces arrive in turn."""
    events = []
    for start in range(0, max(map(len, texts)), 16):
        for index, text in enumerate(texts):
            events.append({"choices": [{"index": index, "delta": {"content": text[start : start + 16]}}]})
    events += [
        {"choices": [{"index": index, "delta": {}, "finish_reason": "stop"}]} for index in range(len(texts))
    ]
    return Raw([*events, {"choices": [], "usage": {"prompt_tokens": 900, "completion_tokens": 60}}, "[DONE]"])
