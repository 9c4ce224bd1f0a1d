"""The text protocol: paths, fenced blocks and request lines, among whatever else the model says."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from hornet_pipeline.edits.actions import Action, Delete, Edit, EditContext, Patch, Replace, Step, Write
from hornet_pipeline.edits.protocols import diff_blocks, diffs, fences
from hornet_pipeline.edits.protocols.blocks import (
    Block,
    block_at,
    by_file,
    has_sections_for,
    is_name,
    is_quotation,
    label_in,
    target_of,
)
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.reply_paths import allowed, as_path, known, meant, mentions, permitted, tidy
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import join_lines, split_lines

_MAX_BLOCKS = 1000

_REQUEST = re.compile(
    r"\s*+(?:[-*>] |\d+[.)] )?([*`]*+)(READ|FIND|LIST|RUN|ASK|REQUEST|DELETE)(\**:?\**)(?:\s+(.*))?$"
)
_LATE_FENCE = re.compile(r"(?<=[^`\s]) ?(```+[\w+]+)$")
_STRAY_MARKER = re.compile(r"<{5,9} ?\w|>{5,9} ?\w|<(?:search|old_str(?:ing)?)>")


def read_text(text: str, context: EditContext) -> list[Step]:
    parts = list(_parts(split_lines(text), context))
    taken = [part.path for part in parts if isinstance(part, Patch)]
    blocks = [(at, part) for at, part in enumerate(parts) if isinstance(part, Block)]
    edits = [[] if isinstance(part, Block) else [part] for part in parts]
    # Blocks with a path go first, so that an example beside one is never taken for the edit.
    blocks.sort(key=lambda pair: (not pair[1].name, is_quotation(pair[1], context)))
    for at, block in blocks:
        if path := target_of(block, taken, context):
            edits[at] += edits_for(path, block.lines, context)
            taken.append(path)
    return list(dict.fromkeys(chain.from_iterable(edits)))


def edits_for(path: str, lines: list[str], context: EditContext) -> list[Edit]:
    if not has_sections_for(path, lines, context):
        return [Write(path, join_lines(lines))]
    return [Replace(path, *section) for section in fences.sections(lines, context.text(path))]


def tool_use(tool: Any, argument: str, context: EditContext) -> ToolUse | None:
    argument = argument.strip()
    if tool in ("READ", "LIST"):
        name, span = re.findall(r"(?s)^(.*?)(:\d+(?:-\d*)?)?$", tidy(argument))[0]
        name = tidy(name)
        if not name and tool == "LIST":
            name = "."
        argument = (known(name, context) or name) + span
    else:
        argument = _unquoted(tool, argument)
    return ToolUse(tool, argument) if argument else None


def _unquoted(tool: str, argument: str) -> str:
    """A command loses only backticks, since its other quotes are the shell's."""
    quoted = re.fullmatch(r"""`([^`]+)`|"([^"]+)"|'([^']+)'""", argument)
    if quoted and (argument.startswith("`") or tool != "RUN"):
        return argument[1:-1]
    return argument


def deletion(target: str, context: EditContext) -> Delete:
    written, _, name = target.partition("::")
    path = permitted(meant(tidy(written), context) or tidy(written), context)
    name = name.strip("`*'\" ").removesuffix("()").replace("::", ".")
    if "::" in target and not name:
        raise Refused("no_definition", path=path, name=name)
    return Delete(path, name or None)


def _request(line: str, context: EditContext) -> Action | None:
    if not (match := _REQUEST.match(line)):
        return None
    markup, word, closing, argument = match.groups("")
    if markup and "*" not in closing:
        argument = argument.rstrip().removesuffix(markup)
    if word != "DELETE":
        return tool_use(word, argument, context)
    if not as_path(argument.partition("::")[0], context):
        return None
    return deletion(argument, context)


def _parts(lines: list[str], context: EditContext) -> Iterator[Block | Step]:
    """The reply's blocks, diffs and requests, in order."""
    prose: list[str] = []
    at = count = 0
    while at < len(lines):
        if count > _MAX_BLOCKS:
            raise Refused("too_big")
        _break_before_fence(lines, at)
        line = lines[at]
        is_fence = bool(fences.FENCE.match(line))
        if not is_fence and _may_start_diff(lines, at, prose, context):
            count += 1
            end = diffs.bare_end(lines, at)
            if patches := _patches(Block(lines[at:end], "", "", label_in(prose, context), prose), context):
                yield from patches
                at, prose = end, []
                continue
        if is_fence or fences.SEARCH.match(line):
            count += 1
            block, at = block_at(lines, at, prose, context)
            patches = _patches(block, context)
            prose = [] if patches else _name_for_the_next(block, lines[at:], context)
            if not prose:
                yield from patches or _contents(block, context)
            continue
        if _STRAY_MARKER.match(line):
            raise Refused("sections")
        if request := _request(line, context):
            yield request
            prose = []
        elif line.strip():
            prose.append(line)
        at += 1


def _break_before_fence(lines: list[str], at: int) -> None:
    """Gives a line of its own to a fence that opens at the end of a sentence."""
    line = lines[at]
    if "```" in line and not fences.FENCE.match(line) and (late := _LATE_FENCE.search(line)):
        lines[at : at + 1] = [line[: late.start()], late[1]]


def _name_for_the_next(block: Block, rest: list[str], context: EditContext) -> list[str]:
    """The block as prose, if all that it does is give the next one its path. Else empty."""
    said = block.said
    if not said and block.name and known(block.name, context) and any(map(fences.FENCE.match, rest)):
        return [block.name]
    if len(said) != 1 or _is_verbatim(block) or _holds_requests(block):
        return []
    return said if as_path(said[0], context) and is_name(said[0], context) else []


def _contents(block: Block, context: EditContext) -> Iterable[Block | Action]:
    if _holds_requests(block):
        return filter(None, (_request(line, context) for line in block.said))
    return by_file(block, context)


def _patches(block: Block, context: EditContext) -> list[Patch]:
    if not any(line.startswith(("+", "-", "*", "diff ", "@@")) for line in block.lines):
        return []
    label = meant(block.name, context) if block.name else None
    spoken = [meant(name, context) for name in mentions(block.prose[-1], context)] if block.prose else []
    likely = [path for path in dict.fromkeys(spoken) if path and allowed(path, context)]
    return diff_blocks.patches_in(block.lines, block.tag, label, likely or context.offered, context)


def _may_start_diff(lines: list[str], at: int, prose: list[str], context: EditContext) -> bool:
    if diffs.starts_at(lines, at):
        return True
    if not lines[at].strip() or not lines[at].startswith((" ", "+", "-")) or fences.SEARCH.match(lines[at]):
        return False
    name = label_in(prose, context)
    return bool(name and known(name, context))


def _is_verbatim(block: Block) -> bool:
    """Whether the block is named as a file in which any line could be content."""
    return bool(block.name and not language_of(block.name).merges_definitions)


def _holds_requests(block: Block) -> bool:
    if not block.said or _is_verbatim(block) or file_type(block.tag) in ("dockerfile", "sql"):
        return False
    return all(map(_REQUEST.match, block.said))
