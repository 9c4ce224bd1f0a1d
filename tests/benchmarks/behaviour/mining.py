"""Finding candidates for `cases/`, in an order that only hashes and seeds decide."""

import ast
import copy
import difflib
import random
import re
from itertools import islice, pairwise, zip_longest

from benchmarks.behaviour.cases import Fix, Mutant, Refactoring
from benchmarks.behaviour.packages import files_of
from benchmarks.behaviour.projects import project
from benchmarks.behaviour.sandbox import quick_runs
from benchmarks.bugs import faults
from benchmarks.bugs.functions import FUNCTIONS, behaviour, family_of, functions_in, parse
from benchmarks.bugs.mining import _test_functions

from hornet_pipeline.checks.testing.names import file_of
from support.releases import digest

BATCH = 8
MOST_LINES = 30
"""Changed by a refactoring, so that it can be read with care."""
MOST_TRIED = 16
"""Functions of one release."""
MOST_CHECKS = 5
_DOES_NOT_FIT = re.compile(r"\b(NameError|ImportError|ModuleNotFoundError)\b")


def in_turn(lists):
    return [each for turn in zip_longest(*lists) for each in turn if each]


def _is_code(package, path):
    return package.is_source(path) and "/tests/" not in path and not path.endswith("_version.py")


def _pairs(package):
    return sorted(pairwise(package.versions.split()), key=lambda pair: digest(pair[1]))


def _changed_files(package, earlier, later):
    old, new = files_of(package.name, earlier), files_of(package.name, later)
    paths = sorted(path for path in old.keys() & new.keys() if _is_code(package, path))
    return [(path, old[path], new[path]) for path in paths if old[path] != new[path]]


def _edit(case, side):
    return {case.path: getattr(case.changes()[0], side)}


def mutants(box, package):
    """Those that the suite of the last green release misses."""
    version = next(each for each in reversed(package.versions.split()) if project(box, package.name, each))
    files, slips = project(box, package.name, version), _slips(package, version)
    while batch := list(islice(slips, BATCH)):
        runs = quick_runs(box, files, [_edit(case, "after") for case in batch], ["-x"], seconds=12)
        yield from (case for case, run in zip(batch, runs, strict=True) if run.is_green)


def _slips(package, version):
    files, chance, seen = files_of(package.name, version), random.Random(package.name), set()
    places = []
    for path in sorted(path for path in files if _is_code(package, path)):
        places += [(path, name, node) for name, node in functions_in(files[path]).items()]
    for _ in range(5):
        chance.shuffle(places)
        for path, name, node in places:
            planted = faults.planted(files[path], node, chance)
            if not planted or planted == files[path]:
                continue
            old, new = files[path].splitlines(), planted.splitlines()
            at = next(at for at, (was, now) in enumerate(zip_longest(old, new)) if was != now)
            if (path, at) not in seen:
                seen.add((path, at))
                becomes = new[at].strip().decode() if len(new) == len(old) else ""
                yield Mutant(package.name, version, path, name, at + 1, becomes)


def code_lines(data, *, annotations=True):
    """Without comments, docstrings and layout."""
    module = parse(data) if isinstance(data, bytes) else ast.Module([copy.deepcopy(data)], [])
    for node in ast.walk(module):
        if isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Module)) and ast.get_docstring(node) is not None:
            node.body = node.body[1:] or [ast.Pass()]
        if isinstance(node, ast.Constant):
            node.kind = None
    return ast.unparse(module if annotations else _Untyped().visit(module)).splitlines()


class _Untyped(ast.NodeTransformer):
    def visit_arg(self, node):
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node):
        return ast.Assign([node.target], node.value, lineno=0) if node.value else ast.Pass()

    def visit_FunctionDef(self, node):
        node.returns = None
        return self.generic_visit(node)


def _distance(old, new):
    return sum(line[0] in "+-" for line in list(difflib.unified_diff(old, new, n=0))[2:])


def refactorings(box, package):
    """Every small change of a function or a file. Which of them keep behaviour is for a reader to say."""
    found = []
    for earlier, later in _pairs(package):
        for path, old, new in _changed_files(package, earlier, later):
            before, after = functions_in(old), functions_in(new)
            names = [
                name for name in before if name in after and ast.dump(before[name]) != ast.dump(after[name])
            ]
            parts = [([name], before[name], after[name]) for name in names]
            for functions, was, now in [*parts, ([], old, new)] if len(names) > 1 else parts:
                if 0 < _distance(code_lines(was), code_lines(now)) <= MOST_LINES:
                    is_typing = code_lines(was, annotations=False) == code_lines(now, annotations=False)
                    found.append(Refactoring(package.name, earlier, path, later, functions, is_typing))
    return sorted(found, key=lambda case: digest(repr(case)))


def fixes(box, package):
    """Up to three from each release, and no two for the same test."""
    for earlier, later in _pairs(package):
        taken = []
        for case in _fixes_between(box, package, earlier, later):
            is_second_new = case.is_new and any(other.is_new for other in taken)
            if not is_second_new and not any(set(case.tests) & set(other.tests) for other in taken):
                taken.append(case)
                yield case
            if len(taken) == 3:
                break


def _fixes_between(box, package, earlier, later):
    """Without the function's new form, new or edited tests must fail, and no others in the suite."""
    cases = []
    for path, old, new in _changed_files(package, earlier, later):
        before = functions_in(old)
        for name, node in functions_in(new).items():
            is_public = not re.search(r"(^|\.)_[^_]", name)
            if behaviour(before[name]) != behaviour(node) if name in before else is_public:
                cases.append(Fix(package.name, later, path, earlier, name, []))
    cases = sorted(cases, key=lambda case: digest(case.function))[:MOST_TRIED]
    old_tests, tests = (_test_functions(_tests_of(package, version)) for version in (earlier, later))
    new_tests = {name for name, _ in tests - old_tests}
    files = project(box, package.name, later) if cases and new_tests else None
    if not files:
        return

    def is_telling(run):
        are_new = all(family_of(test).rpartition("::")[2] in new_tests for test in run.failed)
        return (
            run.ended and run.failed and are_new and not any(map(_DOES_NOT_FIT.search, run.failed.values()))
        )

    known = _tests_of(package, earlier)
    edited = [
        path for path, data in _tests_of(package, later).items() if known.get(path) != data and path in files
    ]
    arguments = [*edited, "-k", " or ".join(sorted(new_tests))]
    first_looks = quick_runs(box, files, [_edit(case, "before") for case in cases], arguments, seconds=12)
    for case, first_look in zip(cases, first_looks, strict=True):
        if is_telling(first_look):
            (run,) = quick_runs(box, files, [_edit(case, "before")])
            families = sorted(set(map(family_of, run.failed)), key=digest)
            if is_telling(run) and all(file_of(test) in files for test in families):
                case.tests = sorted(families[:MOST_CHECKS])
                yield case


def _tests_of(package, version):
    files, folders = files_of(package.name, version), tuple(package.tests.split())
    is_test_file = re.compile(r"(^|/)test[^/]*\.py$").search
    return {path: data for path, data in files.items() if path.startswith(folders) and is_test_file(path)}
