"""The languages that Hornet knows. A new one needs a row, and a subclass only where the defaults fall short."""

from dataclasses import replace

from hornet_pipeline.languages.base import Language
from hornet_pipeline.languages.c import C
from hornet_pipeline.languages.go import Go
from hornet_pipeline.languages.grammar import Grammar, ParsedLanguage
from hornet_pipeline.languages.javascript import JavaScript
from hornet_pipeline.languages.python.language import Python
from hornet_pipeline.languages.rust import Rust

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
    ),
)
_C = Grammar(
    "tree_sitter_c:language",
    functions=("function_definition", "preproc_function_def"),
    types=("struct_specifier", "union_specifier", "enum_specifier"),
    values=("type_definition", "declaration", "field_declaration", "preproc_def"),
)
_CPP = replace(
    _C, loader="tree_sitter_cpp:language", types=(*_C.types, "class_specifier", "namespace_definition")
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
            functions=("function_declaration", "method_declaration"),
            types=("type_spec", "type_alias"),
            values=("const_spec", "var_spec"),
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
            values=("const_item", "static_item", "type_item"),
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
        ),
    ),
    Language("shell", (".sh",)),
)
PLAIN_TEXT = Language()
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
CODE_SUFFIXES = tuple(_BY_SUFFIX)


def language_of(path: str) -> Language:
    _, dot, ending = path.rpartition(".")
    return _BY_SUFFIX.get(dot + ending, PLAIN_TEXT)


def is_code(path: str) -> bool:
    return path.endswith(CODE_SUFFIXES)
