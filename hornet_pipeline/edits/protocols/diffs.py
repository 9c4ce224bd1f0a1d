"""The syntax of unified diffs and of `*** Begin Patch`, with the slips that models make in them."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from hornet_pipeline.edits.actions import Hunk, Patch
from hornet_pipeline.errors import Refused

_MAX_HUNKS = 500

_ENVELOPE = re.compile(
    r"\*{3} ?(Begin Patch|End Patch|End of File|Move to|(?:Add|Update|Delete) File)\b:?(.*)", re.I
)
_HUNK = re.compile(r"@@(?: ?-(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))?)?(?:[^@]{0,40}@@|(?= |$))(.*)")
_GIT = re.compile(r'diff --git ("[^"]+"|a/.+?(?= "?b/)|\S+) (.+)')
_OTHER_HEADER = re.compile(r"diff -\w+ \S+ \S+|Index: \S+$|={67}$")
_GIT_DETAIL = re.compile(
    r"(index|(?:dis)?similarity index|(?:new|deleted) file|rename (?:from|to)|copy (?:from|to)|(?:old|new) mode"
    r"|Binary files|GIT binary)\b ?(.*)"
)
_HEREDOC = re.compile(
    r"(?:.{0,200}[ ;&])?(?:apply_?patch|git apply|patch)\b[^<]{0,80}<<-? ?['\"]?(\w+)['\"]?\s*$"
)
_BLANK = re.compile(r"\s*$")
_PREAMBLE = re.compile(r"\s*$|# |// |cd \S+$")
_MAIL = re.compile(r"From [0-9a-f]{7,40} ")
_DATE = re.compile(r"\t.*| \d{4}-\d\d-\d\d[ T]\d\d:.*")


def starts_at(lines: Sequence[str], at: int) -> bool:
    """Whether this line can only be the start of a diff."""
    line = lines[at]
    return bool(_ENVELOPE.match(line) or _HUNK.match(line) or _GIT.match(line)) or _names_files(lines, at)


def starts_in(lines: Sequence[str]) -> bool:
    return any(starts_at(lines, at) for at in range(len(lines)))


def is_diff(lines: Sequence[str]) -> bool:
    """Whether the lines open as a diff. A document that shows one further down does not."""
    for at, line in enumerate(lines):
        if starts_at(lines, at):
            return True
        if _MAIL.match(line):
            return any(map(_GIT.match, lines))
        if not _PREAMBLE.match(line) and not _OTHER_HEADER.match(line) and not _HEREDOC.match(line):
            break
    return False


def bare_end(lines: Sequence[str], start: int) -> int:
    """The line after a diff that has no fence around it."""
    if _keyword(lines[start]) == "begin patch":
        for at in range(start, len(lines)):
            if _keyword(lines[at]) == "end patch":
                return at + 1
    end = at = start
    while at < len(lines) and not lines[at].startswith("```"):
        stop = at + 1
        while stop < len(lines) and lines[stop] and not lines[stop].startswith("```"):
            stop += 1
        if at > start and not _goes_on(lines, at, stop):
            break
        # Words right below the last signed line are not context.
        for number in range(at, stop):
            if lines[number][0] in " +-\\" or starts_at(lines, number) or _GIT_DETAIL.match(lines[number]):
                end = number + 1
        at = stop
        while at < len(lines) and not lines[at]:
            at += 1
    return max(end, start + 1)


def _goes_on(lines: Sequence[str], start: int, stop: int) -> bool:
    """Whether a paragraph belongs to the diff above it. A list of remarks has dashes too."""
    paragraph = lines[start:stop]
    if starts_at(lines, start) or paragraph[0][0] in " +":
        return True
    if any(line.startswith("@@") for line in paragraph):
        return paragraph[0][0] == "-"
    return any(re.match(r"\+|-(?! \S|-+$)", line) for line in paragraph)


def parse(lines: Sequence[str]) -> list[Patch]:
    """The files of a diff, under the names that it gives them."""
    lines = _unwrapped(lines)
    reader, at = _Reader(), 0
    while at < len(lines):
        if _names_files(lines, at):
            reader.name_files(_file_name(lines[at][4:]), _file_name(lines[at + 1][4:]))
            at += 1
        else:
            reader.read(lines[at])
        at += 1
    return reader.finish()


def _names_files(lines: Sequence[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _keyword(line: str) -> str:
    match = _ENVELOPE.match(line)
    return match[1].lower() if match else ""


def _unwrapped(lines: Sequence[str]) -> list[str]:
    """Without the shell command or the mail around the diff."""
    inner = list(dropwhile(_PREAMBLE.match if is_diff(lines) else _BLANK.match, lines))
    if inner and (heredoc := _HEREDOC.match(inner[0])) and inner[0][0] not in " +-":
        end = inner.index(heredoc[1]) if heredoc[1] in inner else len(inner)
        if starts_in(inner[end:]):
            return inner[1:end] + _unwrapped(inner[end + 1 :])
        return inner[1:end]
    if inner and _MAIL.match(inner[0]):
        start = next((at for at, line in enumerate(inner) if _GIT.match(line)), 0)
        end = len(inner) - 4 + inner[-4:].index("-- ") if "-- " in inner[-4:] else len(inner)
        return inner[start:end]
    return inner


def _file_name(written: str) -> str | None:
    name = _DATE.sub("", written).strip()
    if name.startswith('"') and name.endswith('"'):
        try:
            name = codecs.decode(name[1:-1].encode(), "unicode_escape").encode("latin-1").decode()
        except UnicodeError:
            raise Refused("bad_diff", text=written) from None
    return None if name.removeprefix("a/").removeprefix("b/").lstrip("/") == "dev/null" else name


class _Reader:
    """Takes a diff line by line."""

    def __init__(self) -> None:
        self.patches: list[Patch] = []
        self.hunk = Hunk(())
        self.body: list[str] = []
        self.counts: tuple[int, int] | None = None
        self.in_git_header = self.in_envelope = self.ended = False

    def read(self, line: str) -> None:
        if envelope := _ENVELOPE.match(line):
            self._envelope(envelope[1].lower(), envelope[2].strip(" *"))
        elif git := _GIT.match(line):
            self._open(Patch(_file_name(git[1]), _file_name(git[2])))
            self.in_git_header = True
        elif self.in_git_header and (detail := _GIT_DETAIL.match(line)):
            self._git_detail(detail[1], detail[2])
        elif header := _HUNK.match(line):
            self._header(header)
        elif line.strip() in ("...", "…") and not line.startswith((" ", "\t")):
            self._close_hunk()
        elif self.ended:
            if line.startswith(("+", "-", "@@")):
                raise Refused("bad_diff", text=line)
        elif not line.startswith("\\ ") and not _OTHER_HEADER.match(line) and (line or self.body):
            self.body.append(line)
            self.in_git_header = False

    def name_files(self, source: str | None, target: str | None) -> None:
        if self.in_git_header and not self.patches[-1].moves:
            self.patches[-1] = replace(self.patches[-1], source=source, target=target)
        elif not self.in_git_header:
            # Inside an envelope, the two lines only repeat the name above them.
            repeats = self.in_envelope and self.patches and not self.patches[-1].hunks and not self.body
            if not repeats:
                self._open(Patch(source, target))
        self.in_git_header = False

    def finish(self) -> list[Patch]:
        if self.in_envelope or self._stops_short():
            raise Refused("cut_diff")
        self._close_hunk()
        return self.patches

    def _stops_short(self) -> bool:
        """Wrong counts are forgiven, except where the lines that replace the last ones seem to be missing."""
        if not self.counts or not self.body or not self.body[-1].startswith("-"):
            return False
        hunk = Hunk(tuple(map(_with_sign, self.body)))
        old, new = self.counts
        return new > len(hunk.new) and new - old > len(hunk.new) - len(hunk.old) and old >= len(hunk.old)

    def _open(self, patch: Patch) -> None:
        self._close_hunk()
        self.patches.append(patch)
        self.in_git_header = self.ended = False

    def _envelope(self, keyword: str, name: str) -> None:
        if keyword in ("begin patch", "end patch"):
            self._close_hunk()
            self.in_envelope, self.ended = keyword == "begin patch", keyword == "end patch"
        elif keyword == "end of file":
            self.hunk = replace(self.hunk, at_end=True)
            self._close_hunk()
        elif keyword == "add file":
            self._open(Patch(None, name))
        elif keyword == "delete file":
            self._open(Patch(name, None))
        elif keyword == "update file":
            self._open(Patch(name, name))
        elif self.patches and self.patches[-1].source:
            self.patches[-1] = replace(self.patches[-1], target=name, moves=True)
        else:
            raise Refused("bad_diff", text=f"*** Move to: {name}")

    def _git_detail(self, keyword: str, value: str) -> None:
        patch = self.patches[-1]
        if keyword == "new file" and "120000" not in value:
            self.patches[-1] = replace(patch, source=None)
        elif keyword == "deleted file":
            self.patches[-1] = replace(patch, target=None)
        elif keyword == "rename from":
            self.patches[-1] = replace(patch, source=_file_name(value), moves=True)
        elif keyword == "rename to":
            self.patches[-1] = replace(patch, target=_file_name(value), moves=True)
        elif not keyword.endswith("index") and patch.target is not None:
            raise Refused("bad_diff", text=f"{keyword} {value}")

    def _header(self, header: re.Match[str]) -> None:
        start, old_count, new_count, anchor = header.groups()
        outer = () if self.body else self.hunk.anchors[-4:]
        self._close_hunk()
        self.in_git_header = self.ended = False
        anchors = (*outer, anchor.strip()) if anchor.strip() else outer
        line = None
        if start:
            # A hunk without old lines gives the line that it follows.
            line = int(start) if old_count == "0" else max(int(start) - 1, 0)
            self.counts = (int(old_count or 1), int(new_count or 1))
        self.hunk = Hunk((), line, anchors)

    def _close_hunk(self) -> None:
        while self.body and not self.body[-1]:
            self.body.pop()
        hunk = replace(self.hunk, lines=tuple(map(_with_sign, self.body)))
        if not hunk.old and self.counts and self.counts[0]:
            # It promised context and has none, so its line number is no more to be trusted.
            hunk = replace(hunk, line=None)
        if self.in_envelope and not hunk.old and not hunk.anchors and hunk.line is None:
            hunk = replace(hunk, at_end=True)
        self.hunk, self.body, self.counts = Hunk(()), [], None
        is_new_file = bool(self.patches) and self.patches[-1].source is None
        if not hunk.signed("+-") and not (is_new_file and hunk.lines):
            return
        if sum(len(patch.hunks) for patch in self.patches) >= _MAX_HUNKS:
            raise Refused("too_big")
        if not self.patches:
            self.patches.append(Patch("", ""))
        self.patches[-1] = replace(self.patches[-1], hunks=(*self.patches[-1].hunks, hunk))


def _with_sign(line: str) -> str:
    """A context line may have lost its space."""
    return line if line.startswith((" ", "+", "-")) else " " + line
