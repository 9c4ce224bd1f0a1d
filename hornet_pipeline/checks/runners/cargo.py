"""`cargo test`."""

import posixpath
import re
import shlex
from pathlib import PurePosixPath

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
    framework = "cargo test, as an integration test"
    suffixes = (".rs",)
    project_files = ("Cargo.toml",)
    failure_start = r"^---- .* ----$"

    def detect(self, tree: Tree) -> str | None:
        return "cargo test --offline" if tree.entry("Cargo.toml") else None

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        if not _SUMMARY.search(output):
            return None
        return [(f"{self.name}::{test}", _OUTCOMES[word]) for test, word in _TEST.findall(output)]

    def new_test_path(self, stem: str, subject: str, example: str | None, tree: Tree) -> str:
        crate = posixpath.dirname(subject)
        while crate and not tree.entry(f"{crate}/Cargo.toml"):
            crate = posixpath.dirname(crate)
        return posixpath.join(crate, "tests", f"{stem}.rs")

    def command_for(self, file: str, tree: Tree) -> str | None:
        path = PurePosixPath(file)
        manifest = f"--manifest-path={path.parent.parent / 'Cargo.toml'}"
        return shlex.join(["cargo", "test", "--offline", manifest, "--test", path.stem])
