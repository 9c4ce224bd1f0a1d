"""Rust, where an `impl` block goes by the name of its type."""

from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node


class Rust(ParsedLanguage):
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
