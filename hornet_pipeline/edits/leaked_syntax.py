"""The last guard: an edit's own syntax, or the way a prompt shows a file, must not become the file's text.

A file may still quote such things, in a string, a comment or a document's example.
"""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type, is_document
from hornet_pipeline.source.text import split_lines

_MARKER_WORD = r"(?:SEARCH|REPLACE(?:MENT)?|ORIGINAL|UPDATED)"
_SYNTAX = {
    "marker": re.compile(
        r"\s*(?:<{4,}|>{5,9})(?: ?[\w./@:(][^<>]*)?$|\|{7}(?: .*)?$"
        rf"|\s*(?:<{{2,}} ?(?i:{_MARKER_WORD}|old|find|before)|>{{2,}} ?(?:{_MARKER_WORD}|END))\b[ :<>\w]{{0,9}}$"
        rf"|\s*[-+=*]{{3,}} ?(?:SEARCH|REPLACE)\b[-+=* :]*$|(?:SEARCH|REPLACE):?$"
    ),
    "diff": re.compile(
        r"\s*@@(?: ?-\d|.* @@|$)|@@ |diff --git |(?:---|\+\+\+) (?:[ab]/|/dev/null)|\\ No newline at"
    ),
    "context diff": re.compile(r"\*{3} \d+(?:,\d+)? \*{4}$"),
    "envelope": re.compile(
        r"\s*\*{3} ?(?:(?:Begin|End) Patch|(?:Add|Update|Delete) File:|Move to:|End of File)|apply_patch\b *<<",
        re.I,
    ),
    "tag": re.compile(
        r"\s*</?(?:(?:old|new)_(?:str|string|text|code)|tool_call|(?:function|parameter)=\w+"
        r"|replace_in_file|write_to_file|apply_diff|str_replace)>"
    ),
    "header": re.compile(r"\S+\.\w+(?::\d+-\d+)? \(read only\)$|\((?:More: )?READ \S+\)$"),
}
_PLAIN_TAG = re.compile(
    r"(\s*)</?(?:search|replace|replacement|find|old|new|original|updated|edit|file|patch|diff)(?: path=[^>]*)?>",
    re.I,
)
_NORMAL_DIFF = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
_DIVIDER = re.compile(r"={5,9}\s*$")
_FENCE = re.compile(r"[ \t>]*(?:[-*+] +|\d+[.)] +)?(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
_GUTTER = re.compile(r"( *)L?(\d{1,6})( ?[|│→]|:|\t| |$)(.*)")
# A quotation that is never closed matches to the end, since searching on from each opening is quadratic.
_QUOTATIONS = (
    r"(?P<fence>^[ \t]*+```+[\w+-]*[ \t]*$)",
    r'"{3}.*?(?:"{3}|\Z)',
    r"'{3}.*?(?:'{3}|\Z)",
    r'\br(?P<hashes>#*+)".*?(?:"(?P=hashes)|\Z)',
    r'\bR"(?P<edge>\w*+)\(.*?(?:\)(?P=edge)"|\Z)',
    r"(?<!<)<<<?[-~]?['\"]?(?P<end>[A-Z_]++).*?(?:^[ \t]*+(?P=end)\b|\Z)",
    r"(?<!\S)(?:#|//)[^\n]*",
    r"(?<![\w/*.])/\*.*?(?:\*/|\Z)",
    r"<!--.*?(?:-->|\Z)",
    r"<pre\b.*?(?:</pre>|\Z)",
    r'(?<!\\)"(?:\\\n(?:\\.|[^"\\])*+|(?:\\.|[^"\\\n])*+)"',
    r"(?<!\\)'(?:\\.|[^'\\\n])*+'",
    r"(?<!\\)`(?:\\.|[^`\\])*+`",
)
_MARKUP = (".html", ".htm", ".xml", ".svg", ".jsx", ".tsx", ".vue", ".svelte", ".php", ".j2")
_DATA_FOLDERS = {"fixtures", "__fixtures__", "testdata", "test_data", "snapshots", "__snapshots__"}


def holds_diffs(path: str) -> bool:
    """Whether a diff is what this file is for."""
    name = PurePosixPath(path)
    is_sample = not _DATA_FOLDERS.isdisjoint(name.parts[:-1]) and file_type(path) in ("", "txt")
    return name.suffix in (".diff", ".patch", ".rej") or is_sample


def refuse_leaked_syntax(path: str, before: str, after: str) -> None:
    """Raises Refused for a kind of syntax that the file did not have before."""
    old_lines = set(split_lines(before))
    leaks = list(_leaks(path, after, old_lines))
    if not leaks:
        return
    had = Counter(kind for kind, _ in _leaks(path, before, set()))
    has = Counter(kind for kind, _ in leaks)
    for kind, line in leaks:
        # A file with one conflict left in it is no licence for more markers.
        if not had[kind] or (kind == "marker" and has[kind] > had[kind] and line not in old_lines):
            raise Refused("leaked_syntax", path=path, text=line.strip())


def unquoted_lines(path: str, text: str) -> list[str]:
    """The file's lines, with blanks for what it only quotes."""
    if is_document(path):
        return _outside_examples(path, split_lines(text))
    if file_type(path) == "yaml":
        return _outside_scalars(split_lines(text))
    return split_lines(re.sub("|".join(_QUOTATIONS), _blanked, text + "\n", flags=re.S | re.M))


def _blanked(match: re.Match[str]) -> str:
    is_unclosed = match.end() == len(match.string)
    if match["fence"] or is_unclosed or "\n" not in match[0]:
        return match[0]
    return '""' + "\n" * match[0].count("\n") + '""'


def _outside_examples(path: str, lines: list[str]) -> list[str]:
    kept: list[str] = []
    opening, start = "", 0
    for at, line in enumerate(lines):
        fence = _FENCE.match(line) if file_type(path) != "rst" else None
        if fence and not opening and (file_type(path) == "md" or fence[1][0] == "`"):
            opening, start = fence[1], at
        is_quoted = bool(opening) or line.startswith(("  ", "\t"))
        kept.append("" if is_quoted else line)
        if fence and opening and at > start and fence[1].startswith(opening) and not fence[2].strip():
            opening = ""
            if start == 0 and at == len(lines) - 1 and file_type(path) != "md":
                return lines
    if opening:
        kept[start:] = lines[start:]
    return kept


def _outside_scalars(lines: list[str]) -> list[str]:
    kept, depth = [], None
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if depth is not None and (indent > depth or not line.strip()):
            kept.append("")
            continue
        kept.append(line)
        depth = indent if re.search(r"[:-] +[|>][-+\d]*\s*$", line) else None
    return kept


def _leaks(path: str, text: str, old_lines: set[str]) -> Iterator[tuple[str, str]]:
    """Each line that looks like syntax, with its kind."""
    yield from _gutters(path, split_lines(text), old_lines)
    # Most files have nothing suspect even in their strings, and need not be scanned for those.
    if any(_line_leaks(path, split_lines(text))):
        yield from _line_leaks(path, unquoted_lines(path, text))


def _line_leaks(path: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    is_sample, is_text = holds_diffs(path), is_document(path)
    is_code = not is_text and file_type(path) not in ("", "csv")
    own_header = re.compile(rf"(?:.*/)?{re.escape(PurePosixPath(path).name)}:\d+-\d+$")
    previous = ""
    for line in lines:
        if own_header.match(line):
            yield "header", line
        elif is_sample or not line.strip() or _is_underline(path, line, previous):
            pass
        elif line.startswith(("< ", "> ")) and _NORMAL_DIFF.match(previous):
            yield "diff", previous
        elif kind := next((kind for kind, syntax in _SYNTAX.items() if syntax.match(line)), None):
            yield kind, line
        elif (tag := _PLAIN_TAG.match(line)) and not (
            path.endswith(_MARKUP) and (tag[1] or "search" in line)
        ):
            yield "tag", line
        elif _DIVIDER.match(line) and is_code:
            yield "marker", line
        elif line.lstrip().startswith("```") and _FENCE.match(line) and file_type(path) != "rst":
            yield "fence", line
        elif re.match(r"\+(?!\+|function|[-=]{3})", line) and (is_code or _is_signed(line, previous)):
            yield "signs", line
        previous = line


def _is_signed(line: str, above: str) -> bool:
    """For a line that starts with a plus, in a file that may have lists and telephone numbers."""
    if above.startswith("+"):
        return not re.match(r"\+[ \d]", line)
    return bool(re.match(r"-(?!-|\d)", above))


def _is_underline(path: str, line: str, above: str) -> bool:
    """reStructuredText underlines a heading with any mark."""
    return file_type(path) == "rst" and len(set(line)) == 1 and 0 < len(above) <= len(line)


def _gutters(path: str, lines: list[str], old_lines: set[str]) -> Iterator[tuple[str, str]]:
    """Line numbers in the margin. Tables, lists and dictionaries have numbered lines of their own."""
    if PurePosixPath(path).suffix in (".csv", ".tsv", ".psv") or holds_diffs(path):
        return
    is_code = not is_document(path) and file_type(path) not in ("", "yaml")
    run = copies = last = 0
    for at, line in enumerate(lines, 1):
        gutter = _GUTTER.match(line)
        if not gutter or line in old_lines:
            run = copies = 0
            continue
        indent, number, bar, rest = gutter[1], int(gutter[2]), gutter[3].strip(" "), gutter[4]
        if number != last + 1:
            run = copies = 0
        run, last = run + 1, number
        if rest.strip() and not old_lines.isdisjoint((rest, rest[1:], rest[2:])):
            copies += 1
        is_own = number == at
        is_drawn = bar in ("|", "│", "→")
        fills_file = is_own and run == len(lines) and bool(bar)
        if (
            (is_code and is_own and (is_drawn or (bar and not indent) or (run == at > 1 and bar)))
            or (run > 1 and copies and (is_drawn or is_own))
            or (fills_file and run > 1 and (bar in ("│", "→") or bool(copies)))
        ):
            yield "gutter", line
