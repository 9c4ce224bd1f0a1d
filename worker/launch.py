"""The command line and environment that start a command, in bubblewrap or in a dedicated guest."""

import glob
import json
import os
import shlex
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .caches import GO_CACHE
from .checkout import remove
from .repository import OBJECTS
from .variables import Secrets, joined

INSIDE = Path(__file__).parent / "inside"
HOME = "/home/hornet"
REMOTE_ROOT = "/hornet-project"
"""It is cut from output, so it is nothing that a route or a URL would start with."""
MEMORY_BYTES, FILE_BYTES, TMP_BYTES, PROCESSES = 4 << 30, 2 << 30, 1 << 30, 1024
_SYSTEM = ("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
_ETC = (
    *("ld.so.cache", "alternatives", "ssl/certs", "ssl/openssl.cnf", "mime.types", "services", "protocols"),
    *("localtime", "timezone", "os-release", "fonts", "crypto-policies"),
    # Not Maven's settings.xml, which may hold passwords.
    *("java", "java-*", "java[0-9]*", "maven/m2.conf", "maven/logging", "m2.conf"),
)
# With no network, these say what is missing at once, and do not wait for a server.
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "GOPROXY": "off", "UV_OFFLINE": "1"}
_NETWORK = ("/etc/resolv.conf", "/etc/nsswitch.conf", "/etc/pki/tls/certs", "/etc/pki/ca-trust")
TOOL_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro")
HOME_CACHES = (".cache", ".npm")
_PLAIN_USER = 1000
_can_overlay: dict[int, bool] = {}
"""By device, since it depends on the file system as well as on bubblewrap and the kernel."""


@cache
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


@cache
def _system_settings() -> list[str]:
    return [path for pattern in _ETC for path in glob.glob(f"/etc/{pattern}")]


def _own_python() -> list[str]:
    """Not its whole prefix, which may be the user's home."""
    prefixes = [Path(prefix) for prefix in dict.fromkeys((sys.base_prefix, sys.prefix))]
    parts = ("bin", "lib", "lib64", "include", "ssl", "pyvenv.cfg")
    return [str(prefix / part) for prefix in prefixes if not prefix.is_relative_to("/usr") for part in parts]


def _in_sandbox(target: str) -> str:
    return HOME + target[1:] if target.startswith("~") else target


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


def _overlay(source: str, target: str) -> "list[str] | None":
    """Bubblewrap's arguments, if it has overlays (0.11 and later) and they work for this folder."""
    device = os.stat(source).st_dev
    if device not in _can_overlay:
        probe = [*_bubblewrap(), "--overlay-src", source, "--tmp-overlay", "/probe", "true"]
        ran = subprocess.run(probe, capture_output=True, stdin=subprocess.DEVNULL)
        _can_overlay[device] = ran.returncode == 0
    if not _can_overlay[device]:
        return None
    return ["--overlay-src", source, "--tmp-overlay", target]


def _link_farm(source: str, target: str, farm: Path) -> list[str]:
    """Bubblewrap's arguments for a `node_modules` that is a new folder of links to the read-only packages."""
    # Node follows the links and searches upwards from there, so the path stays the same below a prefix.
    packages = f"/hornet/packages{target}"
    _link(source, farm, packages)
    return ["--ro-bind", source, packages, "--bind", str(farm), target]


def _link(source: str, farm: Path, packages: str) -> None:
    farm.mkdir(parents=True)
    with os.scandir(source) as entries:
        for entry in entries:
            if entry.name in TOOL_CACHES:
                continue
            if entry.is_symlink():  # it may lead to a package of the workspace, and so to the candidate
                (farm / entry.name).symlink_to(os.readlink(entry.path))
            elif entry.is_dir() and (entry.name.startswith("@") or entry.name == ".bin"):
                _link(entry.path, farm / entry.name, f"{packages}/{entry.name}")
            else:
                (farm / entry.name).symlink_to(f"{packages}/{entry.name}")


