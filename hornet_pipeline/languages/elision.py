"""Comments that stand in for code which the model did not type again."""

import re
from collections import Counter
from collections.abc import Callable

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.base import Language
from hornet_pipeline.languages.file_types import is_document
from hornet_pipeline.source.text import split_lines

_CODE = (
    r"(?:code|files?|functions?|methods?|class(?:es)?|module|script|implementation|logic|body|imports"
    r"|contents?|definitions|tests|document|readme|config(?:uration)?|settings|sections?|styles|rules|routes)"
)
_SAME = (
    r"(?:(?:is|are|remains?|stays?|left|kept) )*"
    r"(?:unchanged|unmodified|untouched|omitted|(?:the )?same(?: as \w+)?|as (?:before|is|it was))"
)
_OTHER = r"(?:existing|other|previous|remaining|original)"
_LEAD = r"(?:(?:keep|leave|and|all|the|your) )*"
_PHRASES = (
    rf"(?:rest|remainder) of (?:\w+ ){{0,3}}{_CODE}(?: {_SAME}.*| (?:goes )?here| follows| below)?",
    rf"(?:rest|remainder|everything else|others)(?: of(?: [\w.]+){{1,3}})? {_SAME}.*",
    rf"(?:{_OTHER} (?:\w+ ){{0,3}})?{_CODE}(?: (?:above|below|here))? {_SAME}(?: \w+){{0,2}}",
    rf"{_OTHER} (?:\w+ ){{0,2}}{_CODE} (?:go |goes |remains? )?here",
    r"(?:existing|previous|unchanged) code",
    r"unchanged|same as before|no changes?(?: (?:needed|here|below|above))*",
    r".*omitted for brevity",
)
_PLAIN = re.compile(f"{_LEAD}(?:{'|'.join(_PHRASES)})", re.I)
_WITH_DOTS = re.compile(rf"{_LEAD}(?:{_OTHER}|rest|unchanged|same|more)\b.*", re.I)
_LOOSE = re.compile(
    rf"\b(?:unchanged|(?:remains?|stays?) the same|as before|no changes)\b|^\W*{_OTHER} (?:\w+ )?{_CODE}\W*$",
    re.I,
)
_COMMENT_LINE = re.compile(r"\s*(?:#|//|/\*|\*(?: |/|$)|<!--|-- )")
_IN_A_DOC_COMMENT = re.compile(r"\s*\* +//")
"""There, an example may well leave code out."""
_STANDS_FOR_CODE = re.compile(
    rf"\b(?:same|rest|remaining|{_OTHER}|unchanged|omitted|snip|as (?:before|above)|etc)\b|\.\.\.|…", re.I
)
PLACEHOLDER = re.compile(
    r"(?:#|//|/\*).*(?:\b(?:todo|fixme|stub|placeholder|implement\w*|omitted|unchanged|goes here)\b|\.\.\.)",
    re.I,
)
"""A comment that, beside a bare constant, marks a function as not written."""


def is_elision(comment: str) -> bool:
    words = " ".join(re.findall(r"\w+(?:\.\w+)?", comment[:200]))
    dotted = "..." in comment or "…" in comment
    return bool(_PLAIN.fullmatch(words) or (dotted and (not words or _WITH_DOTS.fullmatch(words))))


def hints_at_elision(comment: str) -> bool:
    """A wider net for comments between definitions, where a false alarm costs only the comment."""
    return is_elision(comment) or bool(_LOOSE.search(comment))


def is_comment(path: str, line: str) -> bool:
    """Going by how it starts. In a document, the same marks start headings and lists."""
    if is_document(path):
        return line.lstrip().startswith("<!--")
    return bool(_COMMENT_LINE.match(line))


def may_stand_for_code(comment: str) -> bool:
    """The widest net, for a short comment at a place from which code has gone."""
    return len(comment.split()) <= 9 and bool(_STANDS_FOR_CODE.search(comment))


def new_comments(
    language: Language, before: str, after: str, is_wanted: Callable[[str], bool]
) -> dict[int, str]:
    """The wanted comments by line, counted from 0, that `before` did not have."""
    lines, known = split_lines(after), set(split_lines(before))
    wanted = {at: comment for at, comment in language.comments(after).items() if is_wanted(comment)}
    if all(lines[at] in known for at in wanted):  # which spares reading `before`, a long file perhaps
        return {}
    old = Counter(comment.strip() for comment in language.comments(before).values())
    new = {}
    for line, comment in wanted.items():
        old[comment.strip()] -= 1
        if old[comment.strip()] < 0:
            new[line] = comment
    return new


def first_elision(language: Language, path: str, before: str, after: str) -> str | None:
    lines = split_lines(after)
    for line, comment in new_comments(language, before, after, is_elision).items():
        if _IN_A_DOC_COMMENT.match(lines[line]) and not is_document(path):
            continue
        if re.search(r"\w", comment) or not is_document(path):
            return comment.strip()
    return None


def refuse_elision(language: Language, path: str, before: str, after: str) -> None:
    if comment := first_elision(language, path, before, after):
        raise Refused("elision", path=path, text=comment)
