"""A block in a tree-sitter language as the whole file or as some of its definitions, and the removal of one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Set
from typing import TYPE_CHECKING

from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import SyntaxProblem, broken
from hornet_pipeline.languages.indentation import lines_inside_strings
from hornet_pipeline.languages.pieces import Piece, pieces_of, text_of_node
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import indent_of

if TYPE_CHECKING:
    from hornet_pipeline.languages.grammar import ParsedLanguage

Splice = tuple[int, int, str]
"""The bytes from start up to end, and what takes their place."""

_SHOWS_OFF = re.compile(r"console\.(?:log|assert)\(|puts |echo |var_dump\(")


def written(
    language: "ParsedLanguage", path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]
) -> str:
    old = pieces_of(language, language.grammar.parse(text))
    first_line = block.strip().partition("\n")[0]
    if not any(piece.is_definition or piece.kind == "labelled" for piece in old):
        if excerpted:
            raise Refused("unplaced", path=path, text=first_line)
        return block
    opening = language.grammar.opening
    source = block if opening[:2] in block else f"{opening}\n{block}"
    root = language.grammar.parse(source)
    elided = elision.first_elision(language, path, text, source)
    if root.has_error:
        wrapped = f"{opening}\nclass Holder {{\n{block}\n}}\n"
        wrapped_root = language.grammar.parse(wrapped)
        if not wrapped_root.has_error:
            methods = pieces_of(language, wrapped_root)[-1].members
            return _Merge(language, path, text, wrapped).merged(old, methods, are_members=True)
        if elided:
            raise Refused("elision", path=path, text=elided)
        if language.broken_by(path, text, source):
            raise broken(path, source, language.syntax_error(source) or SyntaxProblem(1, ""))
        if excerpted:
            raise Refused("excerpted", path=path)
        return source
    new = pieces_of(language, root)
    if not excerpted and not elided and _is_whole(old, new, source, leaving):
        return source
    if any(piece.node.type == "ERROR" for piece in old):
        raise Refused("unmergeable", path=path)
    if all(piece.kind in ("other", "header") for piece in new):
        raise Refused("unplaced", path=path, text=first_line)
    return _Merge(language, path, text, source).merged(old, new, are_members=False)


def without(language: "ParsedLanguage", text: str, name: str) -> str | None:
    """The file without a definition and its overloads. None if it has no such thing, or several."""
    found = defaultdict(list)
    for owner, piece in _walk(pieces_of(language, language.grammar.parse(text))):
        if piece.is_definition and len(piece.names) == 1 and f".{owner}{piece.name}".endswith(f".{name}"):
            found[owner + piece.name].append(piece)
    if name not in found and len(found) != 1:
        return None
    data = text.encode(errors="replace")
    for piece in reversed(found.get(name) or next(iter(found.values()))):
        # Comments at the very top are the file's own.
        above, below = data[: piece.top or piece.start], data[piece.end :].removeprefix(b",")
        is_last = re.match(rb"\s*(?:\}|end\b|\Z)", below)
        data = above.rstrip() + below if is_last else above + below.lstrip()
    return data.decode()


def _walk(pieces: list[Piece], owner: str = "") -> Iterator[tuple[str, Piece]]:
    for piece in pieces:
        yield owner, piece
        yield from _walk(piece.members, f"{owner}{piece.name}.")


def _is_whole(old: list[Piece], new: list[Piece], block: str, leaving: Set[str]) -> bool:
    """Whether the block is all of the file: what it leaves out is either meant to go, or no longer needed."""
    pairs = _namesakes(old, new)
    is_script = all(piece.kind not in ("function", "type") for piece in old)
    if not (pairs or is_script) or _omits_definitions(old, new, "", leaving):
        return False
    words = set(re.findall(r"\w+", block))
    imports = " ".join(piece.name for piece in new if piece.kind == "import")
    defined = {name for _, piece in _walk(new) for name in piece.names}
    has_statements = any(piece.kind in ("other", "labelled") for piece in new)
    kept = set(pairs.values())
    for piece in old:
        if piece in kept:
            continue
        if piece.kind == "header" and not any(other.kind == "header" for other in new):
            return False
        if piece.kind == "other" and not has_statements:
            return False
        if piece.kind == "import" and not imports:
            names = _imported_names(piece) - defined
            if names & words or piece.node.type in ("preproc_include", "using_directive", "call"):
                return False
    return not _needs_old_import(old, new)


def _needs_old_import(old: list[Piece], new: list[Piece]) -> bool:
    """Whether the block still uses a name that only an import of the old file gives it."""
    imported: set[str] = set()
    used: set[str] = set()
    for piece in new:
        if piece.kind == "import":
            imported.update(re.findall(r"\w+", piece.name))
        else:
            imported.update(piece.names)
            used.update(re.findall(r"(?<![\w.'\"])\w+(?=[.(<:])", text_of_node(piece.node)))
    unexplained = used - imported
    return any(piece.kind == "import" and _imported_names(piece) & unexplained for piece in old)


def _imported_names(piece: Piece) -> set[str]:
    return set(re.findall(r"\w+", piece.name)) - {
        "import",
        "const",
        "var",
        "let",
        "from",
        "require",
        "use",
        "as",
    }


def _omits_definitions(old: list[Piece], new: list[Piece], owner: str, leaving: Set[str]) -> bool:
    given = {had: piece for piece, had in _namesakes(old, new).items()}
    names: set[str] = set()
    for piece in new:
        if piece.kind == "import":
            names.update(re.findall(r"([\w$]+)(?=\s*[,}=]| from)", piece.name))
    for piece in old:
        if piece in given:
            if _omits_definitions(piece.members, given[piece].members, f"{owner}{piece.name}.", leaving):
                return True
        elif piece.is_definition or piece.kind == "labelled":
            for name in piece.names:
                if owner + name not in leaving and name not in names:
                    return True
    return False


def _namesakes(old: list[Piece], new: list[Piece]) -> dict[Piece, Piece]:
    """For each new piece, the old one that it is a version of."""
    by_name = defaultdict(list)
    for piece in old:
        for name in piece.names:
            by_name[name, piece.variant].append(piece)
    pairs: dict[Piece, Piece] = {}
    taken: set[Piece] = set()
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


class _Merge:
    """Puts the pieces of a block into a file, whose other bytes stay."""

    def __init__(self, language: "ParsedLanguage", path: str, text: str, block: str) -> None:
        self.language, self.path = language, path
        self.text, self.block = text.encode(errors="replace"), block.encode(errors="replace")

    def merged(self, old: list[Piece], new: list[Piece], *, are_members: bool) -> str:
        if not any(_SHOWS_OFF.match(piece.name) for piece in old):
            new = [piece for piece in new if not _SHOWS_OFF.match(piece.name)]
        pairs = _namesakes(old, new)
        groups: dict[Piece | None, list[Piece]] = defaultdict(list)
        for piece in new:
            # A constructor has the name of its class.
            is_placed = piece in pairs and (piece.kind == "type") == (pairs[piece].kind == "type")
            if are_members:
                is_placed = False
            home = None if is_placed else self._home(piece, old, new, are_members)
            groups[home].append(piece)
        splices: list[Splice] = []
        for home, group in groups.items():
            splices += self._splices(home.members if home else old, group)
        result, done = b"", 0
        for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
            result += self.text[done:start] + replacement.encode()
            done = max(done, end)
        return (result + self.text[done:]).decode()

    def _home(self, piece: Piece, old: list[Piece], new: list[Piece], is_member: bool) -> Piece | None:
        """The type or namespace for a piece that was given without it. None is the top of the file."""
        if not piece.is_definition:
            return None
        types = [each for _, each in _walk(old) if each.members]
        homes = [each for each in types if any(had.name == piece.name for had in each.members)]
        if piece.kind != "type":
            has_functions = any(each.kind == "function" for each in old)
            only_methods = self.language.grammar.has_only_methods and not has_functions
            is_member = is_member or only_methods or bool(re.match(r"&?(?:mut)?self\b", piece.parameters))
        if not is_member and not _indent_at(self.block, piece.start):
            homes = [each for each in homes if any(had.node.type == piece.node.type for had in each.members)]
            return homes[0] if len(homes) == 1 else None
        if len(homes) != 1:
            names = {each.name for each in new}
            homes = [each for each in homes or types if any(had.name in names for had in each.members)]
        if not homes:
            homes = [each for each in types if any(had.kind == "function" for had in each.members)] or types
        if len(homes) == 1:
            return homes[0]
        if is_member or homes:
            raise Refused("which_class", path=self.path, name=piece.name)
        return None

    def _splices(self, old: list[Piece], new: list[Piece]) -> Iterator[Splice]:
        pairs = _namesakes(old, new)
        for at, piece in enumerate(new):
            if piece in pairs:
                yield from self._replacement(pairs[piece], piece)
            elif piece.kind == "import":
                yield from self._import(old, piece)
            elif piece.kind != "header":
                later = [pairs[each] for each in new[at:] if each in pairs and each.is_definition]
                yield self._insertion(old, piece, later[0] if later else None)

    def _replacement(self, old: Piece, new: Piece) -> Iterator[Splice]:
        if not old.is_definition and old.kind != "labelled":
            return
        indent = _indent_at(self.text, old.start)
        if combined := self.language.combined(old.node, new.node):
            yield old.node.start_byte, old.node.end_byte, combined
        elif old.members and new.body and self._is_partial(old, new):
            assert old.body
            head = self.block[new.node.start_byte : new.body.start_byte].decode()
            # A type given in part keeps its modifiers and bases, unless it is given others.
            old_head = self.text[old.node.start_byte : old.body.start_byte].decode()
            if set(re.findall(r"\w+", head)) - set(re.findall(r"\w+", old_head)) and "\n" not in head.strip():
                yield (
                    old.node.start_byte,
                    old.node.start_byte + len(old_head.rstrip().encode()),
                    head.rstrip(),
                )
            yield from self._splices(old.members, new.members)
        else:
            yield self._whole_replacement(old, new, indent)

    def _whole_replacement(self, old: Piece, new: Piece, indent: str) -> Splice:
        """The comments, attributes and `export` that the block does not repeat stay."""
        start, given = old.node.start_byte, new.node.start_byte
        if new.start < given:
            start, given = old.start, new.start
        comments = self.block[self._top(new) : new.start].strip()
        # Comments at the very top may be the file's own.
        if comments and comments not in self.text and start == old.start and (old.top or not old.start):
            start, given = old.top, new.top
        elif old.node.type == "export_statement" and new.node.type != "export_statement":
            exported = re.match(r"export\s+(?:default\s+)?", text_of_node(old.node))
            start += len(exported[0]) if exported else 0
        return start, old.end, self._moved(new, given, indent)

    def _is_partial(self, old: Piece, new: Piece) -> bool:
        comments = self.language.comments(text_of_node(new.node)).values()
        if any(map(elision.is_elision, comments)):
            return True
        given = set(_namesakes(old.members, new.members).values())
        if any(had not in given for had in old.members):
            return True
        return _omits_definitions(old.members, new.members, "", set())

    def _import(self, old: list[Piece], piece: Piece) -> Iterator[Splice]:
        imports = [had for had in old if had.kind == "import"]
        text = text_of_node(piece.node).strip()
        if piece.node.type == "import_declaration" and '"' in text:
            yield from self._go_imports(old, imports, text)
            return
        words = set(re.findall(r"\w+", text))
        module = re.findall(r"'.+?'|^use .*::(?=\{)", piece.name)
        for had in imports:
            if module and module[-1] in had.name:
                known = set(re.findall(r"\w+", had.name))
                if words <= known:
                    return
                if "{" in text and "{" in had.name:
                    yield had.start, had.end, _with_names_of(text_of_node(had.node), text)
                    return
        yield self._below_imports(old, text)

    def _go_imports(self, old: list[Piece], imports: list[Piece], text: str) -> Iterator[Splice]:
        present = "".join(text_of_node(had.node) for had in imports)
        for spec in re.findall(r'(?:[\w.]+ )?"[^"]+"', text.removeprefix("import")):
            if spec in present:
                continue
            if present.endswith("\n)"):
                yield imports[-1].end - 1, imports[-1].end - 1, f"\t{spec}\n"
            else:
                yield self._below_imports(old, f"import {spec}")

    def _below_imports(self, old: list[Piece], text: str) -> Splice:
        above = [had for had in old if had.kind == "import"] or [had for had in old if had.kind == "header"]
        if not above:
            start = old[0].top or old[0].start
            return start, start, f"{text}\n\n{_indent_at(self.text, start)}"
        end = self._line_end(above[-1])
        gap = "\n" if above[-1].kind == "import" else "\n\n"
        return end, end, gap + _indent_at(self.text, above[-1].start) + text

    def _insertion(self, old: list[Piece], piece: Piece, above_this: Piece | None) -> Splice:
        """A new piece keeps the block's order. Else it follows the last of its kind."""
        if piece.kind == "other":
            opening = piece.name.partition("(")[0]
            if any(had.kind == "other" and had.name.partition("(")[0] == opening for had in old):
                raise Refused("unplaced", path=self.path, text=text_of_node(piece.node).partition("\n")[0])
        indent = _indent_at(self.text, old[-1].start)
        text = self._moved(piece, self._top(piece), indent)
        if above_this and above_this.node.type != "expression_statement":
            start = above_this.top or above_this.start
            return start, start, f"{text}\n\n{indent}"
        alike = old
        if piece.is_definition and not text.startswith(("module.exports", "exports.")):
            definitions = [had for had in old if had.is_definition and had.name != "module.exports"]
            alike = definitions or [had for had in old if had.kind in ("header", "import")] or old
        elif piece.kind == "labelled" and not piece.name.startswith("export"):
            alike = [had for had in old if had.kind == "labelled" and "(" in had.name] or old
        end = self._line_end(alike[-1])
        return end, end, f"\n\n{indent}{text}"

    def _line_end(self, piece: Piece) -> int:
        """After the piece and any comment on its last line."""
        remark = re.compile(rb"[ \t]*(?://|#).*").match(self.text, piece.end)
        return remark.end() if remark else piece.end

    def _top(self, piece: Piece) -> int:
        """Where a piece of the block starts, with its comments unless they stand for omitted code."""
        comments = self.block[piece.top : piece.start].decode().split("\n")
        return piece.start if any(map(elision.hints_at_elision, comments)) else piece.top

    def _moved(self, piece: Piece, start: int, indent: str) -> str:
        """Its text at another depth, less the indentation of its first line."""
        text = self.block[start : piece.end].decode()
        given = _indent_at(self.block, start)
        fixed = lines_inside_strings(text)
        lines = text.split("\n")
        for at, line in enumerate(lines):
            if at and at not in fixed and line.strip():
                lines[at] = indent + line.removeprefix(given)
        return "\n".join(lines)


def _indent_at(data: bytes, offset: int) -> str:
    return indent_of(data[data.rfind(b"\n", 0, offset) + 1 : offset].decode())


def _with_names_of(old: str, new: str) -> str:
    """An import with braces, with the names that another has in its braces as well."""
    head, _, tail = old.rpartition("}")
    had = {name.strip() for name in head.partition("{")[2].split(",")}
    kept = head.rstrip(", \t\n")
    added = ""
    for name in new.partition("{")[2].rpartition("}")[0].split(","):
        if name.strip() and name.strip() not in had:
            added += f", {name.strip()}"
    return kept + added + head[len(kept) :] + "}" + tail
