"""A worker in a Podman or Docker container. It is given no path of the controller's: files travel by line."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hornet_pipeline.errors import BadInput, HornetError, Paused
from hornet_pipeline.manifest.settings import config_path
from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers import container_volumes
from hornet_pipeline.workers.container_engine import Engine, Image
from hornet_pipeline.workers.container_pipe import ContainerPipe, NotStarted
from hornet_pipeline.workers.transport import Site

WORKSPACE = "/hornet"
_NOT_FOUND, _TOO_OLD = 127, 90
"""Exit codes: the engines' for a missing program, and Hornet's for an old Python."""
_REQUIRE_PYTHON = f"""import sys
if sys.version_info < (3, 10):
    sys.stderr.write("it has Python %d.%d" % sys.version_info[:2])
    sys.exit({_TOO_OLD})
"""
_CONFINED = (
    *("--pull", "never", "--read-only", "--cap-drop", "ALL", "--security-opt", "no-new-privileges"),
    *("--no-healthcheck", "--log-driver", "none", "--hostname", "hornet", "--workdir", "/"),
)
# The worker program is not kept in the volume, so no container runs what an earlier one made of it.
_IN_MEMORY = ("/tmp", "/var/tmp", f"{WORKSPACE}/program")
_PROXIES = ("http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy")
_SET_BY_THE_WORKER = ("PATH", "HOME", "PYTHONPATH")


def site(engine_name: str, image_name: str | None, workspace: Path) -> Site:
    """`workspace` is the project's folder for workers, on the controller."""
    if not image_name:
        raise BadInput(
            f"Worker {engine_name} needs an image with Python 3.10 or newer and the project's tools. "
            f"Pass --image NAME, or put `image: NAME` in {config_path()}"
        )
    engine = Engine.find(engine_name)
    image = engine.image(image_name)
    launcher = _Launcher(engine, image, workspace)
    variables = {name: value for name, value in image.variables.items() if name not in _SET_BY_THE_WORKER}
    return Site(
        name=engine.name,
        identity=image.id,
        connect=partial(launcher.connect, with_network=False),
        local=False,
        dedicated=True,
        network=False,
        image=image.name,
        connect_with_network=partial(launcher.connect, with_network=True),
        path=tuple(folder for folder in image.variables.get("PATH", "").split(":") if folder),
        variables=variables,
    )


@dataclass
class _Launcher:
    engine: Engine
    image: Image
    workspace: Path
    has_volume: bool = False

    @property
    def volume(self) -> str:
        return container_volumes.name_for(self.workspace, self.engine.name, self.image.id)

    def connect(self, with_network: bool) -> ContainerPipe:
        if not self.has_volume:
            self._make_volume()
        options = [] if with_network else ["--network", "none"]
        for folder in _IN_MEMORY:
            options += ["--tmpfs", f"{folder}:rw,exec,size=1g,mode=1777"]
        return self._start(options, (shipped("worker") / "boot.py").read_text(encoding="utf-8"))

    def _make_volume(self) -> None:
        container_volumes.create(self.workspace, self.engine, self.volume)
        if self.image.user not in ("", "0", "root"):  # a new volume is root's
            open_up = "import os; os.chmod(sys.argv[1], 0o777); print()"
            self._start(["--network", "none", "--user", "0"], open_up).close()
        self.has_volume = True

    def _start(self, options: list[str], program: str) -> ContainerPipe:
        arguments = [*_CONFINED, *options, "--shm-size", "1g", "--volume", f"{self.volume}:{WORKSPACE}"]
        # Both engines would hand on the user's proxy settings, which may hold a password.
        for name in _PROXIES:
            arguments += ["--env", f"{name}=", "--env", f"{name.upper()}="]
        if self.engine.name == "docker":  # Podman has this cap by default, wherever it can be enforced
            arguments += ["--pids-limit", "2048"]
        arguments += [
            "--entrypoint",
            "python3",
            self.image.id,
            "-I",
            "-c",
            _REQUIRE_PYTHON + program,
            WORKSPACE,
        ]
        try:
            return ContainerPipe(self.engine, arguments)
        except NotStarted as failure:
            raise self._explained(failure) from None

    def _explained(self, failure: NotStarted) -> HornetError:
        if failure.exit_code in (_NOT_FOUND, _TOO_OLD):
            return BadInput(
                f"The image {self.image.name} needs Python 3.10 or newer, as python3 on its PATH ({failure}). "
                "Add that to the image, or choose another with --image."
            )
        self.engine.require_running()
        return Paused(
            f"{self.engine.name} could not start a container from {self.image.name}: {failure}\n"
            "Mend that, then repeat the command."
        )
