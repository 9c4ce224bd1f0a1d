"""The text protocol: paths, fenced blocks and request lines, among whatever else the model says."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from hornet_pipeline.edits.actions import Action, Delete, Edit, EditContext, Replace, ToolUse, Write
from hornet_pipeline.edits.protocols import fences, placement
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
from hornet_pipeline.languages.python.illustrations import defined_names
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.languages.tags import file_type
from hornet_pipeline.refusals import Refused
from hornet_pipeline.source.text import join_lines, split_lines

MAX_BLOCKS = 200

_REQUEST = re.compile(
    r"\s*+(?:[-*>] |\d+[.)] )?([*`]*+)(READ|FIND|LIST|RUN|ASK|DELETE)(\**:?\**)(?:\s+(.*))?$"
)
_PATH_COMMENT = re.compile(r"(?:#|//|--|/\*|<!--) *(.{1,300}?) *(?:\*/|-->)?$")
_LATE_FENCE = re.compile(r"(?<=[^`\s]) ?(```+[\w+]+)$")
_EXAMPLE = re.compile(
    r"\b(?:examples?|usage|use|outputs?|prints?|results?|run|running|test|call|try)\b", re.I
)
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


def read_text(text: str, context: EditContext) -> list[Action]:
    parts = list(_parts(split_lines(text), context))
    edits: list[list[Action]] = [[] if isinstance(part, _Block) else [part] for part in parts]
    blocks = [(at, part) for at, part in enumerate(parts) if isinstance(part, _Block)]
    taken: dict[str, _Block] = {}
    # Blocks with a path go first, so that an example beside one is never taken for the edit.
    for at, block in sorted(blocks, key=lambda pair: (not pair[1].name, _is_quotation(pair[1], context))):
        if path := _target(block, taken, context):
            edits[at] += edits_for(path, block.lines, context)
            taken[path] = block
    return list(dict.fromkeys(action for group in edits for action in group))


def edits_for(path: str, lines: list[str], context: EditContext) -> list[Edit]:
    if not any(map(fences.SEARCH.match, lines)) and not any(map(fences.REPLACE.match, lines)):
        return [Write(path, join_lines(lines))]
    return [Replace(path, *section) for section in fences.sections(lines, text_of(path, context))]


def tool_use(tool: Any, argument: str, context: EditContext) -> ToolUse | None:
    argument = argument.strip()
    if tool in ("READ", "LIST"):
        name, span = re.findall(r"(?s)^(.*?)(:\d+(?:-\d*)?)?$", tidy(argument))[0]
        name = tidy(name)
        argument = (known(name, context) or name or "." * (tool == "LIST")) + span
    elif (quoted := re.fullmatch(r"""`([^`]+)`|"([^"]+)"|'([^']+)'""", argument)) and (
        quoted[1] or tool != "RUN"
    ):
        argument = quoted[0][1:-1]
    return ToolUse(tool, argument) if argument else None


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
    return deletion(argument, context) if as_path(argument.partition("::")[0], context) else None


def _parts(lines: list[str], context: EditContext) -> Iterator[_Block | Action]:
    prose: list[str] = []
    at = count = 0
    while at < len(lines):
        line = lines[at]
        if "```" in line and not fences.FENCE.match(line) and (late := _LATE_FENCE.search(line)):
            lines[at : at + 1] = [line[: late.start()], late[1]]
            continue
        fence = fences.FENCE.match(line)
        if not fence and not fences.SEARCH.match(line):
            if request := _request(line, context):
                yield request
                prose = []
            elif line.strip():
                prose.append(line)
            at += 1
            continue
        if (count := count + 1) > MAX_BLOCKS:
            raise Refused("too_big")
        block, at = _block(lines, at, prose, context)
        said = [line for line in block.lines if line.strip()]
        is_file = block.name and not language_of(block.name).merges_definitions
        may_ask = not is_file and file_type(block.tag) not in ("dockerfile", "sql")
        prose = []
        if said and may_ask and all(map(_REQUEST.match, said)):
            yield from filter(None, (_request(line, context) for line in said))
        elif len(said) == 1 and not is_file and as_path(said[0], context) and _is_name(said[0], context):
            prose = said
        elif (
            not said
            and block.name
            and known(block.name, context)
            and any(map(fences.FENCE.match, lines[at:]))
        ):
            prose = [block.name]
        else:
            yield from _files(block, context)


def _is_name(line: str, context: EditContext) -> bool:
    """A command such as `python try.py` has the shape of a path with a space in it."""
    return " " not in tidy(line) or bool(known(tidy(line), context))


