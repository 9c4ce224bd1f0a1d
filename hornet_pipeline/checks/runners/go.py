"""`go test`, judged by its exit code."""

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree


class GoTest(TestRunner):
    name = "go"

    def detect(self, tree: Tree) -> str | None:
        return "go test ./..." if tree.entry("go.mod") else None
