"""A reply's tabs or spaces, changed to those of the file."""

import re
from collections import Counter

from hornet_pipeline.source.text import indent_of

# Comments and short strings are matched only so that a quote inside them opens nothing.
_STRINGS = re.compile(
    r"""(?P<docstring>(?:\A|(?<=:\n))[ \t]*r?\"\"\".*?\"\"\")
      | \"\"\".*?\"\"\" | '''.*?''' | `(?:\\.|[^`\\])*+` | r\#+".*?"\#+ | R"\w*\(.*?\)\w*"
      | <<[<~-]?['"]?(?P<end>[A-Z_]+)['"]?[^\n]*\n.*?^[ \t]*(?P=end)\b
      | "(?:\\.|[^"\\])*+" | '(?:\\.|[^'\\\n])*+'
      | (?P<comment>/\*.*?\*/ | //[^\n]* | (?<!\S)\#[^\n]*)""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_OPENS_BLOCK = re.compile(r"(?:[{:]|\bdo(?: \|.*\|)?)\s*$|^\s*(?:def|class|module) [^(]*(?:\(.*\))?$")


def lines_inside_strings(text: str) -> set[int]:
    """The lines, counted from 0, whose indentation is data. It need not parse."""
    lines: set[int] = set()
    line = done = 0
    for match in _STRINGS.finditer(text):
        line += text.count("\n", done, match.start())
        done = match.start()
        if not match["docstring"] and not match["comment"]:
            lines.update(range(line + 1, line + 1 + match[0].count("\n")))
    return lines


def indent_unit(text: str) -> str:
    """One level of indentation. Empty if the text does not show one, or mixes several."""
    steps: Counter[str] = Counter()
    fixed = lines_inside_strings(text)
    above = ""
    for at, line in enumerate(text.split("\n")):
        if at in fixed or not line.strip():
            continue
        outer, inner = indent_of(above), indent_of(line)
        if _OPENS_BLOCK.search(above[-200:]) and inner.startswith(outer) and inner != outer:
            steps[inner.removeprefix(outer)] += 1
        above = line
    for step, count in steps.most_common(1):
        if count >= 0.8 * steps.total() and step in ("\t", "  ", "   ", "    ", " " * 8):
            return step
    return ""


def reindented(block: str, unit: str, base: str = "") -> str:
    """The block with `unit` for each level. Lines that start with `base` keep that much as it is."""
    lines = block.split("\n")
    fixed = lines_inside_strings(block)
    indented = [at for at, line in enumerate(lines) if at not in fixed and line.strip() and indent_of(line)]
    given = indent_unit(block)
    if given == unit == "\t" and any(lines[at].startswith("\t") for at in indented):
        return block  # spaces among tabs line something up
    if not given or given == unit:
        given = _foreign_unit([indent_of(lines[at]) for at in indented if lines[at].lstrip()[0] != "*"], unit)
    if not unit or not given:
        return block
    for at in indented:
        kept = base if lines[at].startswith(base) else ""
        rest = lines[at].removeprefix(kept)
        levels = 0
        while rest.startswith(given):
            rest = rest.removeprefix(given)
            levels += 1
        lines[at] = kept + unit * levels + rest
    return "\n".join(lines)


def _foreign_unit(indents: list[str], unit: str) -> str:
    """For lines that open no block: a level of the other kind, where they have tabs for spaces or the reverse."""
    if unit != "\t":
        return "\t" if any(indent.startswith("\t") for indent in indents) else ""
    widths = [len(indent) for indent in indents if indent.startswith(" ")]
    if not widths:
        return ""
    return "    " if all(width % 4 == 0 for width in widths) else " " * min(widths)
