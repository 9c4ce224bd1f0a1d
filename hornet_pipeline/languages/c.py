"""C and C++, where a name lies inside a declarator."""

import re
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import SyntaxProblem
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_PREPROCESSED = re.compile(r"\b[A-Z][A-Z\d_]{2,}\b|\b__\w+|\bva_arg\b|^\s*#\s*(?:if|el|endif)", re.M)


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
