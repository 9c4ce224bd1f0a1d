"""The text protocol: paths, fenced blocks and request lines, among whatever else the model says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from hornet_pipeline.edits.actions import Action, Delete, Edit, EditContext, Replace, ToolUse, Write
from hornet_pipeline.edits.leaked_syntax import unquoted_lines
from hornet_pipeline.edits.patches import Patch
from hornet_pipeline.edits.protocols import diff_blocks, diffs, fences, placement
from hornet_pipeline.edits.reply_paths import (
    allowed,
    as_path,
    is_invented,
    known,
    meant,
    mentions,
    permitted,
    text_of,
    tidy,
)
from hornet_pipeline.edits.sequence import Step
from hornet_pipeline.languages.python.illustrations import defined_names
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import join_lines, split_lines

MAX_BLOCKS = 200

_REQUEST = re.compile(
    r"\s*+(?:[-*>] |\d+[.)] )?([*`]*+)(READ|FIND|LIST|RUN|ASK|REQUEST|DELETE)(\**:?\**)(?:\s+(.*))?$"
)
_PATH_COMMENT = re.compile(r"(?:#|//|--|/\*|<!--) *(.{1,300}?) *(?:\*/|-->)?$")
_LATE_FENCE = re.compile(r"(?<=[^`\s]) ?(```+[\w+]+)$")
_EXAMPLE = re.compile(
    r"\b(?:examples?|usage|use|outputs?|prints?|results?|run|running|test|call|try)\b", re.I
)
_LINE_RANGE = re.compile(r":\d+-\d+(?=[*`:]*\s*$| \(read only\))")
_STRAY_MARKER = re.compile(r"<{5,9} ?\w|>{5,9} ?\w|<(?:search|old_str(?:ing)?)>")
_FAILURE = re.compile(r"\b(?:pass|fail|error|satisf|expect)", re.I)


@dataclass(frozen=True)
class _Block:
    lines: list[str]
    tag: str
    kind: str
    """The language, from the tag or from the file that the block is likely for."""
    name: str | None
    """What the model gave as the block's path, and as nothing else."""
    prose: list[str]
    """The lines said since the block before."""


def read_text(text: str, context: EditContext) -> list[Step]:
    edits: list[list[Step]] = []
    taken: list[str] = []
    blocks: list[tuple[int, _Block]] = []
    for at, part in enumerate(_parts(split_lines(text), context)):
        if isinstance(part, _Block):
            blocks.append((at, part))
            edits.append([])
        else:
            edits.append([part])
            if isinstance(part, Patch):
                taken.append(part.path)
    # Blocks with a path go first, so that an example beside one is never taken for the edit.
    blocks.sort(key=lambda pair: (not pair[1].name, _is_quotation(pair[1], context)))
    for at, block in blocks:
        if path := _target(block, taken, context):
            edits[at] += edits_for(path, block.lines, context)
            taken.append(path)
    return list(dict.fromkeys(chain.from_iterable(edits)))


def edits_for(path: str, lines: list[str], context: EditContext) -> list[Edit]:
    if not _has_sections(path, lines, context):
        return [Write(path, join_lines(lines))]
    return [Replace(path, *section) for section in fences.sections(lines, text_of(path, context))]


def _has_markers(lines: list[str]) -> bool:
    return any(map(fences.SEARCH.match, lines)) or any(map(fences.REPLACE.match, lines))


def _has_sections(path: str, lines: list[str], context: EditContext) -> bool:
    """False also for a whole file that shows markers in a string or an example."""
    if not _has_markers(lines):
        return False
    said = [line for line in lines if line.strip() and not fences.FENCE.match(line)]
    if _has_markers(said[:1]) or _has_markers(unquoted_lines(path, join_lines(lines))):
        return True
    return as_path(said[0], context) == path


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


