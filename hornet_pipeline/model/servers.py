"""Which server is this, and what does it serve? Judged by the shape of its JSON, never by a status."""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cache
from pathlib import PureWindowsPath
from urllib.parse import quote

from hornet_pipeline.errors import BadInput
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.exchange import Abilities, Profile
from hornet_pipeline.model.faults import Fault
from hornet_pipeline.model.json_fields import Json, at, count_at, rows_at, text_at, texts_at

USUAL_PORTS = (1234, 11434, 8080, 9931, 8000)

_Page = Callable[[str], Json | None]
_SIZE = re.compile(r"(?<![a-z\d.])(?:(\d{1,4}(?:\.\d+)?)b|(\d{3}(?:\.\d+)?)m)(?![a-z])", re.I)
"""A `1M` in a name is the window."""
_PARAMETERS_A_BYTE = 1.6
"""As models are usually quantised."""


class Kind(StrEnum):
    LM_STUDIO = "LM Studio"
    OLLAMA = "Ollama"
    LLAMA_SERVER = "llama-server"
    VLLM = "vLLM"
    OPENROUTER = "OpenRouter"
    OTHER = "OpenAI-compatible server"


_WINDOW_SETTINGS = {
    Kind.LM_STUDIO: "Context Length in LM Studio's settings for the model",
    Kind.LLAMA_SERVER: "llama-server's --ctx-size",
    Kind.VLLM: "vLLM's --max-model-len",
}


@dataclass(frozen=True)
class Served:
    name: str
    loaded: bool = False
    window: int | None = None
    """In force now; never the size that the model was trained for."""
    trained: int | None = None
    drops_calls: bool = False
    """The server says that its chat template leaves the model's earlier tool calls out."""
    parameters: int | None = None
    version: str = ""
    """Whatever changes when another model, or another template, takes its name."""
    can: Abilities = field(default_factory=Abilities)
    host: str = ""
    """Where the server forwards its requests, if the model runs elsewhere."""

    @property
    def label(self) -> str:
        return f"{self.name} (hosted at {self.host})" if self.host else self.name


@dataclass(frozen=True)
class Server:
    kind: Kind
    url: str
    served: tuple[Served, ...] = ()

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(model.name for model in self.served)

    @property
    def local(self) -> tuple[Served, ...]:
        return tuple(model for model in self.served if not model.host)

    @property
    def root(self) -> str:
        return self.url.removesuffix("/v1")

    def profile(self, model: Served) -> Profile:
        setting = _WINDOW_SETTINGS.get(self.kind, Profile.window_setting)
        return Profile(model.can, model.parameters or parameters_in(model.name), setting)

    def choose(self, name: str | None) -> Served:
        """Some servers would answer a wrong name with whichever model is loaded, so it is checked here."""
        if not self.served:
            if self.kind in (Kind.OLLAMA, Kind.LM_STUDIO):
                raise BadInput(f"{self.kind} at {self.url} has no chat model. Download one there first.")
            return Served(name or "")
        if name is None and not self.local:
            hosted = self.served[0]
            raise BadInput(
                f"{self.kind} at {self.url} has no local model: {hosted.name} would send your code to "
                f"{hosted.host}. Download a model there, or name that one with --model if you want it."
            )
        if name is None:
            found = [model for model in self.local if model.loaded or len(self.local) == 1]
        else:
            found = [model for model in self.served if model.name == name]
            found = found or [model for model in self.served if name.lower() in _spellings(model.name)]
            found = found or self._variants(name)
        if len(found) != 1:
            raise self.wrong_name(name)
        return found[0]

    def _variants(self, name: str) -> list[Served]:
        """A gateway takes a listed name with a suffix, such as `:nitro`, and OpenRouter takes presets."""
        if self.kind not in (Kind.OPENROUTER, Kind.OTHER):
            return []
        listed = [model for model in self.served if name.startswith((f"{model.name}:", f"{model.name}@"))]
        if listed:
            return [replace(max(listed, key=lambda model: len(model.name)), name=name)]
        if self.kind is Kind.OPENROUTER and name.startswith("@"):
            return [Served(name)]
        return []

    def wrong_name(self, name: str | None) -> BadInput:
        problem = f"has no model named {name!r}" if name else "needs to be told which model to use"
        more = f" and {len(self.models) - 30} more" if len(self.models) > 30 else ""
        labels = ", ".join(model.label for model in self.served[:30])
        choices = f"one of: {labels}{more}" if self.models else "a name that it serves."
        return BadInput(f"The server at {self.url} {problem}. Pass --model with {choices}")


def discover(ports: Iterable[int]) -> list[Server]:
    """The model servers on these loopback ports. Runs no model, and sends no key."""
    found = []
    for port in ports:
        with closing(HttpConnection(f"http://127.0.0.1:{port}/v1", None, timeout=2)) as connection:
            try:
                server = without_embedders(connection, identify(connection))
            except Fault:
                continue
        if server.served or server.kind is not Kind.OTHER:
            found.append(server)
    return found


def identify(connection: HttpConnection) -> Server:
    page = cache(connection.get_json)
    bases = connection.address.bases
    url = next((base for base in bases if rows_at(page(f"{base}/models"), "data")), bases[0])
    server = Server(Kind.OTHER, url)
    rows = [row for row in rows_at(page(f"{server.url}/models"), "data") if text_at(row, "id")]
    listed = tuple(Served(row["id"], window=count_at(row, "max_model_len") or None) for row in rows)
    if any(model.window for model in listed):
        return replace(server, kind=Kind.VLLM, served=listed)
    if any("supported_parameters" in row for row in rows):
        return replace(server, kind=Kind.OPENROUTER, served=tuple(map(_on_openrouter, rows)))
    for kind, recognise in _RECOGNISERS.items():
        if (served := recognise(lambda path: page(server.root + path), rows)) is not None:
            return replace(server, kind=kind, served=tuple(served))
    return replace(server, served=listed)


