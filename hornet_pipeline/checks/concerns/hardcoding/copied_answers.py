"""Code that gives the checks' answers without computing them."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.checks.concerns.change import PassedChange, added_lines
from hornet_pipeline.checks.concerns.hardcoding.asked_cases import asked_cases
from hornet_pipeline.checks.concerns.hardcoding.labels import (
    is_asked_for,
    is_label,
    is_named,
    is_word,
    may_be_irregular,
)
from hornet_pipeline.checks.examples import results_of
from hornet_pipeline.concerns import Concern, ConcernKind, Disproof
from hornet_pipeline.languages.elision import is_comment
from hornet_pipeline.languages.lexical.cases import Case, is_trivial
from hornet_pipeline.languages.lexical.literals import Literal, Role, ignores_parameters, literals
from hornet_pipeline.languages.lexical.tokens import Value
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.python.asserted_cases import case_of, values_of, varied_calls
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_expected_output, is_test
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_MOST_CASES = 4
_FILE_NAME = re.compile(r"[\w./-]+\.\w+")
_MOST_SUSPECTS = 30
_BASE_CASES = ((2,), (3,))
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


class _NewCode:
    """What the literals that a change brings to one file say about a case."""

    def __init__(self, file: FileChange) -> None:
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


@dataclass(frozen=True)
class _Behaviour:
    held_before: bool
    computes: bool
    """Other inputs now give several values that are no check's answer."""
    shares_answer: bool
    """Some other input now gives this case's answer too."""
    clamps: bool
    """The inputs right beside the answer come back as they are, or as the answer."""
    is_constant: bool
    """Every other input gives this case's answer."""
    witness: str
    """One of the other calls."""


def _observe(change: PassedChange, suspects: Sequence[Case], known: Sequence[Case]) -> dict[Case, _Behaviour]:
    """For the cases that can be called."""
    asked = {case.inputs for case in known}
    calls: dict[Case, list[Case]] = {}
    for case in [case for case in suspects if case.call][:_MOST_CASES]:
        varied = [case_of(call, None, case.lookup) for call in varied_calls(case.call, case.answer)]
        calls[case] = [case, *(other for other in varied if other and other.inputs not in asked)]
    everything = [call for group in calls.values() for call in group]
    now = _results(change, change.after, everything)
    before = _results(change, change.before, everything) if now else {}
    answers = {case.answer for case in known}
    found = {}
    for case, (_, *others) in calls.items():
        if now.get(case) == case.answer and any(other in now for other in others):
            changed = [other for other in others if other in now and now[other] != before.get(other)]
            fresh = {now[other] for other in changed if now[other] not in other.inputs} - answers
            shares = any(now[other] == case.answer for other in changed)
            held = before.get(case) == case.answer
            tried = [other for other in others if other in now]
            is_constant = all(now[other] == case.answer for other in tried)
            clamps = shares and _clamps(case, others, now)
            found[case] = _Behaviour(held, len(fresh) > 1, shares, clamps, is_constant, tried[0].call)
    return found


def _results(change: PassedChange, tree: Tree, cases: Sequence[Case]) -> dict[Case, tuple[Value, ...]]:
    """An exception counts as an empty result. A call that gave nothing to compare is left out."""
    sources = tuple(each.path for each in change.texts)
    results = results_of(change.commands, tree, {case.call: case.lookup or sources for case in cases})
    found = {}
    for case in cases:
        result = results.get(case.call)
        if result and (result.value is not None or (result.raised and result.frames)):
            found[case] = values_of(result.value or "")
    return found


def _clamps(case: Case, others: Sequence[Case], now: dict[Case, tuple[Value, ...]]) -> bool:
    if len(case.answer) != 1 or not isinstance(case.answer[0], float):
        return False
    beside = {(case.answer[0] - 1,), (case.answer[0] + 1,)}
    return any(now.get(other) in beside and now[other] in other.inputs for other in others)


def find(change: PassedChange) -> Iterator[Concern]:
    files = [_NewCode(each) for each in change.texts if is_code(each.path) and not is_test(each.path)]
    if not files:
        return
    failed, held = asked_cases(
        change, change.criteria.checks, change.criteria.acceptance, change.criteria.tests, change.commands
    )
    for code in files:
        path = code.file.path
        review = _Review(code, failed, held, change.intent.allowed(ConcernKind.HARD_CODED))
        if expected := _expected_output_read_by(code.file, change):
            text = (
                f"{path} now reads {expected}, which is what the checks compare it against. Read the change."
            )
            yield Concern(ConcernKind.HARD_CODED, text, path)
        elif copied := review.copied_cases(change):
            text = (
                f"{path} answers the checks by matching their inputs or repeating their answers, "
                "so it may not work for other inputs. Read it, or add examples."
            )
            if proof := review.proof(copied):
                yield Disproof(ConcernKind.HARD_CODED, text, path, proof)
            else:
                yield Concern(ConcernKind.HARD_CODED, text, path)


def _expected_output_read_by(file: FileChange, change: PassedChange) -> str | None:
    protection = change.criteria.scope.protection
    judges = protection.judges if protection else frozenset()
    code = [line for line in added_lines(file) if not is_comment(file.path, line)]
    for name in _FILE_NAME.findall("\n".join(code)):
        path: str = posixpath.normpath(name)
        is_expected = is_expected_output(path) or (path in judges and not is_code(path))
        if is_expected and name not in file.old and change.before.entry(path):
            return path
    return None


