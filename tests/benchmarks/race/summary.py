"""The table of a race, whole or in part."""

import math
import random
from collections import Counter

NAMES = {"hornet": "Hornet", "aider": "aider", "other": "the other Hornet", "mini": "mini-swe-agent"}
Z = 1.96


def solved(result):
    """A peer gets credit for the file that it left, however it ended. Hornet only for a completed goal."""
    return result["hidden"] and (result["tool"] not in ("hornet", "other") or result["exit"] == 0)


def wilson(hits, trials):
    half = Z * math.sqrt(hits * (trials - hits) / trials + Z**2 / 4)
    return tuple((hits + Z**2 / 2 + sign * half) / (trials + Z**2) for sign in (-1, 1))


def mcnemar(only_one, only_other):
    """The exact two-sided p of the tasks that just one of two tools solved."""
    trials = only_one + only_other
    return min(1, 2 * sum(math.comb(trials, k) for k in range(min(only_one, only_other) + 1)) / 2**trials)


def an_hour(results):
    return 3600 * sum(map(solved, results)) / sum(result["seconds"] for result in results)


def input_a_request(results):
    """A request that was ended before the server counted it is left out."""
    counted = [tokens for result in results for tokens, _ in result["requests"] if tokens]
    return sum(counted) / max(1, len(counted))


def _ratio(one, other):
    return one / other if other else math.inf if one else 1


def _column(results):
    hits, requests = sum(map(solved, results)), [r for result in results for r in result["requests"]]
    low, high = wilson(hits, len(results))
    done = [result for result in results if result["exit"] == 0]
    clean = [result for result in done if not result.get("concerns")]
    replies = Counter()
    for result in results:
        replies.update(result.get("replies", {}))
    return {
        "Solved (95% interval)": f"{hits} of {len(results)} ({abs(low):.0%} to {high:.0%})",
        "Solved, counting Hornet's best unfinished attempt": sum(result["hidden"] for result in results),
        "Minutes in all": f"{sum(result['seconds'] for result in results) / 60:.1f}",
        "Solved an hour": f"{an_hour(results):.1f}",
        "Stopped at the cap": sum(result["exit"] is None for result in results),
        "Requests": len(requests),
        "Input tokens": f"{sum(tokens for tokens, _ in requests):,}",
        "Input tokens a request": f"{input_a_request(results):,.0f}",
        "Output tokens": f"{sum(tokens for _, tokens in requests):,}",
        "Exit 0": len(done),
        "Exit 0 while a visible check fails": sum(not result["visible"] for result in done),
        "Exit 0 while a hidden test fails": sum(not result["hidden"] for result in done),
        "Wrong, of those with exit 0 and no concern": f"{sum(not r['hidden'] for r in clean)} of {len(clean)}",
        "Replies refused": f"{replies['refused']} of {replies.total()}" if replies else "",
    }


def _comparison(pairs, rival):
    ours, theirs = zip(*pairs, strict=True)
    wins, losses = (sum(solved(pair[a]) and not solved(pair[1 - a]) for pair in pairs) for a in (0, 1))
    chance = random.Random(0)
    samples = (zip(*chance.choices(pairs, k=len(pairs)), strict=True) for _ in range(2000))
    ratios = sorted(_ratio(*map(an_hour, sample)) for sample in samples)
    return [
        f"| Hornet over {rival} | Measured |",
        "|---|---|",
        f"| Solved an hour | {_ratio(an_hour(ours), an_hour(theirs)):.2f} "
        f"(95% bootstrap interval {ratios[50]:.2f} to {ratios[-51]:.2f}) |",
        f"| Solved | {_ratio(sum(map(solved, ours)), sum(map(solved, theirs))):.2f} |",
        f"| Input tokens a request | {_ratio(input_a_request(ours), input_a_request(theirs)):.2f} |",
        "",
        f"Only Hornet solved {wins}, and only {rival} {losses}: p = {mcnemar(wins, losses):.3f} (exact McNemar test).",
    ]


def table(results):
    """Markdown. But for mini-swe-agent, a task counts only when every tool in the race has had it."""
    by_tool = {tool: {r["task"]: r for r in results if r["tool"] == tool} for tool in NAMES}
    groups = {tool: list(found.values()) for tool, found in by_tool.items()}
    racing = [tool for tool in NAMES if by_tool[tool] and tool != "mini"]
    shared = [task for task in by_tool["hornet"] if all(task in by_tool[tool] for tool in racing)]
    if shared:
        for tool in racing:
            groups[tool] = [by_tool[tool][task] for task in shared]
    columns = {NAMES[tool]: _column(group) for tool, group in groups.items() if group}
    if not columns:
        return "No results yet."
    lines = [f"| | {' | '.join(columns)} |", "|---" * (len(columns) + 1) + "|"]
    for row in next(iter(columns.values())):
        lines.append(f"| {row} | {' | '.join(str(column[row]) for column in columns.values())} |")
    for rival in racing[1:] if shared else ():
        lines += ["", *_comparison(list(zip(groups["hornet"], groups[rival], strict=True)), NAMES[rival])]
    return "\n".join(lines)
