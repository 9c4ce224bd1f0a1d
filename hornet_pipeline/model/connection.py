"""HTTP to one model server. Every httpx error becomes a `Fault` here."""

import json
import queue
import re
import socket
import struct
import sys
import threading
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.errors import BadInput
from hornet_pipeline.model.address import Address
from hornet_pipeline.model.faults import Cause, Fault, raise_if_error, refusal
from hornet_pipeline.model.json_fields import Json, parsed

if TYPE_CHECKING:
    import httpx

_CONNECT_SECONDS = 5
_TICK_SECONDS = 0.1
_FOR_EVER = 1_000_000  # Sockets reject timeouts not far beyond this.
_LARGEST = 8_000_000


class HttpConnection:
    def __init__(
        self, base_url: str, api_key: str | None, timeout: float, cancellation: Cancellation | None = None
    ) -> None:
        """`timeout` is how long the server may stay silent, and may be infinite."""
        self.timeout = timeout
        self.cancellation = cancellation or Cancellation()
        self.address = Address.parse(base_url)
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BadInput("HORNET_API_KEY holds a character that no key has. Copy the key again.")
        self._http: httpx.Client | None = None

    def get_json(self, url: str, body: Json | None = None) -> Json | None:
        """A page about the server, or None if it has no such page."""
        import httpx

        try:
            response = self._client().request("POST" if body else "GET", url, json=body)
        except (httpx.ConnectError, httpx.TimeoutException, httpx.ProxyError) as error:
            raise self._fault(error) from None
        except httpx.HTTPError:
            return None
        page = parsed(response.content)
        if response.status_code == 503:
            fault = refusal(503, response.text, page)
            if fault.cause is Cause.LOADING:
                raise fault
        return page if response.status_code == 200 else None

    def stream(self, url: str, body: Json, patience: float) -> Generator[Json, None, None]:
        """The reply's events, with an empty one at each tick while nothing arrives.

        A thread does the reading, so that the caller's clock and Ctrl-C work on every system
        however long a read blocks. Closing the generator hangs up, which stops the server's work.
        """
        import httpx

        client = self._client()
        request = client.build_request(
            "POST",
            url,
            content=json.dumps(body, ensure_ascii=False).encode(errors="replace"),
            headers={"Content-Type": "application/json"},
            timeout=_limits(patience + 1),
        )
        inbox: queue.SimpleQueue[Json | Exception | None] = queue.SimpleQueue()
        leaving = threading.Event()
        sockets: list[socket.socket] = []

        def chunks(response: httpx.Response) -> Iterator[bytes]:
            for chunk in response.iter_bytes():
                if leaving.is_set():
                    return
                yield chunk

        def read() -> None:
            try:
                with closing(client.send(request, stream=True)) as response:
                    sockets.append(response.extensions["network_stream"].get_extra_info("socket"))
                    for event in _events(response.status_code, response.headers, chunks(response)):
                        inbox.put(event)
                inbox.put(None)
            except Exception as error:
                inbox.put(self._fault(error) if isinstance(error, httpx.HTTPError) else error)

        threading.Thread(target=read, daemon=True).start()
        try:
            while True:
                self.cancellation.check()
                try:
                    item = inbox.get(timeout=_TICK_SECONDS)
                except queue.Empty:
                    item = {}
                if item is None:
                    return
                if isinstance(item, Exception):
                    raise item
                yield item
        finally:
            for connection in sockets:
                _hang_up(connection)
            leaving.set()

    def quotable(self, text: str) -> str:
        """A server's words as one short line, without the key, which some servers echo."""
        if self._key:
            # A placeholder key such as "x" must not eat the letters of other words.
            edge = r"\b" if len(self._key) < 8 and self._key.isalnum() else ""
            text = re.sub(edge + re.escape(self._key) + edge, "[key]", text)
        line = "".join(filter(str.isprintable, " ".join(text.split())))
        # The cause may come last, after all that the model wrote.
        return line if len(line) <= 400 else f"{line[:250]} ... {line[-145:]}"

    def close(self) -> None:
        if self._http:
            self._http.close()
            self._http = None

    def _client(self) -> "httpx.Client":
        import httpx

        if self._http is None:
            secure = self.address.shown.startswith("https:")
            try:
                self._http = httpx.Client(
                    headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                    auth=self.address.login,
                    timeout=_limits(self.timeout),
                    # Unlike trust_env=False, a transport of our own skips proxies but keeps SSL_CERT_FILE.
                    transport=httpx.HTTPTransport(verify=secure) if self.address.local else None,
                )
            except (ValueError, ImportError, httpx.InvalidURL):
                raise Fault(
                    Cause.OTHER,
                    "cannot be reached through the proxy in the environment. "
                    "Set HTTPS_PROXY or ALL_PROXY to an http:// proxy, or unset them",
                ) from None
            except OSError as error:
                raise Fault(Cause.OTHER, f"cannot be verified: SSL_CERT_FILE gives {error}") from None
        return self._http

    def _fault(self, error: "httpx.HTTPError") -> Fault:
        import httpx

        reason = str(error).rstrip(".") or type(error).__name__
        if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
            return Fault(Cause.TRANSIENT, f"cannot be reached: {reason}")
        if isinstance(error, httpx.TimeoutException):
            return Fault(Cause.SILENCE, "stayed silent for too long")
        return Fault(Cause.TRANSIENT, f"dropped the connection: {reason}")


