"""Go, where a method stands apart from its type."""

import re
from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.pieces import text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node


class Go(ParsedLanguage):
    def name_of(self, node: "Node") -> str | None:
        name = super().name_of(node)
        receiver = node.child_by_field_name("receiver")
        owner = re.search(r"(\w+)(\[.*\])?\s*\)$", text_of_node(receiver)) if receiver else None
        return f"{owner[1]}.{name}" if owner else name

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        return all(part[:1].isupper() for part in name.split("."))
