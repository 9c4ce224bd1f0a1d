"""A block as the whole file or as some of its definitions, in the languages that tree-sitter reads."""

import re
from collections.abc import Iterable, Iterator, Set
from typing import TYPE_CHECKING

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages import elision
from hornet_pipeline.languages.base import broken
from hornet_pipeline.languages.splicing.nodes import Entries, NodeStatement, statements_of, text_of_node
from hornet_pipeline.languages.splicing.splicer import (
    Slot,
    Splice,
    Splicer,
    after_remark,
    has_new_comments,
    indent_at,
    namesakes,
    walk,
)
from hornet_pipeline.source.text import words_of

if TYPE_CHECKING:
    from hornet_pipeline.languages.grammar import ParsedLanguage


_SHOWS_OFF = re.compile(r"console\.(?:log|assert)\(|puts |echo |var_dump\(")
_IMPORT_KEYWORDS = frozenset({"import", "const", "var", "let", "from", "require", "use", "as"})
# These bring in names that they do not spell, so nothing shows that one is no longer needed.
_OPAQUE_IMPORTS = ("preproc_include", "using_directive", "call")


def written(
    language: "ParsedLanguage", path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]
) -> str:
    old = statements_of(language, text)
    first_line = block.strip().partition("\n")[0]
    if not any(each.has_namesakes for each in old):
        if excerpted:
            raise Refused("unplaced", path=path, text=first_line)
        return block
    opening = language.grammar.opening
    source = block if opening[:2] in block else f"{opening}\n{block}"
    elided = elision.first_elision(language, path, text, source)
    if problem := language.syntax_error(source):
        # Methods parse only inside a class.
        wrapped = f"{opening}\nclass Holder {{\n{block}\n}}\n"
        if not language.syntax_error(wrapped):
            methods = statements_of(language, wrapped)[-1].members
            return _NodeSplicer(language, path, leaving).merged(old, methods, are_members=True)
        if elided:
            raise Refused("elision", path=path, text=elided)
        if language.broken_by(path, text, source):
            raise broken(path, source, problem)
        if excerpted:
            raise Refused("excerpted", path=path)
        return source
    new = statements_of(language, source)
    if not excerpted and not elided and _is_whole(old, new, source, leaving):
        return source
    if any(each.node.type == "ERROR" for each in old):
        raise Refused("unmergeable", path=path)
    if all(each.kind in ("other", "header") for each in new):
        raise Refused("unplaced", path=path, text=first_line)
    return _NodeSplicer(language, path, leaving).merged(old, new)


def _is_whole(old: list[NodeStatement], new: list[NodeStatement], block: str, leaving: Set[str]) -> bool:
    """Whether what the block leaves out is either meant to go, or no longer needed."""
    kept = set(namesakes(old, new).values())
    is_script = all(each.kind not in ("function", "type") for each in old)
    if not (kept or is_script) or _omits_definitions(old, new, leaving):
        return False
    given_kinds = {each.kind for each in new}
    defined = {name for _, each in walk(new) for name in each.names}
    undefined_words = words_of(block) - defined
    for each in old:
        if each in kept:
            continue
        if each.kind == "header" and "header" not in given_kinds:
            return False
        if each.kind == "other" and given_kinds.isdisjoint(("other", "labelled")):
            return False
        if each.kind == "import" and "import" not in given_kinds:
            is_needed = _imported_names(each) & undefined_words or each.node.type in _OPAQUE_IMPORTS
            if is_needed:
                return False
    return not _needs_old_import(old, new)


def _omits_definitions(
    old: list[NodeStatement], new: list[NodeStatement], leaving: Set[str], owner: str = ""
) -> bool:
    given = {had: each for each, had in namesakes(old, new).items()}
    imported: set[str] = set()
    for each in new:
        if each.kind == "import":
            imported.update(re.findall(r"([\w$]+)(?=\s*[,}=]| from)", each.name))
    for each in old:
        if each in given:
            if _omits_definitions(each.members, given[each].members, leaving, f"{owner}{each.name}."):
                return True
        elif each.has_namesakes:
            for name in each.names:
                if owner + name not in leaving and name not in imported:
                    return True
    return False


