"""The client for a model server: it learns the server's ways, and retries what may pass."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace

from hornet_pipeline.errors import BadInput, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model import dialects, servers, tokens
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.dialects import Feature
from hornet_pipeline.model.exchange import PromptTooLong, Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.streaming import first_wait, read_stream

RETRY_DELAYS = (0.2, 0.5, 1.0)
_LOADING_DELAY = 0.5
_REMEDIES = {
    Cause.KEY: "Set HORNET_API_KEY to its key.",
    Cause.PATH: "Check --base-url; it usually ends in /v1.",
    Cause.SILENCE: "If it is only slow, raise --timeout.",
    Cause.LOADING: "Wait until it has loaded, or raise --timeout.",
    Cause.TOOLS: "Use --protocol text.",
    Cause.TRANSIENT: "Check that it is running, and that --base-url is right.",
}


class Client:
    def __init__(self, connection: HttpConnection, wanted_window: int, report: Reporter) -> None:
        self._connection = connection
        self._wanted_window = wanted_window
        self._report = report
        self._server: Server | None = None
        self._models: dict[str | None, Served] = {}
        self._refused: defaultdict[str | None, set[Feature]] = defaultdict(set)

    def window(self, name: str | None) -> int | None:
        try:
            return self._locate(name)[1].window
        except Fault:
            return None  # The request that follows will retry, and report the cause.

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        without = set(self._refused[request.model])
        delays = iter(RETRY_DELAYS)
        loading_since = None
        while True:
            try:
                reply = self._ask(request, enough, without)
            except Fault as fault:
                if self._adapt(fault, request, without):
                    continue
                address = self._connection.address.shown
                said = f"The model server at {address} {self._connection.quotable(fault.message)}"
                if fault.cause is Cause.LOADING:
                    if loading_since is None:
                        loading_since = time.monotonic()
                        self._report(Note("The model server is loading its model. Waiting."))
                    if time.monotonic() - loading_since < self._connection.timeout:
                        time.sleep(_LOADING_DELAY)
                        self._forget()
                        continue
                elif fault.cause is Cause.TRANSIENT and (delay := next(delays, None)) is not None:
                    if delay == RETRY_DELAYS[0]:
                        self._report(Note(f"{said.rstrip('.')}. Trying again."))
                    time.sleep(max(delay, min(fault.retry_after, self._connection.timeout)))
                    continue
                raise Paused(f"{said.rstrip('.')}. {_REMEDIES.get(fault.cause, '')}".strip()) from None
            # A refused schema says nothing about the next one.
            self._refused[request.model] = without - {Feature.SCHEMA}
            return reply

    def close(self) -> None:
        self._connection.close()

    def _ask(self, request: Request, enough: Callable[[str], bool] | None, without: set[Feature]) -> Reply:
        server, model = self._locate(request.model)
        if request.opening and not dialects.continues(server, model, without):
            request, enough = replace(request, opening=""), None
        elif request.brief:
            request = replace(request, messages=request.brief)
        if model.window and tokens.at_least(request.prompt) > model.window:
            raise PromptTooLong(model.window)
        url, body = dialects.chat(server, model, request, without)
        with closing(
            self._connection.stream(url, body, first_wait(self._connection.timeout, request))
        ) as events:
            reply = read_stream(events, request, enough, model, self._connection.timeout, self._report)
        if not model.loaded and server.kind in (Kind.LM_STUDIO, Kind.LLAMA_SERVER):
            model = self._examine_again(request.model) or model
        if _overflowed(server.kind, model.window, request.prompt, reply):
            raise PromptTooLong(model.window)
        written = reply.reasoning + reply.text + "".join(c.name + c.arguments for c in reply.tool_calls)
        if reply.finish == "cut" and not written:
            raise Fault(Cause.TRANSIENT, "answered without a reply")
        return replace(
            reply,
            model=reply.model or model.name,
            input_tokens=reply.input_tokens or tokens.estimate(request.prompt),
            output_tokens=reply.output_tokens or tokens.estimate(written),
        )

    def _adapt(self, fault: Fault, request: Request, without: set[Feature]) -> bool:
        """Whether the request, changed, is worth sending at once. Raises what only the caller can mend."""
        server, name = self._server, request.model
        if server is None:
            return False
        if fault.cause is Cause.OVERFLOW:
            model = self._models[name]
            self._models[name] = replace(model, window=fault.window or model.window)
            raise PromptTooLong(self._models[name].window) from None
        if fault.cause is Cause.MODEL and self._models[name].name not in server.models:
            raise server.wrong_name(name) from None
        if (
            fault.cause is Cause.PATH
            and server.url != self._connection.address.bases[-1]
            and not server.served
        ):
            self._server = replace(server, url=self._connection.address.bases[-1])
            return True
        suspects = {
            Cause.SYSTEM_ROLE: [Feature.SYSTEM_ROLE],
            Cause.REQUEST: dialects.suspects(request, fault.message),
        }
        for feature in suspects.get(fault.cause, ()):
            if feature not in without:
                without.add(feature)
                return True
        return False

    def _locate(self, name: str | None) -> tuple[Server, Served]:
        if self._server is None:
            self._server = servers.identify(self._connection)
        if name not in self._models:
            model = servers.examine(self._connection, self._server, self._server.choose(name))
            if self._server.kind is Kind.OLLAMA:
                # Another size would reload the model, so a larger one in force is kept.
                window = max(self._wanted_window, model.window or 0)
                model = replace(model, window=min(window, model.trained or window))
            self._models[name] = model
        return self._server, self._models[name]

    def _examine_again(self, name: str | None) -> Served | None:
        """A model that the first request loaded has a window only now."""
        with suppress(Fault, BadInput):
            server = servers.identify(self._connection)
            self._models[name] = servers.examine(
                self._connection, server, server.choose(self._models[name].name)
            )
            return self._models[name]
        return None

    def _forget(self) -> None:
        self._server = None
        self._models.clear()


def _overflowed(kind: Kind, window: int | None, prompt: str, reply: Reply) -> bool:
    """Whether a reply that came with no error shows that the prompt did not fit."""
    tight = window is not None and tokens.at_most(prompt) > window
    if window and max(tokens.at_least(prompt), reply.input_tokens) >= window:
        return True
    if tight and not (reply.text or reply.reasoning or reply.tool_calls):
        return True
    # Some Ollama versions leave cached tokens out of the count.
    return (tight or kind is not Kind.OLLAMA) and tokens.looks_cut(prompt, reply.input_tokens)
