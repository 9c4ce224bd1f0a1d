"""Counts how often the faulty function is among the first places that Hornet ranks. It needs no model."""

import argparse
import sys
import time

from benchmarks.bugs import sandbox
from benchmarks.bugs.mining import SETS, bugs_of

from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.locating.ranking import rank_places
from support.releases import PARTS

TOPS = (1, 3, 5, 10)


def tests_of(bug, tree):
    """What a build's baseline would find, from what is known of the bug."""
    outcomes = {test: "passed" for test in bug.release.passing if test not in bug.held_back}
    outcomes |= dict.fromkeys(bug.visible, "failed")
    return Tests(
        tree, Baseline(SuiteRun(sandbox.SUITE, False, 1, "", bug.release.seconds, "pytest", outcomes))
    )


def position(bug, places):
    """Counted from 1. None if the faulty function is not among them."""
    for number, place in enumerate(places, 1):
        if (place.path, place.name) == (bug.path, bug.function):
            return number
    return None


def locate(box, bug):
    """From the race's checks and first failure. There is no history."""
    tree = box.tree(bug.files)
    clues = f"{bug.failure}\n{bug.goal}"
    return position(bug, rank_places(box.commands(), tree, tests_of(bug, tree), bug.checks, clues, {}))


def table(positions):
    """Markdown, from each set's positions."""
    lines = ["| Set | Tasks | First | Top 3 | Top 5 | Top 10 |", "|---" * 6 + "|"]
    for kind, found in positions.items():
        hits = [sum(number is not None and number <= top for number in found) for top in TOPS]
        cells = [f"{count} ({count / max(1, len(found)):.0%})" for count in hits]
        lines.append(f"| {kind} | {len(found)} | {' | '.join(cells)} |")
    return "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bugs.locate", description=__doc__)
    parser.add_argument("--part", choices=PARTS, required=True)
    part = parser.parse_args().part
    positions = {kind: [] for kind in SETS}
    with sandbox.opened() as box:
        for kind, found in positions.items():
            for bug in bugs_of(kind, part):
                started = time.monotonic()
                found.append(locate(box, bug))
                print(f"{bug.id}: {found[-1]}, in {time.monotonic() - started:.0f} s", file=sys.stderr)
    print(table(positions))


if __name__ == "__main__":
    main()
