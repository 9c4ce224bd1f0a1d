"""A reply's edits turned into new bytes, all of them or none."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from hornet_pipeline.edits.accidental_losses import refuse_losses
from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Replace, Write
from hornet_pipeline.edits.leaked_syntax import refuse_leaked_syntax
from hornet_pipeline.edits.omissions import written
from hornet_pipeline.edits.reply_paths import allowed, permitted
from hornet_pipeline.edits.search_replace import replaced
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.languages.base import LARGE, broken
from hornet_pipeline.languages.elision import refuse_elision
from hornet_pipeline.languages.indentation import indent_unit, lines_inside_strings, reindented
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.intent import Form, Intent
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import Unstorable, indent_of, lines_of, shown, split_lines, stored, with_lf

_MOST_OF_A_FILE = 0.7
_FIXTURES = re.compile(r"(?:^|/)_*(?:fixtures?|testdata|test_data)_*/")
_MEANT_TO_BE_BROKEN = re.compile(r"invalid|broken|malformed|corrupt|(?<![a-z])bad(?![a-z])")


def apply_edits(edits: Sequence[Edit], context: EditContext) -> dict[str, bytes | None] | Refusal:
    """The new bytes of each file that really changed. None is a deleted file."""
    changes: dict[str, bytes | None] = {}
    try:
        moves = _moves(edits, context)
        for path in dict.fromkeys(edit.path for edit in edits):
            original = context.read(permitted(path, context))
            data = _edited(path, original, [edit for edit in edits if edit.path == path], context)
            if data and path in moves:
                # With the line endings and the other bytes that it had in its old place.
                data = _stored(path, context.read(moves[path]), _text(path, data))
            if data != original:
                changes[path] = data
        for path in changes:
            for folder in map(str, PurePosixPath(path).parents[:-1]):
                if changes.get(folder, context.read(folder)) is not None:
                    raise Refused("not_permitted", path=path, offered=list(context.offered))
        _refuse_losses(changes, moves, edits, context)
    except Refused as refused:
        return refused.refusal
    except RecursionError:
        return Refusal("too_big")
    return changes


def _stored(path: str, original: bytes | None, text: str) -> bytes:
    try:
        return stored(path, original or b"", text)
    except Unstorable as error:
        raise Refused("unstorable", path=path, line=error.line) from None


def _refuse_losses(
    changes: dict[str, bytes | None], moves: dict[str, str], edits: Sequence[Edit], context: EditContext
) -> None:
    """A file that has moved is compared with what it was."""
    texts, overall = [], []
    for path, data in changes.items():
        if data is not None or path not in moves.values():
            source, new = moves.get(path, path), _text(path, data)
            texts.append(FileChange(path, context.text(source), new).settled())
            overall.append(FileChange(path, context.original_text(source), new).settled())
    refuse_losses(texts, overall, edits, context)


def _text(path: str, data: bytes | None) -> str:
    return shown(path, data or b"") or ""


def _edited(path: str, original: bytes | None, edits: list[Edit], context: EditContext) -> bytes | None:
    before = _text(path, original)
    leaving = {edit.name for edit in edits if isinstance(edit, Delete) and edit.name}
    data = original
    for edit in edits:
        text = shown(path, data or b"")
        if data is None and (isinstance(edit, Delete) or (isinstance(edit, Replace) and edit.search.strip())):
            raise Refused("no_file", path=path)
        if isinstance(edit, Delete) and not edit.name:
            data = None
        elif text is None:
            raise Refused("binary", path=path)
        else:
            excerpted = bool(data) and context.is_excerpted(path) and not _retypes(edit, text)
            after = _changed(edit, text, before, leaving, context.intent, excerpted=excerpted)
            data = _stored(path, data, language_of(path).mended(text, after))
    if data is not None and data != original:
        _check(path, before, _text(path, data))
    return data


def _retypes(edit: Edit, text: str) -> bool:
    """Whether a block repeats most of the file, which shows that the model knew more than an excerpt."""
    if not isinstance(edit, Write):
        return False
    given = lines_of(edit.body)
    old = [line.strip() for line in split_lines(text) if line.strip()]
    return sum(line in given for line in old) >= _MOST_OF_A_FILE * len(old)


def _changed(
    edit: Edit, text: str, before: str, leaving: set[str], intent: Intent, *, excerpted: bool
) -> str:
    path, language = edit.path, language_of(edit.path)
    unit = ""
    if language.follows_indentation and not intent.allows(Form.INDENTATION, path):
        unit = indent_unit(text[:LARGE]) or indent_unit(text)
    match edit:
        case Delete(name=name):
            assert name
            if (result := language.remove(path, text, name)) is not None:
                return result
            # The same reply's whole file may have left it out already.
            if language.remove(path, before, name) is not None:
                return text
            raise Refused("no_definition", path=path, name=name)
        case Replace(search=search, replacement=replacement):
            if search.strip():
                edit = Replace(path, with_lf(search), with_lf(replacement))
                return replaced(text, _indented_like(text, unit, edit))
            if text.strip():
                raise Refused("empty_search", path=path)
            return with_lf(replacement)
        case Write(body=body):
            body = with_lf(body).removeprefix("\ufeff")
            if text.strip() and not body.strip():
                raise Refused("empty", path=path)
            refuse_leaked_syntax(path, text, body)  # before a merge can mistake it for broken code
            return written(path, text, reindented(body, unit), intent, leaving, excerpted=excerpted)


def _indented_like(text: str, unit: str, edit: Replace) -> Replace:
    """The edit in the file's own indentation."""
    search, replacement = edit.search, edit.replacement
    if not unit:
        return edit
    found = text.find(search.strip().partition("\n")[0])
    if found >= 0 and text.count("\n", 0, found) in lines_inside_strings(text[: found + LARGE]):
        return edit
    if f"\n{search}" not in f"\n{text}":
        return Replace(edit.path, reindented(search, unit), reindented(replacement, unit))
    if reindented(search, unit) != search:
        return edit  # this part of the file has its own style
    return Replace(edit.path, search, reindented(replacement, unit, base=indent_of(search.lstrip("\n"))))


