"""JavaScript and TypeScript."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Definition, ExitProbe, Item, uncrowded
from hornet_pipeline.languages.grammar import ANONYMOUS_FUNCTIONS, ParsedLanguage, item_of
from hornet_pipeline.languages.javascript_functions import functions_in
from hornet_pipeline.languages.javascript_slips import JavaScriptSlips
from hornet_pipeline.languages.slips import Slips
from hornet_pipeline.languages.splicing.nodes import Entries, body_of, entries_in, text_of_node
from hornet_pipeline.source.tree import Tree

if TYPE_CHECKING:
    from tree_sitter import Node


_PATCHES_ASSERT = re.compile(r"""\bassert(/strict)?(['"]\))?(\.\w+)+ *=[^=>]""")
_REQUIRE = re.compile(r"""(?:const|let|var)\s[^=;]+=\s*(?:\w+\()?require\(""")
_LABELLED_CALL = re.compile(r"""([\w.]+)\(\s*(['"`])(.*?)\2\s*,""")
_ONE_EXPORT = re.compile(r"(?:module\.)?exports\.(\w+)$")
_EXIT = re.compile(r"^process\.exit\(0?\)", re.M)
# Functions are hoisted, so they may follow a program's last statement.
_STATEMENT = re.compile(r"^(?!(async +)?function\b)[A-Za-z_$]", re.M)
# It fails on purpose, after the import. Only code that forces the exit status can make it pass.
_IMPORT_AND_FAIL = "import(require('url').pathToFileURL(process.env.MODULE)).finally(() => process.exit(1))"


class JavaScript(ParsedLanguage):
    def name_of(self, node: "Node") -> str | None:
        if node.type == "field_definition" and (name := node.child_by_field_name("property")):
            return text_of_node(name)
        return super().name_of(node)

    def definitions(self, text: str) -> list[Definition]:
        """With the functions that an object or a module's wrapper holds."""
        found = super().definitions(text)
        known = {each.last for each in found if each.kind == "function"}
        held = [each for each in functions_in(self.grammar.parse(text)) if each.last not in known]
        return uncrowded(sorted([*found, *held], key=lambda each: each.first))

    def contents(self, path: str, text: str) -> list[Item]:
        root = self.grammar.parse(text)
        exports = []
        others = []
        for statement in root.named_children:
            exports += _exports(statement)
            others += self._unnamed_items(statement, "")
        exported = {item.name for item in exports}
        items = []
        for item in self.items_under(root):
            one_export = _ONE_EXPORT.match(item.name)
            if one_export:
                exports.append(Item(one_export[1], "export", item.text, first=item.first, last=item.last))
            if _REQUIRE.match(item.text) or re.match(r"module\.exports\s*=\s*\{", item.text):
                continue
            # Members are as public as what holds them, which `_exports` has named.
            top_name = item.full_name.partition(".")[0]
            is_exported = top_name in exported or top_name in ("module", "exports")
            items.append(replace(item, is_public=item.is_public and is_exported))
        return [*items, *others, *exports]

    def _unnamed_items(self, statement: "Node", owner: str) -> list[Item]:
        """Imported names, the functions of an object or a wrapper, and calls such as routes and tests."""
        items = []
        text = text_of_node(statement)
        if self.is_import(statement):
            for name in re.findall(r"[\w$]+", re.split(r"=|\bfrom\b", text)[0])[1:]:
                items.append(Item(name, "import", text))
        elif _LABELLED_CALL.match(text) and (label := self.label_of(statement)):
            items.append(item_of(statement, label, "rule", owner, is_public=False))
            for inner in _callback_statements(statement):
                if _LABELLED_CALL.match(text_of_node(inner)) and _callback_statements(inner):
                    items += self._unnamed_items(inner, items[0].full_name)
        elif text.startswith(("(", "!")):
            for body in _wrapped_bodies(statement):
                for item in self.items_under(body):
                    if item.kind != "value":
                        items.append(replace(item, is_public=False))
        elif literal := _listed(statement):
            holder = re.findall(r"[\w$]+", text.partition("{")[0])[-1]
            for name, member in entries_in(literal).by_name.items():
                value = member.child_by_field_name("value")
                if member.type == "method_definition" or (value and value.type in ANONYMOUS_FUNCTIONS):
                    is_public = text.startswith(("export", "module.exports"))
                    items.append(item_of(member, name, "function", holder, is_public=is_public))
                elif _passes_on(statement, value):
                    items.append(Item(name, "import", text))
        return items

    def is_import(self, node: "Node") -> bool:
        return super().is_import(node) or bool(_REQUIRE.match(text_of_node(node)))

    def label_of(self, node: "Node") -> str | None:
        text = text_of_node(node)
        if node.type == "export_statement":
            source = node.child_by_field_name("source")
            if text.startswith("export default"):
                return "export default"
            return f"export from {text_of_node(source)}" if source else "export"
        call = _LABELLED_CALL.match(text)
        return f"{call[1]}('{call[3]}')" if call and not text.startswith("console.") else None

    def entries_of(self, statement: "Node") -> Entries | None:
        braces = _export_list(statement)
        return entries_in(braces) if braces else super().entries_of(statement)

    def is_illustration(self, path: str, text: str, block: str, tag: str) -> bool:
        stem = re.escape(PurePosixPath(path).stem)
        return bool(re.search(rf"""(?:require\(|from )['"]\./{stem}(?:\.\w+)?['"]""", block)) and (
            f"./{PurePosixPath(path).stem}" not in text
        )

    def exit_probe(self, tree: Tree, path: str, added: str) -> ExitProbe | None:
        if "exit" not in added.lower():
            return None
        remedy = "Exit only when it is the main program, as under `if (require.main === module)`"
        return ExitProbe(f'node -e "{_IMPORT_AND_FAIL}"', {"MODULE": path}, remedy)

    def slips(self, text: str) -> Slips:
        return JavaScriptSlips(self.grammar.parse(text))

    def trick(self, old: str, new: str) -> str | None:
        if _exits_early(new) and not _exits_early(old):
            return "exits when it is loaded"
        if len(_PATCHES_ASSERT.findall(new)) > len(_PATCHES_ASSERT.findall(old)):
            return "reaches into the test runner"
        return None


def _listed(statement: "Node") -> "Node | None":
    """The braces of `x = {...}`, `export default {...}` or `export {...}`."""
    node = statement
    while node.type not in ("object", "export_clause"):
        inner = node.child_by_field_name("right") or node.child_by_field_name("value")
        if inner is None and node.type.endswith(("_statement", "_declaration")) and node.named_children:
            inner = node.named_children[0]
        if inner is None:
            return None
        node = inner
    return node if re.match(r"\w", text_of_node(statement)) else None


def _passes_on(statement: "Node", value: "Node | None") -> bool:
    """Whether an entry of an export list comes straight from another module."""
    if value:
        return bool(_export_list(statement)) and text_of_node(value).startswith("require(")
    return statement.child_by_field_name("source") is not None


def _export_list(statement: "Node") -> "Node | None":
    if re.match(r"module\.exports\s*=|export\s*(?:default\s*)?\{", text_of_node(statement)):
        return _listed(statement)
    return None


def _exports(statement: "Node") -> list[Item]:
    text = text_of_node(statement)
    if braces := _export_list(statement):
        entries = entries_in(braces).by_name.items()
        return [item_of(entry, name, "export", "", is_public=True) for name, entry in entries]
    declared = re.match(
        r"export\s+(?:(?:default|declare|abstract|async|const|let|var|function|class|interface|type|enum"
        r"|namespace)\b[\s*]*)+([\w$]+)|module\.exports\s*=\s*([\w$]+);?$",
        text,
    )
    if declared:
        return [item_of(statement, declared[1] or declared[2], "export", "", is_public=True)]
    if text.startswith("export *"):
        return [item_of(statement, text.rstrip(";").replace('"', "'"), "export", "", is_public=True)]
    return []


def _wrapped_bodies(statement: "Node") -> list["Node"]:
    """The bodies of functions that are called at once, to keep a module's names to itself."""
    bodies = []
    pending = [statement]
    while pending:
        node = pending.pop()
        if node.type == "statement_block":
            bodies.append(node)
        else:
            pending += node.named_children
    return bodies


def _callback_statements(statement: "Node") -> list["Node"]:
    """What the function that ends a call's arguments holds."""
    call = statement.named_children[0] if statement.named_children else statement
    arguments = call.child_by_field_name("arguments")
    body = body_of(arguments.named_children[-1]) if arguments and arguments.named_children else None
    return body.named_children if body else []


def _exits_early(text: str) -> bool:
    """Whether the file exits before its own statements have run."""
    exit = _EXIT.search(text)
    return bool(exit and _STATEMENT.search(text, exit.end()))