def _block(lines: list[str], start: int, prose: list[str], context: EditContext) -> tuple[_Block, int]:
    """The block that starts here, fenced or one bare SEARCH section, and the line after it."""
    name = as_path(prose[-1], context) if prose else None
    fence = fences.FENCE.match(lines[start])
    if not fence:
        end = next((at for at in range(start, len(lines)) if fences.REPLACE.match(lines[at])), len(lines))
        return _Block(lines[start : end + 1], "", "", name, prose), end + 1
    info = fence["info"].strip()
    tag, rest = re.findall(r"^([\w+-]*)(?:[\s:]+(?:\w+=)?(.*)|$)|$", info)[0] if info else ("", "")
    if inline := as_path(rest, context) or (None if rest else as_path(info, context)):
        name, tag = inline, tag if rest else ""
    spoken = mentions(prose[-1], context) if prose else []
    likely = [name or "", tag, *spoken, *context.offered[: len(context.offered) == 1]]
    kind = next((kind for kind in map(file_type, likely) if kind not in ("", "txt")), "")
    end = fences.closing_line(lines, start, kind, lambda line: bool(known(tidy(line), context)))
    body = lines[start + 1 : end]
    if all(line.startswith(fence["indent"]) for line in body if line.strip()):
        body = [line.removeprefix(fence["indent"]) for line in body]
    return _Block(body, tag.lower(), kind, name, prose), end + 1


def _files(block: _Block, context: EditContext) -> Iterator[_Block]:
    """The block, less a first line that names it. Comments can name several files in one fence."""
    name = _heading(block.lines[0], block, context) if block.lines else None
    if name is None:
        yield block
        return
    start = 0
    for at, line in enumerate(block.lines[1:], 1):
        if _PATH_COMMENT.match(line) and (later := _heading(line, block, context)) and known(later, context):
            yield _headed(block, name, block.lines[start:at], context)
            name, start = later, at
    yield _headed(block, name, block.lines[start:], context)


def _heading(line: str, block: _Block, context: EditContext) -> str | None:
    comment = _PATH_COMMENT.match(line.rstrip())
    name = as_path(comment[1] if comment else line, context)
    if (
        not name
        or line.startswith("#!")
        or not placement.fits(block.tag, name)
        or not _is_name(name, context)
    ):
        return None
    if line.startswith("#") and "md" in (block.kind, file_type(name)):
        return None
    if block.name:
        path = meant(block.name, context)
        if path and allowed(path, context) and line in split_lines(text_of(path, context))[:1]:
            return None
        same = meant(name, context) == path
        return (
            name
            if same
            or (
                comment
                and language_of(name).merges_definitions
                and language_of(block.name).merges_definitions
            )
            else None
        )
    if comment:
        return name if file_type(name) or known(name, context) else None
    return name if meant(name, context) in context.offered or language_of(name).merges_definitions else None


def _headed(block: _Block, name: str, lines: list[str], context: EditContext) -> _Block:
    if block.name and (labelled := meant(block.name, context)):
        permitted(labelled, context)
    path = meant(name, context)
    if not (path and allowed(path, context) and lines[0] in split_lines(text_of(path, context))[:3]):
        lines = lines[1:]
        while lines and not lines[0].strip():
            lines.pop(0)
        while lines and not lines[-1].strip():
            lines.pop()
    return replace(block, name=name if path else block.name, lines=lines)


def _is_quotation(block: _Block, context: EditContext) -> bool:
    body = "\n".join(block.lines).strip()
    return not block.name and any(body in text_of(path, context) for path in context.offered)


def _target(block: _Block, taken: dict[str, _Block], context: EditContext) -> str | None:
    """The file that a block edits, or None where it edits nothing."""
    body = join_lines(block.lines)
    sections = fences.sections(block.lines)
    names = defined_names(body)
    if block.name and (path := meant(block.name, context)):
        holders = [own for own in context.offered if names and names <= defined_names(text_of(own, context))]
        if is_invented(path, context) and len(holders) == 1 and not taken and names != {"main"}:
            return holders[0]
        runs_it = (
            language_of(path).merges_definitions and not sections and not placement.fits(block.tag, path)
        )
        return None if runs_it and not names else permitted(path, context)
    spoken = _spoken_of(block, "" if sections else block.tag, context)
    if sections:
        search, replacement = sections[0]
        previous = [path for path in list(taken)[-1:] if search.strip() in text_of(path, context)]
        return placement.owner(replacement, spoken or previous or context.offered, context, search)
    if taken and _is_quotation(block, context):
        return None
    fitting = spoken or [path for path in context.offered if placement.fits(block.tag, path)]
    if not fitting and not taken and names:
        raise Refused("no_path", offered=list(context.offered))
    paths = [path for path in fitting if not placement.is_illustration(body, block.tag, path, context)]
    redefines = any(names & defined_names(text_of(path, context)) for path in paths)
    is_example = bool(block.prose and _EXAMPLE.search(block.prose[-1]))
    is_new = any(path not in taken and (path in context.offered or names) for path in spoken)
    if not paths or (taken and not redefines and not is_new and (is_example or len(paths) < len(fitting))):
        return None
    if taken and not names and not is_new and file_type(block.tag) in ("", "txt", "py", "sh"):
        return None
    # An untagged block fits any file, so ruling the others out is no reason to overwrite the last.
    unsure = not spoken and not file_type(block.tag).removeprefix("txt")
    path = placement.owner(body, fitting if unsure else paths, context)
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
    if any(names & defined_names(text_of(offered, context)) for offered in context.offered):
        return False
    if any(name.startswith("test") for name in names):
        return True
    return not _FAILURE.search(sentence) and (bool(names) or not _EXAMPLE.search(sentence))