def _parts(lines: list[str], context: EditContext) -> Iterator[_Block | Step]:
    prose: list[str] = []
    at = count = 0
    while at < len(lines):
        line = lines[at]
        fence = fences.FENCE.match(line)
        if "```" in line and not fence:
            late = _LATE_FENCE.search(line)
            if late:
                lines[at : at + 1] = [line[: late.start()], late[1]]
                continue
        if count > MAX_BLOCKS:
            raise Refused("too_big")
        if not fence and _may_start_diff(lines, at, prose, context):
            count += 1
            end = diffs.bare_end(lines, at)
            if patches := _patches(_Block(lines[at:end], "", "", _label(prose, context), prose), context):
                yield from patches
                at, prose = end, []
                continue
        if not fence and not fences.SEARCH.match(line):
            if _STRAY_MARKER.match(line):
                raise Refused("sections")
            if request := _request(line, context):
                yield request
                prose = []
            elif line.strip():
                prose.append(line)
            at += 1
            continue
        count += 1
        block, at = _block(lines, at, prose, context)
        said = [line for line in block.lines if line.strip()]
        prose = []
        if patches := _patches(block, context):
            yield from patches
        elif _holds_requests(block, said):
            for line in said:
                if request := _request(line, context):
                    yield request
        elif _holds_name(block, said, context):
            prose = said
        elif not said and block.name and known(block.name, context) and _has_fence(lines[at:]):
            prose = [block.name]
        else:
            yield from _files(block, context)


def _patches(block: _Block, context: EditContext) -> list[Patch]:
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
    name = _label(prose, context)
    return bool(name and known(name, context))


def _label(prose: list[str], context: EditContext) -> str | None:
    """The path above a block. A model may copy the range of lines that the prompt put after it."""
    return as_path(_LINE_RANGE.sub("", prose[-1][-1000:]), context) if prose else None


def _has_fence(lines: list[str]) -> bool:
    return any(map(fences.FENCE.match, lines))


def _is_verbatim(block: _Block) -> bool:
    """Whether the block is named as a file in which any line could be content."""
    return bool(block.name and not language_of(block.name).merges_definitions)


def _holds_requests(block: _Block, said: list[str]) -> bool:
    if not said or _is_verbatim(block) or file_type(block.tag) in ("dockerfile", "sql"):
        return False
    return all(map(_REQUEST.match, said))


def _holds_name(block: _Block, said: list[str], context: EditContext) -> bool:
    """Whether all that the block says is the path for the next one."""
    if len(said) != 1 or _is_verbatim(block):
        return False
    return bool(as_path(said[0], context)) and _is_name(said[0], context)


def _is_name(line: str, context: EditContext) -> bool:
    """A command such as `python try.py` has the shape of a path with a space in it."""
    return " " not in tidy(line) or bool(known(tidy(line), context))


def _block(lines: list[str], start: int, prose: list[str], context: EditContext) -> tuple[_Block, int]:
    """The block that starts here, fenced or one bare SEARCH section, and the line after it."""
    name = _label(prose, context)
    fence = fences.FENCE.match(lines[start])
    if not fence:
        end = next((at for at in range(start, len(lines)) if fences.REPLACE.match(lines[at])), len(lines))
        return _Block(lines[start : end + 1], "", "", name, prose), end + 1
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
    return _Block(body, tag.lower(), kind, name, prose), end + 1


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


def _files(block: _Block, context: EditContext) -> Iterator[_Block]:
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


def _heading(line: str, block: _Block, context: EditContext) -> str | None:
    """The file that this line of a block names, if it is a heading and not content."""
    comment = _PATH_COMMENT.match(line.rstrip())
    written = comment[1] if comment else line
    name = as_path(written, context)
    if not name or line.startswith("#!"):
        return None
    if not placement.fits(block.tag, name) or not _is_name(name, context):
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


def _headed(block: _Block, name: str, lines: list[str], context: EditContext) -> _Block:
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


def _is_quotation(block: _Block, context: EditContext) -> bool:
    body = "\n".join(block.lines).strip()
    return not block.name and any(body in text_of(path, context) for path in context.offered)


def _target(block: _Block, taken: list[str], context: EditContext) -> str | None:
    """The file that a block edits, or None where it edits nothing."""
    if block.name and (path := meant(block.name, context)):
        has_sections = _has_sections(path, block.lines, context)
        return _named_target(block, path, taken, context, has_sections=has_sections)
    if sections := fences.sections(block.lines):
        return _search_target(block, sections[0], taken, context)
    return _unnamed_target(block, taken, context)


