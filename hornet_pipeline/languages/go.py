"""Go, where a method stands apart from its type."""

import re
from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import Entries, entries_in, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_HOLDERS = ("var_spec_list", "type_spec", "struct_type", "field_declaration_list", "interface_type")


class Go(ParsedLanguage):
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
            if inner.type not in _HOLDERS:
                break
            holder = inner
        if holder.type == "type_spec":  # a new name for another type
            return None
        is_group = holder.type in (statement.type, "var_spec_list")
        return entries_in(holder, separator="", sort=statement.type if is_group else "")
