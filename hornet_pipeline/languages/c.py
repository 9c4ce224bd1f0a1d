"""C and C++, where a name lies inside a declarator."""

from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node


class C(ParsedLanguage):
    def name_of(self, node: "Node") -> str | None:
        if node.type.endswith("_specifier") and node.child_by_field_name("body") is None:
            return None  # `struct point p` only uses the type
        inner = node.child_by_field_name("declarator")
        if inner is None:
            return super().name_of(node)
        while inner.type.endswith("declarator") and inner.named_children:
            inner = inner.child_by_field_name("declarator") or inner.named_children[-1]
        return text_of_node(inner).replace("::", ".")
