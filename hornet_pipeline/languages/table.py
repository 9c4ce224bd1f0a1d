"""The languages that Hornet knows. A new one needs a row, and a subclass only where the defaults fall short."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from hornet_pipeline.languages.base import Language, SyntaxProblem
from hornet_pipeline.languages.data_formats import Ini, Json, JsonLines, Notebook, Toml, Xml, Yaml
from hornet_pipeline.languages.grammar import Grammar, ParsedLanguage
from hornet_pipeline.languages.javascript import JavaScript
from hornet_pipeline.languages.python.language import Python
from hornet_pipeline.languages.shell import Shell
from hornet_pipeline.languages.splicing.nodes import Entries, entries_in, text_of_node
from hornet_pipeline.languages.text_formats import Css, Makefile, Markdown, RestructuredText

if TYPE_CHECKING:
    from tree_sitter import Node


_PREPROCESSED = re.compile(r"\b[A-Z][A-Z\d_]{2,}\b|\b__\w+|\bva_arg\b|^\s*#\s*(?:if|el|endif)", re.M)
_GO_HOLDERS = ("var_spec_list", "type_spec", "struct_type", "field_declaration_list", "interface_type")


class C(ParsedLanguage):
    """And C++. A name lies inside a declarator."""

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


class Go(ParsedLanguage):
    """A method stands apart from its type."""

    def name_of(self, node: "Node") -> str | None:
        name = super().name_of(node)
        receiver = node.child_by_field_name("receiver")
        owner = re.search(r"(\w+)(\[.*\])?\s*\)$", text_of_node(receiver)) if receiver else None
        return f"{owner[1]}.{name}" if owner else name

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        return all(part[:1].isupper() for part in name.split("."))

    def entries_of(self, statement: "Node") -> Entries | None:
        """A group of constants, variables or types, or the fields or methods of one type."""
        if statement.type not in ("const_declaration", "var_declaration", "type_declaration"):
            return None
        holder = statement
        while len(holder.named_children) == 1 or holder.type == "type_spec":
            inner = holder.named_children[-1]
            if inner.type not in _GO_HOLDERS:
                break
            holder = inner
        if holder.type == "type_spec":  # a new name for another type
            return None
        is_group = holder.type in (statement.type, "var_spec_list")
        return entries_in(holder, separator="", sort=statement.type if is_group else "")


class Rust(ParsedLanguage):
    """An `impl` block goes by the name of its type."""

    def name_of(self, node: "Node") -> str | None:
        implemented = node.child_by_field_name("type") if node.type == "impl_item" else None
        if implemented:
            return text_of_node(implemented).partition("<")[0]
        return super().name_of(node)

    def is_public(self, node: "Node", name: str, text: str) -> bool:
        holder = node.parent.parent if node.parent else None
        if holder and (holder.type == "trait_item" or holder.child_by_field_name("trait")):
            return True
        return text.startswith("pub ") or node.type == "enum_variant"


_JAVASCRIPT = Grammar(
    "tree_sitter_javascript:language",
    functions=("function_declaration", "generator_function_declaration", "method_definition"),
    types=("class_declaration",),
    values=("variable_declarator", "assignment_expression", "field_definition"),
)
_TYPESCRIPT = Grammar(
    "tree_sitter_typescript:language_typescript",
    functions=(*_JAVASCRIPT.functions, "method_signature", "abstract_method_signature"),
    types=(
        "class_declaration",
        "abstract_class_declaration",
        "interface_declaration",
        "enum_declaration",
        "internal_module",
    ),
    values=(
        "variable_declarator",
        "assignment_expression",
        "public_field_definition",
        "property_signature",
        "type_alias_declaration",
        "enum_assignment",
    ),
    lists=("enum_body",),
)
_C = Grammar(
    "tree_sitter_c:language",
    functions=("function_definition", "preproc_function_def"),
    types=("struct_specifier", "union_specifier", "enum_specifier"),
    values=("type_definition", "declaration", "field_declaration", "preproc_def", "enumerator"),
    lists=("enumerator_list",),
)
_CPP = replace(
    _C,
    loader="tree_sitter_cpp:language",
    types=(*_C.types, "class_specifier", "namespace_definition"),
    has_overloads=True,
)

LANGUAGES: tuple[Language, ...] = (
    Python(
        "Python",
        (".py", ".pyi", ".pyw"),
        "python",
        grammar=Grammar(
            "tree_sitter_python:language",
            functions=("function_definition",),
            types=("class_definition",),
            values=("assignment",),
            negation="not ",
            joins=(" or", " and"),
            null="None",
            empty_statement="pass",
        ),
    ),
    JavaScript("JavaScript", (".js", ".mjs", ".cjs", ".jsx"), "javascript", grammar=_JAVASCRIPT),
    JavaScript("TypeScript", (".ts", ".mts", ".cts"), grammar=_TYPESCRIPT),
    JavaScript("TSX", (".tsx",), grammar=replace(_TYPESCRIPT, loader="tree_sitter_typescript:language_tsx")),
    Go(
        "Go",
        (".go",),
        "go",
        grammar=Grammar(
            "tree_sitter_go:language",
            functions=("function_declaration", "method_declaration", "method_elem"),
            types=("type_spec", "type_alias"),
            values=("const_spec", "var_spec", "field_declaration"),
        ),
    ),
    Rust(
        "Rust",
        (".rs",),
        "rust",
        grammar=Grammar(
            "tree_sitter_rust:language",
            functions=("function_item", "function_signature_item", "macro_definition"),
            types=("struct_item", "enum_item", "union_item", "trait_item", "impl_item", "mod_item"),
            values=("const_item", "static_item", "type_item", "field_declaration", "enum_variant"),
            lists=("enum_variant_list", "field_declaration_list"),
        ),
    ),
    ParsedLanguage(
        "Java",
        (".java",),
        grammar=Grammar(
            "tree_sitter_java:language",
            functions=("method_declaration", "constructor_declaration"),
            types=("class_declaration", "interface_declaration", "enum_declaration", "record_declaration"),
            values=("variable_declarator", "enum_constant"),
            has_overloads=True,
            lists=("enum_body",),
            has_only_methods=True,
        ),
    ),
    C("C", (".c",), grammar=_C),
    # A header may be either, and the C++ grammar reads nearly all C.
    C("C++", (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".h"), grammar=_CPP),
    ParsedLanguage(
        "C#",
        (".cs",),
        grammar=Grammar(
            "tree_sitter_c_sharp:language",
            functions=("method_declaration", "constructor_declaration", "local_function_statement"),
            types=(
                "class_declaration",
                "struct_declaration",
                "interface_declaration",
                "enum_declaration",
                "record_declaration",
                "namespace_declaration",
            ),
            values=("property_declaration", "variable_declarator", "enum_member_declaration"),
            has_overloads=True,
            lists=("enum_member_declaration_list",),
            has_only_methods=True,
        ),
    ),
    ParsedLanguage(
        "Ruby",
        (".rb",),
        grammar=Grammar(
            "tree_sitter_ruby:language",
            functions=("method", "singleton_method"),
            types=("class", "module"),
            values=("assignment",),
        ),
    ),
    ParsedLanguage(
        "PHP",
        (".php",),
        grammar=Grammar(
            "tree_sitter_php:language_php",
            functions=("function_definition", "method_declaration"),
            types=("class_declaration", "interface_declaration", "trait_declaration", "enum_declaration"),
            values=("property_element", "enum_case"),
            opening="<?php",
        ),
    ),
    Shell("shell", (".sh", ".bash")),
)
_MAKEFILE = Makefile("Makefile", (".mk",))
_OTHER_FORMATS = (
    Json("JSON", (".json", ".jsonc")),
    JsonLines("JSON Lines", (".jsonl", ".ndjson")),
    Notebook("notebook", (".ipynb",)),
    Yaml("YAML", (".yaml", ".yml")),
    Toml("TOML", (".toml",)),
    Ini("INI", (".ini", ".cfg")),
    Xml("XML", (".xml", ".svg", ".xsd", ".csproj", ".props", ".plist")),
    Markdown("Markdown", (".md", ".markdown", ".mdx")),
    RestructuredText("reStructuredText", (".rst",)),
    Css("CSS", (".css", ".scss", ".less")),
    _MAKEFILE,
)
PLAIN_TEXT = Language()
_WITHOUT_SUFFIX = Shell(needs_shebang=True)
_BY_SUFFIX = {suffix: each for each in (*LANGUAGES, *_OTHER_FORMATS) for suffix in each.suffixes}
CODE_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)


def language_of(path: str) -> Language:
    name = path.rpartition("/")[2]
    if name in ("Makefile", "makefile", "GNUmakefile"):
        return _MAKEFILE
    _, dot, ending = name.rpartition(".")
    if not dot:
        return _WITHOUT_SUFFIX
    return _BY_SUFFIX.get(dot + ending, PLAIN_TEXT)


def is_code(path: str) -> bool:
    return path.endswith(CODE_SUFFIXES)
