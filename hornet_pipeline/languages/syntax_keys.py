"""Texts that are equal for two tree-sitter nodes only if they say the same, whatever their comments and layout."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from hornet_pipeline.languages.splicing.nodes import text_of_node

if TYPE_CHECKING:
    from tree_sitter import Node

_DIRECTIVE = re.compile(
    r"\A(//go:|// ?\+build|//export |//line |#!)"
    r"|\b(frozen_string_literal|(en)?coding|shareable_constant_value):|@jsx|@[A-Z][\w\\]*\("
)
"""Comments that a compiler or a framework acts on."""
_VERBATIM = re.compile(r"string|heredoc|regex|char|subshell")


def is_remark(node: "Node") -> bool:
    return node.type.endswith("comment") and not _DIRECTIVE.search(text_of_node(node))


def key_of(node: "Node") -> str:
    if not node.children or _VERBATIM.search(node.type) or _has_unlisted_text(node):
        return repr(text_of_node(node))
    return f"{node.type}({' '.join(key_of(child) for child in node.children if not is_remark(child))})"


def _has_unlisted_text(node: "Node") -> bool:
    """A grammar may hide some tokens."""
    text, start = node.text or b"", node.start_byte
    ends = [start, *(child.end_byte for child in node.children)]
    starts = [*(child.start_byte for child in node.children), node.end_byte]
    return any(text[end - start : to - start].strip() for end, to in zip(ends, starts, strict=True))


def descendants(node: "Node") -> Iterator["Node"]:
    """With itself, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)
