"""Finding the tasks, once. What is found is kept in the cache folder."""

import random
import re
import sys
from itertools import islice, pairwise, zip_longest

import msgspec
from benchmarks.bugs import faults, functions, sandbox
from benchmarks.bugs.functions import behaviour, family_of, functions_in, parameters, without_tests
from benchmarks.bugs.packages import files_of, folder_of, packages_of
from benchmarks.bugs.task import Bug, Release

from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.source.kinds import is_test
from support.releases import digest

SETS = ("real", "planted")
PER_PACKAGE = {"real": 8, "planted": 5}
PER_RELEASE = 4
MOST_TRIED = 20
"""Functions of one release."""

_MISSING_NAME = re.compile(r"\b(NameError|ImportError|ModuleNotFoundError)\b")


def bugs_of(kind, part):
    """One from each package in turn, so that the first few tasks are of several packages."""
    found = [bugs_in(package, kind) for package in packages_of(part)]
    return [bug for turn in zip_longest(*found) for bug in turn if bug]


def bugs_in(package, kind):
    def mine():
        print(f"Looking for {kind} bugs in {package.name}", file=sys.stderr, flush=True)
        with sandbox.opened() as box:
            bugs = _real(box, package) if kind == "real" else _planted(box, package)
            return list(islice(bugs, PER_PACKAGE[kind]))

    return _cached(folder_of(package) / f"{kind}.json", list[Bug], mine)


def _cached(path, kind, make):
    if not path.exists():
        draft = path.with_suffix(".draft")
        data = msgspec.json.encode(make())
        draft.write_bytes(data)
        draft.replace(path)
    return msgspec.json.decode(path.read_bytes(), type=kind)


def _release(box, package, version):
    """None unless its suite is green, once the tests that fail here are taken out."""

    def test():
        files = files_of(package, version)
        run = box.test(files)
        broken, passing = run.having("failed"), run.having("passed")
        if run.stopped or not passing:
            return None
        files = without_tests(files, broken)
        passing = [test for test in passing if file_of(test) not in map(file_of, broken)]
        if edited := files.keys() & set(map(file_of, broken)):
            again = box.test(files, edited)
            if again.having("failed"):
                return None
            passing += again.having("passed")
        return Release(package.name, version, broken, passing, run.seconds)

    return _cached(folder_of(package) / f"{version}.json", Release | None, test)


def _real(box, package):
    for earlier, later in sorted(pairwise(package.versions.split()), key=lambda pair: digest(pair[1])):
        yield from islice(_between(box, package, earlier, later), PER_RELEASE)


def _between(box, package, earlier, later):
    """A function's old form is a bug if it fails new or edited tests, and no others in their files.

    One that fails older tests, lacks a name, or takes other parameters merely does not fit the code around it.
    """
    old, new = files_of(package, earlier), files_of(package, later)
    changed = sorted(_changed_functions(package, old, new), key=lambda pair: digest(":".join(pair)))
    if not changed:
        return
    new_tests = {name for name, _ in _test_functions(new) - _test_functions(old)}
    release = _release(box, package, later) if new_tests else None
    if not release:
        return
    telling = {test for test in release.passing if family_of(test).rpartition("::")[2] in new_tests}
    if not telling:
        return
    files, select = release.files, set(map(family_of, telling))
    if len(changed) > 3:  # One run spares several.
        changed = _those_that_run(box, files, select, changed)
    for path, name in changed[:MOST_TRIED]:
        faulty = functions.put_back(name, old[path], new[path])
        first_look = box.test(files | {path: faulty}, select, release.timeout)
        failed = first_look.having("failed")
        if not failed or any(_MISSING_NAME.search(first_look.details.get(test, "")) for test in failed):
            continue
        run = box.test(files | {path: faulty}, set(map(file_of, failed)), release.timeout)
        if telling.issuperset(run.having("failed")) and (
            bug := _bug(box, release, "real", path, name, faulty, run)
        ):
            yield bug


def _changed_functions(package, old, new):
    for path in old.keys() & new.keys():
        if not package.is_source(path) or old[path] == new[path]:
            continue
        before, after = functions_in(old[path]), functions_in(new[path])
        for name in before.keys() & after.keys():
            is_same_call = parameters(before[name]) == parameters(after[name])
            if is_same_call and behaviour(before[name]) != behaviour(after[name]):
                yield path, name


def _those_that_run(box, files, select, changed):
    paths = sorted({path for path, _ in changed})
    ran, defined = box.lines_run(files, select, paths), {path: functions_in(files[path]) for path in paths}
    found = []
    for path, name in changed:
        node = defined[path][name]
        if any((path, line) in ran for line in range(node.body[0].lineno, node.end_lineno + 1)):
            found.append((path, name))
    return found


def _test_functions(files):
    found = set()
    for path, data in files.items():
        if path.endswith(".py") and is_test(path):
            found |= {(node.name, behaviour(node)) for node in functions_in(data).values()}
    return found


def _planted(box, package):
    releases = (_release(box, package, version) for version in reversed(package.versions.split()))
    release = next(filter(None, releases), None)
    if not release:
        return
    files, chance = release.files, random.Random(package.name)
    places = []
    for path in sorted(filter(package.is_source, files)):
        places += [(path, name, node) for name, node in functions_in(files[path]).items()]
    chance.shuffle(places)
    for path, name, node in places:
        faulty = faults.planted(files[path], node, chance)
        if not faulty:
            continue
        run = box.test(files | {path: faulty}, timeout=release.timeout)
        if bug := _bug(box, release, "planted", path, name, faulty, run):
            yield bug


def _bug(box, release, kind, path, name, faulty, run):
    """None unless the tests of `run` loaded and ended, and those that failed do so again."""
    files = release.files | {path: faulty}
    failing = set(run.having("failed")).difference(release.broken)  # Not all of those can be taken out.
    if run.stopped or not failing or not failing.issubset(release.passing):
        return None
    families = sorted(set(map(family_of, failing)), key=digest)
    given = without_tests(files, families[1::2])
    again = box.test(given, families, release.timeout, explain=True)
    visible = sorted(again.having("failed"))
    if again.stopped or not visible or set(visible) != failing.intersection(again.tests):
        return None
    held_back = [test for test in failing if family_of(test) in families[1::2] and test not in again.tests]
    bug_id = f"{kind}/{release.package}-{release.version}/{digest(f'{path}:{name}')[:6]}"
    failure = again.details.get(visible[0], "")
    return Bug(bug_id, release, path, name, faulty.decode(), visible, sorted(held_back), failure)
