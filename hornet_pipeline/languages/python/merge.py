"""A three-way merge by definition, for changes that conflict only because their lines touch."""

from collections.abc import Iterator

from hornet_pipeline.languages.python.scopes import imported
from hornet_pipeline.languages.python.splicer import PythonSplicer, Statements
from hornet_pipeline.languages.python.statements import PythonStatement, bound_by, statements_of
from hornet_pipeline.languages.splicing.splicer import Splice, spliced

_Entries = dict[tuple[str, str], list[str]]


def merged_by_definition(path: str, base_text: str, our_text: str, their_text: str) -> str | None:
    """Ours, with their new and changed definitions and imports. None unless that is all they did."""
    base, ours, theirs = statements_of(base_text), statements_of(our_text), statements_of(their_text)
    if base is None or ours is None or theirs is None:
        return None
    was, mine, yours = _entries(base), _entries(ours), _entries(theirs)
    if was.keys() - yours.keys() or _rest(base_text, base, was) != _rest(their_text, theirs, was):
        return None
    changed = {key for key in yours if yours[key] not in (was.get(key), mine.get(key))}
    if any(mine.get(key) != was.get(key) for key in changed):
        return None
    taken = [each for each in theirs if changed & _entries([each]).keys()]
    ours_added = bound_by(ours) - bound_by(base)
    if any(each.is_named and (each.name in ours_added or len(yours[each.key]) > 1) for each in taken):
        return None
    if not ours:
        return their_text if our_text == base_text else None
    merged = spliced(ours[0].source, _VerbatimSplicer(path).splices(ours, taken))
    expected = mine | {key: yours[key] for key in changed}
    return merged if _entries(statements_of(merged) or []) == expected else None


class _VerbatimSplicer(PythonSplicer):
    """Takes a definition and its comments as they are."""

    def replacement(self, old: PythonStatement, new: PythonStatement) -> Iterator[Splice]:
        self.require_cuttable(old, new)
        yield old.top, old.end, _with_comments(new)

    def added_from(self, given: PythonStatement, file: bytes) -> int:
        return given.top if given.is_named else super().added_from(given, file)


def _entries(statements: Statements) -> _Entries:
    """The text of each definition and each imported name."""
    entries: _Entries = {}
    for each in statements:
        if each.is_named:
            entries.setdefault(each.key, []).append(_with_comments(each))
        for name, statement in imported(each.node).items():
            entries[name, ""] = [statement]
    return entries


def _with_comments(statement: PythonStatement) -> str:
    return statement.source[statement.top : statement.end].decode()


def _rest(text: str, statements: Statements, known: _Entries) -> list[str]:
    """All that this merge cannot carry over: other statements, comments, and the order of things."""
    splices = []
    for each in statements:
        is_known = not known.keys().isdisjoint(_entries([each]))
        if each.is_named:
            splices.append((each.top, each.end, " ".join(each.key) if is_known else ""))
        elif each.kind == "import" and each.can_be_cut_out:
            remarks = [line.partition("#")[2] for line in each.text.split("\n")]
            splices.append((each.start, each.end, "\n".join(remarks) if is_known else ""))
    return [line for line in spliced(text.encode(errors="replace"), splices).split("\n") if line.strip()]
