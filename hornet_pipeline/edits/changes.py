"""A reply's edits turned into new bytes, all of them or none."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from hornet_pipeline.edits.actions import Delete, Edit, EditContext, Replace, Write
from hornet_pipeline.edits.reply_paths import permitted
from hornet_pipeline.edits.search_replace import replaced
from hornet_pipeline.languages.base import broken
from hornet_pipeline.languages.elision import first_elision
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.refusals import Refusal, Refused
from hornet_pipeline.source.text import Unstorable, shown, stored, with_lf


def apply_edits(edits: Sequence[Edit], context: EditContext) -> dict[str, bytes | None] | Refusal:
    """The new bytes of each file that really changed. None is a deleted file."""
    changes: dict[str, bytes | None] = {}
    try:
        for path in dict.fromkeys(edit.path for edit in edits):
            original = context.read(permitted(path, context))
            data = _edited(path, original, [edit for edit in edits if edit.path == path], context)
            if data != original:
                changes[path] = data
        for path in changes:
            for folder in map(str, PurePosixPath(path).parents[:-1]):
                if changes.get(folder, context.read(folder)) is not None:
                    raise Refused("not_permitted", path=path, offered=list(context.offered))
    except Refused as refused:
        return refused.refusal
    except RecursionError:
        return Refusal("too_big")
    return changes


def _edited(path: str, original: bytes | None, edits: list[Edit], context: EditContext) -> bytes | None:
    before = shown(path, original or b"")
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
            after = _changed(
                edit, text, before or "", leaving, excerpted=bool(data) and path in context.excerpted
            )
            try:
                data = stored(path, data or b"", after)
            except Unstorable as error:
                raise Refused("unstorable", path=path, line=error.line) from None
    if data is not None and data != original:
        _check(path, before or "", shown(path, data) or "")
    return data


def _changed(edit: Edit, text: str, before: str, leaving: set[str], *, excerpted: bool) -> str:
    path, language = edit.path, language_of(edit.path)
    match edit:
        case Delete(name=name):
            if name:
                if (result := language.remove(path, text, name)) is not None:
                    return result
                # The same reply's whole file may have left it out already.
                if language.remove(path, before, name) is not None:
                    return text
            raise Refused("no_definition", path=path, name=name)
        case Replace(search=search, replacement=replacement):
            if search.strip():
                return replaced(text, Replace(path, with_lf(search), with_lf(replacement)))
            if text.strip():
                raise Refused("empty_search", path=path)
            return with_lf(replacement)
        case Write(body=body):
            body = with_lf(body).removeprefix("\ufeff")
            if text.strip() and not body.strip():
                raise Refused("empty", path=path)
            return language.write(path, text, body, excerpted=excerpted, leaving=leaving)


def _check(path: str, before: str, after: str) -> None:
    language = language_of(path)
    if comment := first_elision(language, path, before, after):
        raise Refused("elision", path=path, text=comment)
    if language.refuses_broken_edits:
        problem = language.syntax_error(after)
        if problem and not language.syntax_error(before):
            raise broken(path, after, problem)
