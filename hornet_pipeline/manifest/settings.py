"""How a goal is run, as opposed to what it asks. None of this makes a step stale.

A flag beats the environment, then what `resume` remembers, the manifest, and the user's config file.
"""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import reader, schema
from hornet_pipeline.manifest.goal import PROTOCOLS, Cell, Goal, Limits, Models
from hornet_pipeline.manifest.validation import validate


@dataclass(frozen=True)
class Choices:
    """What the user chose outside the manifest. Saved with the run, so it holds no key."""

    base_url: str | None = None
    model: str | None = None
    protocol: str | None = None
    worker: str | None = None
    worker_config: str | None = None
    mounts: tuple[str, ...] = ()
    setup_network: bool | None = None
    seed: int | None = None
    limits: dict[str, int] = field(default_factory=dict)

    def over(self, weaker: "Choices") -> "Choices":
        if self.worker or self.worker_config:
            weaker = replace(weaker, worker=None, worker_config=None)
        given = {part.name: value for part in fields(self) if (value := getattr(self, part.name)) is not None}
        given["mounts"] = tuple(dict.fromkeys(self.mounts + weaker.mounts))
        given["limits"] = weaker.limits | self.limits
        return replace(weaker, **given)


@dataclass(frozen=True)
class Settings:
    chosen: Choices
    limits: Limits
    models: Models
    worker_from_manifest: bool

    @property
    def protocol(self) -> str:
        return PROTOCOLS[self.chosen.protocol or "text"]

    def model_for(self, role: str) -> str | None:
        return getattr(self.models, role, None) or self.chosen.model

    def cell_limits(self, cell: Cell) -> tuple[int, int]:
        """Turns and tools. A flag beats the cell's own limits too."""
        flags, default = self.chosen.limits, self.limits
        turns = flags.get("cell_turns", default.cell_turns if cell.turns is None else cell.turns)
        return turns, flags.get("cell_tools", default.cell_tools if cell.tools is None else cell.tools)


def config_path() -> Path:
    import platformdirs

    folder = os.environ.get("HORNET_CONFIG_DIR") or platformdirs.user_config_dir("hornet", appauthor=False)
    return Path(folder, "config.yaml")


def read_config() -> dict[str, Any]:
    path = config_path()
    if not path.exists():
        return {}
    document = reader.read(reader.file_text(path, str(path)), str(path))
    data = validate(document, schema.CONFIG, "model: some-model") if document.data else {}
    document.raise_mistakes()
    return data


def from_config() -> Choices:
    data = read_config()
    mounts = (config_path().parent / Path(path).expanduser() for path in data.pop("mounts", ()))
    return Choices(**data, mounts=tuple(str(path.resolve()) for path in mounts))


def from_environment() -> Choices:
    return Choices(os.environ.get("HORNET_BASE_URL") or None, os.environ.get("HORNET_MODEL") or None)


def api_key() -> str | None:
    return os.environ.get("HORNET_API_KEY", "").strip() or None


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput("The server's address must look like http://127.0.0.1:1234/v1.")
    if parts.username or parts.password or parts.query:
        raise BadInput(
            "The server's address is saved with the run, so it may hold no key. Set HORNET_API_KEY."
        )


def resolve(goal: Goal, choices: Choices) -> Settings:
    written = Choices(model=goal.model.name, protocol=goal.model.protocol, worker=goal.worker)
    chosen = choices.over(written).over(config := from_config())
    if chosen.base_url:
        check_url(chosen.base_url)
    from_manifest = bool(goal.worker) and not (
        choices.worker or choices.worker_config or config.worker == goal.worker
    )
    return Settings(chosen, replace(goal.limits, **chosen.limits), goal.model, from_manifest)
