"""Packages whose tarballs hold their tests. Each is fetched once, and none of their scripts runs."""

import json
import re
import subprocess
import tarfile
from dataclasses import dataclass, field
from functools import cached_property

from benchmarks.race import cache

from hornet_pipeline.source.kinds import is_test

_ZOD_CONFIG = b"""export default {
  resolve: { alias: { "zod/v3": new URL("./src/v3/index.ts", import.meta.url).pathname } },
};
"""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    part: str
    script: str
    """In place of its own, which also lints, or measures coverage."""
    sources: str
    """A pattern for the files that may get a fault."""
    needs: str = ""
    """What its code and its tests import."""
    left_out: str = r"\.github/|benchmark/"
    added: dict = field(default_factory=dict)

    @property
    def folder(self):
        return cache.FOLDER / "npm" / f"{self.name.rpartition('/')[2]}-{self.version}"

    @cached_property
    def modules(self):
        folder = self.folder / "node_modules"
        if not (folder / ".installed").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._npm("install", "--prefix", ".", "--ignore-scripts", "--no-audit", *self.needs.split())
            (folder / ".installed").touch()
        return folder

    @cached_property
    def files(self):
        if not any(self.folder.glob("*.tgz")):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._npm("pack", "--ignore-scripts", f"{self.name}@{self.version}")
        files = {}
        with tarfile.open(next(self.folder.glob("*.tgz"))) as archive:
            for member in archive:
                path = member.name.partition("/")[2]
                if member.isfile() and ".." not in path.split("/") and not re.match(self.left_out, path):
                    files[path] = archive.extractfile(member).read()
        return files | self.added | {"package.json": self._manifest(files), ".gitignore": b"node_modules\n"}

    def is_source(self, path):
        return bool(re.fullmatch(self.sources, path)) and not is_test(path)

    def _manifest(self, files):
        """It lists what is installed."""
        manifest = json.loads(files["package.json"])
        pinned = dict(need.rsplit("@", 1) for need in self.needs.split())
        manifest |= {"scripts": {"test": self.script}, "dependencies": pinned, "devDependencies": {}}
        return json.dumps(manifest, indent=2).encode() + b"\n"

    def _npm(self, *arguments):
        subprocess.run(
            ["npm", "--silent", *arguments], cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )


_LIB = r"index\.js|lib/.*\.js"
PACKAGES = (
    Package("@fastify/merge-json-schemas", "0.2.1", "report", "node --test", _LIB, "dequal@2.0.3"),
    # Its other code is generated, or is what that is made from.
    Package(
        "cssstyle",
        "2.3.0",
        "report",
        "jest",
        r"lib/(CSSStyleDeclaration|parsers|utils/.*)\.js",
        "cssom@0.3.8 jest@29.7.0",
    ),
    Package(
        "find-my-way",
        "9.3.0",
        "report",
        "node --test",
        _LIB,
        "fast-deep-equal@3.1.3 fast-querystring@1.1.2 safe-regex2@5.0.0 proxyquire@2.1.3 rfdc@1.4.1",
    ),
    Package(
        "zod",
        "3.25.76",
        "report",
        "vitest run",
        r"src/v3/.*\.ts",
        "vitest@3.2.7 vite@6.4.6",
        # All but the source of version 3, and the tests of its main types: the whole suite outlasts the cap.
        left_out=r"(?!src/v3/|package\.json|LICENSE)|src/v3/benchmarks/|src/v3/tests/(?!Mocker|"
        r"(array|bigint|date|discriminated-unions|enum|error|intersection|map|number|object|record|set|string"
        r"|transformer|tuple)\.test)",
        added={"vitest.config.js": _ZOD_CONFIG},
    ),
    Package("json-schema-ref-resolver", "2.0.1", "tuning", "node --test", _LIB, "dequal@2.0.3"),
    Package("pino-std-serializers", "7.0.0", "tuning", "node --test", _LIB, "@matteo.collina/tspl@0.1.1"),
)