def without_embedders(connection: HttpConnection, server: Server) -> Server:
    """Ollama lists the models that cannot chat among the others, and tells them apart only one by one."""
    if server.kind is not Kind.OLLAMA:
        return server
    chatting = []
    for model in server.served:
        shown = None if model.host else connection.get_json(f"{server.root}/api/show", {"model": model.name})
        if "completion" in texts_at(shown, "capabilities") or "embedding" not in texts_at(
            shown, "capabilities"
        ):
            chatting.append(model)
    return replace(server, served=tuple(chatting))


def examine(connection: HttpConnection, server: Server, model: Served) -> Served:
    """Adds what only a question about this one model reveals."""
    if server.kind is Kind.OLLAMA:
        shown = connection.get_json(f"{server.root}/api/show", {"model": model.name})
        architecture = text_at(shown, "model_info", "general.architecture")
        trained = count_at(shown, "model_info", f"{architecture}.context_length")
        return replace(
            model,
            trained=trained or None,
            parameters=count_at(shown, "model_info", "general.parameter_count") or model.parameters,
            host=model.host or text_at(shown, "remote_host"),
        )
    if server.kind is Kind.LLAMA_SERVER and model.loaded and not model.window:
        props = connection.get_json(f"{server.root}/props?model={quote(model.name, safe='')}")
        return _with_props(model, props)
    return model


def _llama_server(page: _Page, rows: list[Json]) -> list[Served] | None:
    props = page("/props")
    if not isinstance(at(props, "default_generation_settings"), dict):
        return None
    served = []
    for row in rows:
        model = Served(
            row["id"],
            loaded=text_at(row, "status", "value") in ("", "loaded"),
            window=count_at(row, "meta", "n_ctx") or None,
            parameters=count_at(row, "meta", "n_params") or _from_bytes(count_at(row, "meta", "size")),
        )
        served.append(_with_props(model, props))
    return served


def _with_props(model: Served, props: Json | None) -> Served:
    window = count_at(props, "default_generation_settings", "n_ctx") or model.window
    return replace(
        model,
        window=window,
        drops_calls=at(props, "chat_template_caps", "supports_tool_calls") is False,
        version=text_at(props, "build_info") + text_at(props, "chat_template"),
    )


def parameters_in(text: str) -> int | None:
    """As sizes are written, and models are named: `1.7B`, `360M`, or `Qwen3-30B-A3B`."""
    sizes = [
        float(billions or 0) * 1e9 + float(millions or 0) * 1e6 for billions, millions in _SIZE.findall(text)
    ]
    return int(max(sizes)) if sizes else None


def _from_bytes(size: int) -> int | None:
    return int(size * _PARAMETERS_A_BYTE) or None


def _on_openrouter(row: Json) -> Served:
    window = count_at(row, "top_provider", "context_length") or count_at(row, "context_length")
    return Served(row["id"], window=window or None)


def _lm_studio(page: _Page, rows: list[Json]) -> list[Served] | None:
    if models := [row for row in rows_at(page("/api/v1/models"), "models") if text_at(row, "key")]:
        return [
            Served(
                text_at(instance, "id") or row["key"],
                loaded=bool(instance),
                window=count_at(instance, "config", "context_length") or None,
                parameters=parameters_in(text_at(row, "params_string"))
                or _from_bytes(count_at(row, "size_bytes")),
            )
            for row in models
            if row.get("type") != "embedding"
            for instance in rows_at(row, "loaded_instances") or [{}]
        ]
    if models := [row for row in rows_at(page("/api/v0/models"), "data") if "state" in row]:
        return [
            Served(
                text_at(row, "id"),
                loaded=row["state"] == "loaded",
                window=count_at(row, "loaded_context_length") or None,
            )
            for row in models
            if row.get("type") != "embeddings"
        ]
    return None


def _ollama(page: _Page, rows: list[Json]) -> list[Served] | None:
    tags = page("/api/tags")
    if not isinstance(at(tags, "models"), list):
        return None
    running = {text_at(row, "name"): row for row in rows_at(page("/api/ps"), "models")}
    served = []
    for row in rows_at(tags, "models"):
        name = text_at(row, "name")
        window = count_at(running, name, "context_length") or None
        size = parameters_in(text_at(row, "details", "parameter_size")) or _from_bytes(count_at(row, "size"))
        model = Served(name, name in running, window, parameters=size, version=text_at(row, "digest"))
        served.append(replace(model, host=text_at(row, "remote_host")))
    return served


# llama-server comes before Ollama because some of its builds imitate /api/tags.
_RECOGNISERS = {Kind.LLAMA_SERVER: _llama_server, Kind.LM_STUDIO: _lm_studio, Kind.OLLAMA: _ollama}


def _spellings(name: str) -> set[str]:
    """Ollama appends a tag, LM Studio prefixes a publisher, and llama-server names a model by its path."""
    last = PureWindowsPath(name.lower()).name
    return {name.lower(), name.lower().removesuffix(":latest"), last, last.removesuffix(".gguf")}
