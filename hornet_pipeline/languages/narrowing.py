"""A change to a large file as the same change to a small one, so that judging it costs what it changed."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby

from hornet_pipeline.languages.base import LARGE, Part, remembered
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import join_lines, matching_lines, split_lines


@remembered(4)
def narrowed(path: str, old: str, new: str) -> tuple[str, str]:
    """Both texts without the statements and members that they share, but for those beside a change.

    They come back whole if they are small or no code. Otherwise both parse, and so does the whole of `new`
    if `old` does.
    """
    language = language_of(path)
    if min(len(old), len(new)) < LARGE or not isinstance(language, ParsedLanguage):
        return old, new
    old_lines, new_lines = split_lines(old), split_lines(new)
    parts = language.parts(old)
    old_cuts, new_cuts = [], []
    for stretch, shift in _shared_stretches(old_lines, new_lines):
        for cut in _spare_lines(parts, stretch):
            old_cuts.append(cut)
            new_cuts.append(range(cut.start + shift, cut.stop + shift))
    short_old, short_new = _without(old_lines, old_cuts), _without(new_lines, new_cuts)
    if not old_cuts or language.syntax_error(short_old) or language.syntax_error(short_new):
        return old, new
    # The change may have put a string or a comment around what was cut.
    if not _seams(new_cuts) <= {part.last for part in language.parts(short_new)}:
        return old, new
    return short_old, short_new


def _shared_stretches(old: list[str], new: list[str]) -> Iterator[tuple[range, int]]:
    """Runs of old lines, counted from 0, each with how far it has moved. Those that changed places are left out."""
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    yield range(head), 0
    origins = matching_lines(old[head : len(old) - tail], new[head : len(new) - tail])
    done = 0
    for here, there in sorted(origins.items()):
        if there >= done and origins.get(here - 1) != there - 1:
            done = there + 1
            while origins.get(here + done - there) == done:
                done += 1
            yield range(head + there, head + done), here - there
    yield range(len(old) - tail, len(old)), len(new) - len(old)


def _shared_length(old: list[str], new: list[str]) -> int:
    for count, (had, has) in enumerate(zip(old, new, strict=False)):
        if had != has:
            return count
    return min(len(old), len(new))


def _spare_lines(parts: Sequence[Part], stretch: range) -> Iterator[range]:
    """Imports stay. So do the first and the last of a row of siblings, so that no body is left empty."""
    start = bisect_left(parts, stretch.start + 1, key=lambda part: part.first)
    stop = bisect_left(parts, stretch.stop + 1, key=lambda part: part.last)
    for (_, is_import), row in groupby(parts[start:stop], lambda part: (part.header, part.name == "import")):
        siblings = list(row)
        if len(siblings) > 2 and not is_import:
            yield range(siblings[0].last, siblings[-2].last)


def _seams(cuts: list[range]) -> set[int]:
    """The last line above each cut, in the shortened text."""
    seams, gone = set(), 0
    for cut in cuts:
        seams.add(cut.start - gone)
        gone += len(cut)
    return seams


def _without(lines: list[str], cuts: list[range]) -> str:
    kept, done = [], 0
    for cut in cuts:
        kept += lines[done : cut.start]
        done = cut.stop
    return join_lines(kept + lines[done:])
