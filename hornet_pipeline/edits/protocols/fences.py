"""Where a fenced block ends, even when it holds fences of its own, and the SEARCH sections in one."""

import re
from collections.abc import Callable, Sequence

from hornet_pipeline.errors import Refused
from hornet_pipeline.source.text import join_lines

FENCE = re.compile(r"(?P<indent>[ \t]*)(?P<marks>`{3,}+|~{3,}+)[ \t]*+(?P<info>[^`]*)$")
SEARCH = re.compile(r"\s*(?:<{3,12} *(?:(?i:search)|ORIGINAL)|-{4,12} ?SEARCH)[:>]?\s*$")
REPLACE = re.compile(r"\s*(?:>{4,12} *(?i:replace|updated)|>>> ?(?:REPLACE|UPDATED)|\+{4,12} ?REPLACE)\s*$")
_DIVIDER = re.compile(r"\s*={4,9}\s*$")
_ODD_DIVIDER = re.compile(r"\s*={3,12}\s*$")
_QUOTES = re.compile(r"""\\.|\"{3}|'{3}|["'#]""")


def closing_line(lines: Sequence[str], start: int, kind: str, is_label: Callable[[str], bool]) -> int:
    """The line that closes the fence at `start`. `kind` is the language, which says what may nest."""
    opening = FENCE.match(lines[start])
    assert opening
    deepest = len(opening["indent"].expandtabs(4)) + 3
    depth, in_section, quote = 0, False, ""
    for number in range(start + 1, len(lines)):
        line = lines[number]
        if in_section or SEARCH.match(line):
            in_section = not REPLACE.match(line)
            continue
        fence = FENCE.match(line)
        if not fence or not fence["marks"].startswith(opening["marks"]):
            quote = _open_string(line, quote) if kind == "py" else ""
        elif len(fence["indent"].expandtabs(4)) > deepest or (quote and _next_fence(lines, number)):
            continue
        elif fence["info"].strip():
            depth += 1
        elif depth:
            depth -= 1
        elif kind == "md" and len(opening["marks"]) == 3 and _opens(lines, number, is_label):
            depth = 1
        else:
            return number
    raise Refused("sections" if in_section else "unclosed")


def diff_closing_line(lines: Sequence[str], start: int) -> int:
    """In a diff, a fence with a space before it is a line of context."""
    opening = FENCE.match(lines[start])
    assert opening
    indented = None
    for number in range(start + 1, len(lines)):
        fence = FENCE.match(lines[number])
        if fence and fence["marks"].startswith(opening["marks"]) and not fence["info"].strip():
            if len(fence["indent"]) <= len(opening["indent"]):
                return number
            indented = number
    if indented is None or any(line.strip() for line in lines[indented + 1 :]):
        raise Refused("unclosed")
    return indented


def _open_string(line: str, quote: str) -> str:
    """The triple quote still open after this line of Python."""
    for mark in _QUOTES.findall(line):
        if quote:
            quote = "" if mark.startswith(quote) else quote
        elif mark == "#":
            break
        elif mark[0] != "\\":
            quote = mark
    return quote if len(quote) == 3 else ""


def _next_fence(lines: Sequence[str], number: int) -> int | None:
    return next((later for later in range(number + 1, len(lines)) if FENCE.match(lines[later])), None)


def _opens(lines: Sequence[str], number: int, is_label: Callable[[str], bool]) -> bool:
    """Whether a bare fence in Markdown starts an inner block, or ends the file."""
    following = _next_fence(lines, number)
    between = [line for line in lines[number + 1 : following] if line.strip()]
    if not between:
        return False
    introduced = not lines[number - 1].strip() or lines[number - 1].rstrip().endswith(":")
    hugs = bool(lines[number + 1].strip())
    if following is None:
        return introduced and hugs
    if lines[following].strip("`~ \t"):
        return False
    if is_label(between[-1]) or between[-1].rstrip("* ").endswith(":"):
        return introduced and hugs
    return introduced or hugs


def sections(lines: Sequence[str], text: str = "") -> list[tuple[str, str]]:
    """Each search and its replacement. The file's `text` tells a divider from a heading's underline."""
    found = []
    section: list[str] | None = None
    for line in lines:
        if SEARCH.match(line) and section is None:
            section = []
        elif REPLACE.match(line) and section is not None:
            found.append(_divide(section, text))
            section = None
        elif SEARCH.match(line) or REPLACE.match(line):
            raise Refused("sections")
        elif section is not None:
            section.append(line)
    if section is not None:
        raise Refused("sections")
    return found


def _divide(section: list[str], text: str) -> tuple[str, str]:
    dividers = [number for number, line in enumerate(section) if _DIVIDER.match(line)]
    if not dividers:
        dividers = [number for number, line in enumerate(section) if _ODD_DIVIDER.match(line)]
    if not dividers:
        raise Refused("sections")
    at = dividers[0]
    for later in dividers[1:]:
        if join_lines(section[:later]) not in text + "\n":
            break
        at = later
    if at < dividers[-1] == len(section) - 1 and section[-1] == section[at] and at == dividers[0]:
        # A doubled divider, unless it underlines a heading.
        above = section[-2].strip()
        if len(above) != len(section[-1]) and not any(map(_ODD_DIVIDER.match, section[:at])):
            raise Refused("sections")
    return join_lines(section[:at]), join_lines(section[at + 1 :])
