"""Podman's or Docker's command line: images, and the volumes that hold workspaces. Nothing here pulls an image.

There is one volume for each project and image. An empty file names each, before it is made, so that `clean` finds
it whatever has become of its runs.
"""

import json
import re
import shutil
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hornet_pipeline.errors import BadInput, HornetError, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.hashing import fingerprint

PATIENCE = 120
"""Seconds for a command that starts no container."""
_HOW_TO_START = {
    "podman": "On macOS or Windows, start it with `podman machine start`.",
    "docker": "Start Docker, and check that you may use it.",
}
_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:/@\[\]-]*")
_FOLDER = "volumes"
_NAME = re.compile(r"hornet-(podman|docker)-[0-9a-f]{16}")
_CONFINED = (
    *("--pull", "never", "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges"),
    *("--no-healthcheck", "--log-driver", "none", "--hostname", "hornet", "--workdir", "/"),
)
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_DESCRIBE_ITSELF = """import json, os
variables = open("/proc/self/environ").read().split("\\0")[:-1]
print(json.dumps({"Env": variables, "User": str(os.getuid())}))
"""
_SET_BY_THE_ENGINE = ("hostname", "container", *_PROXIES)


def confined() -> list[str]:
    """Options for every `run`."""
    options = list(_CONFINED)
    # Both engines would hand on the user's proxy settings, which may hold a password.
    for name in _PROXIES:
        options += ["--env", f"{name}=", "--env", f"{name.upper()}="]
    return options


@dataclass(frozen=True)
class Image:
    name: str
    id: str
    variables: dict[str, str]
    user: str


@dataclass(frozen=True)
class Engine:
    name: str
    program: str

    @classmethod
    def find(cls, name: str) -> "Engine":
        program = shutil.which(name)
        if program is None:
            raise BadInput(
                f"{name} is not installed, or not on PATH. Install it, or choose another --worker."
            )
        return cls(name, program)

    def call(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=PATIENCE,
            )
        except subprocess.TimeoutExpired:
            raise self._stopped(f"no reply in {PATIENCE} seconds") from None

    def require_running(self) -> None:
        info = self.call("info")
        if info.returncode:
            raise self._stopped(last_words(info.stderr))

    def image(self, name: str) -> Image:
        if not _REFERENCE.fullmatch(name):
            raise BadInput(f'"{name}" is not the name of an image. Give one that `{self.name} images` lists.')
        inspected = self.call("image", "inspect", name)
        if inspected.returncode:
            self.require_running()
            # Docker Desktop knows no image while it sleeps, and wakes to start a container.
            self._ask_a_container(name)
            inspected = self.call("image", "inspect", name)
        if inspected.returncode:
            raise BadInput(
                f"{self.name} has no image {name}, and Hornet pulls none. "
                f"Build it, or run: {self.name} pull {name}"
            )
        try:
            [details] = json.loads(inspected.stdout)
            identity, system, config = details["Id"], details["Os"], details.get("Config") or {}
        except (ValueError, KeyError, TypeError):
            raise Paused(f"`{self.name} image inspect {name}` did not describe one image.") from None
        if not system:  # an index of several platforms, which has no settings of its own
            config = self._settings_seen_inside(name)
        elif system != "linux":
            raise BadInput(f"The image {name} is for {system}. A worker needs a Linux image.")
        variables = {}
        for assignment in config.get("Env") or ():
            variable, _, value = assignment.partition("=")
            variables[variable] = value
        return Image(name, identity.removeprefix("sha256:"), variables, config.get("User") or "")

    def _ask_a_container(self, image: str) -> "subprocess.CompletedProcess[str]":
        options = ("--rm", *confined(), "--network", "none", "--entrypoint", "python3")
        return self.call("run", *options, image, "-I", "-c", _DESCRIBE_ITSELF)

    def _settings_seen_inside(self, image: str) -> dict[str, Any]:
        """In the form of `inspect`."""
        answer = self._ask_a_container(image)
        try:
            seen = json.loads(answer.stdout)
            own = [each for each in seen["Env"] if each.partition("=")[0].lower() not in _SET_BY_THE_ENGINE]
            return {"Env": own, "User": seen["User"]}
        except (ValueError, KeyError, TypeError):
            raise BadInput(
                f"{self.name} could not run python3 in the image {image}: {last_words(answer.stderr)}\n"
                "A worker needs a Linux image with Python 3.10 or newer, for a platform that this machine runs."
            ) from None

    def _stopped(self, cause: str) -> Paused:
        return Paused(
            f"{self.name} does not answer ({cause}). {_HOW_TO_START[self.name]} Then repeat the command."
        )


def last_words(errors: str) -> str:
    """Docker puts a hint on its usage after the cause, so the last line alone is not enough."""
    lines = [line.strip() for line in errors.splitlines() if line.strip()]
    return " ".join(lines[-3:])[-600:] or "it gave no reason"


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
