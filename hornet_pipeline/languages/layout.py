"""Statements, conditions and branches, from any tree-sitter grammar. Most name these nodes alike."""

from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Layout, OpenEnd
from hornet_pipeline.languages.splicing.nodes import first_line, last_line, text_of_node
from hornet_pipeline.languages.syntax_keys import descendants
from hornet_pipeline.source.text import indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCKS = frozenset({
    "block", "body_statement", "compound_statement", "module", "program", "source_file",
    "statement_block", "statement_list",
})  # fmt: skip
_CASES = ("switch_case", "switch_default")
_LISTS = ("array", "list", "set", "tuple")


def layout_of(root: "Node", text: str, joins: tuple[str, ...]) -> Layout:
    """`joins` are the language's words for "or" and "and"."""
    lines = text.split("\n")
    statements: dict[int, int] = {}
    open_ends, branches = [], {}
    for node in descendants(root):
        for statement in _statements_in(node):
            if _text_before(statement.start_point, lines).isspace() or not statement.start_point[1]:
                statements.setdefault(first_line(statement), last_line(statement))
        if condition := node.child_by_field_name("condition"):
            open_ends.append(_end_of(_without_parentheses(condition), lines, joins))
        elif node.type in _LISTS and node.named_children:
            open_ends.append(_end_of(node.named_children[-1], lines, (",",)))
        if node.type == "if_statement" and (branch := _another_branch(node, lines)):
            branches[first_line(node)] = branch
    return Layout(statements, tuple(open_ends), branches)


def _statements_in(node: "Node") -> list["Node"]:
    if node.type in _CASES:
        return node.children_by_field_name("body")
    if node.type in _BLOCKS:
        return [child for child in node.named_children if "comment" not in child.type]
    return []


def _text_before(point: tuple[int, int], lines: list[str]) -> str:
    """On its line. tree-sitter counts bytes."""
    row, column = point
    return lines[row].encode(errors="replace")[:column].decode(errors="ignore")


def _without_parentheses(condition: "Node") -> "Node":
    if condition.type == "parenthesized_expression" and condition.named_children:
        return condition.named_children[-1]
    return condition


def _end_of(node: "Node", lines: list[str], joins: tuple[str, ...]) -> OpenEnd:
    return OpenEnd(node.end_point[0] + 1, len(_text_before(node.end_point, lines)), joins)


def _another_branch(statement: "Node", lines: list[str]) -> tuple[int, str] | None:
    """After the first one. With braces, it goes above the line that closes the first, which then closes it."""
    body = statement.child_by_field_name("consequence")
    if body is None:
        return None
    indent, closing = indent_of(lines[first_line(statement) - 1]), lines[last_line(body) - 1]
    if body.type == "block" and not text_of_node(body).startswith("{"):
        return last_line(body) + 1, f"{indent}elif"
    if closing.lstrip().startswith("}"):
        return last_line(body), indent + "} else if"
    return None
