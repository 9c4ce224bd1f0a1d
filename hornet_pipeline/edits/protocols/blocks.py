"""A fenced block of a reply, the names that the model gave it, and the file that it edits, if any."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.leaked_syntax import unquoted_lines
from hornet_pipeline.edits.protocols import diff_blocks, diffs, fences
from hornet_pipeline.edits.reply_paths import (
    allowed,
    as_path,
    is_invented,
    known,
    meant,
    mentions,
    permitted,
    tidy,
)
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type, fits
from hornet_pipeline.languages.python.blocks import defined_names
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import join_lines, split_lines

_PATH_COMMENT = re.compile(r"(?:#|//|--|/\*|<!--) *(.{1,300}?) *(?:\*/|-->)?$")
_LINE_RANGE = re.compile(r":\d+-\d+(?=[*`:]*\s*$| \(read only\))")
_COMMAND = re.compile(r"\s*(?:\$ |>>> |(?:python3?|pytest|pip3?|npm|node|git|cd) [^=]|Traceback )")
_EXAMPLE = re.compile(
    r"\b(?:examples?|usage|use|outputs?|prints?|results?|run|running|test|call|try)\b", re.I
)
_FAILURE = re.compile(r"\b(?:pass|fail|error|satisf|expect)", re.I)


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
    if diffs.is_diff(head) or (tag.lower() in diff_blocks.DIFF_TAGS and not _has_markers(head)):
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
    if not _has_markers(lines):
        return False
    said = [line for line in lines if line.strip() and not fences.FENCE.match(line)]
    if _has_markers(said[:1]) or _has_markers(unquoted_lines(path, join_lines(lines))):
        return True
    return as_path(said[0], context) == path


def _has_markers(lines: list[str]) -> bool:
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
    return split_lines(context.text(path))[:count]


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


def target_of(block: Block, taken: list[str], context: EditContext) -> str | None:
    """The file that a block edits, or None where it edits nothing."""
    if block.name and (path := meant(block.name, context)):
        return _named_target(block, path, taken, context)
    if sections := fences.sections(block.lines):
        return _search_target(block, sections[0], taken, context)
    return _unnamed_target(block, taken, context)


def is_quotation(block: Block, context: EditContext) -> bool:
    body = "\n".join(block.lines).strip()
    return not block.name and any(body in context.text(path) for path in context.offered)


def _named_target(block: Block, path: str, taken: list[str], context: EditContext) -> str | None:
    names = defined_names(join_lines(block.lines))
    holders = [own for own in context.offered if names and names <= defined_names(context.text(own))]
    if is_invented(path, context) and len(holders) == 1 and not taken and names != {"main"}:
        return holders[0]
    runs_it = language_of(path).merges_definitions and not names and not fits(block.tag, path)
    if runs_it and not has_sections_for(path, block.lines, context):
        return None
    return permitted(path, context)


def _search_target(block: Block, section: tuple[str, str], taken: list[str], context: EditContext) -> str:
    """The file for SEARCH sections without a path: one spoken of, the one edited last, or any offered."""
    search, replacement = section
    spoken = _spoken_of(block, "", context)
    previous = [path for path in taken[-1:] if search.strip() in context.text(path)]
    return owner(replacement, spoken or previous or context.offered, context, search)


def _unnamed_target(block: Block, taken: list[str], context: EditContext) -> str | None:
    body = join_lines(block.lines)
    names = defined_names(body)
    spoken = _spoken_of(block, block.tag, context)
    if taken and is_quotation(block, context):
        return None
    fitting = spoken or [path for path in context.offered if fits(block.tag, path)]
    if not fitting and not taken and names:
        raise Refused("no_path", offered=list(context.offered))
    paths = [path for path in fitting if not _is_illustration(body, block.tag, path, context)]
    if not paths:
        return None
    is_for_a_new_file = any(path not in taken and (path in context.offered or names) for path in spoken)
    if taken and not is_for_a_new_file:
        # After the edit itself, a block more likely shows how to use it.
        is_example = bool(block.prose and _EXAMPLE.search(block.prose[-1])) or len(paths) < len(fitting)
        if is_example and not _defines_any(paths, names, context):
            return None
        if not names and file_type(block.tag) in ("", "txt", "py", "sh"):
            return None
    # An untagged block fits any file, so ruling the others out is no reason to overwrite the last.
    if not spoken and file_type(block.tag) in ("", "txt"):
        paths = fitting
    path = owner(body, paths, context)
    if path in taken and not language_of(path).merges_definitions:
        raise Refused("two_blocks", path=path)
    return path


def _defines_any(paths: Sequence[str], names: set[str], context: EditContext) -> bool:
    return any(names & defined_names(context.text(path)) for path in paths)


def _spoken_of(block: Block, tag: str, context: EditContext) -> list[str]:
    """The permitted files that the words above a block speak of."""
    for line in reversed(block.prose[-3:]):
        named = [meant(name, context) for name in mentions(line, context) if fits(tag, name)]
        paths = list(dict.fromkeys(filter(None, named)))
        if not paths:
            continue
        last = paths[-1]
        if not allowed(last, context) and _is_meant_for(last, line, block, context):
            permitted(last, context)
        return [path for path in paths if allowed(path, context)]
    return []


def _is_meant_for(path: str, sentence: str, block: Block, context: EditContext) -> bool:
    """Whether a sentence gives the block to this other file, or only mentions the file in passing."""
    names, is_example = defined_names(join_lines(block.lines)), _EXAMPLE.search(sentence)
    if is_example and not language_of(path).merges_definitions and file_type(block.tag) in ("", "txt"):
        return False
    is_given = not _FAILURE.search(sentence) and (bool(names) or not is_example)
    if tidy(sentence).rstrip(".`*").endswith(path) and not _FAILURE.search(sentence):
        return is_given
    if sections := fences.sections(block.lines):
        return not any(sections[0][0].strip() in context.text(offered) for offered in context.offered)
    if _defines_any(context.offered, names, context):
        return False
    return is_given or any(name.startswith("test") for name in names)


def owner(body: str, paths: Sequence[str], context: EditContext, search: str = "") -> str:
    """The one of `paths` that holds the search text, or the block's definitions."""
    names = defined_names(body)
    if len(paths) == 1:
        return paths[0]
    if search.strip():
        holders = [path for path in paths if search.strip() in context.text(path)]
    else:
        merging = [path for path in paths if language_of(path).merges_definitions and names]
        names -= {"__init__"}
        holders = [path for path in merging if len(merging) == 1 or _defines_any([path], names, context)]
    if len(holders) != 1:
        raise Refused("no_path", offered=list(context.offered))
    return holders[0]


def _is_illustration(body: str, tag: str, path: str, context: EditContext) -> bool:
    """Whether the block shows how to run, use or test that file, or what it prints."""
    if not body.strip() or (_COMMAND.match(body) and file_type(path) != "sh"):
        return True
    return language_of(path).is_illustration(path, context.text(path), body, tag)
