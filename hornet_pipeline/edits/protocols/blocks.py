"""A fenced block of a reply, and the names that the model gave it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.leaked_syntax import unquoted_lines
from hornet_pipeline.edits.protocols import diff_blocks, diffs, fences
from hornet_pipeline.edits.reply_paths import (
    allowed,
    as_path,
    known,
    meant,
    mentions,
    permitted,
    text_of,
    tidy,
)
from hornet_pipeline.languages.file_types import file_type, fits
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import join_lines, split_lines

_PATH_COMMENT = re.compile(r"(?:#|//|--|/\*|<!--) *(.{1,300}?) *(?:\*/|-->)?$")
_LINE_RANGE = re.compile(r":\d+-\d+(?=[*`:]*\s*$| \(read only\))")


@dataclass(frozen=True)
class Block:
    lines: list[str]
    tag: str
    kind: str
    """The language, from the tag or from the file that the block is likely for."""
    name: str | None
    """What the model gave as the block's path, and as nothing else."""
    prose: list[str]
    """The lines said since the block before."""

    @property
    def said(self) -> list[str]:
        return [line for line in self.lines if line.strip()]


def block_at(lines: list[str], start: int, prose: list[str], context: EditContext) -> tuple[Block, int]:
    """The block that starts here, fenced or one bare SEARCH section, and the line after it."""
    name = label_in(prose, context)
    fence = fences.FENCE.match(lines[start])
    if not fence:
        end = next((at for at in range(start, len(lines)) if fences.REPLACE.match(lines[at])), len(lines))
        return Block(lines[start : end + 1], "", "", name, prose), end + 1
    tag, inline_name = _tag_and_name(fence["info"].strip(), context)
    name = inline_name or name
    kind = _likely_kind(name, tag, prose, context)
    head = [line.removeprefix(fence["indent"]) for line in lines[start + 1 : start + 8]]
    if diffs.is_diff(head) or (tag.lower() in diff_blocks.DIFF_TAGS and not has_markers(head)):
        end = fences.diff_closing_line(lines, start)
    else:
        end = fences.closing_line(lines, start, kind, lambda line: bool(known(tidy(line), context)))
    body = lines[start + 1 : end]
    if all(line.startswith(fence["indent"]) for line in body if line.strip()):
        body = [line.removeprefix(fence["indent"]) for line in body]
    return Block(body, tag.lower(), kind, name, prose), end + 1


def label_in(prose: list[str], context: EditContext) -> str | None:
    """The path above a block. A model may copy the range of lines that the prompt put after it."""
    return as_path(_LINE_RANGE.sub("", prose[-1][-1000:]), context) if prose else None


def has_sections_for(path: str, lines: list[str], context: EditContext) -> bool:
    """False also for a whole file that shows markers in a string or an example."""
    if not has_markers(lines):
        return False
    said = [line for line in lines if line.strip() and not fences.FENCE.match(line)]
    if has_markers(said[:1]) or has_markers(unquoted_lines(path, join_lines(lines))):
        return True
    return as_path(said[0], context) == path


def has_markers(lines: list[str]) -> bool:
    return any(map(fences.SEARCH.match, lines)) or any(map(fences.REPLACE.match, lines))


def is_name(line: str, context: EditContext) -> bool:
    """A command such as `python try.py` has the shape of a path with a space in it."""
    return " " not in tidy(line) or bool(known(tidy(line), context))


def _tag_and_name(info: str, context: EditContext) -> tuple[str, str | None]:
    """The language and the path that follow an opening fence. Either may be missing."""
    tag, rest = re.findall(r"^([\w+-]*)(?:[\s:]+(?:\w+=)?(.*)|$)|$", info)[0]
    if rest:
        return tag, as_path(rest, context)
    if name := as_path(info, context):
        return "", name
    return tag, None


def _likely_kind(name: str | None, tag: str, prose: list[str], context: EditContext) -> str:
    clues = [name or "", tag]
    if prose:
        clues += mentions(prose[-1], context)
    if len(context.offered) == 1:
        clues += context.offered
    for kind in map(file_type, clues):
        if kind not in ("", "txt"):
            return kind
    return ""


def by_file(block: Block, context: EditContext) -> Iterator[Block]:
    """The block, less a first line that names it. Comments can name several files in one fence."""
    name = _heading(block.lines[0], block, context) if block.lines else None
    if name is None:
        yield block
        return
    start = 0
    for at, line in enumerate(block.lines[1:], 1):
        if not _PATH_COMMENT.match(line):
            continue
        later = _heading(line, block, context)
        if later and known(later, context):
            yield _headed(block, name, block.lines[start:at], context)
            name, start = later, at
    yield _headed(block, name, block.lines[start:], context)


def _heading(line: str, block: Block, context: EditContext) -> str | None:
    """The file that this line of a block names, if it is a heading and not content."""
    comment = _PATH_COMMENT.match(line.rstrip())
    written = comment[1] if comment else line
    name = as_path(written, context)
    if not name or line.startswith("#!"):
        return None
    if not fits(block.tag, name) or not is_name(name, context):
        return None
    if line.startswith("#") and "md" in (block.kind, file_type(name)):
        return None
    merges = language_of(name).merges_definitions
    if block.name:
        path = meant(block.name, context)
        if line in _first_lines(path, 1, context):
            return None
        if meant(name, context) == path:
            return name
        is_heading = bool(comment) and merges and language_of(block.name).merges_definitions
    elif comment:
        is_heading = bool(file_type(name) or known(name, context))
    else:
        is_heading = meant(name, context) in context.offered or merges
    return name if is_heading else None


def _first_lines(path: str | None, count: int, context: EditContext) -> list[str]:
    """How a file begins now. Empty for one that may not be edited."""
    if not path or not allowed(path, context):
        return []
    return split_lines(text_of(path, context))[:count]


def _headed(block: Block, name: str, lines: list[str], context: EditContext) -> Block:
    if block.name and (labelled := meant(block.name, context)):
        permitted(labelled, context)
    path = meant(name, context)
    if lines[0] not in _first_lines(path, 3, context):
        lines = lines[1:]
        while lines and not lines[0].strip():
            lines.pop(0)
        while lines and not lines[-1].strip():
            lines.pop()
    if not path:
        return replace(block, lines=lines)
    return replace(block, name=name, lines=lines)
