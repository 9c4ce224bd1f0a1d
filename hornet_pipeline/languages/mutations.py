"""Small edits that ought to make some check fail, in every language that has a grammar.

An edit that cannot change behaviour would be reported as a weak spot for ever, so those that often
cannot are never made: messages, logging, annotations, tuning numbers, and the boundary of a clamp.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, TypeVar

from hornet_pipeline.languages.grammar import Grammar, ParsedLanguage
from hornet_pipeline.languages.splicing.nodes import text_of_node
from hornet_pipeline.languages.table import language_of

if TYPE_CHECKING:
    from tree_sitter import Node

_SWAPS = {
    "+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "**": "*",
    "<<": ">>", ">>": "<<", "&": "|", "|": "&", "^": "&",
    "and": "or", "or": "and", "&&": "||", "||": "&&",
    "==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": "<=", "<=": "<", ">": ">=", ">=": ">",
    "is": "is not", "is not": "is", "in": "not in", "not in": "in",
}  # fmt: skip
# `n + 0` is `n - 0`.
_NEUTRAL = ("+0", "-0", "<<0", ">>0", "/1", "//1", "**1")
_BOUNDARIES = ("<", "<=", ">", ">=")
_COMPARISONS = (*_BOUNDARIES, "==", "!=", "===", "!==", "is", "is not", "in", "not in")
_NEGATIONS = ("not", "!", "-")
_OPPOSITE_CALLS = {"min": "max", "max": "min", "any": "all", "all": "any"}
_OPPOSITE_TRUTHS = {"True": "False", "False": "True", "true": "false", "false": "true"}
_LOGGING = re.compile(r"debug|info|warn|warning|error|exception|critical|sleep")
_TUNING = re.compile(r"timeout|size|buffer|workers|help|description|prog|metavar|flush|encoding|^__", re.I)
_FIRST_RESULT = re.compile(r"\{?\s*(?:return |[^=\n]+ = )?-?([^;\n}]*)")

# The grammars name their nodes alike, though not the same.
_OPERATION = re.compile(r"binary|assignment|(?:boolean|comparison)_operator")
_NUMBER = re.compile(r"(?:\w+_)?(?:int|integer|float|floating_point|real|number)(?:_literal)?")
_STRING = re.compile(r"(?:\w+_)?string(?:_literal)?")
_CHOICES = (
    "if",
    "if_statement",
    "if_expression",
    "elif_clause",
    "conditional_expression",
    "ternary_expression",
)
_STATEMENTS_WITH_EFFECT = ("raise_statement", "delete_statement")
_NOT_BEHAVIOUR = ("annotation", "assert_statement", "attribute_item", "decorator", "type", "type_annotation")

_Edit = tuple["Node", str]
_Thing = TypeVar("_Thing")


@dataclass(frozen=True)
class Mutation:
    path: str
    line: int
    before: str
    """Whole lines, from `line` on."""
    after: str

    @property
    def span(self) -> range:
        return range(self.line, self.line + self.before.count("\n") + 1)

    def applied_to(self, lines: Sequence[str]) -> list[str]:
        return [*lines[: self.line - 1], self.after, *lines[self.span.stop - 1 :]]


def mutations(path: str, text: str, lines: Sequence[int]) -> list[list[Mutation]]:
    """For each of these lines, the mutations that touch it and no earlier one. Some may not compile."""
    language = language_of(path)
    if not lines or not isinstance(language, ParsedLanguage):
        return []
    data = text.encode(errors="replace")
    by_line: dict[int, list[Mutation]] = {line: [] for line in lines}
    for node, replacement in _edits(language, text, range(min(lines), max(lines) + 1)):
        line = next((line for line in _lines_of(node) if line in by_line), None)
        if line:
            head = data[data.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte].decode()
            tail = data[node.end_byte :].partition(b"\n")[0].decode()
            before, after = head + text_of_node(node) + tail, head + replacement + tail
            by_line[line].append(Mutation(path, _lines_of(node).start, before, after))
    return [list(dict.fromkeys(found)) for found in by_line.values()]


def in_turns(groups: Iterable[Iterable[_Thing]]) -> Iterator[_Thing]:
    """Every group's first comes before any group's second, so that a short list still goes round."""
    for turn in zip_longest(*groups):
        yield from (each for each in turn if each is not None)


def _edits(language: ParsedLanguage, text: str, lines: range) -> Iterator[_Edit]:
    """Outermost first. A result that is taken away comes last, since the weakest test notices it."""
    grammar = language.grammar
    pending = [grammar.parse(text)]
    spared: set[Node] = set()
    results = []
    for node in pending:
        own_lines = _lines_of(node)
        if own_lines.stop <= lines.start or lines.stop <= own_lines.start:
            continue
        if language.is_import(node) or _is_incidental(node):
            continue
        if node.type in _CHOICES and (test := _test_of(node)):
            is_clamp = _is_clamp(node, test)
            if is_clamp:
                spared.update((test, *test.children))
            if is_clamp or not _has_operator(test, (*_COMPARISONS, *_NEGATIONS)):
                yield test, f"{grammar.negation}({text_of_node(test)})"
        if node not in spared:
            yield from _own_edits(grammar, node)
        if node.type == "return_statement" and grammar.null:
            results += [value for value in node.named_children[:1] if not _is_truth_or_literal(value)]
        if node.type != "raise_statement" and not _is_literal(node):
            pending += node.named_children
    for value in results:
        yield value, grammar.null


def _own_edits(grammar: Grammar, node: "Node") -> Iterator[_Edit]:
    if _is_literal(node):
        if other := _other_literal(node):
            yield node, other
    elif _OPERATION.search(node.type):
        yield from _swapped_operators(node)
    elif node.child_count == 2 and node.children[0].type in _NEGATIONS:
        if not _is_literal(node.children[1]):
            yield node, text_of_node(node.children[1])
    elif (callee := _callee(node)) and text_of_node(callee) in _OPPOSITE_CALLS:
        yield callee, _OPPOSITE_CALLS[text_of_node(callee)]
    elif grammar.empty_statement and _only_has_effect(node):
        yield node, grammar.empty_statement


def _swapped_operators(operation: "Node") -> Iterator[_Edit]:
    for operator, right in zip(operation.children[1:], operation.children[2:], strict=False):
        sign, assigns = operator.type, ""
        if sign not in _SWAPS:
            sign, assigns = sign.removesuffix("="), "="
        if sign in _SWAPS and sign + text_of_node(right) not in _NEUTRAL:
            yield operator, _SWAPS[sign] + assigns


def _other_literal(literal: "Node") -> str | None:
    text = text_of_node(literal)
    if _STRING.fullmatch(literal.type):
        return re.sub(r"""("{3}|'{3}|["'`])""", r"\1XX", text, count=1)
    if text in _OPPOSITE_TRUTHS:
        return _OPPOSITE_TRUTHS[text]
    try:
        number = float(text) if "." in text else int(text, 0)
    except ValueError:  # it has a type's suffix, or an exponent
        return None
    return repr(number + 1) if abs(number) < 1e15 else "0"


def _is_incidental(node: "Node") -> bool:
    if node.type == "expression_statement" and node.named_child_count == 1:
        inner = node.named_children[0]
        return _is_literal(inner) or _is_incidental(inner)
    if callee := _callee(node):
        # One more character to strip is seldom a change.
        strips = re.fullmatch(r"\w+\.[lr]?strip", text_of_node(callee.parent or callee))
        return bool(strips or _LOGGING.fullmatch(text_of_node(callee)))
    if node.type in ("keyword_argument", "assignment") and node.children[0].type == "identifier":
        return bool(_TUNING.search(text_of_node(node.children[0])))
    if node.type == "comparison_operator":
        return text_of_node(node.children[0]) == "__name__"
    if node.type == "string":
        return "f" in text_of_node(node.children[0]).lower()
    if node.type == "argument_list" and node.parent:
        return node.parent.type == "class_definition"
    return node.type in _NOT_BEHAVIOUR


def _is_clamp(choice: "Node", test: "Node") -> bool:
    """As in `if x < low: return low`, where both branches agree at the boundary."""
    branch = choice.child_by_field_name("consequence") or choice.named_children[0]
    result = _FIRST_RESULT.match(text_of_node(branch))
    operands = [text_of_node(operand) for operand in test.named_children]
    return bool(_has_operator(test, _BOUNDARIES) and result and result[1].strip() in operands)


def _test_of(choice: "Node") -> "Node | None":
    test = choice.child_by_field_name("condition")
    if test is None and choice.type == "conditional_expression":  # Python's `a if test else b`
        test = choice.named_children[1]
    while test and test.type in ("parenthesized_expression", "condition_clause") and test.named_children:
        test = test.named_children[-1]
    return test


def _callee(node: "Node") -> "Node | None":
    """The last name of what a call calls."""
    if node.child_by_field_name("arguments") is None:
        return None
    callee = next(filter(None, map(node.child_by_field_name, ("function", "method", "name"))), None)
    if callee and callee.type in (
        "attribute",
        "field_expression",
        "member_expression",
        "selector_expression",
    ):
        return callee.named_children[-1]
    return callee


def _has_operator(node: "Node", signs: tuple[str, ...]) -> bool:
    return any(child.type in signs for child in node.children)


def _only_has_effect(node: "Node") -> bool:
    if node.type == "expression_statement":
        return node.children[0].type in ("call", "await")
    return node.type in _STATEMENTS_WITH_EFFECT


def _is_literal(node: "Node") -> bool:
    if node.type in ("true", "false", "boolean", "boolean_literal", "none"):
        return True
    return node.type != "concatenated_string" and bool(
        _NUMBER.fullmatch(node.type) or _STRING.fullmatch(node.type)
    )


def _is_truth_or_literal(value: "Node") -> bool:
    """None is as false as False, so a truth value is left to the other edits."""
    if value.type == "parenthesized_expression":
        return all(map(_is_truth_or_literal, value.named_children))
    if value.type in ("comment", "comparison_operator", "boolean_operator"):
        return True
    return _is_literal(value) and not _is_incidental(value)


def _lines_of(node: "Node") -> range:
    (first, _), (last, _) = node.start_point, node.end_point
    return range(first + 1, last + 2)
