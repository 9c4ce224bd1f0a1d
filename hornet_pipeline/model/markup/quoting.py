"""Finding a model's own markup in its reply, and passing over markup that is only quoted."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"( *)(`{3,}|~{3,})(.*)")
_SECTIONS = (
    (re.compile(r"\s*<{4,} *SEARCH"), re.compile(r"\s*>{4,}")),
    (re.compile(r"\*\*\* Begin Patch"), re.compile(r"\*\*\* End Patch")),
    (re.compile(r"@@"), re.compile(r"[^-+ \\@\r]")),
)
"""The first and last lines of edits that hold a file's text without a fence."""
COMMAND = re.compile(r"(FIND|RUN|ASK) ")


def first_unquoted(markup: re.Pattern[str], text: str) -> re.Match[str] | None:
    """The first match that is in no fenced block, edit, command or quotation."""
    found = markup.search(text)
    for start, end in prose_lines(markup, text):
        if found and found.start() < start:
            found = markup.search(text, start)
        while found and found.start() < end:
            if not _is_quoted(text[start : found.start()]):
                return found
            found = markup.search(text, found.end())
        if found is None:
            break
    return None


def _is_quoted(before: str) -> bool:
    """Judged by what comes before it on its line."""
    if COMMAND.match(before) or (before.isspace() and len(before.expandtabs(4)) >= 4):
        return True
    if _FENCE.match(before):
        before = before.lstrip(" `")
    if before.endswith("'") and before.count("'") % 2:
        return True
    return bool(before.count("`") % 2 or before.count('"') % 2)


def prose_lines(markup: re.Pattern[str], text: str, skips_edits: bool = True) -> Iterator[tuple[int, int]]:
    """Where each begins and ends. The line that closes a block counts, as markup may follow at once."""
    start = 0
    fence: re.Match[str] | None = None
    section_end: re.Pattern[str] | None = None
    for line in text.split("\n"):
        if section_end:
            if section_end.match(line):
                section_end = None
        elif fence:
            if _closes(line, fence, markup):
                fence = None
        elif (opening := _FENCE.match(line)) and "`" not in opening[3]:
            fence = opening
        elif skips_edits:
            section_end = next((last for first, last in _SECTIONS if first.match(line)), None)
        if not fence and not section_end:
            yield start, start + len(line)
        start += len(line) + 1


def _closes(line: str, opening: re.Match[str], markup: re.Pattern[str]) -> bool:
    fence = _FENCE.match(line)
    if not fence or not fence[2].startswith(opening[2]) or len(fence[1]) >= len(opening[1]) + 4:
        return False
    rest = fence[3].strip()
    return not rest or bool(markup.match(rest))
