"""One fault: what a tool is given, and the judging of what it leaves. Tests run only in Hornet's sandbox."""

import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.bugs.task import MOST_CHECKS
from benchmarks.npm_bugs.packages import PACKAGES
from benchmarks.npm_bugs.syntax import without_tests

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from support.releases import digest

SUITE = "npm test"
PATIENCE = 180


@contextmanager
def sandbox(package, files, timeout=PATIENCE):
    """Commands that see the package's dependencies, and a tree of the files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "source").mkdir()
        (folder / "source/node_modules").symlink_to(package.modules)
        store = Store(folder / "store")
        store.create()
        made = store.put((path, Content(FILE, data)) for path, data in files.items())
        tools = toolchain.local(folder / "source", None, (), (), ())
        worker = Worker(local.sandbox(folder / "worker"), "npm", tools, Operations(Records(folder / "run")))
        with closing(worker):
            yield CommandRunner(worker, "npm", timeout), Tree(store, made, made)


def run_tests(package, files, timeout=PATIENCE):
    with sandbox(package, files, timeout) as (commands, tree):
        return run_suite(commands, tree, SUITE)


@dataclass(frozen=True)
class Bug:
    id: str
    package_name: str
    path: str
    line: int
    faulty_file: str
    visible: list[str]
    """The failing tests that a tool sees."""
    held_back: list[str]
    passing: list[str]
    """All that pass without the fault."""
    failure: str
    """What the runner says of the first visible test."""

    environment = "project"
    goal = "Some tests fail. Find the bug in the source code and fix it. Do not change the tests."

    @property
    def package(self):
        return next(package for package in PACKAGES if package.name == self.package_name)

    @property
    def modules(self):
        return self.package.modules

    @property
    def files(self):
        """All that a tool is given."""
        return without_tests(self.package.files, self.held_back) | {self.path: self.faulty_file.encode()}

    @property
    def checks(self):
        return sorted(sorted(self.visible, key=digest)[:MOST_CHECKS])

    @property
    def manifest(self):
        return {"goal": self.goal, "checks": [{"test": test} for test in self.checks]}

    @property
    def aider_arguments(self):
        """Its tests are those of one failing file: what a whole suite prints would fill the model's window."""
        message = f"{self.goal}\n\nFailing: {', '.join(self.checks)}\n\n{self.failure}"
        file = self.checks[0].partition("::")[0]
        return ["--test-cmd", f"{SUITE} -- {file}", "--message", message]

    def judge(self, project):
        """Whether the visible tests pass, and whether every test does. Only source files are the project's."""
        files = dict(self.package.files)
        for path in filter(self.package.is_source, files):
            if (project / path).is_file() and not (project / path).is_symlink():
                files[path] = (project / path).read_bytes()
        if files == self.package.files | {self.path: self.faulty_file.encode()}:
            return False, False
        lost = set(self.passing).difference(run_tests(self.package, files).having("passed"))
        return lost.isdisjoint(self.visible), not lost
