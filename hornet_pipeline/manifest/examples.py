"""Examples: `call == literal` and `call raises Name`, on their own or inside a goal's text."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

MAX_CHARS = 20_000
_SMART_QUOTES = re.compile("[\u2018\u2019\u201c\u201d]")
_IN_SMART_QUOTES = re.compile("[\u2018\u201c].*?[\u2019\u201d]")
_CALL_START = re.compile(r"(?<![\w.])[^\W\d]\w*(\.\w+)*\(")
_STRING = r"""[bBrR]{0,2}(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
_BRACKET_OR_STRING = re.compile(rf"{_STRING}|[()\[\]{{}}]")
_ATOM = re.compile(rf"{_STRING}|-?\d[\d_]*(\.\d+)?(e-?\d+)?|True|False|None|set\(\)")
# After these, what looked like a literal is the start of a formula or of a longer number.
_GOES_ON = re.compile(r"\w|[ \t]*(\*\*? ?[\w(]|[+/%^] ?[\w(\"'])|[ \t]+- \d|-\d|,\d{3}\b|[(\[]|\.\w+\(")


@dataclass(frozen=True)
class Example:
    call: str
    expected: str | None = None
    """A literal's text."""
    raises: str | None = None


def expression(text: str) -> ast.expr | None:
    if len(text) > MAX_CHARS:
        return None
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(text.strip(), mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def literal(text: str) -> object:
    """Raises ValueError."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.literal_eval(text)
        except (SyntaxError, TypeError, RecursionError, MemoryError) as error:
            raise ValueError(text) from error


def check_call(text: str) -> None:
    node = expression(text)
    if node is None and _SMART_QUOTES.search(text):
        raise ValueError("has curly quotes, which Python does not take. Type straight ones: \" or '")
    if node is None or not any(isinstance(part, ast.Call) for part in ast.walk(node)):
        raise ValueError("must be a Python call, as in slugify('A b')")


def parse(text: str) -> Example:
    """Raises ValueError with the cause, worded to follow the key's name."""
    text = text.strip()
    raises = re.fullmatch(r"(.+)\sraises\s+(?:\w+\.)*(\w+)", text, re.DOTALL)
    if raises and not expression(text):
        check_call(raises[1])
        return Example(raises[1].strip(), raises=raises[2])
    node = expression(text)
    if not (isinstance(node, ast.Compare) and len(node.ops) == 1 and isinstance(node.ops[0], ast.Eq)):
        if node is None and _SMART_QUOTES.search(text):
            check_call(text)
        raise ValueError("must read `call == literal` or `call raises Error`, as in double(2) == 4")
    call = ast.get_source_segment(text, node.left) or ""
    expected = ast.get_source_segment(text, node.comparators[0]) or ""
    check_call(call)
    try:
        literal(expected)
    except ValueError:
        raise ValueError(
            f"compares with {expected}, which is not a literal. Write the value itself"
        ) from None
    return Example(call, expected)


def free_names(call: str) -> dict[str, list[str]]:
    """Each name that the call needs, with the longest chain of attributes taken from it."""
    tree = expression(call)
    if tree is None:
        return {}
    nodes = list(ast.walk(tree))
    bound = set()
    for node in nodes:
        if isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
    found: dict[str, list[str]] = {}
    for node in nodes:
        chain: list[str] = []
        while isinstance(node, ast.Attribute):
            chain = [node.attr, *chain]
            node = node.value
        if isinstance(node, ast.Name) and node.id not in bound:
            found[node.id] = max(found.get(node.id, []), chain, key=len)
    return found


def in_text(text: str) -> Iterator[str]:
    """The examples that stand in prose. Raises ValueError for one that curly quotes have spoilt."""
    done = 0
    for start in _CALL_START.finditer(text):
        if start.start() < done:
            continue
        end = _example_end(text, start.end() - 1)
        if not end:
            continue
        done = end
        written = text[start.start() : end]
        found = written.replace("`", "").replace("\n", " ")
        if "`" in written and is_concrete(written):
            found = written  # the backticks are inside a string
        if is_concrete(found):
            yield found
        elif _SMART_QUOTES.search(found):
            raise ValueError(f"has curly quotes in the example {found}. Type straight ones: \" or '")


def is_concrete(text: str) -> bool:
    """`double(n) == 2` is a formula: its `n` stands for any value."""
    try:
        call = parse(text).call
    except ValueError:
        return False
    tree = expression(call)
    assert tree
    called_or_dotted = set()
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node.value is ...:
            return False
        if isinstance(node, ast.Call):
            called_or_dotted.add(node.func)
        elif isinstance(node, ast.Attribute):
            called_or_dotted.add(node.value)
        elif isinstance(node, ast.Name):
            names.append(node)
    values = {name.id for name in names if name not in called_or_dotted}
    return values.isdisjoint(free_names(call))


def _closing(text: str, at: int) -> int | None:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, at, at + 2000):
        if token[0] in "([{":
            depth += 1
        elif token[0] in ")]}":
            depth -= 1
        if depth == 0:
            return token.end()
    return None


def _example_end(text: str, bracket: int) -> int | None:
    end = _closing(text, bracket)
    while end and (chained := re.compile(r"(\.\w+)+\(|\[").match(text, end)):
        end = _closing(text, chained.end() - 1)
    if end is None:
        return None
    if raises := re.compile(r"`?\s+raises\s+`?(\w+\.)*[A-Z]\w*").match(text, end):
        return raises.end()
    equals = re.compile(r"`?\s*==\s*`?").match(text, end)
    if not equals:
        return None
    end = _literal_end(text, equals.end())
    if end is None or _GOES_ON.match(text, end):
        return None
    return end


def _literal_end(text: str, at: int) -> int | None:
    atom = _ATOM.match(text, at) or _IN_SMART_QUOTES.match(text, at)
    if atom:
        return atom.end()
    if text.startswith(("(", "[", "{"), at):
        return _closing(text, at)
    return None
