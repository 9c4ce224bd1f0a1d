"""Where a diff's hunks go. Their context decides; anchors, line numbers and order only break ties."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hornet_pipeline.edits.actions import Hunk, Replace
from hornet_pipeline.edits.search_replace import is_applied, occurrences, was_inserted
from hornet_pipeline.errors import Refused
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_NEAR = 5
"""By how many lines a header may be wrong and still choose between two matches."""


@dataclass
class _Choice:
    hunk: Hunk
    starts: list[int]
    applied: list[int] = field(default_factory=list)
    """Those of `starts` where the hunk's result stands already."""

    def narrow(self, starts: list[int]) -> None:
        self.starts = starts or self.starts


def replacements(path: str, text: str, hunks: Sequence[Hunk], original: str) -> list[Replace]:
    """One for each hunk that is not applied yet. `original` is the file before any reply changed it."""
    lines = split_lines(text)
    choices = []
    for hunk in hunks:
        if not hunk.old:
            if was_inserted(join_lines(hunk.new), text, original):
                continue
            hunk = _with_context(path, hunk, lines)
        if not is_applied(join_lines(hunk.old), join_lines(hunk.new), text, original):
            choices.append(_choice(path, hunk, lines, split_lines(original)))
    _break_ties(choices, lines)
    for choice in choices:
        if len(choice.starts) > 1:
            raise Refused("many_matches", path=path, lines=[start + 1 for start in choice.starts[:50]])
    placed = [(choice.starts[0], choice.hunk) for choice in choices if choice.starts[0] not in choice.applied]
    return _in_file_order(path, sorted(dict.fromkeys(placed), key=lambda pair: pair[0]), lines)


def matches(hunk: Hunk, lines: list[str]) -> tuple[Hunk, list[int]]:
    """Where the hunk's old lines are. It comes back without blank context that stood in the way."""
    for trim in (str.rstrip, str.strip):
        for form in dict.fromkeys((hunk, _without_blank_edges(hunk))):
            if form.old and (starts := occurrences(list(map(trim, form.old)), list(map(trim, lines)))):
                return form, starts
    return hunk, []


def _without_blank_edges(hunk: Hunk) -> Hunk:
    kept = [at for at, line in enumerate(hunk.lines) if line.strip()]
    if not kept:
        return hunk
    line = None if hunk.line is None else hunk.line + kept[0]
    return replace(hunk, lines=hunk.lines[kept[0] : kept[-1] + 1], line=line)


def _with_context(path: str, hunk: Hunk, lines: list[str]) -> Hunk:
    """A hunk that only adds lines, given the line that they follow."""
    anchored = _anchor_lines(hunk.anchors, lines)
    if hunk.at_end and lines:
        after = len(lines) - 1
    elif hunk.line and hunk.line <= len(lines):
        after = hunk.line - 1
    elif len(anchored) == 1:
        after = anchored[0]
    else:
        raise Refused("no_context", path=path)
    return Hunk((" " + lines[after], *hunk.lines), after)


def _choice(path: str, hunk: Hunk, lines: list[str], original: list[str]) -> _Choice:
    hunk, starts = matches(hunk, lines)
    if not starts:
        present = set(map(str.strip, lines))
        missing = [line for line in hunk.old if line.strip() not in present]
        raise Refused("no_hunk_match", path=path, text=join_lines(missing or hunk.old).strip().split("\n")[0])
    if lines == original or len(matches(hunk, original)[1]) < 2:
        return _Choice(hunk, starts)
    # Sent again, a hunk that chose between twins must not fall on the one that is left.
    applied = matches(hunk.result, lines)[1]
    if len(applied) <= len(matches(hunk.result, original)[1]):
        return _Choice(hunk, starts)
    return _Choice(hunk, sorted({*starts, *applied}), applied)


def _break_ties(choices: list[_Choice], lines: list[str]) -> None:
    """From the surest clue to the least sure. A clue that rules out every match is ignored."""
    for choice in choices:
        hunk = choice.hunk
        if hunk.at_end:
            choice.narrow([start for start in choice.starts if start + len(hunk.old) == len(lines)])
        if len(choice.starts) > 1 and (anchored := _anchor_lines(hunk.anchors, lines)):
            choice.narrow([start for start in choice.starts if start >= anchored[0]])
    drift = 0
    for choice in choices:
        if (line := choice.hunk.line) is not None:
            choice.narrow([start for start in choice.starts if start in (line, line + drift)])
            choice.narrow([start for start in choice.starts if start == line + drift])
            if len(choice.starts) == 1:
                drift = choice.starts[0] - line
    _keep_order(choices)
    previous = -1
    for choice in choices:
        if len(choice.starts) > 1:
            choice.narrow(_first_below_anchor(choice, lines, previous) or _clearly_nearest(choice))
        previous = choice.starts[0]
    _keep_order(choices)


