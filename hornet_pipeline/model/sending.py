"""One try at a request, by the means that the server has."""

import time
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import dataclass, field, replace

from hornet_pipeline.events import Reporter, silent
from hornet_pipeline.model import dictation, request_body
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.exchange import Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json, text_at
from hornet_pipeline.model.request_body import Feature
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.streaming import Reader, patience, read_stream


@dataclass
class Sender:
    connection: HttpConnection
    server: Server
    model: Served
    without: Collection[Feature]
    show: Reporter
    _rendered: str = field(default="", init=False)

    def send(self, request: Request, enough: Callable[[str], bool] | None) -> Reply:
        if request.dictation and not self.model.can.obeys_grammar and Feature.DICTATION not in self.without:
            return self._dictate_by_correcting(request)
        return self._read(request, Reader(request, enough, self.model, self.show))

    def _read(self, request: Request, reader: Reader) -> Reply:
        url, body = request_body.url_and_body(self.server, self.model, request, self.without)
        if self.server.kind is Kind.OLLAMA and request.opening and not request.gap:
            body = request_body.as_raw_prompt(body, self._render(url, body))
            url = f"{self.server.root}/api/generate"
        at_first, later = patience(request, self.server.kind, self.connection.timeout)
        with closing(self.connection.stream(url, body, at_first)) as events:
            return read_stream(events, reader, at_first, later)

    def _render(self, url: str, body: Json) -> str:
        if not self._rendered:
            shown = self.connection.get_json(url, request_body.for_rendering(body))
            self._rendered = text_at(shown, "_debug_info", "rendered_template")
        if not self._rendered:
            raise Fault(Cause.REQUEST, "does not show its prompts")
        return self._rendered

    def _dictate_by_correcting(self, request: Request) -> Reply:
        whole, replies, started = request.opening + request.dictation, [], time.monotonic()

        def has_departed(text: str) -> bool:
            return text == whole or not whole.startswith(text)

        def write(start: str) -> list[dictation.Choice]:
            part = replace(request, opening=request.opening + start)
            reader = Reader(part, has_departed, self.model, silent)
            replies.append(self._read(part, reader))
            return reader.first.choices

        choices = dictation.by_correcting(request.dictation, write)
        return replace(
            replies[0],
            text=whole,
            finish="stop",
            output_tokens=len(choices),
            seconds=time.monotonic() - started,
            alternatives=dictation.alternatives(request.dictation, choices),
        )
