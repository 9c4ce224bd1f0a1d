"""A tree-sitter tree as statements, as lists of entries, and as the parts that a prompt shows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Part
from hornet_pipeline.languages.splicing.splicer import Kind, Statement

if TYPE_CHECKING:
    from tree_sitter import Node

    from hornet_pipeline.languages.grammar import ParsedLanguage

# A definition's lines include these nodes when they hold nothing else.
WRAPPERS = frozenset({
    "ambient_declaration", "const_declaration", "decorated_definition", "export_statement", "expression_statement",
    "field_declaration", "global_statement", "lexical_declaration", "property_declaration", "template_declaration",
    "type_declaration", "var_declaration", "var_spec_list", "variable_declaration",
})  # fmt: skip
# What these hold counts as standing in their place.
_TRANSPARENT = frozenset({"enum_body_declarations", "preproc_ifdef"})
_HEADERS = frozenset({
    "file_scoped_namespace_declaration", "hash_bang_line", "package_clause", "package_declaration", "php_tag",
})  # fmt: skip
_ATTRIBUTES = frozenset({"attribute_item", "decorator"})
_TAKES_SELF = re.compile(r"&?(?:mut)?self\b")
_LARGE_STATEMENT = 30
"""Lines from which one is shown member by member, unless it is a function or a value."""
_DEEPEST = 6


@dataclass(eq=False, kw_only=True)
class NodeStatement(Statement):
    node: "Node"

    @property
    def has_namesakes(self) -> bool:
        """Whether a new version of it can be told from something else."""
        return self.is_definition or self.kind == "labelled"

    @property
    def parameter_types(self) -> list[str]:
        """For the languages in which a parameter's name comes last."""
        head = text_of_node(self.node).partition("{")[0]
        listed = re.search(rf"{re.escape(self.name.rpartition('.')[2])}\s*\(([^)]*)", head)
        parameters = listed[1] if listed else ""
        return [re.sub(r"\w+\s*(?:=.*)?$|\bfinal\b|\s", "", each) for each in parameters.split(",")]


def text_of_node(node: "Node") -> str:
    return (node.text or b"").decode(errors="replace")


def first_line(node: "Node") -> int:
    row, _ = node.start_point
    return row + 1


def last_line(node: "Node") -> int:
    row, column = node.end_point
    return row + 1 if column else row  # a node may end with its line break


