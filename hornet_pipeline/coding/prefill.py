"""Starting the reply for the model, up to the end of a docstring that it would only type again.

A server reads tokens several times faster than it writes them. But a started reply can neither change
the signature nor ask for anything, so this is for the plain case only: one function's body is the work.
"""

import ast
import re

from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.context.selection import PromptFiles
from hornet_pipeline.languages.python.outline import DefinitionNode, Piece, outline
from hornet_pipeline.source.text import split_lines

WORTHWHILE = 120
"""Characters of signature and docstring."""
_BEYOND_THE_BODY = re.compile(
    r"\b(add|creat|new|remov|renam|delet|drop|mov|split|merg|inlin|extract|convert|import|document|comment"
    r"|param|argument|keyword|option|default|signature|annotat|hint|typ(e|ing)|async|decorat)"
    r"|\w\("  # a call of some other function
    r"|\b(?<!its )(?<!to the )(?<!in the )(?<!as the )docstring",
    re.IGNORECASE,
)
_NEEDS_MORE = re.compile(r"\b(Name|Import|ModuleNotFound|Attribute)Error|\b(positional|keyword) argument")
_NO_CODE = re.compile(r"(pass|\.\.\.)$|raise NotImplementedError\b")
_LOOP_CHARS = 500


def prefill_for(prompt_files: PromptFiles, wording: str, failure: str) -> Block | None:
    """The head of the one function that `wording` names, when the one permitted file is in full view."""
    if len(prompt_files.editable) != 1 or prompt_files.new or prompt_files.unshown or lacks_a_name(failure):
        return None
    block = prompt_files.editable[0]
    if block.lines or block.language != "python" or block.fence != "```":
        return None
    named = _named(block.text, wording)
    if len(named) != 1 or not isinstance(node := named[0].node, ast.FunctionDef | ast.AsyncFunctionDef):
        return None
    rest = re.sub(rf"\b{node.name}\b", "", wording.replace(block.path, ""))
    if ast.get_docstring(node) is None or _BEYOND_THE_BODY.search(rest):
        return None
    docstring, *body = node.body
    if body and body[0].lineno == docstring.end_lineno:
        return None
    text = "\n".join(split_lines(block.text)[named[0].start : docstring.end_lineno]).rstrip()
    if len(text) < WORTHWHILE or docstring.lineno == node.lineno:
        return None
    return Block(block.path, text)


def beside_the_opening(block: Block, wording: str) -> Block:
    """The file as a started request shows it: without the docstring, which the reply holds.

    A stub is left out whole, since a small model that has seen one tends to write it again.
    """
    piece, lines = _named(block.text, wording)[0], split_lines(block.text)
    assert isinstance(piece.node, DefinitionNode)
    first, last = piece.node.body[0].lineno - 1, piece.node.body[0].end_lineno
    if is_stub(block.text, wording):
        first, last = piece.start, piece.node.end_lineno
    return Block(block.path, "\n".join([*lines[:first], *lines[last:]]).strip("\n"))


def lacks_a_name(failure: str) -> bool:
    """Whether the remedy may be an import, another signature, or a look at other code."""
    return bool(_NEEDS_MORE.search(failure))


def is_stub(text: str, wording: str) -> bool:
    """Whether what `wording` names has a docstring and no code yet."""
    bodies = [
        piece.node.body[1:] for piece in _named(text, wording) if isinstance(piece.node, DefinitionNode)
    ]
    return bool(bodies) and all(_NO_CODE.match(ast.unparse(node)) for body in bodies for node in body)


def _named(text: str, wording: str) -> list[Piece]:
    words = set(re.findall(r"\b\w+\b(?!\.py\b)", wording))
    return [piece for piece in outline(text) or () if piece.name in words]


def is_over(opening: str, reply: str) -> bool:
    """Whether a started reply has closed its block, or goes round in circles."""
    written = reply.removeprefix(opening)
    return written != reply and (_has_closed(written) or _loops(written))


def _has_closed(written: str) -> bool:
    code, fence, _ = written.partition("\n```")
    return bool(fence) and not (code.count('"""') % 2 or code.count("'''") % 2)


def _loops(written: str) -> bool:
    """Numbers count as alike, as a loop often counts upwards."""
    tail = re.sub(r"\d+", "0", written)[-_LOOP_CHARS:]
    periods = range(1, _LOOP_CHARS // 3) if len(tail) == _LOOP_CHARS else ()
    return any(tail[period:] == tail[:-period] for period in periods)
