"""Tests that fail only in the worker, because they need a file that the snapshot leaves out."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.checks.failures import wanted_files
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.source.kinds import is_dependency
from hornet_pipeline.source.scope import is_plain
from hornet_pipeline.source.tree import Tree

_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.\w+")
_LIBRARY = re.compile(r"([\w./+-]{1,200}): cannot open shared object file")
_EXTENSIONS = {".py": (".so", ".*.so"), ".js": (".node",)}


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
    return left_out_file([*wanted_names(failure), *_FILE_NAME.findall(failure)], folder, snapshot, source)


def wanted_names(output: str) -> list[str]:
    """Paths that would have satisfied an import, an `open` or the loading of a library."""
    return [*wanted_files(output), *_LIBRARY.findall(output)]


def left_out_file(names: Iterable[str], folder: str, snapshot: Tree, source: Path) -> str | None:
    """The first that the user has and the snapshot lacks. A name is from the top, or from `folder`."""
    for name in dict.fromkeys(names):
        for place in (posixpath.normpath(name), posixpath.normpath(posixpath.join(folder, name))):
            if not is_plain(place) or is_dependency(place) or snapshot.entry(place):
                continue
            for path in (place, *_compiled(place, source)):
                if not snapshot.entry(path) and snapshot.can_hold(path) and os.path.isfile(source / path):
                    return path
    return None


def _compiled(path: str, source: Path) -> list[str]:
    """The extension modules that are imported as this source file would be."""
    stem, suffix = posixpath.splitext(path)
    found: list[str] = []
    for ending in _EXTENSIONS.get(suffix, ()):
        found += sorted(glob.glob(glob.escape(stem) + ending, root_dir=source))
    return [name.replace(os.sep, "/") for name in found]
