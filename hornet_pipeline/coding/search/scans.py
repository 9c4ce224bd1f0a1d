"""A scan dictates a function's own lines to the model, which says at each token what it would rather write.

That costs one pass over the lines, where a draw would have to hit on the whole of a right line by chance.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.coding.attempts import Exchange, Hole
from hornet_pipeline.coding.prefill import leading_indent
from hornet_pipeline.coding.search.holes import last_line_of
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import indent_of, join_lines, with_lf, words_of


@dataclass(frozen=True)
class Doubt:
    """A way in which the model would have gone on, and the code does not."""

    line: int
    """Counted from 1."""
    start: str
    """The line up to and with the model's token."""
    weight: float
    """The token's probability, times the weight of its line."""
    is_preferred: bool
    """To the old code's own token."""
    column: int
    """Where that token begins."""
    ends_line: bool = False

    @property
    def is_new_statement(self) -> bool:
        return not self.start[: self.column].strip()


def dictation(lines: Sequence[str], scan: Hole) -> str:
    """It runs on to the next line's indent, since a statement may be missing after its last line."""
    following = lines[scan.last : scan.function_last]
    indent = leading_indent(following[0]) if following else "\n"
    return join_lines(lines[scan.first - 1 : scan.last]).removeprefix(scan.start) + indent


def was_followed(exchange: Exchange) -> bool:
    """False where the server has ignored the grammar."""
    request = exchange.request
    written = with_lf(exchange.reply.text).removeprefix(request.opening)
    return bool(request.dictation) and written.strip() == request.dictation.strip()


def doubts_of(
    lines: Sequence[str], scan: Hole, exchange: Exchange, weights: Mapping[int, float]
) -> list[Doubt]:
    """The likeliest first. Only lines with a weight count, and not their comments."""
    language, dictated = language_of(scan.path), exchange.request.dictation
    found = []
    for alternative in exchange.reply.alternatives:
        *above, before = (scan.start + dictated[: alternative.at]).split("\n")
        number = scan.first + len(above)
        token, *later = with_lf(alternative.token).split("\n")
        start = before + token
        if number not in weights or language.comments(start) or "```" in token:
            continue
        old, weight = lines[number - 1], alternative.probability * weights[number]
        if later and start.rstrip() == old.rstrip():
            # The line is whole, and the model would go on at another depth.
            following = next((line for line in lines[number : scan.function_last] if line.strip()), "")
            if later[-1] and later[-1] != leading_indent(following):
                found.append(Doubt(number + 1, later[-1], weight, alternative.is_preferred, len(later[-1])))
        elif start.strip() or (token and not later):
            found.append(
                Doubt(number, start, weight, alternative.is_preferred, len(before), ends_line=bool(later))
            )
    return sorted(found, key=lambda doubt: -doubt.weight)


def holes_after(lines: Sequence[str], scan: Hole, doubts: Sequence[Doubt]) -> list[Hole]:
    """For each doubt, the hole in which the model goes on in its own way."""
    holes, depth = [], len(indent_of(lines[scan.function_first - 1]))
    layout = language_of(scan.path).layout(join_lines(lines))
    for doubt in doubts:
        token = doubt.start[doubt.column :]
        is_in_function = len(indent_of(doubt.start)) > depth
        if doubt.ends_line or not is_in_function or (token.strip() and not token.strip(" )]}:;")):
            continue
        if not doubt.is_new_statement and _is_only_naming(lines, scan, doubt):
            continue
        kind, last = "line", doubt.line
        if doubt.is_new_statement:
            kind, last = "block", doubt.line - 1
            if doubt.line <= scan.function_last and lines[doubt.line - 1].strip():
                last = last_line_of(layout, lines, doubt.line)
        hole = replace(scan, kind=kind, first=doubt.line, last=last, start=doubt.start, follows_scan=True)
        holes.append(replace(hole, is_long_shot=not doubt.is_preferred))
    return list(dict.fromkeys(holes))


def _is_only_naming(lines: Sequence[str], scan: Hole, doubt: Doubt) -> bool:
    """Whether the model would spell a word differently, or call a new variable something else."""
    old = lines[doubt.line - 1]
    before, after = old[: doubt.column], old[doubt.column :]
    if re.search(r"\w$", before) and (re.match(r"\w", after) or re.match(r"\w", doubt.start[doubt.column :])):
        return True
    bound = re.match(r"\s*(\w+)(?: in | = )", after)
    earlier = join_lines([*lines[scan.function_first - 1 : doubt.line - 1], before])
    return bound is not None and bound[1].isidentifier() and bound[1] not in words_of(earlier)
