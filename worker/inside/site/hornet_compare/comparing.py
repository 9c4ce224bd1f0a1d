"""Whether the two versions do the same on a call, and whether a difference is the change's doing."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from . import ROOT
from .sides import Outcome, Side, run
from .values import CALLS, Value, walk

ORDERLY = ("returned", "raised")
_SEEDS = 4
_HANG_SECONDS, _HANG_FACTOR = 0.6, 50
"""A call hangs if it takes this long, and so many times as long as it did."""


class Trial(NamedTuple):
    call: Value
    old: Outcome
    new: Outcome
    paths: tuple[str, ...] = ()
    """Where what was seen differs."""

    @property
    def is_guess(self) -> bool:
        return any(value.kind == "guess" for _, value in walk(self.call))

    @property
    def transition(self) -> tuple[str, str]:
        """What kind of thing each version did."""
        return _deed(self.old), _deed(self.new)


def _deed(outcome: Outcome) -> str:
    return outcome.state if outcome.state in ("returned", "hangs", "absent") else outcome.seen["result"]


class Versions:
    side_class = Side

    def __init__(self, folder: str, request: dict[str, Any]) -> None:
        self._folder, self._request = folder, request
        self._stubs = set(request["stubs"])
        self._names_none = any(constant[0] == "none" for constant in request["near_constants"])
        """The changed lines do."""
        self._order_varies = False
        """The old version was seen to give the same things in another order, so order tells nothing."""
        self._sides: list[Side] = []
        self.old, self.new = self._start("old", f"{folder}/old"), self._start("new", ROOT)
        self.seconds = 0.25
        """For one call."""

    def _start(self, version: str, root: str, hash_seed: int = 0) -> Side:
        side = self.side_class(self._folder, version, root, hash_seed)
        self._sides.append(side)
        side.send({"load": [file["module"] for file in self._request[version]["files"]]})
        return side

    @cached_property
    def _old_again(self) -> Side:
        """What it does otherwise than the old version comes from a clock, chance or an address."""
        side = self._start("old", f"{self._folder}/old", hash_seed=1)
        side.receive()
        return side

    def close(self) -> None:
        for side in self._sides:
            side.close()

    def trials(self, calls: Sequence[Value], within: float = 1) -> list[Trial]:
        """Of the first few calls, or all."""
        pairs = run((self.old, self.new), calls, self.seconds, within)
        return [self._trial(call, *pair) for call, pair in zip(calls, pairs, strict=False)]

    def _trial(self, call: Value, old: Outcome, new: Outcome) -> Trial:
        trial = Trial(call, old, new)
        if not self.is_fair(trial):
            return trial
        if new.state == "hangs" or trial.transition[0] != trial.transition[1]:
            is_accident = old.state not in ORDERLY and new.state not in ORDERLY
            return trial if is_accident else trial._replace(paths=("result",))
        if old.state not in ORDERLY:
            return trial
        if not (old.is_whole and new.is_whole):  # the arguments that were seen are those of different calls
            return trial._replace(paths=("result",) * (old.is_whole != new.is_whole))
        # A field that only the new version has can surprise no caller.
        paths = [path for path in old.seen if old.seen[path] != new.seen.get(path)]
        if paths and (self._order_varies or _has_set_of_objects(call)):
            paths = [path for path in paths if sorted(old.seen[path]) != sorted(new.seen.get(path, ""))]
        return trial._replace(paths=tuple(paths))

    def is_fair(self, trial: Trial) -> bool:
        """Whether a caller might make this call, and both versions can."""
        old, new = trial.old, trial.new
        if old.state not in (*ORDERLY, "crashed") or new.state in ("absent", "unfit"):
            return False
        if new.state == "hangs" and old.seconds * _HANG_FACTOR > _HANG_SECONDS:
            return False
        if old.state == "crashed" and trial.is_guess:
            return False
        if new.state not in ORDERLY:
            guessed = {value.parts[0].kind for _, value in walk(trial.call) if value.kind == "guess"}
            was_meant = guessed == {"none"} and self._names_none and old.state == "returned"
            if guessed and not was_meant:
                return False
        return self._stubs.isdisjoint(old.lines)

    def steady(self, trials: Sequence[Trial]) -> list[Trial]:
        """Each with only those paths where the old version agrees with itself."""
        if not trials:
            return []
        repeats = run([self._old_again], [trial.call for trial in trials], self.seconds, 1)
        return [self._masked(trial, again) for trial, (again,) in zip(trials, repeats, strict=False)]

    def confirmed(self, call: Value) -> Trial | None:
        """If it differs in fresh processes, in the same way whatever the seed."""
        found: Trial | None = None
        for seed in range(_SEEDS):
            outcomes = run((self.old, self.new, self._old_again), [call], _HANG_SECONDS, 1, seed)
            if not outcomes:
                return None
            old, new, again = outcomes[0]
            trial = self._masked(self._trial(call, old, new), again)
            if found:
                trial = self._masked(
                    trial._replace(paths=tuple(p for p in found.paths if p in trial.paths)), found.old
                )
            if not trial.paths:
                return None
            found = trial
            if new.state == "hangs":
                break
        return found

    def _masked(self, trial: Trial, again: Outcome) -> Trial:
        """Where one version ends in another way, it does not matter that the other's result varies."""
        if trial.paths and trial.transition[0] != trial.transition[1] and _deed(again) == trial.transition[0]:
            return trial
        seen = trial.old.seen
        varying = [path for path in trial.paths if again.seen.get(path) != seen[path]]
        self._order_varies |= any(sorted(again.seen.get(path, "")) == sorted(seen[path]) for path in varying)
        return trial._replace(paths=tuple(path for path in trial.paths if path not in varying))


def _has_set_of_objects(call: Value) -> bool:
    """Its order goes by their addresses, which two runs may well happen to agree on."""
    sets = [value for _, value in walk(call) if value.kind in ("set", "frozenset")]
    return any(part.kind in ("name", "pickled", *CALLS) for each in sets for _, part in walk(each))
