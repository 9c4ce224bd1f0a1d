"""Settles moved definitions and changed comments from the syntax tree, in languages whose code is not run."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING

from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import text_of_node
from hornet_pipeline.languages.syntax_keys import descendants, is_remark, key_of
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class _Rules:
    movable: str
    """Matches the types of the nodes that do nothing where they stand."""
    shares_names: bool = False
    """The files of a folder see each other's definitions, in any order. Elsewhere a definition must stay
    in its file, and between the same other statements: a macro or `private` holds for all that follows."""
    declares_first: bool = False
    """A function sees only those above it."""


_TYPES = "class|interface|enum|record|struct|method|constructor"
_RULES = {
    "Go": _Rules("(function|method|type|const)_declaration", shares_names=True),
    "Java": _Rules(f"({_TYPES})_declaration", shares_names=True),
    "C#": _Rules(f"({_TYPES})_declaration", shares_names=True),
    "Rust": _Rules("(function|struct|enum|union|trait|impl|const|static|type)_item|use_declaration"),
    "C": _Rules("function_definition", declares_first=True),
    "C++": _Rules("function_definition", declares_first=True),
    "Ruby": _Rules("(singleton_)?method"),
    "PHP": _Rules("function_definition|method_declaration"),
}
_HEADERS = ("package_clause", "package_declaration", "file_scoped_namespace_declaration")
_IMPORTS = ("import_declaration", "using_directive")
_GO_PLATFORM = re.compile(
    r"(_(aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|zos"
    r"|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm))+\.go$|(^|/)[_.][^/]*$"
)
_READS_COMMENTS = re.compile(r'import "C"|derive\([^)]*\b(Parser|Args|Subcommand|Display|JsonSchema)\b')


def settled(before: Tree, after: Tree, paths: list[str]) -> set[str]:
    """Those of the paths that do what they did, each alone or all of one language together."""
    found = set()
    moved: dict[str, dict[str, tuple[_File, _File]]] = {}
    for path in paths:
        language = language_of(path)
        if not isinstance(language, ParsedLanguage) or language.name not in _RULES:
            continue
        try:
            old, new = _File(language, before, path), _File(language, after, path)
        except (ValueError, RecursionError):
            continue
        if _are_alike([old], [new]):
            found.add(path)
        else:
            moved.setdefault(language.name, {})[path] = old, new
    for pairs in moved.values():
        if _are_alike([old for old, _ in pairs.values()], [new for _, new in pairs.values()]):
            found.update(pairs)
    return found


def _are_alike(old: list["_File"], new: list["_File"]) -> bool:
    facts = [Counter(fact for file in files for fact in file.facts) for files in (old, new)]
    imports = [{each for file in files for each in file.imports} for files in (old, new)]
    return facts[0] == facts[1] and imports[0] == imports[1]


class _File:
    def __init__(self, language: ParsedLanguage, tree: Tree, path: str) -> None:
        self._language, self._rules, self._path = language, _RULES[language.name], path
        text = (tree.read(path) or b"").decode()
        root = language.grammar.parse(text)
        is_link = tree.entry(path) and tree.read(path) is None
        if root.has_error or is_link or _READS_COMMENTS.search(text):
            raise ValueError(path)
        self._places = count()
        self.imports: set[str] = set()
        self.facts: list[object] = []
        """Each statement, with all that its meaning depends on."""
        if self._rules.shares_names:
            platform = _GO_PLATFORM.search(path)
            self._add_shared(root, (posixpath.dirname(path), platform[0] if platform else ""))
        elif tree.entry(path):
            self.facts.append((path, self._key(root)))

    def _add_shared(self, holder: "Node", home: tuple[str, ...]) -> None:
        """`home` is the folder, the package and the conditions under which the file is built."""
        for node, marks in _statements(holder):
            if node.type in _HEADERS:
                home += (marks + key_of(node),)
            elif node.type in _IMPORTS and not marks and not text_of_node(node).startswith("global"):
                specs = [each for each in descendants(node) if each.type == "import_spec"]
                self.imports.update(" ".join(text_of_node(each).split()) for each in specs or [node])
            elif node.type == "namespace_declaration" and (body := node.child_by_field_name("body")):
                inner = (*home, marks + str(self._language.name_of(node)))
                if any(child.type in _IMPORTS for child in body.children):  # they hold only in there
                    self.facts.append((self._path, inner, self._key(node), frozenset(self.imports)))
                else:
                    self._add_shared(body, inner)
            elif node.type not in ("{", "}", ";", "\n"):
                place = None
                if not self._is_movable(node) or re.match(r"func init\(|file\b", text_of_node(node)):
                    place = self._path, next(self._places)
                self.facts.append((place, home, marks + self._key(node), self._imports_for(node)))

    def _imports_for(self, node: "Node") -> frozenset[str]:
        """Those that name a word of it, and those that may bring any name."""
        words = _words(node)
        return frozenset(
            each
            for each in self.imports
            if re.match(r"using |[._] |.*\*", each) or words.intersection(re.findall(r"\w+", each))
        )

    def _is_movable(self, node: "Node") -> bool:
        return bool(re.fullmatch(self._rules.movable, node.type))

    def _key(self, node: "Node") -> str:
        """As `key_of`, but the same for any harmless order of the definitions in it."""
        is_code = self._language.kind_of(node) == "function" or node.type == "block"
        if is_code or not any(map(self._is_movable, descendants(node))):
            return key_of(node)
        statements = list(_statements(node))
        names = [
            self._language.name_of(child) if self._is_movable(child) else None for child, _ in statements
        ]
        fixed: list[str] = []
        movable = []
        for at, (child, marks) in enumerate(statements):
            key = marks + self._key(child)
            is_replaced = self._language.name == "Ruby" and names.count(names[at]) > 1
            if not self._is_movable(child) or is_replaced:
                fixed.append(key)
                continue
            seen = sorted(_words(child).intersection(names[:at])) if self._rules.declares_first else []
            if self._rules.declares_first and not re.fullmatch(r"[\w.]+", names[at] or ""):
                fixed.append(key)  # an operator is used without its name
            else:
                movable.append(f"{0 if self._rules.shares_names else len(fixed)} {seen} {key}")
        return f"{node.type}({' '.join(fixed)} | {' '.join(sorted(movable))})"


def _statements(holder: "Node") -> Iterator[tuple["Node", str]]:
    """Each with the attributes and directives that stand before it."""
    marks = ""
    for child in holder.children:
        if is_remark(child):
            continue
        if child.type.endswith(("comment", "attribute_item")) and child.next_sibling:
            marks += key_of(child)
        else:
            yield child, marks
            marks = ""


def _words(node: "Node") -> set[str]:
    return {text_of_node(each) for each in descendants(node) if each.type.endswith("identifier")}
