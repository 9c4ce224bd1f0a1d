"""What the top level of a JavaScript or TypeScript file defines, imports and exports, as ESM or CommonJS."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hornet_pipeline.languages.javascript_steps import (
    FUNCTIONS,
    Step,
    Steps,
    is_directive,
    is_erased,
    unwrapped,
)
from hornet_pipeline.languages.splicing.nodes import first_line, text_of_node
from hornet_pipeline.languages.syntax_keys import descendants

if TYPE_CHECKING:
    from tree_sitter import Node

_REQUIRE = re.compile(r"""require\(\s*['"]([^'"]+)['"]\s*\)(?:\.([\w$]+))?""")
_EXPORTED = re.compile(r"module\.exports|(?:module\.)?exports\.([\w$]+)")
_NAME = re.compile(r"[\w$]+")
_ACTIVE = re.compile(r"(call|new|await|update|assignment)_expression|class")


@dataclass(eq=False)
class Definition:
    """A top-level statement, or one variable of it. It has no name if it only does something."""

    name: str
    steps: list[Step]
    is_function: bool = False
    is_constant: bool = False
    is_inert: bool = False
    """It neither reads nor does anything when the file is loaded."""


@dataclass(eq=False)
class Module:
    root: "Node"
    definitions: list[Definition] = field(default_factory=list)
    imports: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For a local name, the specifier and the name there. `*` is all of a module, or `module.exports`."""
    exports: dict[str, tuple[str, int]] = field(default_factory=dict)
    """For an exported name, the local one and the line."""
    is_strict: bool = False

    def __post_init__(self) -> None:
        # A decorator may be handed the types.
        self._keeps_types = any(node.type == "decorator" for node in descendants(self.root))
        for node in self.root.named_children:
            self.is_strict |= node.type in ("import_statement", "export_statement")
            if is_directive(node) and text_of_node(node)[1:11] == "use strict" and not self.definitions:
                self.is_strict = True
            elif not is_erased(node) and node.type != "empty_statement":
                self._read(node)

    def _read(self, node: "Node") -> None:
        first = node.named_children[0] if node.named_children else node
        source = node.child_by_field_name("source")
        if node.type == "import_statement" and first.type == "import_clause" and source:
            self.imports |= {local: (text_of_node(source)[1:-1], name) for name, local in _listed(first)}
        elif node.type == "export_statement" and first.type != "decorator":
            self._read_export(node, source)
        elif node.type in ("lexical_declaration", "variable_declaration"):
            for declarator in node.named_children:
                if declarator.type == "variable_declarator":
                    self._read_variable(declarator, node.children[0].type)
        elif node.type == "expression_statement" and first.type == "assignment_expression":
            self._read_assignment(first, text_of_node(first.children[0]), first.children[-1])
        else:
            name = node.child_by_field_name("name")
            self._define(text_of_node(name) if name else "", node, node, is_constant=True)

    def _read_export(self, node: "Node", source: "Node | None") -> None:
        declaration, value = node.child_by_field_name("declaration"), node.child_by_field_name("value")
        clause = next((child for child in node.children if child.type == "export_clause"), None)
        if declaration:
            count, is_default = len(self.definitions), node.children[1].type == "default"
            self._read(declaration)
            for each in self.definitions[count:]:
                self.exports["default" if is_default else each.name] = each.name, first_line(node)
        elif value:
            self._export("default", value)
        elif clause:
            for local, name in _listed(clause):
                if source:
                    self.imports[f"export {name}"] = text_of_node(source)[1:-1], local
                self.exports[name] = f"export {name}" if source else local, first_line(node)
        else:
            self._define("", node, node)

    def _read_variable(self, node: "Node", keyword: str) -> None:
        pattern, value = node.children[0], node.child_by_field_name("value")
        required = _REQUIRE.fullmatch(text_of_node(value)) if value and keyword != "let" else None
        if required and pattern.type == "identifier":
            self.imports[text_of_node(pattern)] = required[1], required[2] or "*"
        elif required and not required[2] and _is_list_of_names(pattern):
            self.imports |= {local: (required[1], name) for name, local in _listed(pattern)}
        else:
            name = text_of_node(pattern) if pattern.type == "identifier" else ""
            self._define(name, node, value or node, is_constant=keyword == "const")
            self.definitions[-1].steps[0].key += keyword

    def _read_assignment(self, node: "Node", left: str, value: "Node") -> None:
        exported = _EXPORTED.fullmatch(left)
        # An assignment to `module.exports` drops all that was exported before.
        if not exported or (not exported[1] and self.exports):
            self._define(left, node, value)
        elif not exported[1] and _is_list_of_names(value):
            self.exports |= {name: (local, first_line(node)) for name, local in _listed(value)}
        elif left.startswith("exports") and "module.exports =" in text_of_node(self.root):
            self._define(left, node, value)
        else:
            self._export(exported[1] or "*", value)

    def _export(self, name: str, value: "Node") -> None:
        local = text_of_node(value) if value.type == "identifier" else f"exports.{name}"
        self.exports[name] = local, first_line(value)
        if value.type != "identifier":
            self._define(local, value, value, is_constant=True)

    def _define(self, name: str, node: "Node", value: "Node", is_constant: bool = False) -> None:
        steps = Steps(node, self._keeps_types).all
        is_function = unwrapped(value).type in FUNCTIONS
        is_literal = not any(
            (each.type.endswith("identifier") and each.type != "property_identifier")
            or _ACTIVE.match(each.type)
            for each in descendants(value)
        )
        is_inert = bool(name) and is_constant and (is_function or is_literal)
        self.definitions.append(Definition(name, steps, is_function, is_constant, is_inert))


def _is_list_of_names(node: "Node") -> bool:
    """As `{a, b: c}` is."""
    entries = [text_of_node(child) for child in node.named_children if child.type != "comment"]
    is_plain = all(re.fullmatch(r"[\w$]+(\s*:\s*(?!\d|true$|false$|null$)[\w$]+)?", each) for each in entries)
    return node.type in ("object", "object_pattern") and is_plain


def _listed(node: "Node") -> list[tuple[str, str]]:
    """The first and the last name of each entry, such as `a as b` or `a: b`."""
    found = []
    for child in node.named_children:
        names = _NAME.findall(text_of_node(child))
        if child.type == "named_imports":
            found += _listed(child)
        elif node.type == "import_clause" and child.type != "comment":
            found.append(("default" if child.type == "identifier" else "*", names[-1]))
        elif child.type != "comment" and not is_erased(child):
            found.append((names[0], names[-1]))
    return found
