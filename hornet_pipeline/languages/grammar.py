"""Definitions and syntax errors from tree-sitter. A grammar is loaded when it is first used."""

import importlib
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Literal

from hornet_pipeline.languages.base import Definition, Language, SyntaxProblem

if TYPE_CHECKING:
    import tree_sitter

# A definition's lines include these nodes when they hold nothing else.
_WRAPPERS = frozenset({
    "ambient_declaration", "const_declaration", "decorated_definition", "export_statement", "expression_statement",
    "field_declaration", "lexical_declaration", "property_declaration", "template_declaration", "type_declaration",
    "var_declaration", "variable_declaration",
})  # fmt: skip
# What these hold is local to them.
_ANONYMOUS_FUNCTIONS = frozenset({
    "anonymous_function", "arrow_function", "class_static_block", "closure_expression", "do_block", "func_literal",
    "function_expression", "generator_function", "lambda", "lambda_expression", "static_initializer",
})  # fmt: skip


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar, and which of its node types define something."""

    loader: str
    """`module:function`, in the language's own wheel."""
    functions: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """These may hold further definitions."""
    values: tuple[str, ...] = ()

    def parse(self, text: str) -> "tree_sitter.Node":
        import tree_sitter

        return tree_sitter.Parser(_load(self.loader)).parse(text.encode(errors="replace")).root_node


@cache
def _load(loader: str) -> "tree_sitter.Language":
    import tree_sitter

    module, function = loader.split(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@dataclass(frozen=True)
class ParsedLanguage(Language):
    grammar: Grammar = field(kw_only=True)

    def definitions(self, text: str) -> list[Definition]:
        found = []
        pending = [(self.grammar.parse(text), "")]
        while pending:
            node, owner = pending.pop()
            kind = self._kind_of(node)
            name = self.name_of(node) if kind else None
            if kind and name:
                whole = _with_wrappers(node)
                found.append(Definition(owner + name, kind, _first_line(whole), _last_line(whole)))
                if kind != "type":
                    continue
                owner += f"{name}."
            if node.type not in _ANONYMOUS_FUNCTIONS:
                pending += [(child, owner) for child in reversed(node.named_children)]
        return found

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        node = self.grammar.parse(text)
        if not node.has_error:
            return None
        while faulty := [child for child in node.children if child.has_error]:
            node = faulty[0]
        if node.is_missing:
            return SyntaxProblem(_first_line(node), f"`{node.type}` is missing")
        return SyntaxProblem(_first_line(node), "invalid syntax")

    def name_of(self, node: "tree_sitter.Node") -> str | None:
        """None if, after all, the node defines nothing."""
        name = node.child_by_field_name("name") or node.child_by_field_name("left")
        return text_of_node(name) if name else None

    def _kind_of(self, node: "tree_sitter.Node") -> Literal["function", "type", "value"] | None:
        if node.type in self.grammar.functions:
            return "function"
        if node.type in self.grammar.types:
            return "type"
        if node.type not in self.grammar.values:
            return None
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        return "function" if value and value.type in _ANONYMOUS_FUNCTIONS else "value"


def text_of_node(node: "tree_sitter.Node") -> str:
    return (node.text or b"").decode(errors="replace")


def _with_wrappers(node: "tree_sitter.Node") -> "tree_sitter.Node":
    while (parent := node.parent) and parent.type in _WRAPPERS:
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    return node


def _first_line(node: "tree_sitter.Node") -> int:
    row, _ = node.start_point
    return row + 1


def _last_line(node: "tree_sitter.Node") -> int:
    row, column = node.end_point
    return row + 1 if column else row  # a node may end with its line break
