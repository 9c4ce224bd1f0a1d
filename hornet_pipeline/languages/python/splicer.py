"""What the splicer must know of Python's customs: what replaces what, and where something new goes."""

import ast
from collections import Counter
from collections.abc import Iterator
from copy import copy

from hornet_pipeline.languages.python.scopes import bound, imported, used
from hornet_pipeline.languages.python.statements import PythonStatement, statements_of
from hornet_pipeline.languages.splicing.splicer import (
    Slot,
    Splice,
    Splicer,
    has_new_comments,
    namesakes,
)

Statements = list[PythonStatement]


class PythonSplicer(Splicer[PythonStatement]):
    def is_member(self, given: PythonStatement, old: Statements, holders: Statements) -> bool:
        if given.takes_self:
            return any(had.members for had in old)
        return bool(given.indent and holders)

    def likely_homes(self, types: Statements) -> Statements:
        return [each for each in types if not each.indent]

    def wanted(self, old: Statements, new: Statements) -> Statements:
        """Of a definition that is given twice, the last counts, as it would for Python."""
        had, has = Counter(each.key for each in old), Counter(each.key for each in new)
        last = {each.key: each for each in new}
        found = []
        for given in new:
            if given.kind == "value" and had[given.key] not in (0, has[given.key]):
                raise self.unplaced(given)
            if given.kind == "import" and not had[given.key] and not _widened(given, old, new):
                found += _missing_imports(given, old)
            elif given.is_named and had[given.key] != has[given.key] and given is not last[given.key]:
                continue
            elif given.kind != "filler":
                found.append(given)
        return found

    def pairs(self, old: Statements, new: Statements) -> dict[PythonStatement, PythonStatement]:
        pairs = namesakes(old[::-1], new[::-1])
        for given in new:
            if given not in pairs and (had := self._revised(given, old, new)):
                if had in pairs.values():
                    raise self.unplaced(given)
                pairs[given] = had
        return pairs

    def _revised(self, given: PythonStatement, old: Statements, new: Statements) -> PythonStatement | None:
        """The statement that a nameless one is a new version of."""
        if given.kind == "import":
            return _widened(given, old, new)
        opening = _opening(given)
        if given.kind != "other" or opening in ("<print", "<assert"):
            return None
        alike = [had for had in _left_out(old, new) if had.kind == "other" and _opening(had) == opening]
        if isinstance(given.node, ast.Try):
            alike = [had for had in alike if bound(had.node) & bound(given.node)]
        if len(alike) == 1 and hasattr(given.node, "body") and bound(alike[0].node) <= bound(given.node):
            return alike[0]
        if alike:
            raise self.unplaced(given)
        return None

    def replacement(self, old: PythonStatement, new: PythonStatement) -> Iterator[Splice]:
        if new.is_named or ast.dump(old.node) != ast.dump(new.node):
            yield from super().replacement(old, new)

    def replaced_from(self, old: PythonStatement, new: PythonStatement) -> tuple[int, int]:
        takes_comments = not old.comments and has_new_comments(new, old.source)
        return old.start, new.top if takes_comments else new.start

    def has_other_head(self, old: PythonStatement, new: PythonStatement) -> bool:
        has_own_lines = old.members[0].can_be_cut_out and new.members[0].can_be_cut_out
        return has_own_lines and _bases(new) not in ([], _bases(old))

    def slot(
        self, old: Statements, given: PythonStatement, following: Statements, added: dict[Slot, Statements]
    ) -> Slot:
        above = _usual_place(given, old)
        if given.kind not in ("docstring", "import", "main"):
            # It keeps the block's order, unless that would put it before something that it needs.
            below = next((had for had in following if had.kind != "import"), None)
            if below:
                above = min(above, old.index(below))
            needed = used(given.node, at_once=True)
            places = [(had, at + 1) for at, had in enumerate(old)]
            for slot, group in added.items():
                places += [(each, slot.neighbour + slot.is_below) for each in group]
            for each, place in places:
                if place > above and needed & bound(each.node):
                    above = place
            above = max(above, _leading(old, "docstring", "import"))
        return Slot(above - 1) if above else Slot(0, is_below=False)

    def insertion(self, old: Statements, slot: Slot, group: Statements) -> Splice:
        in_order = sorted(group, key=lambda each: (each.kind != "docstring", each.kind != "import"))
        return super().insertion(old, slot, in_order)

    def blank_lines(self, above: PythonStatement, below: PythonStatement, indent: str) -> int:
        if {above.kind, below.kind} & {"function", "type", "main"}:
            return 1 if indent else 2
        return int(above.kind != below.kind)


def _left_out(old: Statements, new: Statements) -> Statements:
    given = {each.key for each in new}
    return [had for had in old if had.key not in given]


def _widened(given: PythonStatement, old: Statements, new: Statements) -> PythonStatement | None:
    """The first import whose names are all in the given one, if both have their lines to themselves."""
    names = imported(given.node).keys()
    for had in _left_out(old, new):
        if had.kind == "import" and imported(had.node).keys() <= names:
            return had if had.can_be_cut_out and given.can_be_cut_out else None
    return None


def _missing_imports(given: PythonStatement, old: Statements) -> Statements:
    """The import, without the names that the file has."""
    assert isinstance(given.node, ast.Import | ast.ImportFrom)
    present = {statement for had in old for statement in imported(had.node).values()}
    node = copy(given.node)
    statements = imported(node).values()
    node.names = [alias for alias, one in zip(node.names, statements, strict=False) if one not in present]
    if node.names == given.node.names:
        return [given]
    return (statements_of(ast.unparse(node)) or []) if node.names else []


def _opening(statement: PythonStatement) -> str:
    """A compound statement's header, or what a simple one calls."""
    if isinstance(statement.node, ast.Assert):
        return "<assert"
    return statement.name.partition("\n" if hasattr(statement.node, "body") else "(")[0]


def _bases(statement: PythonStatement) -> list[str]:
    assert isinstance(statement.node, ast.ClassDef)
    return [ast.dump(base) for base in (*statement.node.bases, *statement.node.keywords)]


def _usual_place(given: PythonStatement, old: Statements) -> int:
    """How many of the old statements go above it.

    Settings end the header, a definition follows the last one, and the rest goes above the main guard.
    """
    if given.kind == "docstring":
        return 0
    if given.kind == "main":
        return len(old)
    if given.kind == "import":
        above = _leading(old, "docstring")
        for at in range(_leading(old, "docstring", "import", "value", "other")):
            if old[at].kind == "import" and "__future__" not in given.name:
                above = at + 1
        return above
    header = _leading(old, "docstring", "import", "value", "filler")
    if given.kind == "value" and bound(given.node):
        return header
    main = next((at for at, had in enumerate(old) if had.kind == "main"), len(old))
    if not given.is_named:
        return main
    return max((at + 1 for at in range(main) if old[at].is_named), default=header)


def _leading(statements: Statements, *kinds: str) -> int:
    """How many statements at the start are of these kinds."""
    return next((at for at, each in enumerate(statements) if each.kind not in kinds), len(statements))
