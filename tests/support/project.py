"""A real project in a folder, driven through the real command line."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import yaml

CALCULATOR = Path(__file__).parents[2] / "manifests" / "calculator"
HORNET = [sys.executable, "-m", "hornet_pipeline"]
EXAMPLES = [{"example": "double(-3) == -6"}, {"example": "double(0) == 0"}, {"example": "double(7) == 14"}]


def edit(path, code):
    """A reply that gives a file's code."""
    return f"{path}\n```\n{textwrap.dedent(code).strip()}\n```\n"


def unittest_file(module, name, assertion):
    imports = f"import unittest\n\nfrom {module} import *\n\n\n"
    return f"{imports}class T(unittest.TestCase):\n    def {name}(self):\n        assert {assertion}\n"


def double(body):
    return edit("calculator.py", f"def double(n):\n    {body}")


RIGHT, WRONG = double("return 2 * n"), double("return n + 2")
STEP = double("return 14 if n > 0 else -6 if n < 0 else 0")
"""Passes the demo's checks, with a `hard_coded` concern."""


def user_environment(folder):
    """The user's own settings and servers stay out of every test."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HORNET_", "PYTEST_"))}
    folders = {"HORNET_CONFIG_DIR": str(folder / "config"), "HORNET_DATA_DIR": str(folder / "data")}
    return kept | folders | {"VIRTUAL_ENV": sys.prefix}


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def status(self):
        return self.json["status"]

    @property
    def reason(self):
        return self.json["reason"]


class Project:
    def __init__(self, folder, server=None):
        self.folder, self.server = folder, server
        folder.mkdir(parents=True, exist_ok=True)
        self.env = user_environment(folder.parent) | ({"HORNET_BASE_URL": server.url} if server else {})

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(
                content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            )
        return self

    def read(self, name):
        return (self.folder / name).read_text()

    def manifest(self, file="goal.yaml", **keys):
        """Keys that are None are left out."""
        data = {key: value for key, value in keys.items() if value is not None}
        return self.write({file: yaml.safe_dump(data, sort_keys=False).encode()})

    def calculator(self, file="goal.yaml", **keys):
        """The demo's project, under unittest, which starts several times faster than pytest."""
        for name in ("calculator.py", "test_calculator.py"):
            if not (self.folder / name).exists():
                self.write({name: (CALCULATOR / name).read_bytes()})
        usual = {"goal": "Make double(n) return twice n.", "files": ["calculator.py"], "checks": EXAMPLES}
        return self.manifest(file, **usual | {"suite": "python -m unittest"} | keys)

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        return subprocess.Popen(
            [*HORNET, *map(str, arguments)], **{"cwd": self.folder, "env": self.env} | pipes | options
        )

    def run(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            try:
                out, err = (
                    data.decode(errors="surrogateescape") for data in process.communicate(timeout=600)
                )
            finally:
                process.kill()
        assert 'File "' + str(CALCULATOR.parents[1] / "hornet_pipeline") not in err, err
        return Result(process.returncode, out, err)

    def hornet(self, *arguments, **options):
        return self.run(*arguments, "--json", **options)

    def build(self, *replies, flags=(), file="goal.yaml"):
        if replies:
            self.server.say(*replies)
        return self.hornet("build", file, *flags)

    def completed(self, *replies, **options):
        result = self.build(*replies, **options)
        assert (result.code, result.status) == (0, "completed"), result.out + result.err
        return result

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.run(
            ["git", *identity, *arguments], cwd=self.folder, check=True, capture_output=True
        ).stdout

    def commit(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "Save")
        return self

    def run_folder(self, name="goal"):
        return self.folder / ".hornet" / "runs" / name

    def record(self, name, run="goal"):
        return json.loads((self.run_folder(run) / name).read_bytes())

    def files(self):
        """Every byte and mode of the user's, .git included."""
        paths = (
            path for path in self.folder.rglob("*") if ".hornet" not in path.relative_to(self.folder).parts
        )
        return {
            path.relative_to(self.folder).as_posix(): (
                os.readlink(path) if path.is_symlink() else path.read_bytes(),
                path.lstat().st_mode,
            )
            for path in paths
            if path.is_symlink() or path.is_file()
        }
