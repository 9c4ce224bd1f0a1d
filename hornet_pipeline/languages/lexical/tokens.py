"""Code as a row of tokens. It is rough, the same for every language, and needs no grammar."""

import math
import re
from dataclasses import dataclass
from typing import Literal

Value = str | float | None
"""Truth values and whole numbers count as floats. So does a string of digits, as on a command line."""
Kind = Literal["literal", "name", "sign"]

OPENERS, CLOSERS = ("(", "[", "{"), (")", "]", "}")
MAX_CHARS = 500_000
_HASH_COMMENTS = (".py", ".pyi", ".pyw", ".rb", ".sh", ".bash")
_TOKEN = r"""
    (?P<comment>%s)
  | (?:\b[bBrRuU]{1,2})?(?P<string>"{3}(?s:.*?)(?:"{3}|\Z) | '{3}(?s:.*?)(?:'{3}|\Z)
      | "(?:\\.|[^"\\\n]){0,2000}+" | '(?:\\.|[^'\\\n]){0,2000}+' | `[^`]{0,2000}+`)
  | (?P<number>0[xX][0-9a-fA-F]+ | \d[\d_]*(?:\.\d+)?(?:[eE][-+]?\d+)?)\w*
  | (?P<name>[\w$]+)
  | (?P<sign>[=!]==? | [-+*/<>:%%]= | [=-]> | \*\* | // | << | >> | && | \|\| | \S)
"""
_WITH_HASHES = re.compile(_TOKEN % r"\#.*", re.VERBOSE)
_WITH_SLASHES = re.compile(_TOKEN % r"//.* | /\*(?s:.*?)(?:\*/|\Z)", re.VERBOSE)
_WORDS: dict[str, Value] = {"True": True, "true": True, "False": False, "false": False}
_WORDS |= dict.fromkeys(("None", "null", "nil", "undefined", "NULL"))
_BEFORE_A_VALUE = (
    "return",
    "case",
    "when",
    "else",
    "in",
    "if",
    "elif",
    "and",
    "or",
    "assert",
    "then",
    "yield",
)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Token:
    kind: Kind
    text: str
    line: int
    start: int
    value: Value = None

    @property
    def ends_a_value(self) -> bool:
        """A minus after it subtracts, and a bracket after it calls or indexes."""
        if self.kind == "sign":
            return self.text in (")", "]")
        return self.text not in _BEFORE_A_VALUE


def tokens(path: str, text: str) -> list[Token]:
    """Without comments. Only the start of a huge text is read."""
    pattern = _WITH_HASHES if path.endswith(_HASH_COMMENTS) else _WITH_SLASHES
    found: list[Token] = []
    line, counted = 1, 0
    for match in pattern.finditer(text, 0, MAX_CHARS):
        start, word = match.start(), match[0]
        line += text.count("\n", counted, start)
        counted = start
        if match["string"]:
            found.append(Token("literal", word, line, start, value_of(_unquoted(match["string"]))))
        elif match["number"] and _ends_with_minus_sign(found):
            sign = found.pop()
            found.append(Token("literal", f"-{word}", line, sign.start, value_of(f"-{match['number']}")))
        elif match["number"]:
            found.append(Token("literal", word, line, start, value_of(match["number"])))
        elif word in _WORDS:
            found.append(Token("literal", word, line, start, _WORDS[word]))
        elif not match["comment"]:
            found.append(Token("name" if match["name"] else "sign", word, line, start))
    return found


def value_of(text: str) -> Value:
    try:
        number = float(int(text, 16)) if "x" in text.lower()[:3] and "0" in text[:2] else float(text)
    except (ValueError, OverflowError):
        return text
    return number if math.isfinite(number) else text


def values_in(row: list[Token]) -> tuple[Value, ...]:
    return tuple(token.value for token in row if token.kind == "literal")


def _unquoted(string: str) -> str:
    quotes = 3 if string.startswith(('"""', "'''")) else 1
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), string[quotes:-quotes])


def _ends_with_minus_sign(row: list[Token]) -> bool:
    if not row or row[-1].text != "-":
        return False
    return len(row) == 1 or not row[-2].ends_a_value or row[-2].line != row[-1].line
