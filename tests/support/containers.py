"""The real Podman, with images made of this machine's own Python and tools, so that no test pulls one."""

import json
import os
import re
import secrets
import shutil
import subprocess
import sysconfig
import tarfile
from pathlib import Path

import pytest

TOOLS = (
    "cp",
    "sh",
    "cat",
    "cksum",
    "env",
    "grep",
    "id",
    "ls",
    "mkdir",
    "readlink",
    "rm",
    "sleep",
    "touch",
    "wc",
)
_RUN = ("run", "--rm", "--pull", "never", "--network", "none")
_LARGE = 2**20
# Podman's own defaults ask for higher limits than some CI machines allow, and for a bridge on the host.
_CONFIG = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "slirp4netns"
volumes = {volumes}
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
        volumes = [f"{path}:{place}:ro" for place, path in _write_root(folder).items()]
        (folder / "containers.conf").write_text(_CONFIG.format(volumes=json.dumps(volumes)) + runtime)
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
        name = f"localhost/hornet-test-{secrets.token_hex(4)}"
        path = "/opt/python/bin:/opt/tools:/bin" if with_python else "/bin"
        options = ["--change", f"ENV PATH={path}", "--change", "ENV OF_IMAGE=kept"]
        for change in changes:
            options += ["--change", change]
        self("import", *options, self.folder / "root.tar", name)
        self.images.append(name)
        return name

    def containers_of(self, volume):
        return self("ps", "--all", "--quiet", "--filter", f"volume={volume}")


def _write_root(folder):
    """Returns what is left to mount, by its place. Podman would take seconds to import all of Python."""
    version = sysconfig.get_python_version()
    standard_library, place = Path(sysconfig.get_path("stdlib")), f"/opt/python/lib/python{version}"
    mounted = {place: standard_library}
    if (standard_library / "site-packages").exists():
        (folder / "empty").mkdir()
        mounted[f"{place}/site-packages"] = folder / "empty"
    programs = {f"bin/{name}": shutil.which(name) for name in TOOLS}
    programs["opt/tools/own-tool"] = shutil.which("echo")
    programs["opt/python/bin/python3"] = Path(sysconfig.get_config_var("BINDIR"), f"python{version}")
    binaries = [*programs.values(), *standard_library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    with tarfile.open(folder / "root.tar", "w", dereference=True) as archive:
        for name, program in programs.items():
            archive.add(program, name)
        for library in sorted(set(re.findall(r"(/\S+) \(0x", linked))):
            if os.path.getsize(library) > _LARGE:
                mounted[library] = library
            else:
                archive.add(library)
    return mounted
