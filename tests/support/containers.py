"""The real Podman, with images made of this machine's own Python and tools, so that no test pulls one."""

import os
import re
import secrets
import shutil
import subprocess
import sysconfig
import tarfile
from pathlib import Path

import pytest

TOOLS = ("sh", "cat", "cksum", "env", "id", "ls", "mkdir", "readlink", "rm", "sleep", "touch", "wc", "yes")
_RUN = ("run", "--rm", "--pull", "never", "--network", "none")
_UNUSED = {
    "site-packages",
    "test",
    "tests",
    "idlelib",
    "tkinter",
    "lib2to3",
    "ensurepip",
    "distutils",
    "pydoc_data",
}
# Podman's own defaults ask for higher limits than some CI machines allow, and for a bridge on the host.
_CONFIG = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "slirp4netns"
[engine]
"""


class Podman:
    """Skips the test, with Podman's own words, where no container starts."""

    def __init__(self, folder):
        if not shutil.which("podman"):
            pytest.skip("podman is not installed")
        self.folder, self.images = folder, []
        # crun 1.8 refuses a machine with both versions of cgroups.
        runtime = 'runtime = "runc"\n' if shutil.which("runc") else ""
        (folder / "containers.conf").write_text(_CONFIG + runtime)
        self.env = {"CONTAINERS_CONF": str(folder / "containers.conf")}

    def __enter__(self):
        try:
            self.image = self.make_image()
            self(*_RUN, self.image, "python3", "-c", "import ctypes")
        except subprocess.CalledProcessError as error:
            self.__exit__()
            pytest.skip(f"podman cannot run here: {error.stderr.strip()}")
        return self

    def __exit__(self, *error):
        if self.images:
            self("rmi", "--force", *self.images)

    def __call__(self, *arguments):
        command = ["podman", *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | self.env, capture_output=True, text=True, check=True)
        return done.stdout.split()

    def make_image(self, *changes, with_python=True):
        name, archive = f"localhost/hornet-test-{secrets.token_hex(4)}", self.folder / f"{with_python}.tar"
        if not archive.exists():
            _write_root(archive, with_python)
        options = ["--change", "ENV PATH=/opt/python/bin:/opt/tools:/bin", "--change", "ENV OF_IMAGE=kept"]
        for change in changes:
            options += ["--change", change]
        self("import", *options, archive, name)
        self.images.append(name)
        return name

    def containers_of(self, volume):
        return self("ps", "--all", "--quiet", "--filter", f"volume={volume}")


def _write_root(path, with_python):
    programs = {f"bin/{name}": shutil.which(name) for name in TOOLS}
    programs["opt/tools/own-tool"] = shutil.which("echo")
    binaries = list(programs.values())
    with tarfile.open(path, "w", dereference=True) as archive:
        if with_python:
            version = sysconfig.get_python_version()
            python = Path(sysconfig.get_config_var("BINDIR"), f"python{version}")
            library = Path(sysconfig.get_path("stdlib"))
            programs["opt/python/bin/python3"] = python
            archive.add(library, f"opt/python/lib/python{version}", filter=_if_used)
            binaries += [python, *filter(_is_used, library.glob("lib-dynload/*.so"))]
        for name, program in programs.items():
            archive.add(program, name)
        linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
        for library in sorted(set(re.findall(r"(/\S+) \(0x", linked))):
            archive.add(library)


def _is_used(path):
    name = path.name
    return not (name in _UNUSED or name.startswith(("config-", "_test", "_tkinter")) or ".opt-" in name)


def _if_used(member):
    return member if _is_used(Path(member.name)) else None
