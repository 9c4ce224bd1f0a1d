"""The pieces of a partial block, put into a file whose other bytes stay."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from hornet_pipeline.languages import elision
from hornet_pipeline.languages.indentation import lines_inside_strings
from hornet_pipeline.languages.splicing import lists
from hornet_pipeline.languages.splicing.imports import import_splices
from hornet_pipeline.languages.splicing.pieces import Piece, namesakes, text_of_node, walk
from hornet_pipeline.languages.splicing.splices import Splice, after_remark, indent_at, spliced
from hornet_pipeline.languages.splicing.whole import omits_definitions
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import words_of

if TYPE_CHECKING:
    from hornet_pipeline.languages.grammar import ParsedLanguage

_SHOWS_OFF = re.compile(r"console\.(?:log|assert)\(|puts |echo |var_dump\(")
_TAKES_SELF = re.compile(r"&?(?:mut)?self\b")


class Merge:
    def __init__(
        self, language: "ParsedLanguage", path: str, text: str, block: str, leaving: Set[str]
    ) -> None:
        self.language, self.path = language, path
        self.text, self.block = text.encode(errors="replace"), block.encode(errors="replace")
        self.leaving = {name.rpartition(".")[2] for name in leaving}

    def merged(self, old: list[Piece], new: list[Piece], *, are_members: bool) -> str:
        """`are_members` if the block parsed only as the inside of a class."""
        if not any(_SHOWS_OFF.match(piece.name) for piece in old):
            new = [piece for piece in new if not _SHOWS_OFF.match(piece.name)]
        pairs = {} if are_members else namesakes(old, new)
        by_home: dict[Piece | None, list[Piece]] = defaultdict(list)
        for piece in new:
            # A constructor has the name of its class, and is not its new version.
            if piece in pairs and (piece.kind == "type") == (pairs[piece].kind == "type"):
                by_home[None].append(piece)
            else:
                by_home[self._home(piece, old, new, are_members)].append(piece)
        splices: list[Splice] = []
        for home, pieces in by_home.items():
            splices += self._splices(home.members if home else old, pieces)
        return spliced(self.text, splices)

    # Where a piece goes

    def _home(self, piece: Piece, old: list[Piece], new: list[Piece], is_member: bool) -> Piece | None:
        """The type or namespace for a piece that was given without it. None is the top of the file."""
        if not piece.is_definition:
            return None
        types = [each for _, each in walk(old) if each.members]
        homes = _holding(types, {piece.name})
        is_member = is_member or self._must_be_a_method(piece, old)
        if not is_member and not indent_at(self.block, piece.start):
            homes = [each for each in homes if any(had.node.type == piece.node.type for had in each.members)]
            return homes[0] if len(homes) == 1 else None
        if len(homes) != 1:  # it goes where the block's other pieces do
            homes = _holding(homes or types, {each.name for each in new})
        if not homes:
            homes = [each for each in types if any(had.kind == "function" for had in each.members)] or types
        if len(homes) == 1:
            return homes[0]
        if is_member or homes:
            raise Refused("which_class", path=self.path, name=piece.name)
        return None

    def _must_be_a_method(self, piece: Piece, old: list[Piece]) -> bool:
        if piece.kind == "type":
            return False
        if self.language.grammar.has_only_methods and all(each.kind != "function" for each in old):
            return True
        return bool(_TAKES_SELF.match(piece.parameters))

    def _splices(self, old: list[Piece], new: list[Piece]) -> Iterator[Splice]:
        pairs = namesakes(old, new)
        pairs = {piece: had for piece, had in pairs.items() if not self._is_new_overload(had, piece)}
        for at, piece in enumerate(new):
            if piece in pairs:
                yield from self._replacement(pairs[piece], piece)
            elif piece.kind == "import":
                yield from import_splices(self.text, old, piece)
            elif piece.kind != "header":
                later = [pairs[each] for each in new[at:] if each in pairs and each.is_definition]
                yield self._insertion(old, piece, later[0] if later else None)
            elif piece.node.type == "expression_statement":
                yield from self._directive(old, piece)

    def _is_new_overload(self, old: Piece, new: Piece) -> bool:
        """Other types of parameters make another function, unless the old one is meant to go."""
        can_overload = self.language.grammar.has_overloads and not self.path.endswith(".h")  # which may be C
        if not can_overload or new.kind != "function":
            return False
        if f"{old.name.rpartition('.')[2]}()" in self.leaving:
            return False
        return old.parameter_types != new.parameter_types

    # In place of a namesake

    def _replacement(self, old: Piece, new: Piece) -> Iterator[Splice]:
        if not old.has_namesakes:
            return
        had, given = self.language.entries_of(old.node), self.language.entries_of(new.node)
        if had and given and had.by_name and had.sort == given.sort:
            others, given_others = _beside(had, old.members), _beside(given, new.members)
            left_out = had.by_name.keys() - given.by_name.keys() - self.leaving
            if left_out or omits_definitions(others, given_others, self.leaving):
                yield from lists.joined(self.text, had, given)
                yield from self._splices(others, given_others)
            else:
                yield self._whole_replacement(old, new)
        elif old.members and new.body and self._is_partial(old, new):
            yield from self._new_head(old, new)
            yield from self._splices(old.members, new.members)
        else:
            yield self._whole_replacement(old, new)

    def _is_partial(self, old: Piece, new: Piece) -> bool:
        comments = self.language.comments(text_of_node(new.node)).values()
        if any(map(elision.is_elision, comments)):
            return True
        given = set(namesakes(old.members, new.members).values())
        if any(had not in given for had in old.members):
            return True
        return omits_definitions(old.members, new.members, set())

    def _new_head(self, old: Piece, new: Piece) -> Iterator[Splice]:
        """A type given in part keeps its modifiers and bases, unless it is given others."""
        assert old.body and new.body
        start = old.node.start_byte
        old_head = self.text[start : old.body.start_byte].rstrip()
        head = self.block[new.node.start_byte : new.body.start_byte].rstrip().decode()
        if words_of(head) - words_of(old_head.decode()) and "\n" not in head:
            yield start, start + len(old_head), head

    def _whole_replacement(self, old: Piece, new: Piece) -> Splice:
        """The comments, attributes and `export` that the block does not repeat stay."""
        start, given = old.node.start_byte, new.node.start_byte
        has_attributes = new.start < given
        if has_attributes:
            start, given = old.start, new.start
        comments = self.block[self._top(new) : new.start].strip()
        # Comments at the very top may be the file's own.
        owns_its_comments = old.top or not old.start
        if comments and comments not in self.text and start == old.start and owns_its_comments:
            start, given = old.top, new.top
        elif old.node.type == "export_statement" and new.node.type != "export_statement":
            exported = re.match(r"export\s+(?:default\s+)?", text_of_node(old.node))
            start += len(exported[0]) if exported else 0
        return start, old.end, self._moved(new, given, indent_at(self.text, old.start))

    # Beside what is there

    def _insertion(self, old: list[Piece], piece: Piece, above_this: Piece | None) -> Splice:
        """A new piece keeps the block's order. Else it follows the last of its kind."""
        first_line = text_of_node(piece.node).partition("\n")[0]
        callee = piece.name.partition("(")[0]
        if not old:
            raise Refused("unplaced", path=self.path, text=first_line)
        for had in old:
            # It may be a new version of this statement.
            if piece.kind == had.kind == "other" and had.name.partition("(")[0] == callee:
                raise Refused("unplaced", path=self.path, text=first_line)
        indent = indent_at(self.text, old[-1].start)
        text = self._moved(piece, self._top(piece), indent)
        if above_this and above_this.node.type != "expression_statement":
            start = above_this.top or above_this.start
            return start, start, f"{text}\n\n{indent}"
        end = after_remark(self.text, _last_of_its_kind(old, piece, text).end)
        return end, end, f"\n\n{indent}{text}"

    def _directive(self, old: list[Piece], piece: Piece) -> Iterator[Splice]:
        """Such as "use strict", which has its effect only before all other statements."""
        for had in old:
            if had.kind != "header":
                start = had.top or had.start
                yield start, start, f"{self._moved(piece, piece.start, '')}\n\n"
                return

    def _top(self, piece: Piece) -> int:
        """Where a piece of the block starts, with its comments unless they stand for omitted code."""
        comments = self.block[piece.top : piece.start].decode().split("\n")
        return piece.start if any(map(elision.hints_at_elision, comments)) else piece.top

    def _moved(self, piece: Piece, start: int, indent: str) -> str:
        """Its text at another depth, less the indentation of its first line."""
        text = self.block[start : piece.end].decode()
        given = indent_at(self.block, start)
        fixed = lines_inside_strings(text)
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if at and at not in fixed and line.strip():
                lines[at] = indent + line.removeprefix(given)
        return "\n".join(lines)


def _holding(types: list[Piece], names: set[str]) -> list[Piece]:
    return [each for each in types if any(had.name in names for had in each.members)]


def _beside(entries: lists.Entries, members: list[Piece]) -> list[Piece]:
    """The members that are not in the list, such as the methods of a Java enum."""
    return [member for member in members if member.node not in entries.by_name.values()]


def _last_of_its_kind(old: list[Piece], piece: Piece, text: str) -> Piece:
    alike = []
    if piece.is_definition and not text.startswith(("module.exports", "exports.")):
        alike = [had for had in old if had.is_definition and had.name != "module.exports"]
        alike = alike or [had for had in old if had.kind in ("header", "import")]
    elif piece.kind == "labelled" and not piece.name.startswith("export"):
        alike = [had for had in old if had.kind == "labelled" and "(" in had.name]
    return (alike or old)[-1]
