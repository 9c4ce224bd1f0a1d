"""Tests that fail only in the worker: the snapshot leaves out their file, or `test_timeout` is too short."""

import glob
import os
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.checks.testing.outcomes import Selection, run_suite
from hornet_pipeline.checks.testing.selecting import MOST_SELECTED
from hornet_pipeline.checks.testing.suite import take_baseline
from hornet_pipeline.source.kinds import is_dependency
from hornet_pipeline.source.scope import is_plain
from hornet_pipeline.source.tree import Tree

_FILE_NAME = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.\w+")
_NOT_FOUND = re.compile(
    r"No module named '([\w.]+)'|cannot import name '(\w+)' from (?:[a-z ]+ )?'([\w.]+)'"
    r"|Cannot find module '([^']+)'|[Nn]o such file or directory(?::|, open) '([^']+)'"
)
_LIBRARY = re.compile(r"([\w./+-]{1,200}): cannot open shared object file")
_EXTENSIONS = {".py": (".so", ".*.so"), ".js": (".node",)}
PATIENCE = 10
"""A test that does not end in so many times the limit hangs."""
_RAISES = (3, 10, 30)
"""In steps, so that the same suite gets the same limit from one run to the next."""
_PLACE = re.compile(r"did not end within \d+ s, in (.*)")


def with_left_out(baseline: Baseline, snapshot: Tree, source: Path) -> Baseline:
    """`source` is the user's folder."""
    suite = baseline.suite
    if suite is None:
        return baseline
    found = {}
    # Node and cargo give no detail for each test, so all that fail share the output.
    shared = None if suite.details or suite.succeeded else wanted_file(suite.output, "", snapshot, source)
    for test in baseline.already_failing:
        folder = posixpath.dirname(file_of(test))
        if path := shared or wanted_file(suite.details.get(test, ""), folder, snapshot, source):
            found[test] = path
    return replace(baseline, left_out=found)


def wanted_file(failure: str, folder: str, snapshot: Tree, source: Path) -> str | None:
    """One that the failure names, which the user has and the snapshot lacks."""
    return _left_out_file([*_wanted_names(failure), *_FILE_NAME.findall(failure)], folder, snapshot, source)


def _wanted_names(output: str) -> list[str]:
    """Paths that would have satisfied an import, an `open` or the loading of a library."""
    names = []
    for module, name, package, script, file in _NOT_FOUND.findall(output):
        if script or file:
            path = re.sub(r"^(\.\.?/)+", "", script or file)
            names += [path, f"{path}.js"]
        else:
            # A folder of the same name, such as one with its type stubs, stands in for a module that is left out.
            for dotted in [module] if module else [f"{package}.{name}", package]:
                stem = dotted.replace(".", "/")
                names += [f"{stem}.py", f"{stem}/__init__.py", f"src/{stem}.py", f"src/{stem}/__init__.py"]
    return names + _LIBRARY.findall(output)


def _left_out_file(names: Iterable[str], folder: str, snapshot: Tree, source: Path) -> str | None:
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


def left_out_extensions(snapshot: Tree, source: Path) -> list[str]:
    """Without one, tests may skip themselves or fall back on other code, and so show no sign of it."""
    if not snapshot.ending((".c", ".cpp", ".pyx", ".rs")):
        return []
    found = []
    for folder in {"", *map(posixpath.dirname, snapshot.ending(("/__init__.py",)))}:
        found += glob.glob(posixpath.join(glob.escape(folder), "*.so"), root_dir=source)
    return sorted(snapshot.lacking(name.replace(os.sep, "/") for name in found))


def stopped_tests(baseline: Baseline, limit: int) -> list[str]:
    if not limit or not baseline.suite:
        return []
    return [test for test in baseline.already_failing if baseline.suite.durations.get(test, 0) >= limit]


def _with_limit(commands: CommandRunner, seconds: int) -> CommandRunner:
    return replace(commands, label=f"{commands.label}:{seconds}s", test_timeout=seconds)


def with_time_enough(
    commands: CommandRunner, snapshot: Tree, baseline: Baseline, stopped: Sequence[str]
) -> Baseline:
    """If one of the `stopped` tests ends when it is given longer, a new baseline under a higher limit."""
    if not stopped or not baseline.suite:
        return baseline
    # Many tests meet one endless loop, and each would be waited for.
    by_place: dict[str, str] = {}
    for test in sorted(stopped):
        place = _PLACE.search(baseline.suite.details.get(test, ""))
        by_place.setdefault(place[1] if place else test, test)
    limit, command = commands.test_timeout, baseline.suite.command
    tried = tuple(by_place.values())[:MOST_SELECTED]
    run = run_suite(_with_limit(commands, PATIENCE * limit), snapshot, command, Selection(tried))
    ended = [test for test in tried if run.tests.get(test) in ("passed", "failed")]
    seconds = [time for test in ended if (time := run.durations.get(test, 0)) < PATIENCE * limit]
    if not seconds:
        return baseline
    raised = next(factor * limit for factor in _RAISES if factor * limit >= 2 * max(seconds))
    patient = _with_limit(commands, raised)
    baseline = replace(take_baseline(patient, snapshot, command), test_timeout=raised)
    left = [test for test in stopped_tests(baseline, raised) if test in stopped and test not in tried]
    return with_time_enough(patient, snapshot, baseline, left)
