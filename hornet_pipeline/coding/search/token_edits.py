"""Lines that take a little from the model, and keep the rest of the old line."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from hornet_pipeline.coding.search.scans import Doubt

_TOKEN = re.compile(r"\w+|[<>=!+\-*/%&|^~]+|\S")
_SPACED_TOKEN = re.compile(rf"\s*(?:{_TOKEN.pattern})")
_MOST_NAMES = 2
_MOST_SKIPPED = 2
_MOST_BLENDS = 3


def with_token(old: str, doubt: Doubt, names: Sequence[str]) -> Iterator[str]:
    """The model's token in place of the old one, before it, or moved up from further on.

    It may be only the start of a name. `names` are those that it could be, the likeliest first.
    """
    if doubt.ends_line:
        yield doubt.start
        return
    tokens = [token for token in _TOKEN.finditer(old) if token.end() > doubt.column]
    words = _TOKEN.findall(doubt.start)
    if not tokens or not doubt.start[doubt.column :].strip():
        return
    word, replaced = words[-1], tokens[0]
    head = doubt.start.rstrip().removesuffix(word)
    for name in _completed(word, names):
        yield head + name + old[replaced.end() :]
    if replaced.start() < doubt.column:
        return
    if word in names or not word.isidentifier():
        yield f"{doubt.start} {old[replaced.start() :]}"
    for later in tokens[1 : 1 + _MOST_SKIPPED]:
        if later[0].startswith(word):
            yield head + old[later.start() :]
    first, second, rest = _two_arguments(old[replaced.start() :])
    if second.startswith(word):
        yield f"{head}{second}, {first}{rest}"


def _completed(word: str, names: Sequence[str]) -> list[str]:
    if not word.isidentifier():
        return [word]
    return [name for name in names if name.startswith(word)][:_MOST_NAMES] or [word]


def _two_arguments(text: str) -> tuple[str, str, str]:
    """The two that the text begins with, and what follows them. All are empty if there are fewer."""
    depth, ends = 0, []
    for at, character in enumerate(text):
        depth += (character in "([{") - (character in ")]}")
        if depth < 0 or (depth == 0 and character == ","):
            ends.append(at)
        if depth < 0:
            break
    if len(ends) < 2:
        return "", "", ""
    return text[: ends[0]], text[ends[0] + 1 : ends[1]].strip(), text[ends[1] :]


def blends(old: str, new: str) -> list[str]:
    """Where a drawn line differs from the old one in several places: each difference alone."""
    ours, theirs = _SPACED_TOKEN.findall(old), _SPACED_TOKEN.findall(new)
    matcher = SequenceMatcher(None, [*map(str.strip, ours)], [*map(str.strip, theirs)], autojunk=False)
    differences = [opcode[1:] for opcode in matcher.get_opcodes() if opcode[0] != "equal"]
    if len(differences) < 2 or matcher.ratio() < 0.5:
        return []
    found = []
    for start, end, new_start, new_end in differences[:_MOST_BLENDS]:
        found.append("".join([*ours[:start], *theirs[new_start:new_end], *ours[end:]]))
    return found
