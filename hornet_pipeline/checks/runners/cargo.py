"""`cargo test`."""

import re

from hornet_pipeline.checks.runners.base import TestRunner
from hornet_pipeline.source.tree import Tree

_SUMMARY = re.compile(r"^test result: \w+\. \d+ passed", re.M)
_TEST = re.compile(r"^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)", re.M)
_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


class Cargo(TestRunner):
    name = "cargo"
    noise = (
        r"\s+(Compiling|Finished|Running|Doc-tests) ",
        r"running \d+ tests?$",
        r"test .* \.\.\. ok$",
        r"note: run with `RUST_B",
    )

    def detect(self, tree: Tree) -> str | None:
        return "cargo test --offline" if tree.entry("Cargo.toml") else None

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        if not _SUMMARY.search(output):
            return None
        return [(f"{self.name}::{test}", _OUTCOMES[word]) for test, word in _TEST.findall(output)]
