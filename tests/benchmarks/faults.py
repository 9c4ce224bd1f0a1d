"""SIGKILLs at seeded random moments of builds, questions, applies and commits. CI runs a few of them.

python tests/benchmarks/faults.py [--kills 500] [--seed 1] [--night]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.forked import Forker
from support.kills import STORIES, night, torment


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--night", action="store_true", help="Only the story of ten goals and their commits.")
    options = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="hornet-faults-"))

    def progress(tally):
        print(f"{tally.kills.total()} kills, {sum(map(len, tally.faults.values()))} faults", file=sys.stderr)

    with Forker() as forker:
        tally = torment(
            folder, forker, options.kills, options.seed, [night] if options.night else STORIES, progress
        )
    print(f"{tally.kills.total()} kills in {tally.stories} stories, seed {options.seed}")
    print(f"By command: {dict(tally.kills.most_common())}")
    print(f"By where they landed: {dict(tally.left_at.most_common())}")
    for name, cases in tally.faults.items():
        print(f"{len(cases)} {name}", *cases, sep="\n  ")
    if any(tally.faults.values()):
        sys.exit(f"The stories are kept in {folder}.")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
