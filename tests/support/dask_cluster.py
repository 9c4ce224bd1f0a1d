"""A real Dask scheduler and workers, as separate processes that share no folder with the project."""

import gc
import json
import multiprocessing
import os
import sys
import tempfile
import time
from contextlib import suppress

from support.project import user_environment

FORKS = multiprocessing.get_context("forkserver")
"""Importing Dask and Hornet takes far longer than starting them."""
FORKS.set_forkserver_preload(
    [
        "dask.cli",
        "distributed.cli.dask_scheduler",
        "distributed.cli.dask_worker",
        "httpx",
        "httpcore",
        "hornet_pipeline.cluster.remote_task",
        "hornet_pipeline.model.client",
    ]
)
IDLE_QUIETLY = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
    "DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": "[]",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}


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
            process.join()

    def _no_web(self):
        return ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def _start(self, name, arguments, variables=None):
        (folder := self.folder / name).mkdir(parents=True)
        env = (
            user_environment(folder)
            | IDLE_QUIETLY
            | self.variables
            | (variables or {})
            | {"TMPDIR": str(folder)}
        )
        (folder / "log").touch()
        process = FORKS.Process(target=_dask, args=(list(map(str, arguments)), folder, env))
        process.start()
        self.processes.append(process)
        return process


def _dask(arguments, folder, env):
    import dask.cli

    gc.freeze()  # so that the collector does not copy every page of the fork
    os.chdir(folder)
    log = os.open("log", os.O_WRONLY | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    dask.config.refresh()
    sys.argv = ["dask", *arguments]
    dask.cli.run_cli()


def children_of(process):
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(FileNotFoundError, ProcessLookupError), open(f"/proc/{pid}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == process.pid:
                found.append(pid)
    return found