def body_of(node: "Node") -> "Node | None":
    """Also of a function that is assigned."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    return node.child_by_field_name("body") or (value.child_by_field_name("body") if value else None)


def statements_of(language: "ParsedLanguage", text: str) -> list[NodeStatement]:
    return _statements(language, language.grammar.parse(text), text.encode(errors="replace"))


def _statements(language: "ParsedLanguage", holder: "Node", source: bytes) -> list[NodeStatement]:
    return [_statement(language, node, above, source) for node, above in _statement_nodes(holder)]


def _statement_nodes(holder: "Node") -> Iterator[tuple["Node", list["Node"]]]:
    """Each with the comments and attributes directly above it."""
    above: list[Node] = []
    done = 0
    for node in holder.named_children:
        if above and above[-1].type not in _ATTRIBUTES and first_line(node) > last_line(above[-1]) + 1:
            above = []
        if "comment" in node.type or node.type in _ATTRIBUTES:
            if first_line(node) > done:
                above.append(node)
            continue
        if node.type in _TRANSPARENT:
            yield from _statement_nodes(node)
        elif holder.type not in _TRANSPARENT or node.type != "identifier":
            yield node, above
        above = []
        done = last_line(node)


def _statement(language: "ParsedLanguage", node: "Node", above: list["Node"], source: bytes) -> NodeStatement:
    start = min(each.start_byte for each in (*above, node) if "comment" not in each.type)
    top = above[0].start_byte if above else start
    end = node.start_byte + len((node.text or b"").rstrip())
    if (following := node.next_sibling) and following.type == ";":
        end = following.end_byte
    plain = " ".join(text_of_node(node).replace('"', "'").rstrip("; \n").split())
    found = NodeStatement(
        node=node,
        kind="other",
        names=[plain],
        source=source,
        top=top,
        start=start,
        head=node.start_byte,
        end=end,
    )
    if node.type in _HEADERS or plain == "'use strict'":
        found.kind = "header"
    elif language.is_import(node) or re.match(r"require(?:_relative|_once)? '", plain):
        found.kind = "import"
    elif defining := _defining_nodes(language, node):
        first = defining[0]
        found.kind = language.kind_of(first) or "value"
        found.names = [language.name_of(each) or "" for each in defining]
        found.variant = _variant(first, found.kind)
        head = text_of_node(first).partition("{")[0]
        found.parameters = "".join(head.partition("(")[2].split())
        found.takes_self = found.kind != "type" and bool(_TAKES_SELF.match(found.parameters))
        if found.kind == "type" and (body := body_of(first)):
            found.body, found.members = body.start_byte, _statements(language, body, source)
    elif label := language.label_of(node):
        found.kind, found.names = "labelled", [label]
    return found


def _defining_nodes(language: "ParsedLanguage", node: "Node") -> list["Node"]:
    if language.kind_of(node) and language.name_of(node):
        return [node]
    found = []
    if node.type in WRAPPERS:
        for child in node.named_children:
            found += _defining_nodes(language, child)
    return found


def _variant(node: "Node", kind: Kind) -> str:
    if node.type == "impl_item":
        trait = node.child_by_field_name("trait")
        return f"impl {text_of_node(trait)}" if trait else "impl"
    if node.type in ("singleton_method", "declaration"):
        return node.type
    accessors = [child.type for child in node.children if child.type in ("get", "set")]
    return accessors[0] if accessors and kind == "function" else ""


@dataclass(frozen=True)
class Entries:
    """A list that a partial block adds to and never shortens: exports, an enum, fields, or one of Go's groups."""

    sort: str
    """Only lists of one sort can be joined."""
    by_name: dict[str, "Node"]
    separator: str
    """What ends an entry, besides a line break."""


def entries_in(holder: "Node", separator: str = ",", sort: str = "") -> Entries:
    by_name = {}
    for entry in holder.named_children:
        if "comment" in entry.type or entry.type in ("attribute_item", "enum_body_declarations"):
            continue
        names = map(entry.child_by_field_name, ("alias", "key", "name", "declarator"))
        name = next(filter(None, names), entry)
        by_name[text_of_node(name).strip("'\"")] = entry
    return Entries(sort or holder.type, by_name, separator)


def parts_in(
    language: "ParsedLanguage", holder: "Node", header: int | None = None, depth: int = 0
) -> Iterator[Part]:
    """In order. Each takes in the comments and attributes directly above it."""
    for node, above in _statement_nodes(holder):
        first = first_line(above[0] if above else node)
        name, body = _name_and_body(language, node)
        if body and body.named_child_count and depth < _DEEPEST:
            yield from parts_in(language, body, first_line(body.parent or body), depth + 1)
        else:
            yield Part(first, max(first, last_line(node)), name, header)


def _name_and_body(language: "ParsedLanguage", node: "Node") -> tuple[str, "Node | None"]:
    """It has a body only if it is to be opened up."""
    if language.is_import(node):
        return "import", None
    is_large = _length(node) > _LARGE_STATEMENT
    defining = _defining_nodes(language, node)
    if not defining:
        return "", _innermost_block(node) if is_large else None
    name = (language.name_of(defining[0]) or "").rpartition(".")[2]
    if is_large and language.kind_of(defining[0]) == "type":
        return name, body_of(defining[0])
    return name, None


def _innermost_block(statement: "Node") -> "Node | None":
    """What holds the bulk of a statement that defines nothing, such as a group of tests or a wrapper."""
    node = statement
    while node.named_child_count:
        longest = max(node.named_children, key=_length)
        is_block = "block" in node.type or "body" in node.type
        if (is_block and node.named_child_count > 1) or 2 * _length(longest) < _length(statement):
            return node
        node = longest
    return None


def _length(node: "Node") -> int:
    return last_line(node) - first_line(node)
