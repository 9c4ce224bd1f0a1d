"""Tests that fail only in the worker, because they need a file that the snapshot leaves out."""

import os
import posixpath
import re
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.checks.failures import wanted_files
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.source.kinds import is_dependency
from hornet_pipeline.source.scope import is_plain
from hornet_pipeline.source.tree import Tree

_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.\w+")


def with_left_out(baseline: Baseline, snapshot: Tree, source: Path) -> Baseline:
    """`source` is the user's folder."""
    suite = baseline.suite
    if suite is None:
        return baseline
    found = {}
    # Node and cargo give no detail for each test, so all that fail share the output.
    shared = None if suite.details or suite.succeeded else _wanted(suite.output, "", snapshot, source)
    for test in baseline.already_failing:
        folder = posixpath.dirname(test.partition("::")[0])
        if path := shared or _wanted(suite.details.get(test, ""), folder, snapshot, source):
            found[test] = path
    return replace(baseline, left_out=found)


def _wanted(failure: str, folder: str, snapshot: Tree, source: Path) -> str | None:
    for name in dict.fromkeys([*wanted_files(failure), *_FILE_NAME.findall(failure)]):
        for path in (posixpath.normpath(name), posixpath.normpath(posixpath.join(folder, name))):
            is_absent = is_plain(path) and not is_dependency(path) and snapshot.can_hold(path)
            if is_absent and not snapshot.entry(path) and os.path.isfile(source / path):
                return path
    return None