def _hang_up(connection: socket.socket) -> None:
    """Wakes the reading thread, whose closing then resets the connection.

    A server that is blocked in a write never notices an orderly close, and would go on generating.
    """
    no_lingering = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _limits(silence: float) -> "httpx.Timeout":
    import httpx

    return httpx.Timeout(silence if silence < _FOR_EVER else None, connect=_CONNECT_SECONDS)


def _events(status: int, headers: Mapping[str, str], chunks: Iterable[bytes]) -> Iterator[Json]:
    """Of server-sent events, JSON lines or one document. Small servers get the content type wrong."""
    rest = bytearray()
    streamed = False
    for line in _lines(chunks):
        name, _, data = line.partition(b":")
        if status != 200 or rest:
            rest += line + b"\n"
            _refuse_if_huge(rest)
        elif name == b"data" and data.strip() == b"[DONE]":
            yield {"done": True}  # as Ollama says it
            return
        elif name == b"error":
            raise refusal(200, data.decode(errors="replace"), {"error": parsed(data)})
        elif (event := parsed(data if name == b"data" else line)) is not None:
            streamed = True
            raise_if_error(event)
            yield event
        elif name == b"data" and data.lstrip().startswith(b"{"):
            raise Fault(Cause.TRANSIENT, "sent a broken piece of its reply")
        elif name.strip() not in (b"", b"data", b"event", b"id", b"retry"):
            rest += line + b"\n"
    body = rest.decode(errors="replace")
    if status != 200:
        where = f"moved to {headers['location']}" if "location" in headers else body
        raise refusal(status, where, parsed(body), headers.get("retry-after", ""))
    if (document := parsed(body)) is not None:
        raise_if_error(document)
        yield document
    elif rest and not streamed and not body.startswith("{"):
        raise Fault(Cause.PATH, f"answered with something other than a chat reply: {body}")
    elif rest or ("content-length" not in headers and "transfer-encoding" not in headers):
        # With neither header, a dropped connection looks like the end of the body.
        raise Fault(Cause.TRANSIENT, "dropped the connection in the middle of a reply")


def _lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Splits bytes, not text: httpx's own splitter also breaks at U+2028, which JSON may hold."""
    pending = b""
    for chunk in chunks:
        *lines, pending = (pending + chunk).split(b"\n")
        yield from lines
        _refuse_if_huge(pending)
    yield pending


def _refuse_if_huge(data: bytes | bytearray) -> None:
    if len(data) > _LARGEST:
        raise Fault(Cause.OTHER, f"sent over {_LARGEST // 1_000_000} MB that is not a chat reply")
