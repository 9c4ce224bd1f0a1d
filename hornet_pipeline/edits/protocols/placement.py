"""Which file a block edits, if it is an edit at all."""

import re
from collections.abc import Sequence

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.protocols import fences
from hornet_pipeline.edits.protocols.blocks import Block, has_sections_for
from hornet_pipeline.edits.reply_paths import (
    allowed,
    is_invented,
    meant,
    mentions,
    permitted,
    text_of,
    tidy,
)
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type, fits
from hornet_pipeline.languages.python.illustrations import defined_names
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import join_lines

_COMMAND = re.compile(r"\s*(?:\$ |>>> |(?:python3?|pytest|pip3?|npm|node|git|cd) [^=]|Traceback )")
_EXAMPLE = re.compile(
    r"\b(?:examples?|usage|use|outputs?|prints?|results?|run|running|test|call|try)\b", re.I
)
_FAILURE = re.compile(r"\b(?:pass|fail|error|satisf|expect)", re.I)


def target(block: Block, taken: list[str], context: EditContext) -> str | None:
    """The file that a block edits, or None where it edits nothing."""
    if block.name and (path := meant(block.name, context)):
        has_sections = has_sections_for(path, block.lines, context)
        return _named_target(block, path, taken, context, has_sections=has_sections)
    if sections := fences.sections(block.lines):
        return _search_target(block, sections[0], taken, context)
    return _unnamed_target(block, taken, context)


def is_quotation(block: Block, context: EditContext) -> bool:
    body = "\n".join(block.lines).strip()
    return not block.name and any(body in text_of(path, context) for path in context.offered)


def _named_target(
    block: Block, path: str, taken: list[str], context: EditContext, *, has_sections: bool
) -> str | None:
    names = defined_names(join_lines(block.lines))
    holders = [own for own in context.offered if names and names <= defined_names(text_of(own, context))]
    if is_invented(path, context) and len(holders) == 1 and not taken and names != {"main"}:
        return holders[0]
    runs_it = language_of(path).merges_definitions and not has_sections and not fits(block.tag, path)
    if runs_it and not names:
        return None
    return permitted(path, context)


def _search_target(block: Block, section: tuple[str, str], taken: list[str], context: EditContext) -> str:
    """The file for SEARCH sections without a path: one spoken of, the one edited last, or any offered."""
    search, replacement = section
    spoken = _spoken_of(block, "", context)
    previous = [path for path in taken[-1:] if search.strip() in text_of(path, context)]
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
    return any(names & defined_names(text_of(path, context)) for path in paths)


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


def owner(body: str, paths: Sequence[str], context: EditContext, search: str = "") -> str:
    """The one of `paths` that holds the search text, or the block's definitions."""
    names = defined_names(body)
    if len(paths) == 1:
        return paths[0]
    if search.strip():
        holders = [path for path in paths if search.strip() in text_of(path, context)]
    else:
        merging = [path for path in paths if language_of(path).merges_definitions and names]
        names -= {"__init__"}
        holders = [
            path for path in merging if len(merging) == 1 or names & defined_names(text_of(path, context))
        ]
    if len(holders) != 1:
        raise Refused("no_path", offered=list(context.offered))
    return holders[0]


def _is_illustration(body: str, tag: str, path: str, context: EditContext) -> bool:
    """Whether the block shows how to run, use or test that file, or what it prints."""
    if not body.strip() or (_COMMAND.match(body) and file_type(path) != "sh"):
        return True
    return language_of(path).is_illustration(path, text_of(path, context), body, tag)
