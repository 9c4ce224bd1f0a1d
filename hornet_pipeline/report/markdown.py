"""Runs as the text of a pull request.

Text from a user, a project or the model goes only in code spans and fences. Nothing else keeps a forge from
finding mentions, links and `Closes #1` in it.
"""

import re
from collections.abc import Sequence

from hornet_pipeline.display import plain
from hornet_pipeline.evidence.ancestry import run_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.rendering import render
from hornet_pipeline.report.review import review_of

_MOST_CHARS = 65_000
"""GitHub refuses a much longer description."""


def markdown_of(root: Root, runs: Sequence[Run]) -> str:
    """A revision comes after its ancestors, as it does on a branch."""
    members = {member.name: member for run in runs for member in run_chain(run)}
    reviews = [review_of(root, member) for member in members.values()]
    variables = {"reviews": reviews, "span": span, "cell": cell, "block": block}
    text = render("report/pull-request.md.j2", **variables, is_brief=False)
    if len(text) > _MOST_CHARS and len(reviews) > 1:
        text = render("report/pull-request.md.j2", **variables, is_brief=True)
    return f"{text}\n"


def span(text: str) -> str:
    line = _cut(plain(text).replace("\n", " ").strip(), 1000)
    ticks = _backticks(line, 1)
    if "`" in line or not line:
        line = f" {line} "
    return f"{ticks}{line}{ticks}"


def cell(text: str) -> str:
    """In a table, a bar ends the cell even within a code span."""
    return span(_cut(text, 200)).replace("|", "\\|")


def block(text: str) -> str:
    lines = _cut(plain(text).strip(), 6000)
    fence = _backticks(lines, 3)
    return f"{fence}text\n{lines}\n{fence}"


def _backticks(text: str, least: int) -> str:
    """More than the text has in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}..."
