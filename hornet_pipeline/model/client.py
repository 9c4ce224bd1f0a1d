"""The client for a model server: it learns the server's ways, and retries what may pass."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import replace

from hornet_pipeline.errors import BadInput, Paused, ServerAway
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.model import request_body, servers, tokens
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.exchange import PromptTooLong, Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.request_body import Feature
from hornet_pipeline.model.servers import Kind, Served, Server
from hornet_pipeline.model.streaming import Reader, patience, read_stream

RETRY_DELAYS = (0.2, 0.5, 1.0)
RATE_LIMIT_DELAYS = (1.0, 2.0, 4.0, 8.0, 15.0, 30.0, 60.0)
"""Most limits count by the minute."""
LOADING_DELAY = 0.5
_MAY_PASS = (Cause.TRANSIENT, Cause.SILENCE, Cause.LOADING, Cause.RATE_LIMIT)
_REMEDIES = {
    Cause.KEY: "Set HORNET_API_KEY to its key.",
    Cause.PATH: "Check --base-url; it usually ends in /v1.",
    Cause.SILENCE: "If it is only slow, raise --timeout.",
    Cause.LOADING: "Wait until it has loaded, or raise --timeout.",
    Cause.TOOLS: "Use --protocol text.",
    Cause.QUOTA: "Add credit to the account, then: hornet resume",
    Cause.RATE_LIMIT: "Wait for its rate limit to pass, or lower --jobs, then: hornet resume",
    Cause.TRANSIENT: "Check that it is running, and that --base-url is right.",
}


class Client:
    def __init__(
        self,
        connection: HttpConnection,
        wanted_window: int,
        report: Reporter,
        from_manifest: Collection[str] = (),
    ) -> None:
        """`from_manifest` are the models that a manifest names, and the user does not."""
        self._from_manifest = from_manifest
        self._connection = connection
        self._wanted_window = wanted_window
        self._report = report
        self._server: Server | None = None
        self._models: dict[str | None, Served] = {}
        self._refused: defaultdict[str | None, set[Feature]] = defaultdict(set)

    def window(self, name: str | None) -> int | None:
        return self._known(name).window

    def ask_for_window(self, tokens: int) -> None:
        self._wanted_window = max(self._wanted_window, tokens)

    def takes_tools(self, name: str | None) -> bool:
        return self._known(name).takes_tools

    def is_known(self, name: str | None) -> bool:
        self._known(name)
        return self._server is not None and self._server.kind is not Kind.OTHER

    def thinks(self, name: str | None) -> bool:
        model = self._known(name)
        return model.thinks or model.always_thinks

    def continues(self, name: str | None) -> bool:
        model = self._known(name)
        return self._server is not None and request_body.continues(self._server, model, (), think=False)

    def is_small(self, name: str | None) -> bool:
        return self._known(name).is_small

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        without = set(self._refused[request.model])
        retries = _Retries(self._connection, self._report)
        while True:
            try:
                reply = self._ask(request, enough, without)
            except Fault as fault:
                if not self._adapt(fault, request, without):
                    retries.wait_or_pause(fault)
                if fault.cause is Cause.LOADING:
                    self._server = None
                    self._models.clear()
                continue
            if request.effort and Feature.EFFORT in without - self._refused[request.model]:
                self._report(Note(f"The model server refuses --thinking {request.effort} for this model."))
            # A refused schema says nothing about the next one.
            self._refused[request.model] = without - {Feature.SCHEMA}
            return reply

    def close(self) -> None:
        self._connection.close()

    def _ask(self, request: Request, enough: Callable[[str], bool] | None, without: set[Feature]) -> Reply:
        server, model = self._locate(request.model)
        was_started = bool(request.opening)
        request = _as_sent(request, server, model, without)
        if was_started and not request.opening:
            enough = None
        if model.window and tokens.at_least(request.contents) > model.window:
            raise PromptTooLong(model.window)
        url, body = request_body.chat(server, model, request, without)
        at_first, later = patience(request, server.kind, self._connection.timeout)
        with closing(self._connection.stream(url, body, at_first)) as events:
            reply = read_stream(events, Reader(request, enough, model, self._report), at_first, later)
        if not model.loaded and server.kind in (Kind.LM_STUDIO, Kind.LLAMA_SERVER):
            # A model that this request loaded has a window only now.
            with suppress(Fault, BadInput):
                now = servers.identify(self._connection)
                model = servers.examine(self._connection, now, now.choose(model.name))
                self._models[request.model] = model
        if _overflowed(server.kind, model.window, request.contents, reply):
            raise PromptTooLong(model.window)
        written = reply.reasoning + reply.text + "".join(c.name + c.arguments for c in reply.tool_calls)
        if reply.finish == "cut" and not written:
            raise Fault(Cause.TRANSIENT, "answered without a reply")
        return replace(
            reply,
            model=reply.model or model.name,
            input_tokens=reply.input_tokens or tokens.estimate(request.prompt),
            output_tokens=reply.output_tokens or tokens.estimate(written + reply.malformed),
            malformed=self._connection.quotable(reply.malformed),
        )

    def _adapt(self, fault: Fault, request: Request, without: set[Feature]) -> bool:
        """Whether the request, changed, is worth sending at once. Raises what only the caller can mend."""
        server, name = self._server, request.model
        if server is None:
            return False
        if fault.cause is Cause.OVERFLOW:
            model = self._locate(name)[1]
            if fault.window and fault.window != model.window:
                # An Ollama that runs a smaller window than it was asked for will not run a larger one.
                self._models[name] = replace(model, window=fault.window, trained=fault.window)
            raise PromptTooLong(fault.window or model.window) from None
        if fault.cause is Cause.MODEL and self._models[name].name not in server.models:
            raise server.wrong_name(name) from None
        other_url = self._connection.address.bases[-1]
        if fault.cause is Cause.PATH and server.url != other_url and not server.served:
            self._server = replace(server, url=other_url)
            return True
        suspects = {
            Cause.SYSTEM_ROLE: [Feature.SYSTEM_ROLE],
            Cause.REQUEST: request_body.suspects(fault.message),
        }
        for feature in suspects.get(fault.cause, ()):
            if self._url_and_body(request, without | {feature}) != self._url_and_body(request, without):
                without.add(feature)
                return True
        return False

    def _url_and_body(self, request: Request, without: set[Feature]) -> tuple[str, Json]:
        server, model = self._locate(request.model)
        return request_body.chat(server, model, _as_sent(request, server, model, without), without)

    def _known(self, name: str | None) -> Served:
        try:
            return self._locate(name)[1]
        except Fault:
            return Served(name or "")  # The request that follows will retry, and report the cause.

    def _locate(self, name: str | None) -> tuple[Server, Served]:
        if self._server is None:
            self._server = servers.identify(self._connection)
        if name not in self._models:
            self._models[name] = servers.examine(self._connection, self._server, self._server.choose(name))
        model = self._models[name]
        if model.host and (name is None or name in self._from_manifest):
            raise BadInput(
                f"{model.name} would send your code to {model.host}, which only you can choose. "
                "Name it with --model, or under `hosted_models` in your config file."
            )
        if self._server.kind is Kind.OLLAMA:
            # Another size would reload the model, so a larger one in force is kept.
            window = max(self._wanted_window, model.window or 0)
            model = replace(model, window=min(window, model.trained or window))
        return self._server, model


def _as_sent(request: Request, server: Server, model: Served, without: set[Feature]) -> Request:
    if request.opening and not request_body.continues(server, model, without, request.think):
        return replace(request, opening="", stop=(), dictation="")
    most = min(request.most_tokens or request.max_tokens, request.max_tokens)
    return replace(request, messages=request.brief or request.messages, max_tokens=most)


def _overflowed(kind: Kind, window: int | None, prompt: str, reply: Reply) -> bool:
    """Whether a reply that came with no error shows that the prompt did not fit."""
    if window and max(tokens.at_least(prompt), reply.input_tokens) >= window:
        return True
    tight = window is not None and tokens.at_most(prompt) > window
    # Tokens that were written and not shown are hidden reasoning.
    has_written = (
        reply.text or reply.reasoning or reply.tool_calls or reply.malformed or reply.output_tokens > 1
    )
    if tight and not has_written:
        return True
    if kind is Kind.OLLAMA and not (tight and window and reply.input_tokens > window * 0.4):
        return False  # Some versions leave cached tokens out of the count. A cut leaves half the window.
    return tokens.looks_cut(prompt, reply.input_tokens)


class _Retries:
    """Waits out those faults of one request that may pass, and names the remedy for the rest."""

    def __init__(self, connection: HttpConnection, report: Reporter) -> None:
        self._connection = connection
        self._report = report
        self._delays = {Cause.TRANSIENT: iter(RETRY_DELAYS), Cause.RATE_LIMIT: iter(RATE_LIMIT_DELAYS)}
        self._first_seen: dict[Cause, float] = {}

    def wait_or_pause(self, fault: Fault) -> None:
        """Returns when it is time for another try."""
        address = self._connection.address.shown
        said = f"The model server at {address} {self._connection.quotable(fault.message)}".rstrip(".")
        is_first = fault.cause not in self._first_seen
        waited = time.monotonic() - self._first_seen.setdefault(fault.cause, time.monotonic())
        delay = self._delay(fault, self._connection.timeout - waited)
        if delay is None:
            stop = ServerAway if fault.cause in _MAY_PASS else Paused
            raise stop(f"{said}. {_REMEDIES.get(fault.cause, '')}".strip()) from None
        if is_first and fault.cause is Cause.LOADING:
            self._report(Note("The model server is loading its model. Waiting."))
        elif is_first:
            self._report(Note(f"{said}. Trying again."))
        self._connection.cancellation.sleep(delay)

    def _delay(self, fault: Fault, time_left: float) -> float | None:
        if fault.cause is Cause.LOADING:
            return LOADING_DELAY if time_left > 0 else None
        if fault.cause not in self._delays:
            return None
        delay = next(self._delays[fault.cause], None)
        if delay is None:
            return None
        if fault.cause is Cause.RATE_LIMIT:
            return min(max(delay, fault.retry_after), time_left) if time_left > 0 else None
        return max(delay, min(fault.retry_after, self._connection.timeout))
