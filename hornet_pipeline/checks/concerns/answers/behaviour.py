"""What a candidate does with inputs that no check asks about."""

from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.examples import ProbeResult, probe
from hornet_pipeline.languages.lexical.cases import Case
from hornet_pipeline.languages.lexical.tokens import Value
from hornet_pipeline.languages.python.asserted_cases import case_of, values_of, varied_calls
from hornet_pipeline.languages.python.example_names import Unbound, bind
from hornet_pipeline.source.tree import Tree

_SECONDS = 10
_MOST_CASES = 4


@dataclass(frozen=True)
class Behaviour:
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


def observe(change: PassedChange, suspects: Sequence[Case], known: Sequence[Case]) -> dict[Case, Behaviour]:
    """For the cases that can be called. With a network a call may have effects, so none is made."""
    if change.commands.worker.site.network:
        return {}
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
            found[case] = Behaviour(held, len(fresh) > 1, shares, clamps, is_constant, tried[0].call)
    return found


def _results(change: PassedChange, tree: Tree, cases: Sequence[Case]) -> dict[Case, tuple[Value, ...]]:
    """An exception counts as an empty result. A call that gave nothing to compare is left out."""
    sources = tuple(each.path for each in change.texts)
    calls = {}
    for case in cases:
        try:
            calls[case] = case.call, bind(tree, case.call, case.lookup or sources)
        except Unbound:
            continue
    if not calls:
        return {}
    results, _ = probe(change.commands, tree, list(calls.values()), min(_SECONDS, change.commands.timeout))
    return {case: _values(result) for case, result in zip(calls, results, strict=True) if _is_plain(result)}


def _is_plain(result: ProbeResult) -> bool:
    return result.value is not None or bool(result.raised and result.frames)


def _values(result: ProbeResult) -> tuple[Value, ...]:
    return values_of(result.value or "")


def _clamps(case: Case, others: Sequence[Case], now: dict[Case, tuple[Value, ...]]) -> bool:
    if len(case.answer) != 1 or not isinstance(case.answer[0], float):
        return False
    beside = {(case.answer[0] - 1,), (case.answer[0] + 1,)}
    return any(now.get(other) in beside and now[other] in other.inputs for other in others)