@dataclass(frozen=True)
class _Review:
    code: _NewCode
    failed: list[Case]
    held: list[Case]
    allowed: list[str]
    """The values and functions that the intent lets the code single out."""

    def copied_cases(self, change: PassedChange) -> dict[Case, _Behaviour | None]:
        """Each with what other inputs have shown, if it could be called."""
        # An empty collection or an exception is no literal that the code could be seen to hold.
        unwritten = {case.function: case for case in self.failed if not case.answer}
        cases = [case for case in self.failed if self._is_written_out(case)]
        answered = {case.function: case for case in cases if self.code.holds(case.answer)}
        constant = list(filter(self._is_constant, (*unwritten.values(), *answered.values())))
        suspects = [case for case in cases if self._is_suspect(case)][:_MOST_SUSPECTS]
        suspects = [case for case in suspects if not self._is_special(case)]
        if not constant and not suspects:
            return {}
        suspects.sort(key=lambda case: not self.code.pairs(case))
        seen = _observe(change, constant or suspects, self.failed + self.held)
        if constant:
            return {case: seen.get(case) for case in constant}
        found: dict[Case, _Behaviour | None] = {}
        computing = {case.function for case in seen if seen[case].computes}
        for case in suspects:
            if case in seen and self._behaves_copied(case, seen[case]):
                found[case] = replace(seen[case], computes=case.function in computing)
            elif case not in seen and self._reads_copied(case):
                found[case] = None
        return found

    def proof(self, copied: dict[Case, _Behaviour | None]) -> str:
        """Empty where a threshold, a class of inputs or one irregular word could explain what was seen."""
        for case, seen in copied.items():
            if seen is None:
                continue
            if seen.is_constant and self._is_constant(case):
                return f"{seen.witness} gives the same answer as {case.call}, and so does every other input tried."
            is_one_word = len(copied) == 1 and may_be_irregular(case)
            if not seen.computes and not seen.shares_answer and not is_one_word:
                return f"{case.call} gives the asked answer, and other calls such as {seen.witness} give nothing new."
        return ""

    def _is_written_out(self, case: Case) -> bool:
        return self.code.holds(case.answer) or self._holds_input(case)

    def _holds_input(self, case: Case) -> bool:
        return any(not is_trivial(argument) and self.code.holds(argument) for argument in case.inputs)

    def _is_suspect(self, case: Case) -> bool:
        return self._holds_input(case) or not is_label(case, self.allowed)

    def _is_constant(self, case: Case) -> bool:
        if f"{case.function}()" in self.allowed:
            return False
        if self.code.corrects(case) and is_named(case.answer, self.allowed):
            return False
        return self.code.ignores_inputs(case.function)

    def _is_special(self, case: Case) -> bool:
        """Whether honest code may well single this case out."""
        inputs = [argument for argument in case.inputs if not is_trivial(argument)]
        if not inputs or is_asked_for(case, self.allowed) or self.code.corrects(case):
            return True
        others = [each for each in self.failed + self.held if each != case and each.function == case.function]
        if self.code.is_row(case, [case, *others]):
            return True
        is_refusal = case.answer in ((), (None,), ("",)) or (case.answer == (0,) and is_word(inputs[0]))
        is_base_case = all(argument in _BASE_CASES for argument in inputs)
        if is_refusal or (is_base_case and is_trivial(case.answer)):
            return True
        # An irregular word or a base case stands beside cases that the general code answers.
        has_rule = any(
            not all(map(is_trivial, each.inputs)) and not self._is_written_out(each) for each in others
        )
        return has_rule and (is_base_case or may_be_irregular(case))

    def _behaves_copied(self, case: Case, seen: _Behaviour) -> bool:
        if seen.held_before:
            return False
        # A pair may also be one synonym of several, a grade's threshold, or a unit's factor seen at 1.
        is_a_class = seen.shares_answer and (is_word(case.answer) or all(map(is_word, case.inputs)))
        is_a_factor = seen.computes and (1,) in case.inputs
        if self.code.pairs(case) and not is_a_class and not is_a_factor:
            return True
        if seen.computes or seen.clamps:
            return False
        if self._holds_input(case) and not seen.shares_answer:
            return True
        return self.code.holds(case.answer) and not is_label(case, self.allowed)

    def _reads_copied(self, case: Case) -> bool:
        """For code that cannot be called."""
        code = self.code
        if code.pairs(case):
            return True
        cases = [each for each in self.failed if each.function == case.function]
        cases = [each for each in cases if not all(map(is_trivial, each.inputs))]
        if all(map(self._is_picked_out, cases)):
            return True
        if is_label(case, self.allowed) or code.holds(case.answer, [Role.BOUND]):  # the latter is a clamp
            return False
        roles = [Role.RESULT] if len(case.answer) == 1 else [Role.RESULT, Role.KEY]
        return code.holds(case.answer, roles) and all(code.holds(each.answer) for each in cases)

    def _is_picked_out(self, case: Case) -> bool:
        """Testing one argument of several and then computing, as for a unit or an operator, is how code works."""
        if all(map(is_word, case.inputs)) and not self.code.holds(case.answer):
            return is_trivial(case.answer) and bool(self.code.tests_for(case))
        return all(self.code.holds(argument, [Role.KEY]) for argument in case.inputs)
