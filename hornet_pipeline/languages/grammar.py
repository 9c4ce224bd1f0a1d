"""What Hornet reads from tree-sitter. A grammar is loaded when it is first used."""

import importlib
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import (
    Definition,
    Item,
    ItemKind,
    Language,
    Layout,
    Part,
    SyntaxProblem,
    remembered,
    uncrowded,
)
from hornet_pipeline.languages.elision import PLACEHOLDER
from hornet_pipeline.languages.layout import layout_of
from hornet_pipeline.languages.splicing import blocks
from hornet_pipeline.languages.splicing.nodes import (
    WRAPPERS,
    Entries,
    body_of,
    entries_in,
    first_line,
    last_line,
    parts_in,
    statements_of,
    text_of_node,
)
from hornet_pipeline.languages.splicing.splicer import DefinitionKind, without

if TYPE_CHECKING:
    import tree_sitter

# What these hold is local to them.
ANONYMOUS_FUNCTIONS = frozenset({
    "anonymous_function", "arrow_function", "class_static_block", "closure_expression", "do_block", "func_literal",
    "function_expression", "generator_function", "lambda", "lambda_expression", "static_initializer",
})  # fmt: skip
# These only group definitions, and may be split or joined freely.
_SCOPES = frozenset({"impl_item", "namespace_declaration", "namespace_definition"})
_IMPORTS = frozenset({
    "extern_crate_declaration", "import_declaration", "import_statement", "namespace_use_declaration",
    "preproc_include", "use_declaration", "using_declaration", "using_directive",
})  # fmt: skip
_NO_CODE = re.compile(
    r"(?:;|return|nil|(?:todo|unimplemented)!.*"
    r"|(?:throw|raise|panic)\b.*(?:not.?(?:yet.)?implemented|unimplemented|todo|UnsupportedOperation).*);?",
    re.I | re.S,
)
_CONSTANT = re.compile(r"""(?:return )?(?:[\w.-]+|""|''|\[\]|\{\})(?:, nil)?;?""")


@dataclass(frozen=True)
class Grammar:
    """A tree-sitter grammar, and which of its node types define something."""

    loader: str
    """`module:function`, in the language's own wheel."""
    functions: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """These may hold further definitions."""
    values: tuple[str, ...] = ()
    has_only_methods: bool = False
    """Every function belongs to a type."""
    has_overloads: bool = False
    lists: tuple[str, ...] = ()
    """The bodies whose entries have commas between them."""
    opening: str = ""
    """What a text must start with to be read as code."""
    negation: str = "!"
    joins: tuple[str, str] = (" ||", " &&")
    null: str = ""
    """What any function may return, if there is such a value."""
    empty_statement: str = ""

    @remembered(2)
    def parse(self, text: str) -> "tree_sitter.Node":
        import tree_sitter

        module, function = self.loader.split(":")
        language = tree_sitter.Language(getattr(importlib.import_module(module), function)())
        return tree_sitter.Parser(language).parse(text.encode(errors="replace")).root_node


