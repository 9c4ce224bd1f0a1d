"""Cases: inputs and the answer that they must give. Here they are read from tests in any language."""

import re
from dataclasses import dataclass

from hornet_pipeline.languages.lexical.tokens import CLOSERS, OPENERS, Token, Value, tokens, values_in

MOST_CASES = 300
_FRAMEWORK = re.compile(
    r"assert|expect|require|equal|^(to|should)[A-Z_]|^(test|it|describe|each|import|if|for|ok|eq|Run|Some|Ok)$"
    r"|print|^(Error|Fatal|Log)f?$|^(log|exit|from)$|^(InlineData|TestCase)$",
    re.I,
)
_LONGEST_CALL = 200


@dataclass(frozen=True)
class Case:
    function: str
    """Empty if it is not known."""
    inputs: tuple[tuple[Value, ...], ...]
    """The values in each argument that is a literal."""
    answer: tuple[Value, ...]
    """Empty for an exception or an empty collection."""
    call: str = ""
    """As a probe can make it, if one can."""
    lookup: tuple[str, ...] = ()


def is_trivial(values: tuple[Value, ...]) -> bool:
    """General code tests for these as well, and returns them."""
    return all(value in (0, 1, -1, "", None) for value in values)


def cases_in(path: str, text: str) -> list[Case]:
    """Calls, and the rows of tables."""
    row = tokens(path, text)
    found = []
    done = 0
    for index, token in enumerate(row):
        if index <= done or token.text not in OPENERS:
            continue
        arguments, end = _arguments(row, index)
        values = tuple(values_in(argument) for argument in arguments if _is_literal(argument))
        are_literal = len(values) == len(arguments)
        before = row[index - 1]
        if token.text == "(" and arguments and before.kind == "name" and not _FRAMEWORK.search(before.text):
            found.append(Case(before.text, values, _answer(row, index - 1, end)))
            done = end if are_literal else done
        elif are_literal and len(values) > 1 and _is_row(before, arguments):
            found.append(Case("", values[:-1], values[-1]))
            done = end
    return found[:MOST_CASES]


def _is_row(before: Token, arguments: list[list[Token]]) -> bool:
    if before.text not in (",", "[", "{", "InlineData", "TestCase"):
        return False
    return not all(argument[0].text in OPENERS and len(argument) > 3 for argument in arguments)


def _arguments(row: list[Token], opener: int) -> tuple[list[list[Token]], int]:
    """What stands between the commas of a bracket, and where the bracket closes."""
    arguments: list[list[Token]] = [[]]
    depth = 0
    for index in range(opener + 1, min(len(row), opener + _LONGEST_CALL)):
        token = row[index]
        depth += (token.text in OPENERS) - (token.text in CLOSERS)
        if depth < 0:
            return [argument for argument in arguments if argument], index
        if depth == 0 and token.text == ",":
            arguments.append([])
        else:
            arguments[-1].append(token)
    return [], opener


def _is_literal(argument: list[Token]) -> bool:
    """A name in it may be a field's or a type's, but not a variable's."""
    for token, after in zip(argument, [*argument[1:], None], strict=True):
        if token.kind == "name" and (after is None or after.text not in (":", "=", "{", "!", "[")):
            return False
    return not any(token.text in ("=>", ";") for token in argument)


def _answer(row: list[Token], name: int, end: int) -> tuple[Value, ...]:
    """The literal after the call, or before it as JUnit has it, or else on the next line."""
    line = row[end].line
    if name > 1 and row[name - 1].text in (",", ".", "=="):
        for token in reversed(row[max(name - 4, 0) : name]):
            if token.kind == "literal" and token.line == row[name].line:
                return (token.value,)
    is_assigned = any(token.text in ("=", ":=", ",") for token in row[max(name - 3, 0) : name])
    is_assigned = is_assigned or end + 1 == len(row) or row[end + 1].text == ","
    for index in range(end + 1, min(len(row), end + 20)):
        token = row[index]
        if token.line > line + is_assigned or (token.text == ";" and not is_assigned):
            break
        if token.kind == "literal":
            return (token.value,)
        if token.text in ("[", "{") and row[index - 1].text in (",", "(", "!", "==", "==="):
            return values_in(row[index : _arguments(row, index)[1]])
    return (True,)