def _needs_old_import(old: list[NodeStatement], new: list[NodeStatement]) -> bool:
    """Whether the block still uses a name that only an import of the old file gives it."""
    known: set[str] = set()
    used: set[str] = set()
    for each in new:
        if each.kind == "import":
            known.update(words_of(each.name))
        else:
            known.update(each.names)
            used.update(re.findall(r"(?<![\w.'\"])\w+(?=[.(<:])", text_of_node(each.node)))
    unexplained = used - known
    return any(each.kind == "import" and _imported_names(each) & unexplained for each in old)


def _imported_names(statement: NodeStatement) -> set[str]:
    return words_of(statement.name) - _IMPORT_KEYWORDS


class _NodeSplicer(Splicer[NodeStatement]):
    def __init__(self, language: "ParsedLanguage", path: str, leaving: Set[str]) -> None:
        super().__init__(path)
        self.language = language
        self.leaving = {name.rpartition(".")[2] for name in leaving}

    def is_member(self, given: NodeStatement, old: list[NodeStatement], holders: list[NodeStatement]) -> bool:
        has_only_methods = self.language.grammar.has_only_methods and all(
            had.kind != "function" for had in old
        )
        if given.takes_self or (has_only_methods and given.kind != "type"):
            return True
        if given.indent:
            return any(had.members for had in old)
        return sum(any(had.node.type == given.node.type for had in each.members) for each in holders) == 1

    def likely_homes(self, types: list[NodeStatement]) -> list[NodeStatement]:
        return [each for each in types if any(had.kind == "function" for had in each.members)] or types

    def wanted(self, old: list[NodeStatement], new: list[NodeStatement]) -> list[NodeStatement]:
        if any(_SHOWS_OFF.match(had.name) for had in old):
            return new
        return [given for given in new if not _SHOWS_OFF.match(given.name)]

    def pairs(self, old: list[NodeStatement], new: list[NodeStatement]) -> dict[NodeStatement, NodeStatement]:
        return {
            given: had for given, had in namesakes(old, new).items() if not self._is_new_overload(had, given)
        }

    def _is_new_overload(self, old: NodeStatement, new: NodeStatement) -> bool:
        """Other types of parameters make another function, unless the old one is meant to go."""
        can_overload = self.language.grammar.has_overloads and not self.path.endswith(".h")  # which may be C
        if not can_overload or new.kind != "function":
            return False
        if f"{old.name.rpartition('.')[2]}()" in self.leaving:
            return False
        return old.parameter_types != new.parameter_types

    def replacement(self, old: NodeStatement, new: NodeStatement) -> Iterator[Splice]:
        if not old.has_namesakes:
            return
        had, given = self.language.entries_of(old.node), self.language.entries_of(new.node)
        if not (had and given and had.by_name and had.sort == given.sort):
            yield from super().replacement(old, new)
            return
        others, given_others = _beside(had, old.members), _beside(given, new.members)
        left_out = had.by_name.keys() - given.by_name.keys() - self.leaving
        if left_out or _omits_definitions(others, given_others, self.leaving):
            yield from _joined_lists(old.source, had, given)
            yield from self.splices(others, given_others)
        else:
            yield self.whole_replacement(old, new)

    def replaced_from(self, old: NodeStatement, new: NodeStatement) -> tuple[int, int]:
        """The comments, attributes and `export` that the block does not repeat stay."""
        start, given = old.head, new.head
        if new.start < new.head:
            start, given = old.start, new.start
        if start == old.start and old.lead == old.top and has_new_comments(new, old.source):
            return old.top, new.top
        if old.node.type == "export_statement" and new.node.type != "export_statement":
            exported = re.match(r"export\s+(?:default\s+)?", text_of_node(old.node))
            start += len(exported[0]) if exported else 0
        return start, given

    def has_other_head(self, old: NodeStatement, new: NodeStatement) -> bool:
        old_head, head = (each.source[each.head : each.body].decode().rstrip() for each in (old, new))
        return bool(words_of(head) - words_of(old_head)) and "\n" not in head

    def elides(self, given: NodeStatement) -> bool:
        return any(map(elision.is_elision, self.language.comments(given.text).values()))

    def joined(self, old: list[NodeStatement], given: NodeStatement) -> Iterable[Splice] | None:
        if given.kind == "import":
            return _import_splices(old, given)
        if given.kind != "header":
            return None
        # A directive such as "use strict" has its effect only before all other statements.
        first = next((had for had in old if had.kind != "header"), None)
        if first and given.node.type == "expression_statement":
            return [(first.lead, first.lead, f"{given.text}\n\n")]
        return []

    def slot(
        self,
        old: list[NodeStatement],
        given: NodeStatement,
        following: list[NodeStatement],
        added: dict[Slot, list[NodeStatement]],
    ) -> Slot:
        """A new statement keeps the block's order. Else it follows the last of its kind."""
        callee = given.name.partition("(")[0]
        for had in old:
            # It may be a new version of this statement.
            if given.kind == had.kind == "other" and had.name.partition("(")[0] == callee:
                raise self.unplaced(given)
        below = next((had for had in following if had.is_definition), None)
        if below and below.node.type != "expression_statement":
            return Slot(old.index(below), is_below=False)
        alike = []
        if given.is_definition and not given.text.startswith(("module.exports", "exports.")):
            alike = [had for had in old if had.is_definition and had.name != "module.exports"]
            alike = alike or [had for had in old if had.kind in ("header", "import")]
        elif given.kind == "labelled" and not given.name.startswith("export"):
            alike = [had for had in old if had.kind == "labelled" and "(" in had.name]
        return Slot(old.index((alike or old)[-1]))


