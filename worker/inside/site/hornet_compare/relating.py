"""Whether a difference is of the kind that the goal's own cases ask for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from .comparing import ORDERLY, Trial
from .values import ARGUMENTS, COLLECTIONS, NUMBERS, TEXTS, Value, entry_of

_TRIGGER_LIFT, _LEAST_CALLS = 4, 8
"""A trait sets the change off if calls with it differ so many times as often as those without, of at least so many."""

Trait = tuple[str, str, str]
"""A function, a parameter, and something about its argument."""


class Relations:
    def __init__(self) -> None:
        self.own: list[Trial] = []
        self._old_errors: set[str] = set()
        self.usual = set()
        self.recorded = set()
        self._calls: Counter[tuple[object, bool]] = Counter()
        """By function or trait, and by whether they differ."""

    def learn(self, trial: Trial) -> None:
        if trial.call in self.recorded and not trial.paths and trial.old.state == 'returned':
            self.usual.update(_traits(trial.call))
        if trial.old.state == "crashed" or (trial.old.state == "misused" and not trial.is_guess):
            self._old_errors.add(trial.old.seen["result"])
        if trial.old.state == "returned" and any(step < 0 for step in trial.new.steps):
            for key in (entry_of(trial.call), *_traits(trial.call)):
                self._calls[key, bool(trial.paths)] += 1

    def objection(self, trial: Trial) -> str:
        """`hang`, `crash` or `unrelated`; or nothing. What did not work before may change freely."""
        if trial.new.state == "hangs":
            return "hang"
        if not trial.new.is_whole or not trial.old.is_whole:
            return ""
        if trial.old.state == "raised" and trial.new.state == "returned" and self.own:
            return "" if any(c.transition == trial.transition for c in self.own) else "unrelated:lenient"
        if trial.old.state != "returned":
            return ""
        worked = [case for case in self.own if case.old.state == "returned"]
        alike = [case for case in worked if case.transition == trial.transition]
        if trial.new.state not in ORDERLY and not alike:
            return "" if trial.new.seen["result"] in self._old_errors else "crash"
        if not self.own:
            return ""
        tags = ["worked"] * (not worked) + ["transition"] * bool(worked and not alike)
        if alike:
            tags += ["way"] * _takes_another_way(trial, worked) + ["lift"] * self._lacks_trigger(trial, alike)
            tags += ["novel"] * self._lacks_novel(trial, alike)
        return "unrelated:" + ",".join(tags) if tags else ""

    def _lacks_novel(self, trial, own):
        own = [case for case in own if entry_of(case.call) == entry_of(trial.call)]
        traits = set(_traits(trial.call))
        for case in own:
            novel = set(_traits(case.call)) - self.usual
            if not novel or novel & traits or not any(t[0] == entry_of(case.call) for t in self.usual):
                return False
        return bool(own)

    def _lacks_trigger(self, trial: Trial, own: list[Trial]) -> bool:
        own = [case for case in own if entry_of(case.call) == entry_of(trial.call)]
        traits = set(_traits(trial.call))
        for case in own:
            trigger = max(_traits(case.call), key=self._lift, default=None)
            if trigger is None or self._lift(trigger) < _TRIGGER_LIFT or trigger in traits:
                return False
        return bool(own)

    def _lift(self, trait: Trait) -> float:
        differ, agree = self._calls[trait, True], self._calls[trait, False]
        others_differ, others_agree = self._calls[trait[0], True] - differ, self._calls[trait[0], False] - agree
        if min(differ + agree, others_differ + others_agree) < _LEAST_CALLS or differ < agree:
            return 0
        return differ / (differ + agree) / ((others_differ + 1) / (others_differ + others_agree))


def _takes_another_way(trial: Trial, own: list[Trial]) -> bool:
    """Through the old lines that were changed."""
    return not way(trial) <= frozenset().union(*map(way, own))


def way(trial: Trial) -> frozenset[int]:
    return frozenset(step for step in trial.old.steps if step < 0)


def _traits(call: Value) -> Iterator[Trait]:
    if call.kind == "then":
        yield from _traits(call.parts[-1])
    for part in call.parts:
        if part.kind in ARGUMENTS:
            value = part.parts[0].parts[0] if part.parts[0].kind == "guess" else part.parts[0]
            for trait in _traits_of(value):
                yield call.data, part.data, trait


def _traits_of(value: Value) -> Iterator[str]:
    kind, data, parts = value
    yield "given"
    yield kind
    if kind in NUMBERS:
        yield "negative" if data < 0 else "positive" if data else "zero"
    elif kind == "bool":
        yield str(data)
    elif kind in (*TEXTS, *COLLECTIONS) and not (data or parts):
        yield "empty"
