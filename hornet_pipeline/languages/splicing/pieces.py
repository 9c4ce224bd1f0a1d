"""A tree-sitter tree as a list of statements, each with what makes another its namesake."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tree_sitter import Node

    from hornet_pipeline.languages.grammar import ParsedLanguage

DefinitionKind = Literal["function", "type", "value"]
PieceKind = DefinitionKind | Literal["header", "import", "labelled", "other"]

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


@dataclass(eq=False)
class Piece:
    node: "Node"
    kind: PieceKind
    names: list[str]
    """Several for a declaration such as Go's `const (...)`. For one that defines nothing, its label or text."""
    top: int
    """The byte at which the comments directly above it begin."""
    start: int
    """With its attributes."""
    end: int
    variant: str = ""
    """What tells apart namesakes that never replace each other, such as a getter and a setter."""
    parameters: str = ""
    """What tells overloads apart."""
    body: "Node | None" = None
    members: list["Piece"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "type", "value")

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


def body_of(node: "Node") -> "Node | None":
    """Also of a function that is assigned."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    return node.child_by_field_name("body") or (value.child_by_field_name("body") if value else None)


def pieces_of(language: "ParsedLanguage", holder: "Node") -> list[Piece]:
    return [_piece(language, node, above) for node, above in statements_in(holder)]


def statements_in(holder: "Node") -> Iterator[tuple["Node", list["Node"]]]:
    """Each with the comments and attributes directly above it."""
    above: list[Node] = []
    last_row = -1
    for node in holder.named_children:
        row, _ = node.start_point
        if above and above[-1].type not in _ATTRIBUTES and row > last_row_of(above[-1]) + 1:
            above = []
        if "comment" in node.type or node.type in _ATTRIBUTES:
            if row > last_row:
                above.append(node)
            continue
        if node.type in _TRANSPARENT:
            yield from statements_in(node)
        elif holder.type not in _TRANSPARENT or node.type != "identifier":
            yield node, above
        above = []
        last_row = last_row_of(node)


def last_row_of(node: "Node") -> int:
    row, column = node.end_point
    return row if column else row - 1


def _piece(language: "ParsedLanguage", node: "Node", above: list["Node"]) -> Piece:
    text = text_of_node(node)
    start = min(each.start_byte for each in (*above, node) if "comment" not in each.type)
    end = node.start_byte + len((node.text or b"").rstrip())
    if (following := node.next_sibling) and following.type == ";":
        end = following.end_byte
    plain = " ".join(text.replace('"', "'").rstrip("; \n").split())
    piece = Piece(node, "other", [plain], above[0].start_byte if above else start, start, end)
    if node.type in _HEADERS or plain == "'use strict'":
        piece.kind = "header"
    elif language.is_import(node) or re.match(r"require(?:_relative|_once)? '", plain):
        piece.kind = "import"
    elif defining := defining_nodes(language, node):
        first = defining[0]
        piece.kind = language.kind_of(first) or "value"
        piece.names = [language.name_of(each) or "" for each in defining]
        piece.variant = _variant(first, piece.kind)
        piece.body = body_of(first)
        head = text_of_node(first).partition("{")[0]
        piece.parameters = "".join(head.partition("(")[2].split())
        if piece.kind == "type" and piece.body:
            piece.members = pieces_of(language, piece.body)
    elif label := language.label_of(node):
        piece.kind, piece.names = "labelled", [label]
    return piece


def defining_nodes(language: "ParsedLanguage", node: "Node") -> list["Node"]:
    if language.kind_of(node) and language.name_of(node):
        return [node]
    found = []
    if node.type in WRAPPERS:
        for child in node.named_children:
            found += defining_nodes(language, child)
    return found


def _variant(node: "Node", kind: PieceKind) -> str:
    if node.type == "impl_item":
        trait = node.child_by_field_name("trait")
        return f"impl {text_of_node(trait)}" if trait else "impl"
    if node.type in ("singleton_method", "declaration"):
        return node.type
    accessors = [child.type for child in node.children if child.type in ("get", "set")]
    return accessors[0] if accessors and kind == "function" else ""


def walk(pieces: list[Piece], owner: str = "") -> Iterator[tuple[str, Piece]]:
    """Each piece and its members, with the prefix of their full names."""
    for piece in pieces:
        yield owner, piece
        yield from walk(piece.members, f"{owner}{piece.name}.")


def namesakes(old: list[Piece], new: list[Piece]) -> dict[Piece, Piece]:
    """For each new piece, the old one that it is a version of."""
    by_name = defaultdict(list)
    for piece in old:
        for name in piece.names:
            by_name[name, piece.variant].append(piece)
    pairs: dict[Piece, Piece] = {}
    taken: set[Piece] = set()
    # Exact matches choose first, so that a changed overload gets the one that is left.
    for is_exact in (True, False):
        for piece in new:
            if piece in pairs:
                continue
            alike = [had for name in piece.names for had in by_name[name, piece.variant] if had not in taken]
            if is_exact:
                alike = [had for had in alike if _is_same_overload(had, piece)]
            elif len(set(alike)) > 1 and piece.kind == "function":
                continue
            if alike:
                pairs[piece] = alike[0]
                taken.add(alike[0])
    return pairs


def _is_same_overload(old: Piece, new: Piece) -> bool:
    if old.members and new.members:
        return bool({piece.name for piece in old.members} & {piece.name for piece in new.members})
    return old.parameters == new.parameters