def _anchor_lines(anchors: Sequence[str], lines: list[str]) -> list[int]:
    """The lines that the innermost anchor can mean."""
    found: list[int] = []
    for anchor in anchors:
        below = range(found[0] + 1 if found else 0, len(lines))
        same = [at for at in below if lines[at].strip() == anchor]
        same = same or [at for at in below if anchor in lines[at]]
        found = same[:1] if found else same
        if not found:
            break
    return found


def _first_below_anchor(choice: _Choice, lines: list[str], previous: int) -> list[int]:
    firsts = set()
    for anchor in _anchor_lines(choice.hunk.anchors, lines)[:50]:
        firsts.update([start for start in choice.starts if start >= anchor and start != previous][:1])
    return sorted(firsts)


def _clearly_nearest(choice: _Choice) -> list[int]:
    line = choice.hunk.line
    if line is None:
        return []
    first, second = sorted(choice.starts, key=lambda start: abs(start - line))[:2]
    distance = abs(first - line)
    return [first] if distance <= _NEAR and abs(second - line) >= 3 * distance else []


def _keep_order(choices: list[_Choice]) -> None:
    """Leaves each hunk the matches that let all of them stand in the order given, if they can."""
    possible = [choice.starts for choice in choices]
    for at in range(1, len(possible)):
        possible[at] = [start for start in possible[at] if start > possible[at - 1][0]]
        if not possible[at]:
            return
    for at in reversed(range(len(possible) - 1)):
        possible[at] = [start for start in possible[at] if start < possible[at + 1][-1]]
    for choice, starts in zip(choices, possible, strict=True):
        choice.starts = starts


def _in_file_order(path: str, placed: list[tuple[int, Hunk]], lines: list[str]) -> list[Replace]:
    edits = []
    current, changed_until = list(lines), 0
    for start, hunk in placed:
        old = lines[start : start + len(hunk.old)]
        new = _new_lines(hunk, old)
        # Context that reaches into the change above would no longer match.
        overlap = max(changed_until - start, 0)
        if any(line[0] != " " for line in hunk.lines[:overlap]):
            raise Refused("overlap", path=path, line=start + 1)
        if new == old:
            continue
        at = start + overlap + len(current) - len(lines)
        end = at + len(old) - overlap
        above, below = _enough_context(current, at, end)
        search, replacement = [*above, *current[at:end], *below], [*above, *new[overlap:], *below]
        edits.append(Replace(path, join_lines(search), join_lines(replacement)))
        current[at:end] = new[overlap:]
        trailing = next(count for count, line in enumerate(reversed(hunk.lines)) if line[0] != " ")
        changed_until = start + len(old) - trailing
    return edits


def _enough_context(lines: list[str], start: int, end: int) -> tuple[list[str], list[str]]:
    """The lines above and below that make a search for these lines match once."""
    trimmed = [line.rstrip() for line in lines]
    width = 0
    while width < len(lines):
        search = trimmed[max(start - width, 0) : end + width]
        if any(search) and len(occurrences(search, trimmed)) == 1:
            break
        width = 2 * width + 1
    return lines[max(start - width, 0) : start], lines[end : end + width]


def _new_lines(hunk: Hunk, old: list[str]) -> list[str]:
    """Context as the file has it, and added lines at the file's depth."""
    depths = _depths(hunk, old)
    new, rest = [], iter(old)
    for line in hunk.lines:
        if line[0] == "+":
            new.append(_at_depth(line[1:], depths))
        elif line[0] == " ":
            new.append(next(rest))
        else:
            next(rest)
    return new


def _depths(hunk: Hunk, old: list[str]) -> dict[str, str]:
    """For each indentation in the hunk, the one that the file has there. Empty if they agree."""
    quoted = [line for line in hunk.lines if line[0] != "+"]
    removed, context = {}, {}
    for line, real in zip(quoted, old, strict=True):
        if real.strip() and line[0] == "-":
            removed[indent_of(line[1:])] = indent_of(real)
        elif real.strip() and line.rstrip() != real.rstrip():
            # A context line that only lost its sign says nothing of the added lines.
            context[indent_of(line[1:])] = indent_of(real)
    depths = removed or context
    if all(given == real for given, real in depths.items()):
        return {}
    return context | removed


def _at_depth(line: str, depths: dict[str, str]) -> str:
    if not depths or not line.strip():
        return line
    outer = [given for given in depths if line.startswith(given)]
    if outer:
        given = max(outer, key=len)
        return depths[given] + line[len(given) :]
    given = min(depths, key=len)
    width = len(indent_of(line)) + len(depths[given]) - len(given)
    return depths[given][: max(width, 0)] + line.lstrip()
