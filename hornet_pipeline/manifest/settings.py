"""How a goal is run, as opposed to what it asks. None of this makes a step stale.

A flag beats the environment, then the manifest, then the user's config file.
"""

import os
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest import reader, schema
from hornet_pipeline.manifest.goal import PROTOCOLS, STRATEGY_LIMITS, Cell, Goal, Limits, Models
from hornet_pipeline.manifest.schema import validate

CONTAINER_ENGINES = ("podman", "docker")
_NOT_CHOICES = ("on_stop", "hosted_models", "hooks")


@dataclass(frozen=True)
class Exported:
    """A setting that the environment held."""

    fingerprint: str
    in_force: bool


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
    environment: dict[str, Exported] = field(default_factory=dict)
    strategy: str | None = None
    thinking: str | None = None
    image: str | None = None
    env: tuple[str, ...] = ()
    """Only the names of the variables that commands get."""

    def over(self, weaker: "Choices") -> "Choices":
        if self.worker or self.worker_config:
            weaker = replace(weaker, worker=None, worker_config=None)
            if self.worker not in CONTAINER_ENGINES:
                weaker = replace(weaker, image=None)
        given = {part.name: value for part in fields(self) if (value := getattr(self, part.name)) is not None}
        given["mounts"] = tuple(dict.fromkeys(self.mounts + weaker.mounts))
        given["env"] = tuple(dict.fromkeys(self.env + weaker.env))
        given["limits"] = weaker.limits | self.limits
        given["environment"] = weaker.environment | self.environment
        for name, exported in self.environment.items():
            # A flag that beat this very variable still beats it when it is remembered.
            if exported.in_force and weaker.environment.get(name) == replace(exported, in_force=False):
                given[name], given["environment"][name] = getattr(weaker, name), weaker.environment[name]
        return replace(weaker, **given)


@dataclass(frozen=True)
class Settings:
    chosen: Choices
    limits: Limits
    models: Models
    worker_from_manifest: bool
    set_limits: frozenset[str] = frozenset()
    """The names of those that the user set."""
    models_from_manifest: tuple[str, ...] = ()
    """Those that the user has not also named. A manifest may have come with a clone."""

    @property
    def protocol(self) -> str:
        return PROTOCOLS[self.chosen.protocol or "text"]

    @property
    def strategy(self) -> str:
        return self.chosen.strategy or "auto"

    def limits_for(self, strategy: str) -> Limits:
        """Those that the user set, and for the rest, defaults that suit the strategy."""
        chosen = {name: getattr(self.limits, name) for name in self.set_limits}
        return replace(STRATEGY_LIMITS.get(strategy, self.limits), **chosen)

    @property
    def model_options(self) -> dict[str, Any]:
        """Keywords for `open_model`."""
        return {
            "timeout": self.limits.timeout,
            "prompt_chars": self.limits.context_chars,
            "max_tokens": self.limits.max_tokens,
            "from_manifest": self.models_from_manifest,
        }

    def model_for(self, role: str) -> str | None:
        return getattr(self.models, role, None) or self.chosen.model

    def cell_limits(self, cell: Cell, default: Limits) -> tuple[int, int]:
        """Turns and tools. A flag beats the cell's own limits too."""
        flags = self.chosen.limits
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


def _config_choices(config: dict[str, Any]) -> Choices:
    data = {key: value for key, value in config.items() if key not in _NOT_CHOICES}
    mounts = (config_path().parent / Path(path).expanduser() for path in data.pop("mounts", ()))
    return Choices(**data, mounts=tuple(str(path.resolve()) for path in mounts))


def from_config() -> Choices:
    return _config_choices(read_config())


def with_environment(flags: Choices) -> Choices:
    values, marks = {}, {}
    for name in ("base_url", "model"):
        if value := os.environ.get(f"HORNET_{name.upper()}"):
            values[name] = value
            marks[name] = Exported(fingerprint(value), in_force=getattr(flags, name) is None)
    return replace(flags.over(Choices(values.get("base_url"), values.get("model"))), environment=marks)


def api_key() -> str | None:
    return os.environ.get("HORNET_API_KEY", "").strip() or None


def resolve(goal: Goal, choices: Choices) -> Settings:
    written = Choices(
        model=goal.model.name, protocol=goal.model.protocol, worker=goal.worker, strategy=goal.strategy
    )
    saved = read_config()
    config = _config_choices(saved)
    chosen = choices.over(written).over(replace(config, limits={}))
    if chosen.worker not in CONTAINER_ENGINES:  # the config's image is for when a container is chosen
        chosen = replace(chosen, image=choices.image)
    user_chose_worker = choices.worker or choices.worker_config or config.worker == goal.worker
    from_manifest = bool(goal.worker) and not user_chose_worker
    limits = config.limits | _limits_in(goal) | chosen.limits
    users_models = (choices.model, config.model, *saved.get("hosted_models", ()))
    roles = goal.model
    named = (roles.name, roles.planner, roles.verifier, roles.reviewer, roles.fallback)
    models = tuple(name for name in named if name and name not in users_models)
    return Settings(chosen, Limits(**limits), goal.model, from_manifest, frozenset(limits), models)


def _limits_in(goal: Goal) -> dict[str, int]:
    return {name: getattr(goal.limits, name) for name in goal.written_limits}
