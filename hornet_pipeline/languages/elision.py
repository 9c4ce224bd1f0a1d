"""Comments that stand in for code which the model did not type again."""

import io
import re
import tokenize
from collections import Counter
from contextlib import suppress

from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.source.text import is_python, split_lines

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
# Dots that touch a word are JavaScript's spread.
_COMMENT = re.compile(
    r"(?:^\s*+(?![(\[]?\.\.\.\w+(?![\w ]))(?:#|--|;|%|\{?/\*|[*_]*+[(\[]|(?=\.\.\.|…))|//|/\*|<!--|\s#\s).*"
)


def is_elision(comment: str) -> bool:
    words = " ".join(re.findall(r"\w+(?:\.\w+)?", comment[:200]))
    dotted = "..." in comment or "…" in comment
    return bool(_PLAIN.fullmatch(words) or (dotted and (not words or _WITH_DOTS.fullmatch(words))))


def hints_at_elision(comment: str) -> bool:
    """A wider net for comments between definitions, where a false alarm costs only the comment."""
    return is_elision(comment) or bool(_LOOSE.search(comment))


def new_comments(path: str, before: str, after: str) -> dict[int, str]:
    """Comments by line, counted from 0, that `before` did not have."""
    old = Counter(comment.strip() for comment in _comments(path, before).values())
    new = {}
    for line, comment in _comments(path, after).items():
        old[comment.strip()] -= 1
        if old[comment.strip()] < 0:
            new[line] = comment
    return new


def first_elision(path: str, before: str, after: str) -> str | None:
    known = set(split_lines(before))
    # Tokenizing a long file is slow, and most edits add nothing that looks like such a comment.
    remarks = (line[line.index("#") :] for line in split_lines(after) if "#" in line and line not in known)
    if is_python(path) and not any(map(is_elision, remarks)):
        return None
    prose = file_type(path) in ("md", "rst", "txt")
    for comment in new_comments(path, before, after).values():
        if is_elision(comment) and (re.search(r"\w", comment) or not prose):
            return comment.strip()
    return None


def _comments(path: str, text: str) -> dict[int, str]:
    if is_python(path):
        with suppress(tokenize.TokenError, SyntaxError, ValueError, SystemError):
            tokens = tokenize.generate_tokens(io.StringIO(text).readline) if "#" in text else ()
            return {token.start[0] - 1: token.string for token in tokens if token.type == tokenize.COMMENT}
    matches = enumerate(map(_COMMENT.search, split_lines(text)))
    # Alone on its line, `...` ends a YAML document; `[...]` and `(...)` are code.
    return {at: match[0] for at, match in matches if match and match[0].strip(" \t.,;()[]")}
