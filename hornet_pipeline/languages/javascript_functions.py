"""The outermost named functions of a JavaScript file, wherever its style of module puts them."""

from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Definition
from hornet_pipeline.languages.splicing.nodes import first_line, last_line, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_EXPRESSIONS = ("arrow_function", "function_expression", "generator_function")
_DECLARATIONS = ("function_declaration", "generator_function_declaration", "method_definition")
_MEMBERS = ("field_definition", "method_definition", "pair", "public_field_definition")
_NAME_FIELDS = {
    "assignment_expression": "left",
    "abstract_class_declaration": "name",
    "class": "name",
    "class_declaration": "name",
    "field_definition": "property",
    "pair": "key",
    "public_field_definition": "name",
    "variable_declarator": "name",
    **dict.fromkeys(_DECLARATIONS, "name"),
}


def functions_in(root: "Node") -> list[Definition]:
    found = []
    pending = [(root, "")]
    while pending:
        node, name = pending.pop()
        if node.type in _EXPRESSIONS and _is_wrapper(node):
            name = ""
        elif node.type in _EXPRESSIONS or node.type in _DECLARATIONS:
            # A callback has no name, unless it makes what one stands for, as in `f = memoize(() => ...)`.
            if name := _named(node, name):
                found.append(Definition(name, "function", first_line(node), last_line(node)))
            continue
        pending += [(child, _named(node, name)) for child in reversed(node.named_children)]
    return found


def _named(node: "Node", owner: str) -> str:
    """The name of what the node holds."""
    if node.type == "export_statement" and node.child_by_field_name("value"):
        return "default"
    own = node.child_by_field_name(_NAME_FIELDS[node.type]) if node.type in _NAME_FIELDS else None
    if own is None:
        return owner
    name = text_of_node(own).strip("'\"")
    return f"{owner}.{name}" if owner and node.type in _MEMBERS else name


def _is_wrapper(function: "Node") -> bool:
    """It is called at once, or handed to what is: a function, or AMD's `define`."""
    node = function.parent
    while node and node.type in ("parenthesized_expression", "member_expression", "arguments"):
        node = node.parent
    callee = node.child_by_field_name("function") if node and node.type == "call_expression" else None
    if callee is None:
        return False
    while callee.type in ("parenthesized_expression", "member_expression"):
        callee = callee.named_children[0]
    return callee.type in _EXPRESSIONS or text_of_node(callee) == "define"