def _beside(entries: Entries, members: list[NodeStatement]) -> list[NodeStatement]:
    """The members that are not in the list, such as the methods of a Java enum."""
    return [member for member in members if member.node not in entries.by_name.values()]


def _joined_lists(data: bytes, had: Entries, given: Entries) -> Iterator[Splice]:
    """Each given entry takes the place of its namesake, or goes to the end."""
    added = []
    for name, entry in given.by_name.items():
        if name in had.by_name:
            yield had.by_name[name].start_byte, had.by_name[name].end_byte, text_of_node(entry)
        else:
            added.append(text_of_node(entry))
    last = list(had.by_name.values())[-1]
    end = last.end_byte
    if not had.separator:
        end = after_remark(data, end)
    starts_its_line = not data[: last.start_byte].rpartition(b"\n")[2].strip()
    gap = f"{had.separator or ';'} "
    if starts_its_line:
        gap = f"{had.separator}\n{indent_at(data, last.start_byte)}"
    yield end, end, "".join(gap + text for text in added)


def _import_splices(old: list[NodeStatement], given: NodeStatement) -> Iterator[Splice]:
    imports = [had for had in old if had.kind == "import"]
    text = text_of_node(given.node).strip()
    if given.node.type == "import_declaration" and '"' in text:
        yield from _go_imports(old, imports, text)
        return
    module = re.findall(r"'.+?'|^use .*::(?=\{)", given.name)
    for had in imports:
        if module and module[-1] in had.name:
            if words_of(text) <= words_of(had.name):
                return
            if "{" in text and "{" in had.name:
                yield had.start, had.end, _with_names_of(text_of_node(had.node), text)
                return
    yield _below_imports(old, text)


def _go_imports(old: list[NodeStatement], imports: list[NodeStatement], text: str) -> Iterator[Splice]:
    present = "".join(text_of_node(had.node) for had in imports)
    for spec in re.findall(r'(?:[\w.]+ )?"[^"]+"', text.removeprefix("import")):
        if spec in present:
            continue
        if present.endswith("\n)"):
            yield imports[-1].end - 1, imports[-1].end - 1, f"\t{spec}\n"
        else:
            yield _below_imports(old, f"import {spec}")


def _below_imports(old: list[NodeStatement], text: str) -> Splice:
    above = [had for had in old if had.kind == "import"] or [had for had in old if had.kind == "header"]
    if not above:
        return old[0].lead, old[0].lead, f"{text}\n\n{old[0].indent}"
    end = after_remark(old[0].source, above[-1].end)
    gap = "\n" if above[-1].kind == "import" else "\n\n"
    return end, end, gap + above[-1].indent + text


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
