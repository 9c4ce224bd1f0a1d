"""JavaScript or TypeScript as the steps that it takes when it runs: functions, statements, cases and branches."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from hornet_pipeline.languages.splicing.nodes import text_of_node
from hornet_pipeline.languages.syntax_keys import is_remark

if TYPE_CHECKING:
    from tree_sitter import Node

StepKind = Literal["top", "function", "statement", "case", "branch"]
FUNCTIONS = frozenset({
    "arrow_function", "function_declaration", "function_expression", "generator_function",
    "generator_function_declaration", "method_definition",
})  # fmt: skip
_TYPES = frozenset({
    "abstract_method_signature", "ambient_declaration", "asserts_annotation", "function_signature",
    "implements_clause", "index_signature", "interface_declaration", "method_signature", "override_modifier",
    "type_alias_declaration", "type_annotation", "type_arguments", "type_parameters", "type_predicate_annotation",
})  # fmt: skip
_WRAPPERS = ("as_expression", "satisfies_expression", "non_null_expression", "parenthesized_expression")
_BODY_HOLDERS = ("if_statement", "for_statement", "for_in_statement", "while_statement", "do_statement")
_SHORT_CIRCUITS = ("&&", "||", "??", "&&=", "||=", "??=")
_DEFAULTS = re.compile(r"(object_)?assignment_pattern\.right|(\w+_parameter|\w*field_definition)\.value")


@dataclass(eq=False)
class Step:
    kind: StepKind
    node: "Node"
    place: str
    """The way to it from its top-level statement, so that a step in another branch is another step."""
    is_in_function: bool
    key: str = ""
    """Its code, without types, comments, layout and the steps inside it."""
    words: set[str] = field(default_factory=set)
    """The names of variables, and of properties after a dot."""
    literals: list[object] = field(default_factory=list)


def is_erased(node: "Node") -> bool:
    """Whether nothing of it is left when the code runs."""
    if node.type in ("import_statement", "export_statement", "import_specifier", "export_specifier"):
        return any(child.type == "type" or child.type in _TYPES for child in node.children)
    if node.type in ("accessibility_modifier", "readonly", "?", "!") and node.parent:
        # On a constructor's parameter, a modifier makes a field.
        is_field = node.parent.type in ("public_field_definition", "method_definition")
        return is_field or (node.type == "?" and node.parent.type == "optional_parameter")
    return node.type in _TYPES or is_remark(node)


def unwrapped(node: "Node") -> "Node":
    """Brackets stay where they may end an optional chain."""
    while node.type in _WRAPPERS:
        inner = next(child for child in node.named_children if child.type != "comment")
        if node.type == "parenthesized_expression" and "?." in text_of_node(inner):
            break
        node = inner
    return node


def is_directive(node: "Node") -> bool:
    return node.type == "expression_statement" and node.children[0].type == "string"


class Steps:
    def __init__(self, statement: "Node", keeps_types: bool) -> None:
        self._keeps_types = keeps_types
        self.all: list[Step] = []
        """In the order of the text. The first is the top-level statement itself."""
        self._add("top", statement, "", False)

    def _add(self, kind: StepKind, node: "Node", place: str, is_in_function: bool) -> str:
        step = Step(kind, node, place, is_in_function or kind == "function")
        self.all.append(step)
        step.key = self._parts(node, step, place) if kind == "function" else self._key(node, step, place)
        return "_"

    def _key(self, node: "Node", step: Step, place: str) -> str:
        node = unwrapped(node)
        if node.type in FUNCTIONS:
            return self._add("function", node, place, True)
        if node.type == "string" or not node.children:
            return _leaf(node, step)
        return self._parts(node, step, place)

    def _parts(self, node: "Node", step: Step, place: str) -> str:
        keys = []
        has_holes = re.search(
            r"[\[,] ,", " ".join(each.type for each in node.children if not is_remark(each))
        )
        for at, child in enumerate(node.children):
            is_layout = child.type == ";" or (child.type == "," and not has_holes)
            if is_layout or (is_remark(child) if self._keeps_types else is_erased(child)):
                continue
            role = node.field_name_for_child(at) or ""
            inner = f"{place}/{role}" if role else place
            if kind := _kind_of(child, role, node):
                keys.append(role + self._add(kind, child, inner, step.is_in_function))
            elif child.type != "class_heritage" or not child.named_children[0].type.startswith("implements"):
                keys.append(role + self._key(child, step, inner))
        return f"{node.type.replace('optional_parameter', 'required_parameter')}({' '.join(keys)})"


def _kind_of(node: "Node", role: str, parent: "Node") -> StepKind | None:
    if node.type in ("switch_case", "switch_default"):
        return "case"
    if not node.is_named or node.type in ("statement_block", "comment") or is_directive(node):
        return None
    is_body = role in ("body", "consequence") and parent.type in (
        *_BODY_HOLDERS,
        "switch_case",
        "switch_default",
    )
    if is_body or parent.type in ("statement_block", "else_clause"):
        return None if node.type in FUNCTIONS else "statement"
    operator = parent.child_by_field_name("operator")
    is_conditional = role == "right" and operator is not None and operator.type in _SHORT_CIRCUITS
    is_arm = parent.type == "ternary_expression" and role != "condition"
    is_result = parent.type == "arrow_function" and role == "body"
    return (
        "branch"
        if is_conditional or is_arm or is_result or _DEFAULTS.match(f"{parent.type}.{role}")
        else None
    )


def _leaf(node: "Node", step: Step) -> str:
    text = text_of_node(node)
    if node.type == "string":
        text = text[1:-1]
    if node.type in ("string", "string_fragment", "regex_pattern") or "property_identifier" in node.type:
        step.literals.append(text)
    elif node.type == "number" and re.fullmatch(r"\d{1,15}(\.\d+)?", text):
        step.literals.append(float(text) if "." in text else int(text))
    if node.type == "property_identifier":
        step.words.add(f".{text}")
    elif "identifier" in node.type or node.type == "import":
        step.words.add(text)
    return f"{node.type}{text!r}"
