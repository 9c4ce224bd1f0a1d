"""The command line and environment that start a command, in bubblewrap or in a dedicated guest."""

import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

INSIDE = Path(__file__).parent / "inside"
HOME = "/home/hornet"
REMOTE_ROOT = "/hornet-project"
"""It is cut from output, so it is nothing that a route or a URL would start with."""
MEMORY_BYTES, FILE_BYTES, TMP_BYTES, PROCESSES = 4 << 30, 2 << 30, 1 << 30, 1024
_SYSTEM = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
_ETC = ("/etc/ld.so.cache", "/etc/alternatives", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/mime.types")
_NETWORK = ("/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/pki/tls/certs", "/etc/pki/ca-trust")


def _bubblewrap() -> list[str]:
    # By its full path: the PATH given to it holds folders of the project.
    arguments = [
        shutil.which("bwrap") or "/usr/bin/bwrap",
        "--unshare-all",
        "--unshare-user",
        "--cap-drop",
        "ALL",
        "--die-with-parent",
    ]
    arguments += ["--new-session", "--hostname", "hornet", "--ro-bind", "/usr", "/usr"]
    for path in map(Path, _SYSTEM):
        if path.is_symlink():
            arguments += ["--symlink", str(path.readlink()), str(path)]
        elif path.is_dir():
            arguments += ["--ro-bind", str(path), str(path)]
    return [*arguments, "--proc", "/proc", "--dev", "/dev"]


@cache
def _tmpfs_size() -> list[str]:
    """--size came with bubblewrap 0.7; Ubuntu 22.04 has 0.6."""
    usage = subprocess.run(["bwrap", "--help"], capture_output=True, stdin=subprocess.DEVNULL).stdout
    return ["--size", str(TMP_BYTES)] if b"--size" in usage else []


def _tmpfs(path: str) -> list[str]:
    return [*_tmpfs_size(), "--tmpfs", path]


def _own_python() -> list[str]:
    """Not its whole prefix, which may be the user's home."""
    prefixes = [Path(prefix) for prefix in dict.fromkeys((sys.base_prefix, sys.prefix))]
    parts = ("bin", "lib", "lib64", "include", "ssl", "pyvenv.cfg")
    return [str(prefix / part) for prefix in prefixes if not prefix.is_relative_to("/usr") for part in parts]


def isolation_problem() -> "str | None":
    if not shutil.which("bwrap"):
        return "bubblewrap is not installed. Run: sudo apt-get install bubblewrap"
    probe = subprocess.run([*_bubblewrap(), "true"], capture_output=True, stdin=subprocess.DEVNULL)
    if probe.returncode == 0:
        return None
    return (
        f"bubblewrap cannot start ({probe.stderr.decode(errors='replace').strip()}). On Ubuntu 24.04, run: "
        "sudo apt-get install apparmor-profiles && sudo install -m 644 "
        "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
        "sudo apparmor_parser /etc/apparmor.d/bwrap-userns-restrict. "
        "In a container, allow user namespaces. Or use a VM: hornet worker create --help"
    )


@dataclass(frozen=True)
class Place:
    folder: Path
    sandboxed: bool
    seen_at: "str | None"
    """Where the sandbox shows the copy: at the user's own path, which editable installs point to."""
    pythons: list[str]
    """The project's interpreter is the first of these that exists."""
    mounts: list[list[str]]
    """Read-only pairs of a path outside and its place inside; `~/` is the sandbox's home."""
    path: list[str]
    lent: Path

    @property
    def project(self) -> Path:
        return self.folder / "project"

    @property
    def root(self) -> str:
        return (self.seen_at or REMOTE_ROOT) if self.sandboxed else str(self.project)

    @property
    def inside(self) -> str:
        return "/hornet/inside" if self.sandboxed else str(INSIDE)

    def mount_points(self) -> list[str]:
        prefix = f"{self.root}/"
        return [target[len(prefix) :] for _, target in self.mounts if target.startswith(prefix)]

    def python(self) -> str:
        for name in self.pythons:
            if name.startswith("/") and Path(name).exists():
                return name
            if "/" in name and os.path.lexists(self.project / name):
                return f"{self.root}/{name}"
            if "/" not in name and (found := shutil.which(name)):
                return found
        return sys.executable if sys.prefix != sys.base_prefix else os.path.realpath(sys.executable)

    def environment(self, request: dict[str, Any], report: Path) -> dict[str, str]:
        python, home = self.python(), HOME if self.sandboxed else str(self.folder / "home")
        path = [f"{self.inside}/bin", str(Path(python).parent), *self.path, f"{home}/.local/bin"]
        path += ["/usr/local/bin", "/usr/bin", "/bin", f"{self.inside}/fallback"]
        # The copy comes first, so that it is imported even where the project is also installed.
        imports = [f"{self.inside}/site", self.root]
        if (self.project / "src").is_dir() and not (self.project / "src" / "__init__.py").exists():
            imports.insert(1, f"{self.root}/src")
        return {
            "PATH": ":".join(path),
            "HOME": home,
            "USER": "hornet",
            "LOGNAME": "hornet",
            "LANG": "C.UTF-8",
            "NO_COLOR": "1",
            "CI": "1",
            "PYTHONPATH": ":".join(imports),
            # A .pyc of the attempt before would be reused if size and second matched.
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "HORNET_PYTHON": python,
            "HORNET_ROOT": self.root,
            "HORNET_INSIDE": self.inside,
            "HORNET_LENT": "/hornet/lent" if self.sandboxed else str(self.lent),
            "HORNET_REPORT": "/hornet/report" if self.sandboxed else str(report),
        } | dict(request["env"])

    def command(self, request: dict[str, Any], report: Path, dependencies: list[str]) -> list[str]:
        limits = [f"--data={MEMORY_BYTES}", f"--fsize={FILE_BYTES}", f"--nproc={PROCESSES}", "--core=0"]
        shell = ["/usr/bin/prlimit", *limits, "/bin/sh", "-c", request["command"]]
        if not os.path.exists(shell[0]):  # as in Alpine and other small images
            caps = f"ulimit -d {MEMORY_BYTES // 1024}; ulimit -f {FILE_BYTES // 512}; ulimit -c 0"
            shell = ["/bin/sh", "-c", f'{caps}; exec /bin/sh -c "$0"', request["command"]]
        (self.folder / "home").mkdir(exist_ok=True)
        return [*self._sandbox(request, report, dependencies), *shell] if self.sandboxed else shell

    def _sandbox(self, request: dict[str, Any], report: Path, dependencies: list[str]) -> list[str]:
        arguments = [*_bubblewrap(), *_tmpfs("/tmp"), *_tmpfs("/dev/shm"), *self._home(request["keep"])]
        for path in (*_ETC, *(_NETWORK if request["network"] else ())):
            arguments += ["--ro-bind-try", path, path]
        for name, text in (
            ("hosts", "127.0.0.1 localhost hornet\n::1 localhost\n"),
            ("passwd", f"hornet:x:{os.getuid()}:{os.getgid()}::{HOME}:/bin/sh\n"),
        ):
            (self.folder / name).write_text(text)
            arguments += ["--ro-bind", str(self.folder / name), f"/etc/{name}"]
        if request["network"]:
            arguments.append("--share-net")
        mounts = [
            (source, HOME + target[1:] if target[0] == "~" else target) for source, target in self.mounts
        ]
        if self.seen_at is None:  # another machine, whose paths the controller cannot know
            # Not again where a mount shows it already: a link there, such as lib64, cannot be mounted on.
            shown = tuple(f"{target}/" for _, target in mounts)
            mounts += [(path, path) for path in _own_python() if not path.startswith(shown)]
            arguments += ["--symlink", REMOTE_ROOT, "/project"]  # where an older Hornet's setup installed
        if self.lent.is_dir():
            mounts.append((str(self.lent), "/hornet/lent"))
        if not request["keep"]:
            mounts += [(str(self.project / path), f"{self.root}/{path}") for path in dependencies]
        # The copy covers the user's real files even when a mount holds them, and lies under mounts inside it.
        under = [mount for mount in mounts if not mount[1].startswith(f"{self.root}/")]
        for source, target in under:
            arguments += ["--ro-bind-try", source, target]
        arguments += ["--bind", str(self.project), self.root]
        for source, target in (mount for mount in mounts if mount not in under):
            arguments += ["--ro-bind-try", source, target]
        arguments += ["--ro-bind", str(INSIDE), self.inside, "--bind", str(report), "/hornet/report"]
        return [*arguments, "--remount-ro", "/", "--chdir", self.root]

    def _home(self, keep: bool) -> list[str]:
        """What setup installs in the home folder stays, and later commands can only read it."""
        home = self.folder / "home"
        if keep:
            return ["--bind", str(home), HOME]
        arguments = _tmpfs(HOME)
        for child in home.iterdir():
            if child.name not in (".cache", ".npm") and not child.is_symlink():
                arguments += ["--ro-bind", str(child), f"{HOME}/{child.name}"]
        return arguments
