"""From a response's bytes to JSON events: server-sent events, JSON lines, or one plain document."""

from collections.abc import Iterable, Iterator, Mapping

from hornet_pipeline.model.faults import Cause, Fault, raise_if_error, refusal
from hornet_pipeline.model.json_fields import Json, parsed

DONE: Json = {"done": True}
"""Stands for `data: [DONE]`."""

_LARGEST = 8_000_000


def events(status: int, headers: Mapping[str, str], chunks: Iterable[bytes]) -> Iterator[Json]:
    """The content type is not consulted: small servers get it wrong."""
    rest = bytearray()
    streamed = False
    for line in _lines(chunks):
        name, _, data = line.partition(b":")
        if status != 200 or rest:
            rest += line + b"\n"
            _bound(rest)
        elif name == b"data" and data.strip() == b"[DONE]":
            yield DONE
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
        _bound(pending)
    yield pending


def _bound(data: bytes | bytearray) -> None:
    if len(data) > _LARGEST:
        raise Fault(Cause.OTHER, f"sent over {_LARGEST // 1_000_000} MB that is not a chat reply")
