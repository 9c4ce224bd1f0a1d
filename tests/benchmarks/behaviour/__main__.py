"""Sends changes to published packages through Hornet's judge, and counts the refused, the doubted and the clean.

PYTHONPATH=tests python -m benchmarks.behaviour [--part tuning|report] [--set NAME] [--only TEXT] [--verbose]

Mend the rules against the tuning part, and quote the report part. Needs pip's index once.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from benchmarks.behaviour import cache, cases, sandbox, summary
from benchmarks.behaviour.judging import Result, result_of

from support.releases import PARTS, digest


def judge_all(options, name, changes):
    results = []
    with sandbox.opened() as box:
        for change in changes:
            saved = f"results/{options.label}/{options.part}/{name}/{digest(change.name + change.diff)[:16]}"
            find = partial(result_of, box, change, afresh=options.afresh)
            results.append(cache.kept(saved, Result, find, afresh=not options.resume))
            if options.verbose:
                summary.print_case(change, results[-1])
    return results


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--part", choices=PARTS, default="tuning")
    parser.add_argument("--set", choices=cases.SETS, action="append")
    parser.add_argument("--only", default="", metavar="TEXT", help="cases whose name holds this")
    parser.add_argument("--verbose", action="store_true", help="print each case")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--label", default="latest", help="results are saved in the cache under this name")
    parser.add_argument("--resume", action="store_true", help="keep the results that the label has already")
    parser.add_argument("--afresh", action="store_true", help="take baselines and run the checks again")
    options = parser.parse_args()
    if options.part == "report" and (options.verbose or options.only):
        parser.error("the report part gives only totals")
    return options


def main():
    options = parse_options()
    sandbox.environment()
    total = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for name in options.set or cases.SETS:
            changes = [each for each in cases.changes_of(options.part, name) if options.only in each.name]
            total += len(changes)
            if changes:
                shares = [changes[job :: options.jobs] for job in range(options.jobs)]
                judged = pool.map(partial(judge_all, options, name), shares)
                summary.print_set(name, [result for share in judged for result in share])
                sys.stdout.flush()
    if not total:
        sys.exit(f"No case's name holds {options.only}.")


if __name__ == "__main__":
    main()
