"""Whether a difference is of the kind that the goal's own cases ask for."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache

from .comparing import ORDERLY, Trial
from .observing import THEN_RAISES
from .values import ARGUMENTS, CALLS, COLLECTIONS, NUMBERS, TEXTS, Value, entry_of

_NEARLY_ALL = 0.97
_UNDEFINED_NAME = ("raises NameError", "raises UnboundLocalError", "throws ReferenceError")
_FAMILIES = {kind: kind for kind in ("none", "bool", "str", "bytes", "dict", "object", "name", "pickled")}
_FAMILIES |= dict.fromkeys(NUMBERS, "number") | dict.fromkeys(("list", "tuple", "set", "frozenset"), "items")

Trait = tuple[str, str, str]
"""A function, a parameter, and something about its argument."""


class Relations:
    def __init__(self, recorded: set[Value]) -> None:
        self.own: list[Trial] = []
        """The goal's own cases, where they differ."""
        self._recorded = recorded
        self._usual: set[Trait] = set()
        """Of the recorded calls that give what they gave."""
        self._old_errors: set[str] = set()
        self._tried: list[tuple[str, set[Trait], bool]] = []
        """Each call's function and traits, and whether it differs."""

    def learn(self, trial: Trial) -> None:
        if trial.old.state in ORDERLY and not trial.paths and trial.call in self._recorded:
            self._usual.update(_traits(trial.call))
        if trial.old.state in ORDERLY and not trial.is_guess:
            differs = bool(trial.paths) if trial.old.state == "returned" else "result" in trial.paths
            self._tried.append((entry_of(trial.call), set(_traits(trial.call)), differs))
        if trial.old.state == "crashed" or (trial.old.state == "misused" and not trial.is_guess):
            self._old_errors.add(trial.old.seen["result"])

    def objection(self, trial: Trial) -> str:
        """`hang`, `crash` or `unrelated`; or nothing. What crashed before may change freely."""
        old, new = trial.old, trial.new
        if new.state == "hangs":
            return "hang"
        if (
            old.state not in ORDERLY
            or THEN_RAISES in old.seen["result"]
            or not (old.is_whole and new.is_whole)
        ):
            return ""
        if new.seen["result"] in _UNDEFINED_NAME:  # no input excuses that
            return "crash"
        alike = [case for case in self.own if _is_alike(case, trial)]
        if old.state == "returned" and self._was_wrong_throughout(trial):
            return ""
        if old.state == "returned" and new.state not in ORDERLY and not alike:
            return "" if new.seen["result"] in self._old_errors else "crash"
        if not self.own or (trial.is_guess and not self._has_known_types(trial)):
            return ""
        if old.state == "raised":  # it matters only if it lets in more than the goal's cases do
            is_unrelated = new.state == "returned" and self._lacks_trigger(trial, alike)
        else:
            is_unrelated = not alike or _takes_another_way(trial, alike) or self._lacks_trigger(trial, alike)
        return "unrelated" if is_unrelated else ""

    def _has_known_types(self, trial: Trial) -> bool:
        """Whether each argument is akin to one that a recorded call passes there, as a tuple is to a list."""
        known = self._usual.union(*(_traits(case.call) for case in self.own))
        return _families(_traits(trial.call)) <= _families(known)

    def _was_wrong_throughout(self, trial: Trial) -> bool:
        """For arguments of these types, and the way that the goal's own cases take, so none of it is worth keeping."""
        if not any(way(case) == way(trial) and case.old.state == "returned" for case in self.own):
            return False
        types = frozenset(
            trait for trait in _traits(trial.call) if trait[2] in (*NUMBERS, *TEXTS, *COLLECTIONS)
        )
        return self._share_differing(entry_of(trial.call), types, frozenset()) > _NEARLY_ALL

    def _lacks_trigger(self, trial: Trial, own: list[Trial]) -> bool:
        """What sets a case off is what no recorded call has that still gives the same: a zero, say, or a new type."""
        function, traits = entry_of(trial.call), set(_traits(trial.call))
        if not traits or not any(trait[0] == function for trait in self._usual):
            return False
        triggers = [set(_traits(case.call)) - self._usual for case in own if entry_of(case.call) == function]
        every = frozenset().union(*triggers)
        if not triggers or not all(triggers) or not every.isdisjoint(traits):
            return False
        return self._share_differing(function, frozenset(), every) < 0.5

    @cache  # noqa: B019
    def _share_differing(self, function: str, having: frozenset[Trait], lacking: frozenset[Trait]) -> float:
        calls = [
            differs
            for name, traits, differs in self._tried
            if name == function and having <= traits and lacking.isdisjoint(traits)
        ]
        return sum(calls) / max(len(calls), 1)


def _families(traits: Iterable[Trait]) -> set[Trait]:
    return {(function, name, _FAMILIES[trait]) for function, name, trait in traits if trait in _FAMILIES}


def _is_alike(case: Trial, trial: Trial) -> bool:
    """A refusal may reach different callers as different exceptions."""
    are_refusals = case.old.state == "returned" and case.new.state == trial.new.state == "raised"
    return are_refusals or case.transition == trial.transition


def _takes_another_way(trial: Trial, own: list[Trial]) -> bool:
    """Through the old lines that were changed, than any of the goal's cases; and not one of theirs besides."""
    return not way(trial) <= frozenset().union(*map(way, own)) and not any(
        way(case) <= way(trial) for case in own
    )


def way(trial: Trial) -> frozenset[int]:
    return frozenset(step for step in trial.old.steps if step < 0)


def _traits(call: Value) -> Iterator[Trait]:
    if call.kind == "then":
        yield from _traits(call.parts[-1])
    for part in call.parts:
        if part.kind in ARGUMENTS:
            for trait in _traits_of(part.parts[0]):
                yield call.data, part.data, trait


def _traits_of(value: Value) -> Iterator[str]:
    while value.kind == "guess":
        value = value.parts[0]
    kind, data, parts = value
    yield "given"
    yield "object" if kind in CALLS else kind
    if kind in NUMBERS and data <= 0:
        yield "negative" if data else "zero"
    elif kind == "bool":
        yield str(data)
    elif kind in (*TEXTS, *COLLECTIONS) and not (data or parts):
        yield "empty"
    elif kind in TEXTS:
        for char in set(data):
            if not char.isascii():
                yield "not ASCII"
            elif not char.isalnum():
                yield f"has {' ' if char.isspace() else char}"
    elif kind in ("list", "tuple", "set"):
        yield from (f"holds {trait}" for part in parts for trait in _traits_of(part) if trait != "given")
