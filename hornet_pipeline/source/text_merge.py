"""A three-way merge of a file's text, for what git gives up on: edits that touch, and additions at one place."""

import re
from dataclasses import dataclass

from hornet_pipeline.source.additions import LEADS_IN, joined
from hornet_pipeline.source.lines import Presence, hunks, presence
from hornet_pipeline.source.text import shown

_PROSE = re.compile(r"\.(md|markdown|mdx|rst|adoc|txt)$|(^|/)(change\w*|news|history|readme)$", re.I)


@dataclass(frozen=True, order=True)
class _Edit:
    start: int
    stop: int
    """It replaces these lines of the base."""
    lines: tuple[str, ...]
    is_ours: bool


def merge_text(path: str, base: str, ours: str, theirs: str, *, joins_additions: bool = True) -> str | None:
    """None where both sides have changed one line, other than by adding to a list on it."""
    old = _lines(base)
    edits = sorted([*_edits(old, _lines(ours), is_ours=True), *_edits(old, _lines(theirs), is_ours=False)])
    pieces: list[str] = []
    done = 0
    for group in _overlapping(edits):
        start, stop = group[0].start, max(edit.stop for edit in group)
        mine = _edited(old, start, stop, [edit for edit in group if edit.is_ours])
        yours = _edited(old, start, stop, [edit for edit in group if not edit.is_ours])
        pieces += old[done:start]
        if yours in (mine, old[start:stop]):
            pieces += mine
        elif mine == old[start:stop]:
            pieces += yours
        elif joins_additions and (both := joined(old[start:stop], mine, yours, bool(_PROSE.search(path)))):
            pieces.append(both)
        else:
            return None
        done = stop
    return "".join([*pieces, *old[done:]])


def presence_in(path: str, before: bytes | None, after: bytes | None, now: bytes | None) -> Presence:
    """Whether a file has a change, also where others have added to the same lines. None stands for no file."""
    if now == after:
        return Presence.PRESENT
    if now == before or after is None:
        return Presence.ABSENT
    if now is None:  # it may have been renamed
        return Presence.EDITED
    found = presence(before or b"", after, now)
    if found is not Presence.EDITED:
        return found
    old, ours, theirs = (shown(path, data) for data in (before or b"", now, after))
    if old is not None and ours and theirs and merge_text(path, old, ours, theirs) == "".join(_lines(ours)):
        return Presence.PRESENT
    return found


def is_undone(
    path: str, before: bytes | None, after: bytes | None, earlier: bytes | None, later: bytes | None
) -> bool:
    """Whether `later` is `earlier`, less the change from `before` to `after`."""
    base, ours, theirs, now = (shown(path, data or b"") or "" for data in (after, earlier, before, later))
    return merge_text(path, base, ours, theirs) == "".join(_lines(now))


def _lines(text: str) -> list[str]:
    """Each with its end, also the last."""
    return [f"{line}\n" for line in text.removesuffix("\n").split("\n")] if text else []


def _edits(old: list[str], new: list[str], is_ours: bool) -> list[_Edit]:
    found = hunks(old, new)
    edits: list[_Edit] = []
    for index, hunk in enumerate(found):
        start, lines = hunk.old.start, new[hunk.new.start : hunk.new.stop]
        if hunk.old and "\n" in lines[1:] and "\n" not in old[start : hunk.old.stop]:
            gap = lines.index("\n", 1)  # it changes the end of one thing, and adds another
            edits.append(_Edit(start, hunk.old.stop, tuple(lines[:gap]), is_ours))
            edits.append(_Edit(hunk.old.stop, hunk.old.stop, tuple(lines[gap:]), is_ours))
            continue
        if not hunk.old:
            earliest = edits[-1].stop + 1 if edits else 0
            latest = found[index + 1].old.start - 1 if found[index + 1 :] else len(old)
            start, lines = _aligned(old, start, lines, earliest, latest)
        edits.append(_Edit(start, start + len(hunk.old), tuple(lines), is_ours))
    return edits


def _aligned(old: list[str], at: int, added: list[str], earliest: int, latest: int) -> tuple[int, list[str]]:
    """A diff may cut an addition anywhere among lines that repeat. This starts it at its own blank lines."""
    while at < latest and added[0] == old[at]:
        at, added = at + 1, [*added[1:], added[0]]
    while at > earliest and added[-1] == old[at - 1] and (not added[-1].strip() or LEADS_IN.match(added[-1])):
        at, added = at - 1, [added[-1], *added[:-1]]
    return at, added


def _overlapping(edits: list[_Edit]) -> list[list[_Edit]]:
    groups: list[list[_Edit]] = []
    for edit in edits:
        above = groups[-1] if groups else []
        if any(
            edit.start < each.stop or (edit.start, edit.stop) == (each.start, each.stop) for each in above
        ):
            above.append(edit)
        else:
            groups.append([edit])
    return groups


def _edited(old: list[str], start: int, stop: int, edits: list[_Edit]) -> list[str]:
    lines: list[str] = []
    for edit in edits:
        lines += [*old[start : edit.start], *edit.lines]
        start = edit.stop
    return lines + old[start:stop]
