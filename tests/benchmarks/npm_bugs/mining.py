"""Finding the tasks, once. What is found is kept in the cache folder."""

import random
import sys
from itertools import islice, zip_longest

import msgspec
from benchmarks.npm_bugs import syntax
from benchmarks.npm_bugs.packages import PACKAGES
from benchmarks.npm_bugs.task import Bug, run_tests

from support.releases import digest

PER_PACKAGE = 3


def bugs_of(part):
    """One from each package in turn, so that the first few tasks are of several packages."""
    found = [bugs_in(package) for package in PACKAGES if package.part == part]
    return [bug for turn in zip_longest(*found) for bug in turn if bug]


def bugs_in(package):
    saved = package.folder / "planted.json"
    if not saved.exists():
        print(f"Planting faults in {package.name}", file=sys.stderr, flush=True)
        saved.write_bytes(msgspec.json.encode(list(islice(_planted(package), PER_PACKAGE))))
    return msgspec.json.decode(saved.read_bytes(), type=list[Bug])


def _planted(package):
    files, chance = package.files, random.Random(package.name)
    green = run_tests(package, files)
    if not green.succeeded:
        sys.exit(f"The tests of {package.name} fail as published:\n{green.output[-3000:]}")
    places = []
    for path in sorted(filter(package.is_source, files)):
        places += [(path, function) for function in syntax.functions_in(path, files[path])]
    chance.shuffle(places)
    for path, function in places:
        slip = syntax.planted(files[path], function, chance)
        if slip and (bug := _bug(package, green, path, *slip)):
            yield bug


def _bug(package, green, path, faulty, line):
    """None unless the tests load and end, and those that fail do so again. Every second one is held back."""
    files, timeout = package.files | {path: faulty}, int(20 + 3 * green.seconds)
    run = run_tests(package, files, timeout)
    failing, passing = sorted(run.having("failed"), key=digest), list(green.having("passed"))
    if run.stopped or not failing or not set(failing).issubset(passing):
        return None
    again = run_tests(package, syntax.without_tests(files, failing[1::2]), timeout)
    visible = sorted(again.having("failed"))
    held_back = [test for test in failing[1::2] if test not in again.tests]
    if again.stopped or set(visible) != set(failing).difference(held_back):
        return None
    bug_id = f"npm/{package.folder.name}/{digest(f'{path}:{line}')[:6]}"
    failure = again.details.get(visible[0], "")
    return Bug(bug_id, package.name, path, line, faulty.decode(), visible, held_back, passing, failure)
