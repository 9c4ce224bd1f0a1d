"""Counts the real changes of published releases in which a slip is found. Each is taken for a false alarm.

python tests/benchmarks/slips.py [--part tuning|report] [--only REGEX]

Each changed source file is judged as a change of its own. Needs pip's index and npm's registry once.
"""

import argparse
import re
import sys
import time
from collections import Counter
from pathlib import Path

import platformdirs

sys.path.insert(0, str(Path(__file__).parents[1]))

from hornet_pipeline.checks.concerns import slips
from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.kinds import is_test
from support.intents import tree_of
from support.releases import PARTS, changes_of, packages_of

RULES = (slips.undefined_names, slips.unreachable_code, slips.debug_prints, slips.any_types)
SUFFIXES = (".py", ".pyi", ".js", ".mjs", ".cjs", ".ts")
MOST = 1 / 50


def source_changes(package, cache):
    for release in dict.fromkeys(change.release for change in changes_of(package, cache)):
        for path in release.paths:
            if path.endswith(SUFFIXES) and not is_test(path) and release.after.get(path):
                before = tree_of({path: release.before[path]} if path in release.before else {})
                after = before.with_files({path: release.after[path].encode()})
                yield release.name_of(path), Change(before, after, Intent(), ())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--only", default="", metavar="REGEX", help="packages whose name matches")
    parser.add_argument("--cache", type=Path, default=platformdirs.user_cache_path("hornet-false-alarms"))
    options = parser.parse_args()
    kinds, seconds, alarms = Counter(), [], 0
    for package in filter(re.compile(options.only).search, packages_of(options.part)):
        for name, change in source_changes(package, options.cache):
            assert change.texts  # read before the clock starts
            start = time.process_time()
            concerns = [concern for rule in RULES for concern in rule(change)]
            seconds.append(time.process_time() - start)
            alarms += bool(concerns)
            kinds.update({concern.kind.value for concern in concerns})
            for concern in concerns:
                print(f"{name}: {concern.text}", flush=True)
    if not seconds:
        sys.exit(f"No package's name matches {options.only}.")
    print(f"{alarms} of {len(seconds)} changes ({alarms / len(seconds):.1%}): {dict(kinds)}")
    print(f"Median {sorted(seconds)[len(seconds) // 2]:.3f} s, longest {max(seconds):.3f} s")
    if alarms > MOST * len(seconds):
        sys.exit(f"Missed: at most {MOST:.0%} may get a concern.")


if __name__ == "__main__":
    main()
