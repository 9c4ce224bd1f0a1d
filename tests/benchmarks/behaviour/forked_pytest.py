"""Runs in the sandbox: pytest once for each edit, without the cost of starting it each time."""

import contextlib
import json
import os
import resource
import signal
import sys
from importlib import import_module
from importlib.util import cache_from_source
from pathlib import Path

import pytest
from _pytest.config import default_plugins


class Outcomes:
    def __init__(self, paths):
        self.names = [Path(path).stem.strip("_") for path in paths]
        self.passed, self.failed = 0, {}

    def pytest_collection_modifyitems(self, items):
        """The likeliest failures come first."""
        items.sort(key=lambda item: not any(name in item.path.name for name in self.names))

    def pytest_collectreport(self, report):
        if report.failed:
            self.failed[report.nodeid] = report.longreprtext[-200:]

    def pytest_runtest_logreport(self, report):
        self.passed += report.passed and report.when == "call"
        self.pytest_collectreport(report)


def write(files):
    for path, data in files.items():
        Path(path).write_bytes(data)
        Path(cache_from_source(path)).unlink(missing_ok=True)


def test(number, paths, request):
    signal.alarm(request["seconds"])
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    outcomes = Outcomes(paths)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    options = ["-q", "--assert=plain", "--tb=native", "--continue-on-collection-errors"]
    pytest.main([*options, *request["arguments"]], [outcomes])
    line = {"edit": number, "passed": outcomes.passed, "failed": outcomes.failed, "ended": True}
    with open(os.environ["HORNET_REPORT"], "a") as report:
        print(json.dumps(line), file=report)


def main():
    request = json.load(sys.stdin)
    sys.dont_write_bytecode = False
    sys.path[0] = os.getcwd()
    for name in (*(f"_pytest.{plugin}" for plugin in default_plugins), "unittest.mock", "doctest", "pdb"):
        with contextlib.suppress(ImportError):
            import_module(name)
    for number, edit in enumerate(request["edits"]):
        originals = {path: Path(path).read_bytes() for path in edit}
        write({path: text.encode() for path, text in edit.items()})
        if not os.fork():
            try:
                test(number, edit, request)
            finally:
                os._exit(0)
        os.wait()
        write(originals)


if __name__ == "__main__":
    main()
