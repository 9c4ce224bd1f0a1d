"""Saving a choice of server and model in the user's config file."""

import re
from pathlib import Path

import yaml

from hornet_pipeline import durable
from hornet_pipeline.manifest import reader, writer
from hornet_pipeline.manifest.settings import config_path, read_config

_CHOSEN = ("base_url", "model")


def save_server(base_url: str, model: str | None) -> Path:
    """Other keys stay, and so do comments in a file of the usual shape. An earlier server's model does not."""
    path = config_path().resolve()  # a link into a repository of dotfiles stays a link
    old = reader.file_text(path, str(path)) if path.exists() else ""
    chosen = {"base_url": base_url} | ({"model": model} if model else {})
    wanted = {key: value for key, value in read_config().items() if key not in _CHOSEN} | chosen
    kept = re.sub(r"(?m)^(base_url|model) *:.*\n?", "", old).rstrip()
    text = f"{kept}\n{writer.dump(chosen)}".lstrip("\n")
    try:
        others = {key: value for key, value in (yaml.safe_load(old) or {}).items() if key not in _CHOSEN}
        intact = yaml.safe_load(text) == others | chosen
    except yaml.YAMLError:
        intact = False
    durable.write(path, (text if intact else writer.dump(wanted)).encode())
    return path
