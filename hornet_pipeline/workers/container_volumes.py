"""The volumes that hold containers' workspaces: one for each project and image.

An empty file names each, before it is made, so that `clean` finds it whatever has become of its runs.
"""

import re
from collections.abc import Collection
from pathlib import Path

from hornet_pipeline.errors import HornetError, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.workers.container_engine import Engine, last_words

_FOLDER = "volumes"
_NAME = re.compile(r"hornet-(podman|docker)-[0-9a-f]{16}")


def name_for(workspace: Path, engine: str, image_id: str) -> str:
    return f"hornet-{engine}-{fingerprint(str(workspace), image_id)[:16]}"


def create(workspace: Path, engine: Engine, name: str) -> None:
    (workspace / _FOLDER).mkdir(parents=True, exist_ok=True)
    (workspace / _FOLDER / name).touch()
    # Podman refuses if it exists. Any other failure shows when the container starts.
    engine.call("volume", "create", name)


def sweep(workspace: Path, needed: Collection[str], report: Reporter) -> None:
    """Removes this project's volumes, except the `needed` ones."""
    for marker in sorted(workspace.glob(f"{_FOLDER}/*")):
        found = _NAME.fullmatch(marker.name)
        if not found or marker.name in needed:
            continue
        try:
            _remove(Engine.find(found[1]), marker.name)
        except HornetError as error:
            report(Note(f"The volume {marker.name} stays. {error}"))
        else:
            marker.unlink()


def _remove(engine: Engine, name: str) -> None:
    if engine.call("volume", "inspect", name).returncode:
        engine.require_running()
        return
    # A power cut leaves stopped containers. Without --force, a running one stays, and so does its volume.
    for container in engine.call("ps", "--all", "--quiet", "--filter", f"volume={name}").stdout.split():
        engine.call("rm", container)
    removed = engine.call("volume", "rm", name)
    if removed.returncode:
        raise Paused(last_words(removed.stderr))