def _check(path: str, before: str, after: str) -> None:
    # A text with a syntax error is not narrowed, so the error's line is the file's own.
    short_before, short_after = narrowed(path, before, after)
    refuse_leaked_syntax(path, short_before, short_after)
    language = language_of(path)
    refuse_elision(language, path, short_before, short_after)
    problem = language.broken_by(path, short_before, short_after)
    if problem and (before or not _may_be_broken(path)):
        raise broken(path, after, problem)


def _may_be_broken(path: str) -> bool:
    """A test may need a new file that does not parse."""
    if _FIXTURES.search(path):
        return True
    return not is_code(path) and (is_test(path) or bool(_MEANT_TO_BE_BROKEN.search(path)))


def _moves(edits: Sequence[Edit], context: EditContext) -> dict[str, str]:
    """For each new file, the deleted one whose name or most of whose lines it has."""
    written = {}
    for edit in edits:
        if isinstance(edit, Write) and allowed(edit.path, context) and context.read(edit.path) is None:
            written[edit.path] = lines_of(edit.body)
    moves = {}
    for edit in edits:
        if not isinstance(edit, Delete) or edit.name or not allowed(edit.path, context):
            continue
        old = lines_of(context.text(edit.path))
        shared = {}
        for path, lines in written.items():
            source, target = PurePosixPath(edit.path), PurePosixPath(path)
            is_a_copy = source.suffix == target.suffix and 2 * len(lines & old) > len(lines)
            if (is_a_copy or source.name == target.name) and path not in moves:
                shared[path] = len(lines & old)
        if shared:
            moves[max(shared, key=shared.__getitem__)] = edit.path
    return moves
