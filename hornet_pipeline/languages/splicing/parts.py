"""A tree-sitter tree as the parts that a prompt shows: statements, and the members of large types."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Part
from hornet_pipeline.languages.splicing.pieces import body_of, defining_nodes, last_row_of, statements_in

if TYPE_CHECKING:
    from tree_sitter import Node

    from hornet_pipeline.languages.grammar import ParsedLanguage

_LARGE_STATEMENT = 30
"""Lines from which one is shown member by member, unless it is a function or a value."""
_DEEPEST = 6


def parts_in(
    language: "ParsedLanguage", holder: "Node", header: int | None = None, depth: int = 0
) -> Iterator[Part]:
    """In order. Each takes in the comments and attributes directly above it."""
    for node, above in statements_in(holder):
        row, _ = (above[0] if above else node).start_point
        name, body = _name_and_body(language, node)
        if body and body.named_child_count and depth < _DEEPEST:
            opening, _ = (body.parent or body).start_point
            yield from parts_in(language, body, opening + 1, depth + 1)
        else:
            yield Part(row + 1, max(row, last_row_of(node)) + 1, name, header)


def _name_and_body(language: "ParsedLanguage", node: "Node") -> tuple[str, "Node | None"]:
    """It has a body only if it is to be opened up."""
    if language.is_import(node):
        return "import", None
    is_large = _length(node) > _LARGE_STATEMENT
    defining = defining_nodes(language, node)
    if not defining:
        return "", _innermost_block(node) if is_large else None
    name = (language.name_of(defining[0]) or "").rpartition(".")[2]
    if is_large and language.kind_of(defining[0]) == "type":
        return name, body_of(defining[0])
    return name, None


def _innermost_block(statement: "Node") -> "Node | None":
    """What holds the bulk of a statement that defines nothing, such as a group of tests or a wrapper."""
    node = statement
    while node.named_child_count:
        longest = max(node.named_children, key=_length)
        is_block = "block" in node.type or "body" in node.type
        if (is_block and node.named_child_count > 1) or 2 * _length(longest) < _length(statement):
            return node
        node = longest
    return None


def _length(node: "Node") -> int:
    row, _ = node.start_point
    return last_row_of(node) - row
