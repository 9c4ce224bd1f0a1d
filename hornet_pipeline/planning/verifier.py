"""Checks for a goal that has none, written before any coding and tried on the untouched source."""

import ast
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from hornet_pipeline.checks.acceptance import Discarded
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.asking import Turn, ask, only_thought
from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest import examples
from hornet_pipeline.manifest.goal import Check, Kind, derived_id
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.planning import reproduction
from hornet_pipeline.planning.environment import CANNOT_START
from hornet_pipeline.planning.reproduction import read_report
from hornet_pipeline.planning.searches import Searches
from hornet_pipeline.planning.verifier_prompt import MOST_LINES, Asked, Feedback, prompt_for
from hornet_pipeline.source.scope import is_plain

ENOUGH, TRIES = 4, 3
_SYNTAX_ERROR = re.compile("Syntax ?[eE]rror")
RunChecks = Callable[[Sequence[Check]], dict[str, Finding]]
_OTHER = re.compile(r"(run|test|file):\s*(.+?)(?:\s+(contains|lacks):?\s+(.+))?")
_NOT_A_CHECK = "it is not of the given form, with literal values only"


@dataclass(frozen=True)
class Written:
    checks: tuple[Check, ...]
    discarded: tuple[Discarded, ...]


def write_checks(session: Session, trial: RunChecks) -> Written:
    """`trial` runs checks on the untouched source."""
    verifier = _Verifier(session, trial)
    number = 0
    while True:
        number += 1
        proving = verifier.try_once(number)
        # Checks that all pass already suit a refactoring. One more try shows whether it is that.
        # The goal's own examples, which hold too, are a second opinion already.
        is_confirmed = number > 1 or any(check.in_goal for check in session.goal.checks)
        is_done = proving or (verifier.kept and is_confirmed)
        if is_done or (number % TRIES == 0 and _go_on_without(session, number)):
            written = Written(tuple(verifier.kept.values()), tuple(dict.fromkeys(verifier.discarded)))
            session.records.add(layout.written_checks(session.goal.topic), written)
            return written


class _Verifier:
    def __init__(self, session: Session, trial: RunChecks) -> None:
        self.session = session
        self.trial = trial
        self.kept: dict[str, Check] = {}
        self.discarded: list[Discarded] = []
        self.feedback = Feedback()
        self.searches = Searches(session)
        self.is_capable = session.is_capable("verifier")
        self.requests = self.overthought = 0
        self.report = read_report(session.goal.full_text, session.snapshot)
        self.new_test = None
        self.test_comes_first = False
        if self.report and (subjects := reproduction.subjects(session, self.report)):
            self.new_test = reproduction.new_test_for(session, subjects[0])
            self.test_comes_first = self.report.has_traceback or not _suits_asserts(session, subjects)

    def try_once(self, number: int) -> bool:
        """Whether it gave a check that fails today. The last of each three tries asks for the other form."""
        wants_test = self.new_test is not None and self.test_comes_first != (number % TRIES == 0)
        reply = self._ask(number, wants_test)
        source = reproduction.source_in(reply.text) if self.new_test else None
        known = len(self.discarded)
        proving, tried = False, None
        if not (wants_test and source):
            proving = self._take_lines(reply)
        if source and not proving:
            assert self.new_test and self.report
            tried = reproduction.try_test(self.session, self.new_test, self.report, source)
            proving = tried.fault is None
            if tried.fault:
                self.discarded.append(Discarded(f"the test of attempt {number}", tried.fault))
            else:
                self.kept[tried.check.id] = tried.check
        discarded = tuple(self.discarded[known:])
        self.feedback = Feedback(discarded, tried, bool(self.kept), not discarded and not self.kept)
        return proving

    def _ask(self, number: int, wants_test: bool) -> Reply:
        """A capable model may look into the project first."""
        while True:
            may_search = self.is_capable and self.searches.are_left(self.requests + 1)
            reply = self._request(number, wants_test, may_search)
            searches = self.searches.asked_in(reply) if may_search else []
            if not searches:
                return reply
            self.searches.carry_out(searches)

    def _request(self, number: int, wants_test: bool, may_search: bool) -> Reply:
        session = self.session
        self.requests += 1
        turn = Turn(
            "verifier",
            self.requests,
            "reproduce the bug" if wants_test else "write checks",
            session.settings.model_for("verifier"),
            min(0.3 * number - 0.1, 0.8),
            self.overthought,
            None if wants_test or self.is_capable else _is_enough,
        )
        name = layout.role_exchanges("verifier", session.goal.topic).at(self.requests)
        new_test = self.new_test if wants_test else None
        asked = Asked(self.report, new_test, self.feedback, self.searches, may_search)
        reply = ask(session, name, turn, partial(prompt_for, session, asked)).reply
        self.overthought += only_thought(reply)
        return reply

    def _take_lines(self, reply: Reply) -> bool:
        # The last line of a reply that was stopped may be half a check.
        text = reply.text if reply.finish == "stop" else reply.text.rpartition("\n")[0]
        checks = self._read_checks(text)
        proving = False
        for check, finding in zip(checks, self.trial(checks).values(), strict=True):
            fault = _own_fault(self.session, check, finding) or self._other_reason(check, finding)
            if fault:
                self.discarded.append(Discarded(check.label, fault))
            else:
                self.kept[check.id] = replace(check, in_goal=_is_named(check, self.session.goal.full_text))
                proving = proving or not finding.passed
        return proving

    def _read_checks(self, text: str) -> list[Check]:
        checks: dict[str, Check] = {}
        for line in dict.fromkeys(islice(lines_of(text), 2 * MOST_LINES if self.is_capable else 2 * ENOUGH)):
            if check := check_from(line):
                checks[check.id] = replace(check, lookup=self.session.plan.files)
            else:
                self.discarded.append(Discarded(line[:200], _NOT_A_CHECK))
        return list(checks.values())

    def _other_reason(self, check: Check, finding: Finding) -> str | None:
        """Beside a traceback, an example that ends in another error has most likely misused the code."""
        report = self.report
        if not report or not report.has_traceback or not report.error or check.kind != "example":
            return None
        if finding.passed or finding.raised in (None, report.error.name):
            return None
        return f"it raises {finding.raised}, and the report is of {report.error}"


