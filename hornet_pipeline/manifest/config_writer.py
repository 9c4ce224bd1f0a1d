"""Saving a server and model, or mounts, in the user's config file."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from hornet_pipeline import durable
from hornet_pipeline.manifest import reader, writer
from hornet_pipeline.manifest.settings import config_path, read_config


def save_server(base_url: str, model: str | None) -> Path:
    """An earlier server's model does not stay."""
    chosen = {"base_url": base_url} | ({"model": model} if model else {})
    return _save(chosen, ("base_url", "model"))


def save_mounts(paths: Iterable[Path]) -> Path:
    """Adds to those that are saved."""
    mounts = [*read_config().get("mounts", ()), *map(str, paths)]
    return _save({"mounts": list(dict.fromkeys(mounts))}, ("mounts",))


def _save(chosen: Mapping[str, object], replaced: tuple[str, ...]) -> Path:
    """Other keys stay, and so do comments in a file of the usual shape."""
    path = config_path().resolve()  # a link into a repository of dotfiles stays a link
    old = reader.file_text(path, str(path)) if path.exists() else ""
    wanted = {key: value for key, value in read_config().items() if key not in replaced} | dict(chosen)
    kept = re.sub(rf"(?m)^({'|'.join(replaced)}) *:.*\n?( *- .*\n?)*", "", old).rstrip()
    text = f"{kept}\n{writer.dump(dict(chosen))}".lstrip("\n")
    try:
        others = {key: value for key, value in (yaml.safe_load(old) or {}).items() if key not in replaced}
        intact = yaml.safe_load(text) == others | dict(chosen)
    except yaml.YAMLError:
        intact = False
    durable.write(path, (text if intact else writer.dump(wanted)).encode())
    return path