class Place(NamedTuple):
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
    writable: list[str]
    """The places among the mounts that hold dependencies, and so take writes."""
    variables: dict[str, str]
    secrets: Secrets
    has_services: bool
    copies: tuple[str, ...] = ()
    """The places among the mounts where a copy stands in for the user's own. Setup may write to those."""

    def with_copies(self, copies: dict[str, str], shown: list[str]) -> "Place":
        """`shown` are more paths for one command to read."""
        mounts = [[copies.get(target, source), target] for source, target in self.mounts]
        return self._replace(mounts=[*([path, path] for path in shown), *mounts], copies=tuple(copies))

    @property
    def git_objects(self) -> str:
        return f"/hornet/{OBJECTS}" if self.sandboxed else str(self.folder / OBJECTS)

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
        beside_python = str(Path(python).parent)
        path = [f"{self.inside}/bin", beside_python, *self.path, f"{home}/.local/bin"]
        # Where the user's PATH has that folder, its order holds: conda's node must not beat nvm's.
        if beside_python in (*self.path, "/usr/local/bin", "/usr/bin", "/bin"):
            path.remove(beside_python)
        path += ["/usr/local/bin", "/usr/bin", "/bin", f"{self.inside}/fallback"]
        # The copy comes first, so that it is imported even where the project is also installed.
        imports = [self.root]
        if (self.project / "src").is_dir() and not (self.project / "src" / "__init__.py").exists():
            imports.insert(0, f"{self.root}/src")
        usual = {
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
        }
        if self.sandboxed and not request["network"]:
            usual |= _OFFLINE
        if not request["keep"]:
            usual |= self._after_setup(Path(python).parent.parent)
        own = {
            "PYTHONPATH": f"{self.inside}/site",
            "HORNET_PYTHON": python,
            "HORNET_ROOT": self.root,
            "HORNET_INSIDE": self.inside,
            "HORNET_LENT": "/hornet/lent" if self.sandboxed else str(self.lent),
            "HORNET_REPORT": "/hornet/report" if self.sandboxed else str(report),
        }
        if request["services"]:
            own["HORNET_SERVICES"] = json.dumps(request["services"])
        given = joined(joined(usual, request["defaults"]), self.variables | self.secrets.values)
        return joined(joined(given, own), dict(request["env"]))

    def _after_setup(self, prefix: Path) -> dict[str, str]:
        found = {
            "GOCACHE": f"/hornet/{GO_CACHE}" if self.sandboxed else str(self.folder / GO_CACHE),
            # Go would also answer from its cache whether a test passes.
            "GOFLAGS": "-count=1",
            # Offline, Maven refuses what came from a mirror that its settings do not name, and it has none.
            "MAVEN_OPTS": "-Daether.enhancedLocalRepository.trackingFilename=_hornet.repositories",
            "UV_NO_SYNC": "1",
            # Else tox keeps from the tests all that reports them one by one. The second name is for TOML.
            "TOX_OVERRIDE": ";".join(
                f"{table}.pass_env+=PYTHONPATH,HORNET_*" for table in ("testenv", "env_run_base")
            ),
        }
        places = [prefix]
        if prefix.is_relative_to(self.root):
            places.append(self.project / prefix.relative_to(self.root))
        if any((place / "pyvenv.cfg").exists() for place in places):
            found |= {"VIRTUAL_ENV": str(prefix), "UV_PROJECT_ENVIRONMENT": str(prefix)}
        return found

    def command(self, request: dict[str, Any], report: Path, dependencies: list[str]) -> list[str]:
        limits = [f"--data={MEMORY_BYTES}", f"--fsize={FILE_BYTES}", f"--nproc={PROCESSES}", "--core=0"]
        line = request["command"]
        if request["services"]:
            line = f'exec "$HORNET_PYTHON" -I -S "$HORNET_INSIDE/services.py" {shlex.quote(line)}'
        shell = ["/usr/bin/prlimit", *limits, "/bin/sh", "-c", line]
        if not os.path.exists(shell[0]):  # as in Alpine and other small images
            caps = f"ulimit -d {MEMORY_BYTES // 1024}; ulimit -f {FILE_BYTES // 512}; ulimit -c 0"
            shell = ["/bin/sh", "-c", f'{caps}; exec /bin/sh -c "$0"', line]
        (self.folder / "home").mkdir(exist_ok=True)
        return [*self._sandbox(request, report, dependencies), *shell] if self.sandboxed else shell

    def _sandbox(self, request: dict[str, Any], report: Path, dependencies: list[str]) -> list[str]:
        arguments = [*_bubblewrap(), *_tmpfs("/tmp"), *_tmpfs("/var/tmp"), *_tmpfs("/dev/shm")]
        arguments += self._home(request["keep"])
        for path in (*_system_settings(), *(_NETWORK if request["network"] else ())):
            arguments += ["--ro-bind-try", path, path]
        user, group = os.getuid(), os.getgid()
        if self.has_services:
            arguments += [*_tmpfs("/run"), "--dir", "/run/postgresql", "--symlink", "/run", "/var/run"]
            arguments += _tmpfs("/var/log")
            if user == 0:  # databases refuse to run as root
                user = group = _PLAIN_USER
                arguments += ["--uid", str(user), "--gid", str(group)]
        for name, text in (
            ("hosts", "127.0.0.1 localhost hornet\n::1 localhost\n"),
            ("passwd", f"hornet:x:{user}:{group}::{HOME}:/bin/sh\n"),
            ("group", f"hornet:x:{group}:\n"),
        ):
            (self.folder / name).write_text(text)
            arguments += ["--ro-bind", str(self.folder / name), f"/etc/{name}"]
        for path, text in request["settings"].items():
            file = self.folder / os.path.basename(path)
            file.write_text(text, encoding="utf-8")
            arguments += ["--ro-bind", str(file), path]
        if request["network"]:
            arguments.append("--share-net")
        mounts = [(source, _in_sandbox(target)) for source, target in self.mounts]
        takes_writes = [_in_sandbox(target) for target in self.writable]
        if self.seen_at is None:  # another machine, whose paths the controller cannot know
            # Not again where a mount shows it already: a link there, such as lib64, cannot be mounted on.
            shown = tuple(f"{target}/" for _, target in mounts)
            mounts += [(path, path) for path in _own_python() if not path.startswith(shown)]
            arguments += ["--symlink", REMOTE_ROOT, "/project"]  # where an older Hornet's setup installed
        if self.lent.is_dir():
            mounts.append((str(self.lent), "/hornet/lent"))
        mounts.append((str(self.folder / OBJECTS), self.git_objects))
        if not request["keep"]:
            mounts += [(str(self.project / path), f"{self.root}/{path}") for path in dependencies]
            takes_writes += [f"{self.root}/{path}" for path in dependencies]
            (self.folder / GO_CACHE).mkdir(exist_ok=True)
            arguments += ["--bind", str(self.folder / GO_CACHE), f"/hornet/{GO_CACHE}"]
        remove(self.folder / "farms")
        # The copy covers the user's real files even when a mount holds them, and lies under mounts inside it.
        under, over = [], []
        for number, (source, target) in enumerate(mounts):
            mount = ["--ro-bind-try", source, target]
            if target in takes_writes and os.path.isdir(source):
                mount = self._writable(source, target, number, request["keep"]) or mount
            if target.startswith(f"{self.root}/"):
                over += mount
            else:
                under += mount
        arguments += [*under, "--bind", str(self.project), self.root, *over]
        arguments += ["--ro-bind", str(INSIDE), self.inside, "--bind", str(report), "/hornet/report"]
        return [*arguments, "--remount-ro", "/", "--chdir", self.root]

    def _writable(self, source: str, target: str, number: int, is_setup: bool) -> "list[str] | None":
        if is_setup and target in self.copies:
            return ["--bind", source, target]
        # Setup must fail, rather than install into an overlay that is gone when it ends.
        mount = None if is_setup else _overlay(source, target)
        if mount is None and target.endswith("/node_modules"):
            return _link_farm(source, target, self.folder / "farms" / str(number))
        return mount

    def _home(self, keep: bool) -> list[str]:
        """What setup installs in the home folder stays, and later commands can only read it."""
        home = self.folder / "home"
        if keep:
            return ["--bind", str(home), HOME]
        arguments = _tmpfs(HOME)
        for child in home.iterdir():
            if child.is_symlink():
                continue
            if child.name not in HOME_CACHES:
                arguments += ["--ro-bind", str(child), f"{HOME}/{child.name}"]
            elif child.is_dir():  # its tools must write there, or else do without it
                arguments += _overlay(str(child), f"{HOME}/{child.name}") or []
        return arguments
