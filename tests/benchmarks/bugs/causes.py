"""Counts how often failing tests are put down to the faulty function, and to another. It needs no model.

A repair that leaves those tests failing can get a `partial_fix` concern only if it edits such a function. The
others are the faulty functions of the same release's other tasks, where a right repair would be.
"""

import argparse
import sys

from benchmarks.bugs import sandbox
from benchmarks.bugs.locate import tests_of
from benchmarks.bugs.mining import SETS, bugs_of

from hornet_pipeline.locating.causes import Cause, by_cause
from support.releases import PARTS


def fault_of(bug):
    return Cause(bug.path, bug.function)


def causes_of(box, bug):
    tree = box.tree(bug.files)
    return set(by_cause(box.commands(), tree, tests_of(bug, tree), bug.visible))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bugs.causes", description=__doc__)
    parser.add_argument("--part", choices=PARTS, required=True)
    part = parser.parse_args().part
    bugs = [bug for kind in SETS for bug in bugs_of(kind, part)]
    own = others = pairs = 0
    with sandbox.opened() as box:
        for bug in bugs:
            causes = causes_of(box, bug)
            elsewhere = {fault_of(other) for other in bugs if other.release == bug.release} - {fault_of(bug)}
            own += fault_of(bug) in causes
            others += len(elsewhere & causes)
            pairs += len(elsewhere)
            print(f"{bug.id}: {sorted(cause.name for cause in causes)}", file=sys.stderr)
    print(f"Put down to the faulty function: {own} of {len(bugs)}")
    print(f"Put down to another task's function: {others} of {pairs}")


if __name__ == "__main__":
    main()
