"""The client for a model server: it learns the server's ways, and retries what may pass."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from hornet_pipeline.errors import BadInput, Paused, ServerAway
from hornet_pipeline.events import Note, Reporter, silent
from hornet_pipeline.model import probing, request_body, servers, tokens
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.exchange import Abilities, Profile, PromptTooLong, Reply, Request
from hornet_pipeline.model.faults import Cause, Fault
from hornet_pipeline.model.json_fields import Json
from hornet_pipeline.model.request_body import Feature
from hornet_pipeline.model.sending import Sender
from hornet_pipeline.model.servers import Kind, Served, Server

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
        known: Abilities | None = None,
    ) -> None:
        """`from_manifest` are the models that a manifest names, and the user does not.

        With `known`, the model is not probed.
        """
        self._from_manifest = from_manifest
        self._connection = connection
        self._wanted_window = wanted_window
        self._report = report
        self._server: Server | None = None
        self._models: dict[str | None, Served] = {}
        self._known = known
        self._abilities: dict[str | None, Abilities] = {}
        self._refused: defaultdict[str | None, set[Feature]] = defaultdict(set)

    def window(self, name: str | None) -> int | None:
        try:
            return self._locate(name)[1].window
        except Fault:
            return None  # The request that follows will retry, and report the cause.

    def ask_for_window(self, tokens: int) -> None:
        self._wanted_window = max(self._wanted_window, tokens)

    def profile(self, name: str | None, afresh: bool = False) -> Profile:
        try:
            can = self._abilities_of(name, afresh)
            server, model = self._locate(name)
        except Fault:
            return Profile()
        return server.profile(replace(model, can=can))

    def probe(self, name: str | None) -> Abilities:
        def send(request: Request, can: Abilities) -> Reply:
            if request.gap and self._locate(name)[0].kind not in (Kind.LLAMA_SERVER, Kind.OLLAMA):
                return Reply("", "stop")
            return self._with_retries(request, None, set(), can, silent)

        return probing.Probe(send, name).run()

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        without = set(self._refused[request.model])
        reply = self._with_retries(request, enough, without, None, self._report)
        if request.effort and Feature.EFFORT in without - self._refused[request.model]:
            self._report(Note(f"The model server refuses --thinking {request.effort} for this model."))
        # A refused schema says nothing about the next one.
        self._refused[request.model] = without - {Feature.SCHEMA}
        return reply

    def close(self) -> None:
        self._connection.close()

    def _abilities_of(self, name: str | None, afresh: bool = False) -> Abilities:
        if self._known:
            return self._known
        if name not in self._abilities or afresh:
            server, model = self._locate(name)
            identity = server.url, model.name, model.parameters, model.version
            if server.served or afresh:
                self._abilities[name] = probing.learn(
                    identity, partial(self.probe, name), afresh, self._report
                )
            else:  # Behind a server that lists no models, the model may change unseen. Only `doctor` probes it.
                self._abilities[name] = probing.recall(identity) or Abilities()
        return self._abilities[name]

    def _with_retries(
        self,
        request: Request,
        enough: Callable[[str], bool] | None,
        without: set[Feature],
        assumed: Abilities | None,
        show: Reporter,
    ) -> Reply:
        """What the server refuses is added to `without`. `show` gets the reply's tokens."""
        retries = _Retries(self._connection, self._report)
        while True:
            can = Abilities()
            try:
                can = assumed or self._abilities_of(request.model)
                return self._ask(request, enough, without, can, show)
            except Fault as fault:
                if not self._adapt(fault, request, without, can):
                    retries.wait_or_pause(fault)
                if fault.cause is Cause.LOADING:
                    self._server = None
                    self._models.clear()

    def _ask(
        self,
        request: Request,
        enough: Callable[[str], bool] | None,
        without: set[Feature],
        can: Abilities,
        show: Reporter,
    ) -> Reply:
        server, model = self._locate(request.model)
        sender = Sender(self._connection, server, replace(model, can=can), without, show)
        was_started = bool(request.opening)
        request = request_body.as_sent(request, sender.model, without)
        if was_started and not request.opening:
            enough = None
        if model.window and tokens.at_least(request.contents) > model.window:
            raise PromptTooLong(model.window)
        reply = sender.send(request, enough)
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

    def _adapt(self, fault: Fault, request: Request, without: set[Feature], can: Abilities) -> bool:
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
            Cause.ROLES: [Feature.USER_AFTER_TOOL, Feature.SYSTEM_ROLE],
            Cause.REQUEST: request_body.suspects(fault.message),
        }
        for feature in suspects.get(fault.cause, ()):
            refused = self._url_and_body(request, without, can)
            if self._url_and_body(request, without | {feature}, can) != refused:
                without.add(feature)
                return True
        return False

    def _url_and_body(self, request: Request, without: set[Feature], can: Abilities) -> tuple[str, Json]:
        server, model = self._locate(request.model)
        model = replace(model, can=can)
        return request_body.url_and_body(
            server, model, request_body.as_sent(request, model, without), without
        )

    def _locate(self, name: str | None) -> tuple[Server, Served]:
        if self._server is None:
            self._server = servers.identify(self._connection)
        if name not in self._models:
            choices = self._server if name else servers.without_embedders(self._connection, self._server)
            self._models[name] = servers.examine(self._connection, self._server, choices.choose(name))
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
