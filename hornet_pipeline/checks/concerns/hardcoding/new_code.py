"""What the literals that a change brings say about a case."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from hornet_pipeline.checks.concerns.change import ChangedText
from hornet_pipeline.languages.lexical.cases import Case, is_trivial
from hornet_pipeline.languages.lexical.literals import Literal, Role, ignores_parameters, literals
from hornet_pipeline.languages.lexical.tokens import Value
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import split_lines

_HOLDING = (Role.KEY, Role.RESULT, Role.ARGUMENT)
_DEFINITION = re.compile(r"\s*(def|class|function|export|func|fn|pub|public|static) \w+.*[:{]$")
_NEARBY_LINES = 200
_TABLE_LINES = 30
"""How far the other rows of a table may lie."""


def _around_the_change(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """So that a small edit of a huge file costs little. The cut is made where a definition seems to start."""
    shortest = min(len(old), len(new))
    same_start = same_end = 0
    while same_start < shortest and old[same_start] == new[same_start]:
        same_start += 1
    while same_end < shortest - same_start and old[-1 - same_end] == new[-1 - same_end]:
        same_end += 1
    start = max(same_start - _NEARBY_LINES, 0)
    while start and not _DEFINITION.match(new[start]):
        start -= 1
    cut = max(same_end - _NEARBY_LINES, 0)
    return old[start : len(old) - cut], new[start : len(new) - cut]


class NewCode:
    """One changed file."""

    def __init__(self, file: ChangedText) -> None:
        self.file = file
        old_lines, new_lines = _around_the_change(split_lines(file.old), split_lines(file.new))
        self._all = literals(file.path, "\n".join(new_lines))
        self._before = Counter((each.value, each.role) for each in literals(file.path, "\n".join(old_lines)))
        self._now = Counter((each.value, each.role) for each in self._all)
        gained = self._now - self._before
        written = Counter(new_lines) - Counter(old_lines)
        self._added: dict[Value, list[Literal]] = defaultdict(list)
        for each in self._all:
            # Code returns a trivial value in so many places that their number says nothing.
            is_gained = (each.value, each.role) in gained or is_trivial((each.value,))
            if is_gained and each.line <= len(new_lines) and new_lines[each.line - 1] in written:
                self._added[each.value].append(each)

    @property
    def has_new_literals(self) -> bool:
        return any(self.holds((value,)) for value in list(self._added))

    def holds(self, values: tuple[Value, ...], roles: Collection[Role] = _HOLDING) -> bool:
        """Whether it newly holds all of these, other than to compute with them."""
        return bool(values) and all(self._places(value, roles) for value in values)

    def tests_for(self, case: Case) -> list[Literal]:
        """Where it picks out a whole argument of the case."""
        found = []
        for argument in case.inputs:
            if not is_trivial(argument) and self.holds(argument, [Role.KEY]):
                for value in argument:
                    found += self._places(value, [Role.KEY])
        return found

    def pairs(self, case: Case) -> bool:
        """Whether the answer stands right by a test for the input."""
        if not self.holds(case.answer):
            return False
        lines = {place.line for place in self._places(case.answer[0], _HOLDING)}
        return any(not lines.isdisjoint(range(key.line, key.line + 3)) for key in self.tests_for(case))

    def is_row(self, case: Case, cases: Sequence[Case]) -> bool:
        """Whether the case joins a table that was there, or one that holds far more than was asked about."""
        asked: set[Value] = set()
        for each in cases:
            asked.update(each.answer, *each.inputs)
        places = []
        for argument in case.inputs:
            if not is_trivial(argument):
                places += self._places(argument[0], _HOLDING)
        if not places and case.answer:
            places = self._places(case.answer[0], _HOLDING)
        for place in places[:10]:
            rows = self._rows_beside(place)
            # A test for 0 is an edge case and starts no table, but in a collection 0 is a row like any other.
            old_rows = [row for row in rows if self._was_there(row)]
            if place.role != Role.RESULT and any(
                row.is_member or not is_trivial((row.value,)) for row in old_rows
            ):
                return True
            # Pairs of numbers are as easy to make up as to copy.
            is_numeric = all(isinstance(value, float) for value in (place.value, *case.answer))
            least = 5 if is_numeric and place.role == Role.KEY else max(2, min(len(cases), 4))
            if len({row.value for row in rows if not is_trivial((row.value,))} - asked) >= least:
                return True
        return False

    def corrects(self, case: Case) -> bool:
        """Whether the answer takes the place of another constant, in code that is otherwise as it was."""
        old, now = self._before, self._now
        lost = [role for value, role in old - now if not is_trivial((value,))]
        if not case.answer or not self._places(case.answer[0], lost):
            return False
        return not self.tests_for(case) and now.total() == old.total()

    def ignores_inputs(self, function: str) -> bool:
        """Whether the change leaves this function reading none of its parameters."""
        path, text = self.file.path, self.file.narrowed.new
        if not function or function not in text:
            return False
        lines = split_lines(text)
        verdicts = []
        for definition in language_of(path).definitions(text):
            if definition.kind == "function" and definition.name.rpartition(".")[2] == function:
                source = "\n".join(lines[definition.first - 1 : definition.last])
                verdicts.append(source not in self.file.old and ignores_parameters(path, source, function))
        return bool(verdicts) and all(verdicts)

    def _places(self, value: Value, roles: Collection[Role]) -> list[Literal]:
        return [place for place in self._added.get(value, ()) if place.role in roles]

    def _was_there(self, place: Literal) -> bool:
        return (place.value, place.role) in self._before

    def _rows_beside(self, place: Literal) -> list[Literal]:
        found = []
        for each in self._all:
            is_near = abs(each.line - place.line) <= _TABLE_LINES
            is_alike = each.column == place.column and type(each.value) is type(place.value)
            if is_near and is_alike and each.value != place.value:
                found.append(each)
        return found
