"""JavaScript and TypeScript."""

import re
from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_EXITS = re.compile(r"^process\.exit\(0?\)", re.MULTILINE)
_PATCHES_ASSERT = re.compile(r"""\bassert(/strict)?(['"]\))?(\.\w+)+ *=[^=>]""")


class JavaScript(ParsedLanguage):
    def name_of(self, node: "Node") -> str | None:
        if node.type == "field_definition" and (name := node.child_by_field_name("property")):
            return text_of_node(name)
        return super().name_of(node)

    def trick(self, old: str, new: str) -> str | None:
        if len(_EXITS.findall(new)) > len(_EXITS.findall(old)):
            return "exits when it is loaded"
        if len(_PATCHES_ASSERT.findall(new)) > len(_PATCHES_ASSERT.findall(old)):
            return "reaches into the test runner"
        return None
