"""Writing manifests and the user's config file. The dumper quotes, so any text comes back unchanged."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from hornet_pipeline import durable
from hornet_pipeline.manifest import reader
from hornet_pipeline.manifest.goal import Cell, Check
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.settings import config_path, read_config


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    awkward = any(character in text for character in "\t\x85\u2028\u2029")
    return dumper.represent_scalar(
        "tag:yaml.org,2002:str", text, '"' if awkward else "|" if "\n" in text else None
    )


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(dict, _Dumper.represent_dict)
_Dumper.add_multi_representer(list, _Dumper.represent_list)


def dump(data: dict[str, Any]) -> str:
    """Keys without a value are left out."""
    return yaml.dump(_filled(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def dump_intent(intent: Intent) -> str:
    """Empty keys too, as only a key that is stated is safe from the goal's words."""
    return yaml.dump(asdict(intent), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10**6)


def _filled(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value not in (None, (), [], {})}


def check_data(check: Check) -> dict[str, Any]:
    terms = {"contains": check.contains, "lacks": check.lacks, "min_bytes": check.min_bytes or None}
    bounds = {bound.key: bound.amount for bound in check.bounds}
    return _filled({check.kind: check.target, "id": check.id} | terms | bounds)


def cell_data(cell: Cell) -> dict[str, Any]:
    return _filled(
        {
            "id": cell.id,
            "task": cell.task,
            "files": cell.files,
            "reads": cell.reads,
            "result": _filled({"of": cell.result.of, "type": cell.result.type}),
            "checks": [check_data(check) for check in cell.checks],
            "limits": _filled({"turns": cell.turns, "tools": cell.tools}),
        }
    )


def free_path(folder: Path, stem: str, text: str, root: Path) -> Path:
    """An identical manifest's path, or else one that neither a file nor a run has taken."""
    path, number = folder / f"{stem}.yaml", 1
    while not (_holds(path, text) or _is_free(path, root)):
        number += 1
        path = folder / f"{stem}-{number}.yaml"
    return path


def _holds(path: Path, text: str) -> bool:
    """Line ends apart, as git may have converted them."""
    if not path.is_file() or path.stat().st_size > reader.MAX_BYTES:
        return False
    return path.read_bytes().replace(b"\r\n", b"\n") == text.encode()


def _is_free(path: Path, root: Path) -> bool:
    return not os.path.lexists(path) and not (root / ".hornet" / "runs" / path.stem).exists()


def save_manifest(folder: Path, stem: str, text: str, root: Path) -> Path:
    """Nothing is written unless it is valid, and another file is never overwritten."""
    path = free_path(folder, stem, text, root)
    load(path, root, text)
    if not path.exists():
        durable.write(path, text.encode())
    return path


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
    text = f"{kept}\n{dump(dict(chosen))}".lstrip("\n")
    try:
        others = {key: value for key, value in (yaml.safe_load(old) or {}).items() if key not in replaced}
        intact = yaml.safe_load(text) == others | dict(chosen)
    except yaml.YAMLError:
        intact = False
    durable.write(path, (text if intact else dump(wanted)).encode())
    return path
