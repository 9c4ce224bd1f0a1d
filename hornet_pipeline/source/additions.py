"""Two additions at one place in a file, joined unit by unit.

A unit is a statement or a definition in code, and a heading, a paragraph or a list's entry in prose. What both
sides add is kept once. This goes by layout alone, so the caller must see that the result means what both did.
"""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from hornet_pipeline.source.text import indent_of

LEADS_IN = re.compile(r"\s*(@|#(?!include)|//|/\*|\*)")
"""A decorator or a comment, which belongs to what follows."""
_GOES_ON = re.compile(r"\s*([)\]{}]|(end|else|elif|except|finally|fi|done|esac)\b)")
_IMPORT = re.compile(r"\s*(import|from|use|using|#include)\b|[^\n(]*\brequire\(")
_BULLET = re.compile(r"\s*([-*+]|\d+[.)]) ")
_HEADING = re.compile(r"(#+) |.+\n([=~^\"'*+-])\2{2,}$", re.M)
_LIST = re.compile(
    r"(?P<head>\s*from [\w.]+ import (?!\()|\s*from [\w.]+ import \(|[^\n()\[\]{}]*(?:= \(|[ :][\[{]))"
    r"(?P<entries>[^()\[\]{}#]*?)(?P<tail>[)\]}].*\n|\n)"
)


@dataclass(frozen=True)
class _Unit:
    gap: str
    """The blank lines before it."""
    text: str
    is_prose: bool

    @cached_property
    def kind(self) -> Literal["heading", "import", "entry", "other"]:
        if self.is_prose:
            if _HEADING.match(self.text):
                return "heading"
            return "entry" if _BULLET.match(self.text) else "other"
        if _IMPORT.match(self.text):
            return "import"
        return "entry" if self.text.count("\n") == 1 and self.text.endswith(",\n") else "other"

    @cached_property
    def as_list(self) -> re.Match[str] | None:
        """For a statement such as `from a import b, c` or `names = [b, c]`."""
        return None if self.is_prose else _LIST.fullmatch(self.text)

    @cached_property
    def name(self) -> str:
        """The same for two units that cannot both stay as they are."""
        if self.as_list:
            return self.as_list["head"].removesuffix("(") + self.as_list["tail"][1:].strip()
        code = [line for line in self.text.splitlines() if not LEADS_IN.match(line)]
        return code[0] if code[1:] and not self.is_prose and self.kind != "import" else self.text

    @property
    def level(self) -> str:
        """Of a heading."""
        found = _HEADING.match(self.text)
        return (found[1] or found[2]) if found else ""


def joined(old: list[str], ours: list[str], theirs: list[str], is_prose: bool) -> str | None:
    """Both sides' lines in place of the `old` ones. None unless both only add, and add different things."""
    if len(old) == 1 and ours[:1] == theirs[:1] == [old[0].rstrip() + ",\n"]:  # a list with no final comma
        return "".join(ours).rstrip().removesuffix(",") + ",\n" + "".join(theirs[1:])
    had, mine, yours = (_units(lines, is_prose)[0] for lines in (old, ours, theirs))
    for side in (mine, yours):
        if not {unit.name for unit in had} <= {unit.name for unit in side}:
            return None
    end = _units(ours, is_prose)[1] or _units(theirs, is_prose)[1]
    separator = end or max((unit.gap for unit in (*mine, *yours)), default="")
    result, at = list(mine), 0
    shared = _shared(mine, yours)
    for index, unit in enumerate(yours):
        if unit in shared:
            at = _index_of(unit, result)
            both = _as_one(next((each for each in had if each.name == unit.name), None), result[at], unit)
            if both is None:
                return None
            result[at] = both
        elif is_prose and unit.kind == "other" and index and yours[index - 1] in shared:
            return None  # two texts under one new heading
        else:
            later = [_index_of(each, result) for each in yours[index:] if each in shared]
            while at < (later[0] if later else len(result)) and _goes_after(unit, result, at):
                at += 1
            _insert(result, at, unit, yours[index - 1] if index else None, separator)
        at += 1
    return "".join(unit.gap + unit.text for unit in result) + end


