"""The figures of a run."""

from collections import Counter
from statistics import median

OUTCOMES = ("refused", "concern", "clean")
EARLIER_KINDS = frozenset(
    """no_proof hard_coded toothless_test unguarded missing twin_file refused_edit removed dropped_lines suppression
    swallowed_exception removed_assertion judge_changed review disagreement broken_example long_shot partial_fix
    """.split()  # noqa: SIM905
)
"""The kinds of concern that Hornet had before it compared behaviour."""


def print_case(change, result):
    print(f"=== {result.name}: {result.outcome} ({result.judging_seconds:.1f} s)")
    print(f"Goal: {change.goal}")
    for kind, target in change.checks:
        print(f"Check: {kind} {target}")
    if change.witness:
        print(f"Witness: {change.witness}")
    print(change.diff)
    if result.behaviour:
        print(f"Compared {result.behaviour.calls} calls")
        for each in result.behaviour.differences:
            print(f"  {each.call} | {each.before} | {each.after} | {each.objection}")
    for kind, text in result.notes:
        print(f"--> {kind}: {text}")
    print(flush=True)


def print_set(name, results):
    fit = [result for result in results if result.outcome != "unfit"]
    groups = sorted({result.group for result in fit} - {""})
    print(name)
    for group in groups:
        _print_row(group, [result for result in fit if result.group == group])
    if fit and name != "wrong":
        _print_row("all", fit)
    if name == "fixes":
        gained = sum(any(kind not in EARLIER_KINDS for kind, _ in result.notes) for result in fit)
        print(f"  refused, or with a new kind of concern: {gained} of {len(fit)}")
    if len(fit) < len(results):
        print(f"  not counted, as they are unfit here: {len(results) - len(fit)}")
    if fit:
        judging = [result.judging_seconds for result in fit]
        suite = median(result.suite_seconds for result in fit)
        print(
            f"  judging: median {median(judging):.1f} s, most {max(judging):.1f} s; the suite: median {suite:.1f} s"
        )


def _print_row(label, results):
    counts = Counter(result.outcome for result in results)
    cells = ", ".join(f"{each} {counts[each]} ({counts[each] / len(results):.0%})" for each in OUTCOMES)
    print(f"  {label}: {len(results)} cases; {cells}")
    kinds = Counter()
    for result in results:
        if result.outcome == "concern":
            kinds.update({kind for kind, _ in result.notes})
    if kinds:
        print("    concerns: " + ", ".join(f"{kind} {count}" for kind, count in kinds.most_common()))
