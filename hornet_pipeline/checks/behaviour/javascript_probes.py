"""Copies of a JavaScript or TypeScript file that tell which steps run, and what functions are called with."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from hornet_pipeline.languages.javascript_steps import Step, is_directive
from hornet_pipeline.languages.splicing.nodes import first_line, last_line, text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_Edit = tuple[int, str, int, str]
"""A text to insert at one byte, and one to insert at a later byte."""
_UNCHECKED = "/* eslint-disable */\n// @ts-nocheck\n"
_SAMPLES: dict[str, list[Any]] = {
    "number": [("int", 1, ()), ("int", 0, ()), ("int", 3, ()), ("float", 1.5, ())],
    "string": [("str", "ab", ()), ("str", "", ())],
    "boolean": [("bool", True, ()), ("bool", False, ())],
    "null": [("none", None, ())],
    "undefined": [("name", "undefined", ())],
}


def tracing(source: bytes, numbers: dict[Step, int]) -> str:
    """V8's own coverage would count the statements that follow a call that throws."""
    return _edited(source, (_probe(step, number) for step, number in numbers.items() if step.is_in_function))


def recording(source: bytes, numbers: dict[Step, int]) -> str:
    """It goes through `process`, which even Jest hands to the code under test."""
    edits = []
    for step, number in numbers.items():
        if step.kind == "function":
            given = "arguments"
            if step.node.type == "arrow_function":
                given = f"[{', '.join(map(_as_expression, _parameters(step.node)))}]"
            edits.append(_on_entry(step.node, f"globalThis.process.hornetRecord?.({number}, {given})"))
    return re.sub(r"\A(#!.*\n)?", lambda shebang: shebang[0] + _UNCHECKED, _edited(source, edits))


def _edited(source: bytes, edits: Iterable[_Edit]) -> str:
    """An edit comes before those inside it."""
    insertions = []
    for order, (start, opening, end, closing) in enumerate(edits, 1):
        insertions += [(start, order, opening), (end, -order, closing)]
    pieces, done = [], 0
    for at, _, text in sorted(insertions):
        pieces += [source[done:at].decode(), text]
        done = at
    return "".join(pieces) + source[done:].decode()


def _probe(step: Step, number: int) -> _Edit:
    node, probe = step.node, f"__hornet({number})"
    if step.kind == "function":
        return _on_entry(node, f"__hornetEnter({number})")
    if step.kind == "case":
        colon = next(child for child in node.children if child.type == ":")
        return colon.end_byte, f"{probe};", colon.end_byte, ""
    # The last of several lines has not run if an earlier one throws, so then the probe comes afterwards.
    is_long = last_line(node) > first_line(node)
    if is_long and (step.kind == "branch" or node.type in ("return_statement", "throw_statement")):
        for value in [node] if step.kind == "branch" else node.named_children:
            if not value.is_extra:
                return value.start_byte, f" __hornet({number}, (", value.end_byte, "\n))"
    if step.kind == "branch":
        return node.start_byte, f"({probe}, ", node.end_byte, "\n)"
    is_listed = node.parent and node.parent.type in ("statement_block", "switch_case", "switch_default")
    opening, closing = ("", "") if is_listed else ("{", "\n}")
    if is_long and node.type in ("expression_statement", "lexical_declaration", "variable_declaration"):
        return node.start_byte, opening, node.end_byte, f"\n;{probe};{closing}"
    return node.start_byte, f"{opening}{probe};", node.end_byte, closing


def _on_entry(function: "Node", code: str) -> _Edit:
    body = function.child_by_field_name("body") or function
    if body.type != "statement_block":
        return body.start_byte, f"({code}, ", body.end_byte, "\n)"
    at = [body.children[0], *filter(is_directive, body.children)][-1].end_byte
    return at, f";{code};", at, ""


def _parameters(function: "Node") -> list["Node"]:
    listed = function.child_by_field_name("parameters")
    nodes = listed.named_children if listed else function.children_by_field_name("parameter")
    return [node for node in nodes if not node.is_extra and _as_expression(node) != "this"]


def _as_expression(pattern: "Node") -> str:
    """What would have given a parameter's variables their values."""
    if inner := pattern.child_by_field_name("pattern") or pattern.child_by_field_name("left"):
        return _as_expression(inner)
    if pattern.type in ("object_pattern", "array_pattern", "pair_pattern"):
        return "".join(_as_expression(child) for child in pattern.children if not child.is_extra)
    return text_of_node(pattern)


def parameters(function: "Node") -> Iterator[dict[str, object]]:
    """As the worker's `signatures` gives them. A name starts with its place, as nothing is passed by name."""
    for at, node in enumerate(_parameters(function)):
        name, annotation = _as_expression(node), node.child_by_field_name("type")
        default = node.child_by_field_name("value") or node.child_by_field_name("right")
        is_rest, samples = name.startswith("..."), _samples(annotation or default)
        yield {
            "name": "*" if is_rest else f"{at} {name}",
            "is_required": not (is_rest or default or node.type == "optional_parameter"),
            "by_name": not is_rest,
            "by_place": True,
            "samples": [item for sample in samples for item in sample[2]] if is_rest else samples,
        }


def _samples(node: "Node | None") -> list[Any]:
    """Of a type, or of the type of a literal."""
    if node is None:
        return []
    text, inner = text_of_node(node), [sample for child in node.named_children for sample in _samples(child)]
    if node.type == "string":
        return [("str", text[1:-1], ())]
    if node.type == "array_type" or text.startswith(("Array<", "ReadonlyArray<")):
        return [("list", None, inner)] if inner else []
    if node.type == "object_type":
        pairs = []
        for member in node.named_children:
            key, values = member.child_by_field_name("name"), _samples(member.child_by_field_name("type"))
            if key and values:
                pairs.append(("pair", None, (("str", text_of_node(key), ()), values[0])))
        return [("dict", None, pairs)]
    if re.fullmatch(r"type_(annotation|arguments)|(union|literal|readonly|parenthesized)_type", node.type):
        return inner
    return _SAMPLES.get("boolean" if text in ("true", "false") else node.type) or _SAMPLES.get(text, [])
