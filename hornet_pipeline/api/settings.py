"""From `Project`'s keywords, which are the command line's flags, to the user's choices."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypedDict, cast

import msgspec

from hornet_pipeline.coding.strategies import STRATEGIES
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.goal import MAY_BE_ZERO, PROTOCOLS, THINKING
from hornet_pipeline.manifest.schema import LIMITS, MAX_LIMIT
from hornet_pipeline.manifest.settings import Choices, with_environment
from hornet_pipeline.model.address import Address
from hornet_pipeline.workers.variables import passed_variables


class Settings(TypedDict, total=False):
    """One that is absent or None comes from the environment, the manifest or the user's config file."""

    base_url: str | None
    model: str | None
    protocol: str | None
    strategy: str | None
    thinking: str | None
    seed: int | None
    worker: str | None
    image: str | None
    worker_config: str | None
    mounts: Sequence[str]
    env: Sequence[str]
    setup_network: bool | None
    max_cells: int | None
    max_turns: int | None
    max_tools: int | None
    cell_turns: int | None
    cell_tools: int | None
    context_chars: int | None
    max_tokens: int | None
    timeout: int | None
    check_timeout: int | None
    test_timeout: int | None
    strict: bool
    """A result with concerns counts as a failure."""


def resolved(folder: Path, given: str | Path) -> Path:
    try:
        return (folder / Path(given).expanduser()).resolve()
    except (ValueError, RuntimeError) as error:
        raise BadInput(f"{given!r} is no usable path: {error}.") from None


def with_paths_as_text(settings: Settings) -> Settings:
    """Callers will pass a `Path` for a model's file or a mount."""
    try:
        return cast(Settings, msgspec.to_builtins(settings, enc_hook=os.fspath))
    except TypeError as error:
        raise BadInput(f"A setting has the wrong type: {error}") from None


def choices_from(settings: Settings, folder: Path) -> Choices:
    """Relative paths resolve against `folder`."""
    _require_valid(settings)
    worker, config, model = settings.get("worker"), settings.get("worker_config"), settings.get("model")
    if worker and config:
        raise BadInput("Give --worker or --worker-config, not both.")
    mounts = [resolved(folder, path) for path in settings.get("mounts", ())]
    for path in mounts:
        if not path.exists():
            raise BadInput(f"--mount {path} does not exist.")
    if model and model.endswith(".gguf") and resolved(folder, model).is_file():
        model = str(resolved(folder, model))
    flags = Choices(
        base_url=settings.get("base_url"),
        model=model,
        protocol=settings.get("protocol"),
        worker=worker,
        image=settings.get("image"),
        worker_config=config and str(resolved(folder, config)),
        mounts=tuple(map(str, mounts)),
        setup_network=settings.get("setup_network") or None,
        env=passed_variables(settings.get("env", ())),
        seed=settings.get("seed"),
        limits=_limits(settings),
        thinking=settings.get("thinking"),
        strategy=settings.get("strategy"),
    )
    choices = with_environment(flags)
    if choices.base_url and Address.parse(choices.base_url).login:
        raise BadInput(
            "The server's address is saved with the run, so it may hold no login. Set HORNET_API_KEY."
        )
    return choices


def _require_valid(settings: Settings) -> None:
    known = Settings.__annotations__
    unknown = [name for name in settings if name not in known]
    if unknown:
        guess = "".join(f' Did you mean "{name}"?' for name in get_close_matches(unknown[0], known, 1))
        raise BadInput(f"{unknown[0]} is not a setting.{guess}")
    try:
        msgspec.convert(settings, Settings)
    except msgspec.ValidationError as error:
        raise BadInput(f"A setting has the wrong type: {error}") from None
    for name, allowed in (("protocol", PROTOCOLS), ("strategy", STRATEGIES), ("thinking", THINKING)):
        if settings.get(name) not in (None, *allowed):
            raise BadInput(f"{name} must be one of: {', '.join(allowed)}.")


def _limits(settings: Settings) -> dict[str, int]:
    limits = {}
    for name in LIMITS:
        value = settings.get(name)
        if isinstance(value, int):
            least = int(name not in MAY_BE_ZERO)
            if not least <= value <= MAX_LIMIT:
                raise BadInput(f"{name} must be from {least} to {MAX_LIMIT}.")
            limits[name] = value
    return limits
