"""Podman's or Docker's command line, and what it knows of an image. Nothing here pulls one."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass

from hornet_pipeline.errors import BadInput, Paused

PATIENCE = 120
"""Seconds for a command that starts no container."""
_HOW_TO_START = {
    "podman": "On macOS or Windows, start it with `podman machine start`.",
    "docker": "Start Docker, and check that you may use it.",
}
_REFERENCE = re.compile(r"[A-Za-z0-9][\w.:/@\[\]-]*")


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
            raise BadInput(
                f"{self.name} has no image {name}, and Hornet pulls none. "
                f"Build it, or run: {self.name} pull {name}"
            )
        try:
            [details] = json.loads(inspected.stdout)
            identity, system, config = details["Id"], details["Os"], details.get("Config") or {}
        except (ValueError, KeyError, TypeError):
            raise Paused(f"`{self.name} image inspect {name}` did not describe one image.") from None
        if system != "linux":
            raise BadInput(f"The image {name} is for {system}. A worker needs a Linux image.")
        variables = {}
        for assignment in config.get("Env") or ():
            variable, _, value = assignment.partition("=")
            variables[variable] = value
        return Image(name, identity.removeprefix("sha256:"), variables, config.get("User") or "")

    def _stopped(self, cause: str) -> Paused:
        return Paused(
            f"{self.name} does not answer ({cause}). {_HOW_TO_START[self.name]} Then repeat the command."
        )


def last_words(errors: str) -> str:
    """Docker puts a hint on its usage after the cause, so the last line alone is not enough."""
    lines = [line.strip() for line in errors.splitlines() if line.strip()]
    return " ".join(lines[-3:])[-600:] or "it gave no reason"
