"""Small packages, and a registry on loopback that serves them to the real pip, uv and npm."""

import base64
import hashlib
import io
import json
import sys
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BIN = Path(sys.executable).parent


def wheel(folder, name, version, code, requires=()):
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    files = {
        f"{name}.py": code,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in (*files, f"{info}/RECORD"))
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        self.server.asked.append(self.path)


class Registry:
    def __init__(self, folder):
        self.folder = folder
        (folder / "npm").mkdir(parents=True)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder))
        self.asked = self._server.asked = []
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self._versions = {}

    def for_python(self, name, version, code, requires=()):
        wheel(self.folder / "simple" / name, name, version, code, requires)

    def for_npm(self, name, version, code):
        manifest = {"name": name, "version": version}
        file = self.folder / f"{name}-{version}.tgz"
        with tarfile.open(file, "w:gz") as archive:
            for path, text in (("package.json", json.dumps(manifest)), ("index.js", code)):
                member = tarfile.TarInfo(f"package/{path}")
                member.size = len(text)
                archive.addfile(member, io.BytesIO(text.encode()))
        digest = base64.b64encode(hashlib.sha512(file.read_bytes()).digest()).decode()
        versions = self._versions.setdefault(name, {})
        versions[version] = manifest | {
            "dist": {"tarball": f"{self.url}/{file.name}", "integrity": f"sha512-{digest}"}
        }
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        (self.folder / "npm" / name).write_text(json.dumps(listing))

    def use_for(self, project):
        """It is the user's only source of packages."""
        own = ("PIP_", "UV_", "NPM_")
        project.env = {name: value for name, value in project.env.items() if not name.upper().startswith(own)}
        (self.folder / "npmrc").write_text(f"registry={self.url}/npm/\nupdate-notifier=false\n")
        project.env |= {
            "PIP_CONFIG_FILE": "/dev/null",
            "PIP_INDEX_URL": f"{self.url}/simple",
            "UV_DEFAULT_INDEX": f"{self.url}/simple",
            "UV_CACHE_DIR": str(self.folder / "uv-cache"),
            "NPM_CONFIG_USERCONFIG": str(self.folder / "npmrc"),
            "NPM_CONFIG_CACHE": str(self.folder / "npm-cache"),
            "PATH": f"{project.env['PATH']}:{BIN}",
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()
