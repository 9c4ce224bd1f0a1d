"""A real Dask scheduler and workers, as separate processes that share no folder with the project."""

import json
import os
import subprocess
import sys
import time

from support.project import user_environment


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return found


class DaskCluster:
    def __init__(self, folder, variables=None, flags=()):
        self.folder, self.variables, self.processes = folder, variables or {}, []
        file = folder / "scheduler.json"
        place = ["--host", "127.0.0.1", "--port", "0", "--scheduler-file", file]
        self.scheduler = self._start("scheduler", ["scheduler", *place, *self._no_web(), *flags])
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def worker(self, name, server, threads=1, **variables):
        options = ["--no-nanny", "--nthreads", threads, "--host", "127.0.0.1", "--local-directory", "."]
        variables |= {"HORNET_BASE_URL": server.url}
        process = self._start(name, ["worker", self.address, *options, *self._no_web()], variables)
        until(lambda: "Registered to" in self.log(name))
        return process

    def log(self, name):
        return (self.folder / name / "log").read_text()

    def close(self):
        for process in self.processes:
            process.kill()
            process.wait()

    def _no_web(self):
        return ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def _start(self, name, arguments, variables=None):
        (folder := self.folder / name).mkdir(parents=True)
        env = user_environment(folder) | self.variables | (variables or {}) | {"TMPDIR": str(folder)}
        with (folder / "log").open("wb") as log:
            command = [sys.executable, "-m", "dask", *map(str, arguments)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.processes.append(subprocess.Popen(command, cwd=folder, env=env, **streams))
        return self.processes[-1]


def children_of(process):
    tasks = (f"/proc/{process.pid}/task/{task}/children" for task in os.listdir(f"/proc/{process.pid}/task"))
    found = []
    for path in tasks:
        try:
            with open(path) as file:
                found += file.read().split()
        except FileNotFoundError:
            continue
    return found
