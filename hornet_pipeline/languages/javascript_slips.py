"""Slips in JavaScript and TypeScript. Which names are defined depends on where the code runs, and is not judged."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from hornet_pipeline.languages.slips import BREAKPOINT, PRINT, Annotation, Slip, Slips
from hornet_pipeline.languages.splicing.nodes import first_line, text_of_node
from hornet_pipeline.languages.syntax_keys import descendants

if TYPE_CHECKING:
    from tree_sitter import Node

_PRINTS = ("console.log", "console.debug", "console.dir", "console.trace")
_BLOCKS = ("statement_block", "switch_case", "switch_default")
_JUMPS = ("return_statement", "throw_statement", "break_statement", "continue_statement")
_MAY_FOLLOW_A_JUMP = (
    "break_statement", "comment", "empty_statement", "function_declaration", "generator_function_declaration",
    "interface_declaration", "type_alias_declaration", "variable_declaration",
)  # fmt: skip
"""Hoisted, or a habit."""


class JavaScriptSlips(Slips):
    def __init__(self, root: "Node") -> None:
        self.parses = not root.has_error
        self._nodes = list(descendants(root)) if self.parses else []

    def unreachable(self) -> Iterator[Slip]:
        for block in self._nodes:
            if block.type not in _BLOCKS:
                continue
            has_jumped = False
            for statement in block.named_children:
                if has_jumped and statement.type not in _MAY_FOLLOW_A_JUMP:
                    yield Slip(text_of_node(statement).partition("\n")[0], first_line(statement))
                    break
                has_jumped = has_jumped or statement.type in _JUMPS

    def debugging(self) -> Iterator[Slip]:
        for node in self._nodes:
            if node.type == "debugger_statement":
                yield Slip(BREAKPOINT, first_line(node))
            elif node.type == "call_expression" and text_of_node(node.children[0]) in _PRINTS:
                yield Slip(PRINT, first_line(node))

    def annotations(self) -> Iterator[Annotation]:
        for node in self._nodes:
            if node.type not in ("type_annotation", "as_expression") or not node.parent:
                continue
            owner = node.parent.child_by_field_name("name") or node.parent.child_by_field_name("pattern")
            name = text_of_node(owner) if owner and node.type == "type_annotation" else ""
            written = text_of_node(node.children[-1])
            if written != "void" and not name.startswith("...") and node.parent.type != "catch_clause":
                yield Annotation(name, written, first_line(node), written == "any")
