"""Finds the tasks, unless they are cached, and counts them. It needs no model."""

import argparse

from benchmarks.bugs.mining import SETS, bugs_in
from benchmarks.bugs.packages import packages_of

from support.releases import PARTS

parser = argparse.ArgumentParser(prog="python -m benchmarks.bugs", description=__doc__)
parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
for part in parser.parse_args().part:
    for package in packages_of(part):
        for kind in SETS:
            bugs = bugs_in(package, kind)
            guarded = sum(bool(bug.held_back) for bug in bugs)
            print(f"{part}, {package.name}: {len(bugs)} {kind}, {guarded} with tests held back", flush=True)