@dataclass(frozen=True)
class ParsedLanguage(Language):
    grammar: Grammar = field(kw_only=True)

    compared_lines = "tail"
    follows_indentation = True

    def definitions(self, text: str) -> list[Definition]:
        found = []
        for node, kind, owner, name in self._defining_nodes(self.grammar.parse(text)):
            whole = _with_wrappers(node)
            full_name = f"{owner}.{name}" if owner else name
            found.append(Definition(full_name, kind, first_line(whole), last_line(whole)))
        return uncrowded(found)

    @remembered(4)
    def parts(self, text: str) -> list[Part]:
        """Paragraphs only where the grammar finds no name to go by."""
        found = uncrowded(parts_in(self, self.grammar.parse(text)))
        if any(part.name or part.header for part in found):
            return found
        return super().parts(text)

    @remembered(4)
    def layout(self, text: str) -> Layout:
        return layout_of(self.grammar.parse(text), text, self.grammar.joins)

    def contents(self, path: str, text: str) -> list[Item]:
        return self.items_under(self.grammar.parse(text))

    def items_under(self, root: "tree_sitter.Node") -> list[Item]:
        items = []
        private = set()
        for node, kind, owner, name in self._defining_nodes(root):
            if node.type in _SCOPES:
                continue
            whole = _with_wrappers(node)
            is_public = owner not in private and self.is_public(node, name, text_of_node(whole))
            items.append(item_of(node, name, kind, owner, is_public=is_public))
            if not is_public:
                private.add(items[-1].full_name)
        return items

    def _defining_nodes(
        self, root: "tree_sitter.Node"
    ) -> Iterator[tuple["tree_sitter.Node", DefinitionKind, str, str]]:
        """Each with its kind, its owner and its name."""
        pending = [(root, "")]
        while pending:
            node, owner = pending.pop()
            kind = self.kind_of(node)
            name = self.name_of(node) if kind else None
            if kind and name:
                yield node, kind, owner, name
                if kind != "type":
                    continue
                owner = f"{owner}.{name}" if owner else name
            if node.type not in ANONYMOUS_FUNCTIONS:
                pending += [(child, owner) for child in reversed(node.named_children)]

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        node = self.grammar.parse(text)
        if not node.has_error:
            return None
        while faulty := [child for child in node.children if child.has_error]:
            node = faulty[0]
        if node.is_missing:
            return SyntaxProblem(first_line(node), f"`{node.type}` is missing")
        return SyntaxProblem(first_line(node), "invalid syntax")

    def name_of(self, node: "tree_sitter.Node") -> str | None:
        """None if, after all, the node defines nothing."""
        name = node.child_by_field_name("name") or node.child_by_field_name("left")
        return text_of_node(name) if name else None

    def is_public(self, node: "tree_sitter.Node", name: str, text: str) -> bool:
        """Whether code outside the file or its package may use a definition."""
        modifiers = text.partition(name)[0]
        return not name.startswith(("_", "#")) and not re.search(r"\b(private|internal)\b", modifiers)

    def is_import(self, node: "tree_sitter.Node") -> bool:
        return node.type in _IMPORTS

    def label_of(self, node: "tree_sitter.Node") -> str | None:
        """What tells apart a statement that defines no name, such as a route or a list of exports."""
        return None

    def entries_of(self, statement: "tree_sitter.Node") -> Entries | None:
        """For a statement that lists things, to which a partial block adds."""
        body = body_of(statement.child_by_field_name("declaration") or statement)
        if body is None or body.type not in self.grammar.lists:
            return None
        return entries_in(body)

    def write(self, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
        return blocks.written(self, path, text, block, excerpted=excerpted, leaving=leaving)

    def remove(self, path: str, text: str, name: str) -> str | None:
        return without(statements_of(self, text), name)

    def kind_of(self, node: "tree_sitter.Node") -> DefinitionKind | None:
        if node.type in self.grammar.functions:
            return "function"
        if node.type in self.grammar.types:
            return "type"
        if node.type not in self.grammar.values:
            return None
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        return "function" if value and value.type in ANONYMOUS_FUNCTIONS else "value"


def item_of(node: "tree_sitter.Node", name: str, kind: ItemKind, owner: str, *, is_public: bool) -> Item:
    whole = _with_wrappers(node)
    text = text_of_node(whole)
    is_stub = kind == "function" and _is_stub(node)
    body = _after_name(text, name) or text.partition("\n")[2]
    return Item(name, kind, text, body, owner, is_public, is_stub, first_line(whole), last_line(whole))


def _after_name(text: str, name: str) -> str:
    """A short name can also be part of a keyword before it, as `f` is of `function`."""
    at = text.find(name)
    while name and at >= 0:
        end = at + len(name)
        if not text[at - 1 : at].isalnum() and not text[end : end + 1].isalnum():
            return text[end:]
        at = text.find(name, at + 1)
    return ""


def _is_stub(function: "tree_sitter.Node") -> bool:
    body = body_of(function)
    if body is None:
        return function.type in ("method", "singleton_method")  # in Ruby, an empty body is no node
    if not re.search("block|body|compound", body.type):
        return False
    statements = body.named_children
    if statements and statements[-1].type == "statement_list":
        statements = statements[-1].named_children
    code = [text_of_node(each) for each in statements if "comment" not in each.type]
    if all(map(_NO_CODE.fullmatch, code)):
        return True
    is_constant = len(code) == 1 and _CONSTANT.fullmatch(code[0])
    return bool(is_constant and PLACEHOLDER.search(text_of_node(function)))


def _with_wrappers(node: "tree_sitter.Node") -> "tree_sitter.Node":
    while (parent := node.parent) and parent.type in WRAPPERS:
        if sum(child.type == node.type for child in parent.named_children) > 1:
            break
        node = parent
    return node
