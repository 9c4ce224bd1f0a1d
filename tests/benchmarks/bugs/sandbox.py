"""A package's code, and what a model writes, run only in Hornet's sandbox."""

import json
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.race import cache

from hornet_pipeline.checks.commands import CommandRunner, report_lines
from hornet_pipeline.checks.runners.python import Pytest
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker

SUITE = "python -m pytest -q"
PATIENCE = 300
_MOST_SELECTED = 200


@dataclass
class Sandbox:
    store: Store
    worker: Worker
    uses: int = 0

    def tree(self, files):
        made = self.store.put((path, Content(FILE, data)) for path, data in files.items())
        return Tree(self.store, made, made)

    def commands(self, timeout=PATIENCE):
        self.uses += 1
        return CommandRunner(self.worker, f"use-{self.uses}", timeout)

    def test(self, files, select=(), timeout=PATIENCE, explain=False):
        """Explaining assertions takes pytest longer than running most of these suites."""
        command = SUITE if explain else f"{SUITE} --assert=plain"
        return run_suite(
            self.commands(timeout), self.tree(files), command, Selection(tuple(_shortened(select)))
        )

    def lines_run(self, files, select, paths):
        """Pairs of a path and a line."""
        env = Pytest().environment(_shortened(select))
        env |= {"HORNET_WATCH_TESTS": "1", "HORNET_TRACE": json.dumps(paths)}
        result = self.commands().run(self.tree(files), f"{SUITE} --assert=plain", env=env)
        return {(entry["ran"], entry["line"]) for entry in report_lines(result) if "ran" in entry}


def _shortened(select):
    if len(select) > _MOST_SELECTED:
        select = {test.partition("::")[0] for test in select}
    return sorted(select)


@contextmanager
def opened():
    python = Path(cache.environment("bugs"), "bin/python")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        store = Store(folder / "store")
        store.create()
        tools = toolchain.local(folder, str(python), (), (), ())
        worker = Worker(local.sandbox(folder / "worker"), "bugs", tools, Operations(Records(folder / "run")))
        with closing(worker):
            yield Sandbox(store, worker)
