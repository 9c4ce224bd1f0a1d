"""A project whose commands run in forks (support/forker.py), and a small goal of three cells."""

import json
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from support.project import Project, Result, edit

KILLED = -signal.SIGKILL


class Forker:
    def __enter__(self):
        self._process = subprocess.Popen(
            [sys.executable, "-m", "support.forker"],
            cwd=Path(__file__).parents[1],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        return self

    def __exit__(self, *error):
        self._process.communicate()

    def call(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


@dataclass
class ForkedResult(Result):
    seconds: float
    strays: int
    writes: list


class ForkedProject(Project):
    def __init__(self, folder, server, forker):
        super().__init__(folder, server)
        self.forker = forker

    def run(self, *arguments, input="", cwd=None, kill_after=600, **faults):
        """`write=(how, spared[, only])` and `removals=N` are the faults of forker.py.

        `kill_after` counts from the start, or from when the file `once_there` appears.
        With `preexec_fn`, the command gets a process of its own.
        """
        if "preexec_fn" in faults:
            return super().run(*arguments, **faults)
        with TemporaryDirectory() as files:
            for name, text in {"in": input, "out": "", "err": "", "writes": ""}.items():
                Path(files, name).write_text(text)
            request = {
                "arguments": list(map(str, arguments)),
                "cwd": str(cwd or self.folder),
                "env": self.env,
            }
            reply = self.forker.call(request | faults | {"files": files, "kill_after": kill_after})
            out, err, writes = (
                Path(files, name).read_bytes().decode(errors="surrogateescape")
                for name in ("out", "err", "writes")
            )
        assert reply["code"] != 70, err
        return ForkedResult(out=out, err=err, writes=writes.splitlines(), **reply)

    def copy(self, name):
        shutil.copytree(self.folder, folder := self.folder.with_name(name), symlinks=True)
        copied = ForkedProject(folder, self.server, self.forker)
        copied.env = dict(self.env)
        return copied

    def replace(self, name, old, new):
        assert old in self.read(name)
        return self.write({name: self.read(name).replace(old, new).encode()})

    def patch(self, run="goal"):
        return (self.run_folder(run) / "changes.patch").read_bytes()

    def saved_requests(self):
        paths = self.folder.glob(".hornet/runs/**/attempts/*.json")
        return [json.loads(path.read_bytes())["request"] for path in paths]

    def three_cells(self, factors=(2, 3, 4), **keys):
        """Three functions in one file, with `oblige` as the model."""
        self.server.respond = oblige
        if not (self.folder / "scale.py").exists():
            self.write({"scale.py": SCALE, "notes.txt": "Nothing yet.\n"})
        cells = [scaling(name, factor) for name, factor in zip("abc", factors, strict=True)]
        usual = {"goal": "Scale numbers.", "files": ["scale.py"], "suite": "none", "cells": cells}
        return self.manifest(**usual | keys)


SCALE = "UNIT = 1\n\n\n" + "\n\n".join(f"def {name}(n):\n    return n\n" for name in "abc")


def scaling(name, factor, file="scale.py"):
    task = f"Make {name} in {file} multiply by {factor}."
    return {"id": name, "task": task, "checks": [{"example": f"{name}(5) == {5 * factor}"}]}


def oblige(request):
    """Does the step that `scaling` words. The reply depends on the request alone."""
    prompt = request["messages"][-1]["content"]
    name, file, factor = re.search(r"Make (\w+) in (\S+) multiply by (\d+)", prompt).groups()
    if "Ask first." in prompt and "whole numbers" not in prompt:
        return "ASK Which numbers?"
    if "Stumble." in prompt and f"n - {factor}" not in prompt:
        return edit(file, f"def {name}(n):\n    return n - {factor}")
    return edit(file, f"def {name}(n):\n    return n * {factor}")
