"""C, C++, Go and Rust, where the defaults do not find a name, or what is public."""

import re
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import SyntaxProblem
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import Entries, entries_in, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_PREPROCESSED = re.compile(r"\b[A-Z][A-Z\d_]{2,}\b|\b__\w+|\bva_arg\b|^\s*#\s*(?:if|el|endif)", re.M)
_GO_HOLDERS = ("var_spec_list", "type_spec", "struct_type", "field_declaration_list", "interface_type")


class C(ParsedLanguage):
    """And C++. A name lies inside a declarator."""

    def name_of(self, node: "Node") -> str | None:
        if node.type.endswith("_specifier") and node.child_by_field_name("body") is None:
            return None  # `struct point p` only uses the type
        inner = node.child_by_field_name("declarator")
        if inner is None:
            return super().name_of(node)
        while inner.type.endswith("declarator") and inner.named_children:
            inner = inner.child_by_field_name("declarator") or inner.named_children[-1]
        return text_of_node(inner).replace("::", ".")

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        return not text.startswith("static ") and super().is_public(node, name, text)

    def broken_by(self, path: str, before: str, after: str) -> SyntaxProblem | None:
        """The grammar cannot see through macros, so near one only unequal brackets count."""
        problem = super().broken_by(path, before, after)
        if problem and after.count("{") == after.count("}") and after.count("(") == after.count(")"):
            nearby = after.split("\n")[max(problem.line - 2, 0) : problem.line + 1]
            if _PREPROCESSED.search("\n".join(nearby)):
                return None
        return problem


class Go(ParsedLanguage):
    """A method stands apart from its type."""

    def name_of(self, node: "Node") -> str | None:
        name = super().name_of(node)
        receiver = node.child_by_field_name("receiver")
        owner = re.search(r"(\w+)(\[.*\])?\s*\)$", text_of_node(receiver)) if receiver else None
        return f"{owner[1]}.{name}" if owner else name

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        return all(part[:1].isupper() for part in name.split("."))

    def entries_of(self, statement: "Node") -> Entries | None:
        """A group of constants, variables or types, or the fields or methods of one type."""
        if statement.type not in ("const_declaration", "var_declaration", "type_declaration"):
            return None
        holder = statement
        while len(holder.named_children) == 1 or holder.type == "type_spec":
            inner = holder.named_children[-1]
            if inner.type not in _GO_HOLDERS:
                break
            holder = inner
        if holder.type == "type_spec":  # a new name for another type
            return None
        is_group = holder.type in (statement.type, "var_spec_list")
        return entries_in(holder, separator="", sort=statement.type if is_group else "")


class Rust(ParsedLanguage):
    """An `impl` block goes by the name of its type."""

    def name_of(self, node: "Node") -> str | None:
        implemented = node.child_by_field_name("type") if node.type == "impl_item" else None
        if implemented:
            return text_of_node(implemented).partition("<")[0]
        return super().name_of(node)

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        holder = node.parent.parent if node.parent else None
        if holder and (holder.type == "trait_item" or holder.child_by_field_name("trait")):
            return True
        return text.startswith("pub ") or node.type == "enum_variant"
