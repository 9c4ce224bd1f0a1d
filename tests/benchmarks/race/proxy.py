"""A proxy that passes every request on, and counts the tokens of those that reach the model."""

import http.client
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer, ThreadingUnixStreamServer
from urllib.parse import urlsplit

_ASKS_THE_MODEL = ("/completions", "/completion", "/infill", "/api/chat", "/api/generate")
_TEXTS = ("content", "reasoning_content", "thinking", "response", "text")


@dataclass
class Count:
    input: int = 0
    output: int = 0
    """The server's own count, or else the pieces that it streamed."""
    by_sample: dict = field(default_factory=dict)

    def take(self, line):
        try:
            event = json.loads(line.removeprefix(b"data:"))
        except ValueError:
            return
        if isinstance(event, list):  # llama.cpp's own endpoints answer so for several samples.
            for sample in event:
                self.take(json.dumps(sample).encode())
            return
        timings, usage = event.get("timings") or {}, event.get("usage") or {}
        if usage:  # With several samples, llama.cpp's is that of one.
            self.input = usage["prompt_tokens"]
            self.output = max(usage["completion_tokens"], sum(self.by_sample.values()))
        elif timings:
            self.by_sample[(event.get("choices") or [event])[0].get("index", 0)] = timings["predicted_n"]
            self.input = timings["prompt_n"] + timings.get("cache_n", 0)
            self.output = sum(self.by_sample.values())
        elif "eval_count" in event:  # Ollama's own API
            self.input, self.output = event.get("prompt_eval_count", 0), event["eval_count"]
        else:
            choice = (event.get("choices") or [event])[0]
            delta = choice.get("delta") or choice.get("message") or choice
            self.output += any(delta.get(key) for key in _TEXTS)


class Proxy:
    """For one run of one tool. It listens on a loopback port, and on a socket file for sandboxed peers."""

    def __init__(self, url, key, socket_file, *, llama, port=0):
        self.upstream, self.key, self.llama = urlsplit(url), key, llama
        self.socket_file, self.counts, self.open = socket_file, [], set()
        self._listeners = [
            _Listener(("127.0.0.1", port), _Handler),
            ThreadingUnixStreamServer(str(socket_file), _Handler),
        ]
        self.port = self._listeners[0].server_address[1]
        self.url = f"http://127.0.0.1:{self.port}{self.upstream.path}"
        for listener in self._listeners:
            listener.proxy, listener.daemon_threads = self, True
            threading.Thread(target=listener.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        """Hangs up on the server too, so that it does not write on for a tool that was killed."""
        for listener in self._listeners:
            listener.shutdown()
            listener.server_close()
        for line in list(self.open):
            with suppress(OSError):
                line.shutdown(socket.SHUT_RDWR)


class _Listener(ThreadingTCPServer):
    allow_reuse_address = True


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        proxy, count = self.server.proxy, None
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith(_ASKS_THE_MODEL):
            proxy.counts.append(count := Count())
            body = json.dumps(_asking_for_counts(json.loads(body), proxy.llama)).encode()
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {proxy.key}"} if proxy.key else {}
        kind = http.client.HTTPSConnection if proxy.upstream.scheme == "https" else http.client.HTTPConnection
        upstream, line = kind(proxy.upstream.netloc), None
        try:
            with suppress(OSError, http.client.HTTPException):
                upstream.connect()
                proxy.open.add(line := upstream.sock)
                upstream.request(self.command, self.path, body or None, headers)
                with upstream.getresponse() as response:
                    self._pass_on(response, count)
        finally:
            proxy.open.discard(line)
            upstream.close()

    do_POST = do_GET

    def _pass_on(self, response, count):
        kind = response.getheader("Content-Type", "")
        self.send_response(response.status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        for piece in [response.read()] if kind.startswith("application/json") else response:
            if count:
                count.take(piece)
            self.wfile.write(piece)


def _asking_for_counts(body, llama):
    if not body.get("stream"):
        return body
    return body | {"stream_options": {"include_usage": True}} | ({"timings_per_token": True} if llama else {})
