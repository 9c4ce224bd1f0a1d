"""Starting the reply for the model, up to the end of a docstring that it would only type again.

A server reads tokens several times faster than it writes them. But a started reply can neither change
the signature nor ask for anything, so this is for the plain case only: one function's body is the work.
"""

import re

from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.context.selection import PromptFiles
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import indent_of

_NEEDS_MORE = re.compile(r"\b(Name|Import|ModuleNotFound|Attribute)Error|\b(positional|keyword) argument")
AFTER_THE_CODE = ("\n```", "\n#", "\nprint(", "\nassert ", "\nif __name__", "\ndef test")
"""Several samples cannot be stopped one by one from here, and would go on to try the function out."""
_BEYOND_THE_BODY = re.compile(
    r"\b(add|creat|new|remov|renam|delet|drop|mov|split|merg|inlin|extract|convert|import|document|comment"
    r"|param|argument|keyword|option|default|signature|annotat|hint|typ(e|ing)|async|decorat)"
    r"|\w\("  # a call of some other function
    r"|\b(?<!its )(?<!to the )(?<!in the )(?<!as the )docstring",
    re.IGNORECASE,
)
_LOOP_CHARS = 500
_COPY_CHARS = 240


def prefill_for(files: PromptFiles, wording: str, failure: str) -> Block | None:
    """The head of the one function that `wording` names, when the one permitted file is in full view."""
    if len(files.editable) != 1 or files.new or files.unshown or lacks_a_name(failure):
        return None
    block = files.editable[0]
    if block.lines or block.fence != "```":
        return None
    name = function_named(block, wording)
    head = name and language_of(block.path).function_head(block.text, name)
    return Block(block.path, head) if head else None


def opening_of(head: Block) -> str:
    """It runs on to the body's indent. Some tokenizers write a docstring's end and its line end as one token."""
    docstring_end = head.text.rpartition("\n")[2]
    return render("prompts/opening.j2", block=head) + "\n" + leading_indent(docstring_end)


def leading_indent(line: str) -> str:
    """All but the last character, which a model writes as part of the first word.

    After a bare line break it would expect a line that is not indented, and so the end of the function.
    """
    return indent_of(line)[:-1]


def function_named(block: Block, wording: str) -> str | None:
    """The one definition that the words are about, unless they may ask for more than its body."""
    wording = wording.replace(block.path, "")
    words = set(re.findall(r"\b\w+\b(?!\.py\b)", wording))
    named = [each.name for each in language_of(block.path).definitions(block.text) if each.name in words]
    if len(named) != 1 or _BEYOND_THE_BODY.search(re.sub(rf"\b{named[0]}\b", "", wording)):
        return None
    return named[0]


def lacks_a_name(failure: str) -> bool:
    """Whether the remedy may be an import, another signature, or a look at other code."""
    return bool(_NEEDS_MORE.search(failure))


def is_over(opening: str, reply: str) -> bool:
    """Whether a started reply has closed its block, or goes round in circles."""
    written = reply.removeprefix(opening)
    return written != reply and (_has_closed(written) or _loops(written))


def with_its_block_closed(opening: str, reply: str) -> str:
    """For a started reply that the server has stopped before its fence."""
    written = reply.removeprefix(opening)
    return reply if written == reply or _has_closed(written) else f"{reply.rstrip()}\n```"


def without_unused_indent(opening: str, reply: str) -> str:
    """The opening ends in an indent, after which the model may have left the line blank."""
    if reply.startswith(opening + "\n") and opening.endswith((" ", "\t")):
        return opening.rstrip() + reply.removeprefix(opening)
    return reply


def is_a_copy(read_only: list[Block], reply: str) -> bool:
    """Whether the reply's first block, still open, only types out code that may not change.

    A reply that names another file may be moving code there.
    """
    above, fence, block = reply.partition("```")
    code = block.partition("\n")[2].strip()
    if not fence or "```" in code or len(code) < _COPY_CHARS:
        return False
    return any(code in shown.text and (shown.path in above or not above.strip()) for shown in read_only)


def _has_closed(written: str) -> bool:
    code, fence, _ = written.partition("\n```")
    return bool(fence) and not (code.count('"""') % 2 or code.count("'''") % 2)


def _loops(written: str) -> bool:
    """Numbers count as alike, as a loop often counts upwards."""
    tail = re.sub(r"\d+", "0", written)[-_LOOP_CHARS:]
    periods = range(1, _LOOP_CHARS // 3) if len(tail) == _LOOP_CHARS else ()
    return any(tail[period:] == tail[:-period] for period in periods)
