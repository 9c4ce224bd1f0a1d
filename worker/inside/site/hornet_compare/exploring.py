"""Varies the recorded calls, keeping those that take a new way through the code and favouring those near the change."""

from __future__ import annotations

from collections import defaultdict
from random import Random
from time import monotonic
from typing import Any, NamedTuple

from .comparing import Trial, Versions
from .material import Material
from .observing import FUNCTION
from .relating import Relations
from .shrinking import smaller_calls
from .values import Value, size
from .varying import Varier

_BATCH, _MOST_SEEDS, _EDGES_OF, _INVENTED_FOR_EACH, _MOST_SIZE, _MOST_SUSPECTS = 60, 400, 4, 6, 3000, 400
_CALLS_WITHOUT_NEWS = {True: 10_000, False: 1200}
"""By whether the behaviour is to stay the same."""


class Recorded(NamedTuple):
    call: Value
    is_relevant: bool
    is_own: bool


class Explorer:
    def __init__(self, versions: Versions, request: dict[str, Any], recorded: list[Recorded]) -> None:
        self.versions, self.request, self._random = versions, request, Random(0)
        self._on_import = {
            "old": set(versions.old.receive()["lines"]),
            "new": set(versions.new.receive()["lines"]),
        }
        # Only where the behaviour is to stay must calls in the old form go on working.
        self._material = Material(request, versions.old if request["is_same"] else versions.new, self._random)
        self._varier = Varier(self._material, self._random)
        self._recorded = recorded
        self._tried: set[Value] = set()
        self._steps: dict[str, set[int]] = {"old": set(), "new": set()}
        self._kept: list[Trial] = []
        self._by_line: dict[tuple[str, int], list[Trial]] = defaultdict(list)
        self._compared: dict[str, set[int]] = {"old": set(), "new": set()}
        self._wanted: dict[str, set[int]] = {"old": set(), "new": set()}
        for target in request["targets"]:
            self._wanted[target["version"]].update(target["lines"])
        self._values_compared: set[str] = set()
        self._unconfirmed = 0
        self.count = 0
        """Of calls that ran changed code, and were compared."""
        self.differing = 0
        self.relations = Relations({each.call for each in recorded})
        self.suspects: list[Trial] = []
        """They differ, and the old version agrees with itself."""
        self.proof: Trial | None = None
        """That the behaviour has not stayed the same."""

    def explore(self, seconds: float) -> None:
        deadline = monotonic() + seconds
        self._try_seeds(seconds / 2)
        patience = _CALLS_WITHOUT_NEWS[self.request["is_same"]]
        attempts = last_news = 0
        while self.request["targets"] and not self.proof and monotonic() < deadline:
            if attempts - last_news > patience:
                break
            calls = [self._next_call() for _ in range(_BATCH)]
            attempts += _BATCH
            if self._try([call for call in calls if call and size(call) < _MOST_SIZE], 0.2):
                last_news = attempts

    def is_reached(self, target: dict[str, Any]) -> bool:
        version = target["version"]
        if target["value"] in self._values_compared:
            return True
        if not self._compared[version].isdisjoint(target["lines"]):
            return True
        return self.count > 0 and not self._on_import[version].isdisjoint(target["lines"])

    def _try_seeds(self, seconds: float) -> None:
        deadline, request = monotonic() + seconds, self.request
        for each in self._recorded:
            self._material.learn(each.call)
        own = list(dict.fromkeys(each.call for each in self._recorded if each.is_own))
        own = self._random.sample(own, min(len(own), _BATCH))
        self.relations.own = [
            trial for trial in self.versions.trials(own) if trial.old.seen != trial.new.seen
        ]
        for trial in self.relations.own:
            self._keep(trial)
        calls = [Value("import", module) for module in request["imports"]]
        calls += [Value("name", target["value"]) for target in request["targets"] if target["value"]]
        self._try(calls, 5)
        relevant = [each.call for each in self._recorded if each.is_relevant]
        calls = self._random.sample(relevant, min(len(relevant), _MOST_SEEDS))
        # Zero, empty and left out are where most slips are.
        edges = [
            call for small in sorted([*own, *calls], key=size)[:_EDGES_OF] for call, _ in smaller_calls(small)
        ]
        calls[_BATCH:_BATCH] = edges[:_BATCH]
        invented = [
            self._material.call_of(name) for _ in range(_INVENTED_FOR_EACH) for name in request["entries"]
        ]
        calls[2 * _BATCH : 2 * _BATCH] = filter(None, invented)
        for start in range(0, len(calls), _BATCH):
            if not self.proof and monotonic() < deadline:
                self._try(calls[start : start + _BATCH], 0.4)
        usual = sorted(trial.old.seconds for trial in self._kept) or [0]
        self.versions.seconds = min(max(5 * usual[len(usual) // 2], 0.03), self.versions.seconds)

    def _next_call(self) -> Value | None:
        choice, entries = self._random.choice, self.request["entries"]
        chance = self._random.random() * (1 if self._kept else 0.15)
        if chance < 0.08:
            call = self._material.call_of(choice(entries)) if entries else None
            return call and self._varier.varied(call)
        if chance < 0.12:  # a way to the change may lead through another file
            return self._varier.varied(choice(self._recorded).call) if self._recorded else None
        if chance < 0.25 and (call := self._material.call_of_a_result()):
            return call
        if not self._kept:
            return None
        if self.relations.own and self._random.random() < 0.3:
            return self._varier.varied(choice(self.relations.own).call)
        targets = self.request["targets"]
        target = min(choice(targets), choice(targets), key=self.is_reached)
        trials = self._nearest(target) if self._random.random() < 0.85 else self._kept
        trial = min(choice(trials), choice(trials), key=lambda each: size(each.call) * (1 + each.is_guess))
        return self._varier.varied(trial.call)

    def _nearest(self, target: dict[str, Any]) -> list[Trial]:
        """Those that ran its line, or else the closest line above."""
        line = self._random.choice(target["lines"] or [0])
        for number in range(line, target["first"] - 1, -1)[:300]:
            if trials := self._by_line.get((target["version"], number)):
                return trials
        return self._kept

    def _try(self, calls: list[Value], within: float) -> bool:
        """True if any was news."""
        calls = [call for call in dict.fromkeys(calls) if call not in self._tried]
        trials = self.versions.trials(calls, within) if calls else []
        self._tried.update(trial.call for trial in trials)
        for trial in trials:
            self.relations.learn(trial)
            if trial.new.seen["result"] == FUNCTION and trial.call.kind != "then":
                self._material.learn_object(FUNCTION, trial.call)
        fair = [trial for trial in trials if self.versions.is_fair(trial)]
        differing = self.versions.steady([trial for trial in fair if trial.paths])
        suspects = [trial for trial in differing if trial.paths]
        for trial in [*(trial for trial in fair if not trial.paths), *suspects]:
            self._count(trial)
        self.differing += len(suspects)
        self.suspects += suspects[: max(_MOST_SUSPECTS - len(self.suspects), 3)]
        if self.request["is_same"]:
            self._confirm(suspects, trials)
        return sum(map(self._keep, fair)) > 0

    def _count(self, trial: Trial) -> None:
        old, new = trial.old.lines, trial.new.lines
        self.count += not (self._wanted["old"].isdisjoint(old) and self._wanted["new"].isdisjoint(new))
        if trial.call.kind == "name" and trial.old.state == "returned":
            self._values_compared.add(trial.call.data)
        self._compared["old"].update(old)
        self._compared["new"].update(new)

    def _keep(self, trial: Trial) -> bool:
        old, new = self._steps["old"], self._steps["new"]
        is_news = not (old.issuperset(trial.old.steps) and new.issuperset(trial.new.steps))
        is_near = not self._wanted["new"].isdisjoint(trial.new.lines) and not trial.is_guess
        # A few more, so that the calls to start from are not all alike.
        if not is_news and not (is_near and self._random.random() * (1 + len(self._kept)) < 3):
            return False
        if trial.new.state == "hangs":
            return False
        old.update(trial.old.steps)
        new.update(trial.new.steps)
        self._kept.append(trial)
        for version, outcome in (("old", trial.old), ("new", trial.new)):
            self._material.harvest(outcome.values)
            for line in outcome.lines:
                self._by_line[version, line].append(trial)
        if trial.old.state == "returned":
            self._material.learn(trial.call)
        if trial.new.made and trial.call.kind != "then":
            self._material.learn_object(trial.new.made, trial.call)
        return is_news

    def _confirm(self, suspects: list[Trial], batch: list[Trial]) -> None:
        """A difference may need what earlier calls have left behind, such as a cache."""
        for suspect in sorted(suspects, key=lambda each: (each.is_guess, size(each.call)))[:2]:
            earlier = batch[: [trial.call for trial in batch].index(suspect.call)]
            calls = [trial.call for trial in earlier if trial.transition == ("returned", "returned")]
            self.proof = self.versions.confirmed(suspect.call)
            if not self.proof and calls and self._unconfirmed < 3:
                self.proof = self.versions.confirmed(Value("then", None, (*calls, suspect.call)))
            if self.proof:
                return
            self._unconfirmed += 1