def _named_target(
    block: _Block, path: str, taken: list[str], context: EditContext, *, has_sections: bool
) -> str | None:
    names = defined_names(join_lines(block.lines))
    holders = [own for own in context.offered if names and names <= defined_names(text_of(own, context))]
    if is_invented(path, context) and len(holders) == 1 and not taken and names != {"main"}:
        return holders[0]
    runs_it = (
        language_of(path).merges_definitions and not has_sections and not placement.fits(block.tag, path)
    )
    if runs_it and not names:
        return None
    return permitted(path, context)


def _search_target(block: _Block, section: tuple[str, str], taken: list[str], context: EditContext) -> str:
    """The file for SEARCH sections without a path: one spoken of, the one edited last, or any offered."""
    search, replacement = section
    spoken = _spoken_of(block, "", context)
    previous = [path for path in taken[-1:] if search.strip() in text_of(path, context)]
    return placement.owner(replacement, spoken or previous or context.offered, context, search)


def _defines_any(paths: Sequence[str], names: set[str], context: EditContext) -> bool:
    return any(names & defined_names(text_of(path, context)) for path in paths)


def _unnamed_target(block: _Block, taken: list[str], context: EditContext) -> str | None:
    body = join_lines(block.lines)
    names = defined_names(body)
    spoken = _spoken_of(block, block.tag, context)
    if taken and _is_quotation(block, context):
        return None
    fitting = spoken or [path for path in context.offered if placement.fits(block.tag, path)]
    if not fitting and not taken and names:
        raise Refused("no_path", offered=list(context.offered))
    paths = [path for path in fitting if not placement.is_illustration(body, block.tag, path, context)]
    if not paths:
        return None
    redefines = _defines_any(paths, names, context)
    is_example = bool(block.prose and _EXAMPLE.search(block.prose[-1]))
    is_new = any(path not in taken and (path in context.offered or names) for path in spoken)
    if taken and not redefines and not is_new and (is_example or len(paths) < len(fitting)):
        return None
    if taken and not names and not is_new and file_type(block.tag) in ("", "txt", "py", "sh"):
        return None
    # An untagged block fits any file, so ruling the others out is no reason to overwrite the last.
    unsure = not spoken and not file_type(block.tag).removeprefix("txt")
    if unsure:
        paths = fitting
    path = placement.owner(body, paths, context)
    if path in taken and not language_of(path).merges_definitions:
        raise Refused("two_blocks", path=path)
    return path


def _spoken_of(block: _Block, tag: str, context: EditContext) -> list[str]:
    """The permitted files that the words above a block speak of."""
    for line in reversed(block.prose[-3:]):
        named = [meant(name, context) for name in mentions(line, context) if placement.fits(tag, name)]
        paths = list(dict.fromkeys(filter(None, named)))
        if not paths:
            continue
        last = paths[-1]
        if not allowed(last, context) and _is_meant_for(last, line, block, context):
            permitted(last, context)
        return [path for path in paths if allowed(path, context)]
    return []


def _is_meant_for(path: str, sentence: str, block: _Block, context: EditContext) -> bool:
    """Whether a sentence gives the block to this other file, or only mentions the file in passing."""
    body = join_lines(block.lines)
    if (
        not language_of(path).merges_definitions
        and file_type(block.tag) in ("", "txt")
        and _EXAMPLE.search(sentence)
    ):
        return False
    if tidy(sentence).rstrip(".`*").endswith(path) and not _FAILURE.search(sentence):
        return bool(defined_names(body)) or not _EXAMPLE.search(sentence)
    if sections := fences.sections(block.lines):
        return not any(sections[0][0].strip() in text_of(offered, context) for offered in context.offered)
    names = defined_names(body)
    if _defines_any(context.offered, names, context):
        return False
    if any(name.startswith("test") for name in names):
        return True
    return not _FAILURE.search(sentence) and (bool(names) or not _EXAMPLE.search(sentence))