def _is_named(check: Check, goal: str) -> bool:
    """Whether the check only runs a tool that the goal says must pass."""
    words = check.target.removeprefix("python -m ").removeprefix("npx ").split()
    if check.kind != "run" or check.contains or check.lacks or not re.fullmatch(r"[\w ./=-]+", check.target):
        return False
    return bool(words) and words[0] not in ("python", "node") and words[0] in re.findall(r"[\w-]+", goal)


def _suits_asserts(session: Session, subjects: Sequence[str]) -> bool:
    """Whether the goal is about plain functions, which one line can call."""
    if any(check.in_goal for check in session.goal.checks):
        return True
    if not language_of(subjects[0]).runs_examples:
        return False
    words = set(re.findall(r"\w+", session.goal.full_text))
    definitions = []
    for path in subjects:
        found = language_of(path).definitions(session.snapshot.text(path) or "")
        definitions += [each for each in found if each.kind != "value"]
    named = [each for each in definitions if each.name.rpartition(".")[2] in words]
    is_plain = [each.kind == "function" and "." not in each.name for each in named or definitions]
    return any(is_plain) if named else all(is_plain)


def _is_enough(text: str) -> bool:
    return text.endswith("\n") and len(list(lines_of(text))) >= ENOUGH


def _go_on_without(session: Session, tries: int) -> bool:
    text = (
        f"The model wrote no usable check in {tries} tries. Add `checks:` to the manifest and build again. "
        "Or answer retry, or continue to go on with the project's tests alone; the result will then be unproven."
    )
    answer = session.run.questions.ask(f"unchecked:{session.goal.topic}:{tries}", text, ("retry", "continue"))
    return answer == "continue"


def _own_fault(session: Session, check: Check, finding: Finding) -> str | None:
    """Why a check's failure is its own, and not the missing work's."""
    if finding.passed:
        return None
    if check.kind == "example":
        return _example_fault(check, finding, "\n".join(session.goal.wording))
    if check.kind == "test":
        return None if finding.has_failed_test else "there is no such failing test"
    if check.kind == "file":
        return None if session.checker.scope.can_join(check.target) else "that file may not change"
    if finding.exit in (None, *CANNOT_START) or _SYNTAX_ERROR.search(summarize(finding.output)):
        return "the command itself does not run"
    return None


def _example_fault(check: Check, finding: Finding, wording: str) -> str | None:
    def in_goal(name: str) -> bool:
        return bool(re.search(rf"\b{re.escape(name)}\b", wording))

    cause = finding.detail.partition("\n")[0]
    name = finding.undefined
    lacking = re.search(r"no attribute '(\w+)'|keyword argument '(\w+)'", cause)
    if lacking and not name:
        name = lacking[1] or lacking[2]
    if name:
        return None if in_goal(name) else f"it uses {name}, which neither the goal nor the code has"
    called = re.findall(r"(\w+)\(", example_of(check).call)
    if not finding.observed and finding.raised == "TypeError" and not any(map(in_goal, called)):
        return cause
    return None


def lines_of(text: str) -> Iterator[str]:
    """The lines that are meant as checks, with `with raises(E):` and the call under it made into one."""
    text = re.sub(r"with [\w.]*[rR]aises\((\w+).*:\n\s*(.+)", r"\2 raises \1", text)
    for line in text.split("\n"):
        line = re.sub(r"^(\d+\.|[-*]|>>>|example:)\s+", "", line.strip()).strip("`")
        is_check = line.startswith("assert ") or _OTHER.fullmatch(line) or re.search(r"\) (==|raises) ", line)
        if is_check and not line.startswith(("#", "if ", "return ")):
            yield line


def check_from(line: str) -> Check | None:
    if other := _OTHER.fullmatch(line):
        return _other_check(other)
    text = _as_example(line.removeprefix("assert "))
    if not examples.is_concrete(text):
        return None
    return Check(derived_id("example", text), "example", text, author="model")


def _other_check(line: re.Match[str]) -> Check | None:
    """A `run:`, `test:` or `file:` line."""
    kind: Kind = line[1]  # type: ignore[assignment]
    target = line[2].strip("`")
    if "\0" in line.string or (kind != "run" and not is_plain(target.partition("::")[0])):
        return None
    term = (line[4] or "").strip("\"'`")
    contains = (term,) if term and line[3] == "contains" else ()
    lacks = (term,) if term and line[3] == "lacks" else ()
    return Check(derived_id(kind, target, contains, lacks), kind, target, contains, lacks, author="model")


def _as_example(text: str) -> str:
    node = examples.expression(text)
    if isinstance(node, ast.Tuple) and node.elts:  # an assert's message
        node = node.elts[0]
    match node:
        case ast.Compare(left, [ast.Eq() | ast.Is()], [right]):
            return f"{ast.unparse(left)} == {ast.unparse(right)}"
        case ast.Call(func=ast.Name("isinstance")):
            return f"{ast.unparse(node)} == True"
    return text