def _units(lines: list[str], is_prose: bool) -> tuple[list[_Unit], str]:
    """And the blank lines after the last."""
    margin = min((len(indent_of(line)) for line in lines if line.strip()), default=0)
    units: list[_Unit] = []
    gap = ""
    for line in lines:
        if not line.strip():
            gap += line
            continue
        if not units or (len(indent_of(line)) == margin and _starts_unit(line, gap, units[-1])):
            units.append(_Unit(gap, line, is_prose))
        else:
            units[-1] = replace(units[-1], text=units[-1].text + gap + line)
        gap = ""
    return units, gap


def _starts_unit(line: str, gap: str, above: _Unit) -> bool:
    if any(above.text.count(quotes) % 2 for quotes in ('"""', "'''", "```")):
        return False
    if above.is_prose:
        return bool(gap or above.kind == "heading" or _BULLET.match(line) or line.startswith("#"))
    return not _GOES_ON.match(line) and bool(gap or not LEADS_IN.match(above.text.splitlines()[-1]))


def _shared(mine: list[_Unit], yours: list[_Unit]) -> list[_Unit]:
    """Those of `yours` that `mine` has too. What stands under a heading of its own is its own."""
    names = {unit.name for unit in mine}
    found = []
    own_level = None
    for unit in yours:
        if own_level not in (None, unit.level):
            continue
        if unit.name in names:
            found.append(unit)
            own_level = None
        elif unit.kind == "heading":
            own_level = unit.level
    return found


def _index_of(unit: _Unit, units: list[_Unit]) -> int:
    return [each.name for each in units].index(unit.name)


def _as_one(old: _Unit | None, ours: _Unit, theirs: _Unit) -> _Unit | None:
    if ours.text == theirs.text or (old and old.text == theirs.text):
        return ours
    if old and old.text == ours.text:
        return replace(ours, text=theirs.text)
    if not ours.as_list or not theirs.as_list or not (old or ours.kind == "import"):
        return None
    mine, yours = _entries(ours), _entries(theirs)
    if old and not (old.as_list and set(_entries(old)) <= set(mine) & set(yours)):
        return None
    entries = list(dict.fromkeys([*mine, *yours]))
    if mine == sorted(mine) and yours == sorted(yours):
        entries.sort()
    layout = max(ours.as_list, theirs.as_list, key=lambda match: match["entries"].count("\n"))
    written = layout["entries"]
    before, after = written[: -len(written.lstrip())], written[len(written.rstrip(", \n")) :]
    comma = f",{before}" if "\n" in before else ", "
    return replace(ours, text=f"{layout['head']}{before}{comma.join(entries)}{after}{layout['tail']}")


def _entries(unit: _Unit) -> list[str]:
    assert unit.as_list
    entries = re.findall(r"""(?:"[^"]*"|'[^']*'|[^,])+""", unit.as_list["entries"])
    return [entry.strip() for entry in entries if entry.strip()]


def _goes_after(unit: _Unit, units: list[_Unit], at: int) -> bool:
    """Ours come first, but imports and entries of code stay sorted, and nothing leaves its block or section."""
    other = units[at]
    if len(indent_of(unit.text)) > len(indent_of(other.text)):
        return False
    if other.kind == "heading":
        return unit.kind == "heading"
    if unit.is_prose or unit.kind == "other":
        return True
    if other.kind != unit.kind:
        return any(each.kind == unit.kind for each in units[at:])
    if at and other.gap and not unit.gap and units[at - 1].kind == other.kind:  # another group starts
        return False
    return _sort_key(other) <= _sort_key(unit)


def _sort_key(unit: _Unit) -> tuple[bool, str]:
    return unit.text.lstrip().startswith("from "), unit.text.lower()


def _insert(units: list[_Unit], at: int, unit: _Unit, came_after: _Unit | None, separator: str) -> None:
    def gap_between(above: _Unit, below: _Unit) -> str:
        if above.kind == below.kind and above.kind in ("import", "entry"):
            return ""
        return below.gap or separator

    if at == 0:
        following = [replace(first, gap=gap_between(unit, first)) for first in units[:1]]
        units[:1] = [unit, *following]
    elif came_after and came_after.kind == units[at - 1].kind:
        units.insert(at, unit)
    else:
        units.insert(at, replace(unit, gap=gap_between(units[at - 1], unit)))
