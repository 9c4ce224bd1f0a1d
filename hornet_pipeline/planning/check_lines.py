"""Reading the verifier's reply: one check a line."""

import ast
import re
from collections.abc import Iterator

from hornet_pipeline.manifest import examples
from hornet_pipeline.manifest.goal import Check, Kind, derived_id
from hornet_pipeline.source.scope import is_plain

_OTHER = re.compile(r"(run|test|file):\s*(.+?)(?:\s+(contains|lacks):?\s+(.+))?")


def is_meant_as_check(line: str) -> bool:
    return line.startswith("assert ") or bool(_OTHER.fullmatch(line) or re.search(r"\) (==|raises) ", line))


def lines_of(text: str) -> Iterator[str]:
    """The lines that are meant as checks, with `with raises(E):` and the call under it made into one."""
    text = re.sub(r"with [\w.]*[rR]aises\((\w+).*:\n\s*(.+)", r"\2 raises \1", text)
    for line in text.split("\n"):
        line = re.sub(r"^(\d+\.|[-*]|>>>|example:)\s+", "", line.strip()).strip("`")
        if is_meant_as_check(line) and not line.startswith(("#", "if ", "return ")):
            yield line


def check_from(line: str) -> Check | None:
    if other := _OTHER.fullmatch(line):
        return _other_check(other)
    text = _as_example(line.removeprefix("assert "))
    if not examples.is_concrete(text):
        return None
    return Check(derived_id("example", text), "example", text, author="model")


def _other_check(line: re.Match[str]) -> Check | None:
    """A `run:`, `test:` or `file:` line."""
    kind: Kind = line[1]  # type: ignore[assignment]
    target = line[2].strip("`")
    if "\0" in line.string or (kind != "run" and not is_plain(target.partition("::")[0])):
        return None
    term = (line[4] or "").strip("\"'`")
    contains = (term,) if term and line[3] == "contains" else ()
    lacks = (term,) if term and line[3] == "lacks" else ()
    return Check(derived_id(kind, target, contains, lacks), kind, target, contains, lacks, author="model")


def _as_example(text: str) -> str:
    node = examples.expression(text)
    if isinstance(node, ast.Tuple) and node.elts:  # an assert's message
        node = node.elts[0]
    match node:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return f"{ast.unparse(left)} == {ast.unparse(right)}"
        case ast.Call(func=ast.Name("isinstance")):
            return f"{ast.unparse(node)} == True"
    return text
