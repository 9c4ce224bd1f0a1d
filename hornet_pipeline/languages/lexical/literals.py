"""The literal values in code of any language, and what the code does with each."""

import operator
import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from hornet_pipeline.languages.lexical.tokens import CLOSERS, OPENERS, Token, Value, tokens

_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "**", "<<", ">>", "^", "&", "+=", "-=", "*=", "/=", "%="}
_ORDER = {"<", "<=", ">", ">="}
_EQUALITY = {"==", "===", "!=", "!==", "is"}
_BEFORE_A_RESULT = {"return", "yield", "else", "then", "echo", "puts", "=", ":=", "=>", "->", "?", ":"}
_COMPARES = re.compile(r"equal|^eq|cmp$|(starts|ends)_?with|prefix|suffix|includes|contains|match", re.I)
_GIVES = re.compile(r"print|^(log|write|puts|Some|Ok|from|resolve)$", re.I)
_MEASURES = {"len", "length", "size", "count", "Length", "Count", "argc"}
_STARTS_A_FUNCTION = {"def", "function", "func", "fn", "static", "public", "private"}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_NOT_PARAMETERS = {"function", "async", "self", "cls", "int", "str", "float", "bool", "number", "string"}
_NOTHING = Token("sign", "", 0, 0)


class Role(Enum):
    OPERAND = auto()
    """Of arithmetic, or an index."""
    BOUND = auto()
    """A threshold, or compared with a measure of something: `n < 7`, `len(n) == 7`, `n % 9 == 7`."""
    KEY = auto()
    """Tested for, or a member of a collection."""
    RESULT = auto()
    ARGUMENT = auto()


@dataclass(frozen=True)
class Literal:
    value: Value
    role: Role
    line: int
    column: tuple[str, ...]
    """The same for the literals that stand one above the other in a table, a `switch` or a chain of `if`s."""
    is_member: bool
    """Of a collection."""


@dataclass(frozen=True)
class _Bracket:
    callee: str | None
    table: int
    """Where the outermost collection starts, if this is a row of one."""


def literals(path: str, text: str) -> list[Literal]:
    row = [_NOTHING] * 6 + _folded(tokens(path, text)) + [_NOTHING] * 2
    function = 0
    brackets = [_Bracket(None, 0)]
    found = []
    for index, token in enumerate(row):
        before = row[index - 1]
        if token.text in _STARTS_A_FUNCTION:
            function = token.start
        elif token.text in OPENERS:
            brackets.append(_opened(token, before, brackets[-1]))
        elif token.text in CLOSERS and len(brackets) > 1:
            brackets.pop()
        elif token.kind == "literal":
            earlier, later = row[index - 6 : index], row[index + 1 : index + 3]
            role = _role(earlier, token, later, brackets[-1])
            column = (str(function), *_column(earlier, later[0], brackets[-1]))
            is_member = before.text in (",", *OPENERS) and brackets[-1].callee is None
            found.append(Literal(token.value, role, token.line, column, is_member))
    return found


def _folded(row: list[Token]) -> list[Token]:
    """`2 + 2` is only another way to write 4."""
    folded: list[Token] = []
    for token in row:
        folded.append(token)
        match folded[-4:]:
            case [before, Token(value=float(left)) as first, sign, Token(value=float(right))]:
                if sign.text in _OPERATIONS and before.text not in _ARITHMETIC:
                    folded[-3:] = [replace(first, value=_OPERATIONS[sign.text](left, right))]
    return folded


def _opened(bracket: Token, before: Token, outer: _Bracket) -> _Bracket:
    if before.text == "," or before.text in OPENERS:
        return _Bracket(None, outer.table)
    is_call = (
        bracket.text != "{" and before.line == bracket.line and (before.ends_a_value or before.text == "!")
    )
    return _Bracket(before.text if is_call else None, bracket.start)


def _role(earlier: list[Token], token: Token, later: list[Token], bracket: _Bracket) -> Role:
    before, after = earlier[-1].text, later[0].text
    if after in _ARITHMETIC or before in _ARITHMETIC:
        return Role.OPERAND
    if before in _ORDER or after in _ORDER:
        return Role.BOUND
    if before in _EQUALITY:
        subject = {each.text for each in earlier if each.line == token.line}
        is_measure = earlier[-3].text in _ARITHMETIC or (
            subject & _MEASURES and not isinstance(token.value, str)
        )
        return Role.BOUND if is_measure else Role.KEY
    if after in _EQUALITY or (after == "." and _COMPARES.search(later[1].text)):
        return Role.KEY
    if before in _BEFORE_A_RESULT and (after != "=>" or before != "=>"):
        return Role.RESULT
    if bracket.callee is not None:
        if _COMPARES.search(bracket.callee):
            return Role.KEY
        return Role.RESULT if _GIVES.search(bracket.callee) or bracket.callee == "!" else Role.ARGUMENT
    # In Rust and Ruby, a block's last expression is its result.
    is_alone = (before in ("{", "}", ";") or earlier[-1].line < token.line) and before != ","
    return Role.RESULT if is_alone and after in ("}", "end", "else") else Role.KEY


def _column(earlier: list[Token], after: Token, bracket: _Bracket) -> tuple[str, ...]:
    before = earlier[-1]
    if before.text in (",", *OPENERS):
        if bracket.callee is not None:
            return bracket.callee, before.text
        return str(bracket.table), "," if after.text in CLOSERS else after.text
    if before.kind == "name" or earlier[-2].kind == "literal":
        return (before.text,)
    return earlier[-2].text, before.text


def ignores_parameters(path: str, definition: str, name: str) -> bool:
    """Whether the function has parameters, and gives its result without reading any."""
    head, body = _head_and_body(tokens(path, definition), name)
    parameters = {token.text for token in head if token.kind == "name"} - _NOT_PARAMETERS
    if not parameters or not body:
        return False
    read = set()
    for token in _up_to_first_return(body):
        if token.kind == "name" or re.search(r"[{$]", token.text):  # a string may have one put into it
            read.update(re.findall(r"\$?\w+", token.text))
    return read.isdisjoint(parameters | {"arguments", "self", "this", "locals", "super"})


def _head_and_body(row: list[Token], name: str) -> tuple[list[Token], list[Token]]:
    """What stands between the name and the end of the parameters, and what follows the result's type."""
    texts = [token.text for token in row]
    start = texts.index(name) + 1 if name in texts else len(row)
    depth = 0
    for end in range(start, len(row)):
        depth += (texts[end] == "(") - (texts[end] == ")")
        if depth == 0 and texts[end] in (")", "=>"):
            body = end
            while body < len(row) and texts[body] not in ("{", ":", "=>") and row[body].line == row[end].line:
                body += 1
            return row[start:end], row[body:]
    return [], []


def _up_to_first_return(body: list[Token]) -> list[Token]:
    """Nothing runs after a body's opening `return 4`."""
    code = [
        token for token in body if token.text not in ("{", ":", "=>") and not token.text.startswith('"""')
    ]
    if len(code) > 2 and code[0].text == "return" and code[1].kind == "literal":
        is_whole = code[2].text == ";" or (code[2].kind == "name" and code[2].line > code[1].line)
        if is_whole:
            return code[:2]
    return body
