"""The test runners that Hornet knows. To add one, write a `TestRunner` in a module here, and add a row."""

import re

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.checks.runners.cargo import Cargo
from hornet_pipeline.checks.runners.go import GoTest
from hornet_pipeline.checks.runners.junit import JUnit, Maven
from hornet_pipeline.checks.runners.node import Jest, Node, Vitest
from hornet_pipeline.checks.runners.python import Django, Pytest, Unittest
from hornet_pipeline.source.tree import Tree


class Make(TestRunner):
    name = "make"

    def guess(self, tree: Tree) -> str | None:
        makefile = tree.text("Makefile") or tree.text("makefile") or ""
        for target in ("test", "check"):
            if re.search(rf"^{target} *:", makefile, re.M):
                return f"make {target}"
        return None


# Where a project shows signs of several, the first wins.
RUNNERS: tuple[TestRunner, ...] = (
    Django(),
    Pytest(),
    Node(),
    Jest(),
    Vitest(),
    Cargo(),
    GoTest(),
    Maven(),
    Make(),
    Unittest(),
    JUnit(),
)


def runner_named(name: object) -> TestRunner:
    """For a name that is not in the table, a runner of which nothing is known."""
    for runner in RUNNERS:
        if runner.name == name:
            return runner
    return TestRunner()


def detect_suite(tree: Tree) -> str | None:
    """The command that runs the project's own tests."""
    for runner in RUNNERS:
        if command := runner.detect(tree):
            return command
    for runner in RUNNERS:
        if command := runner.guess(tree):
            return command
    return None


def suite_command(written: str | None, tree: Tree) -> str | None:
    """`written` is the manifest's `suite`."""
    if written == "none":
        return None
    return written or detect_suite(tree)
