"""Finds the tasks, unless they are cached, and says where Hornet ranks each faulty function. It needs no model."""

import argparse
import time

from benchmarks.npm_bugs.mining import bugs_of
from benchmarks.npm_bugs.task import SUITE, sandbox

from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.locating.coverage import measure
from hornet_pipeline.locating.ranking import rank, read_clues
from support.releases import PARTS


def position(bug, places):
    """Counted from 1. None if the faulty function is not among them."""
    for number, place in enumerate(places, 1):
        if place.path == bug.path and place.first <= bug.line <= place.last:
            return number
    return None


def locate(bug):
    """With coverage and without, from the race's checks and first failure. There is no history."""
    with sandbox(bug.package, bug.files) as (commands, tree):
        tests = Tests(tree, Baseline(run_suite(commands, tree, SUITE)))
        started = time.monotonic()
        traces = measure(commands, tree, tests, bug.checks)
        seconds = time.monotonic() - started
        clues = read_clues(tree, bug.checks, f"{bug.failure}\n{bug.goal}")
        found = [position(bug, rank(tree, given, clues, {})) for given in (traces, [])]
    print(
        f"{bug.id}: {found[0]} with {len(traces)} traces in {seconds:.1f} s, {found[1]} without", flush=True
    )
    return found


parser = argparse.ArgumentParser(prog="python -m benchmarks.npm_bugs", description=__doc__)
parser.add_argument("--part", choices=PARTS, required=True)
positions = [locate(bug) for bug in bugs_of(parser.parse_args().part)]
for name, found in zip(("With coverage", "Without"), zip(*positions, strict=True), strict=True):
    hits = [sum(number is not None and number <= top for number in found) for top in (1, 3, 10)]
    print(
        f"{name}, of {len(found)}: {hits[0]} first, {hits[1]} in the first three, {hits[2]} in the first ten"
    )
