"""What the controller is told: a few differences of different kinds, each small enough to read."""

from __future__ import annotations

from time import monotonic
from typing import Any

from .comparing import Trial
from .exploring import Explorer
from .relating import objection
from .shrinking import shrunk
from .values import as_code, entry_of, size

_MOST_SHOWN, _MOST_CHARS, _MOST_CALL_CHARS, _SECONDS = 5, 160, 600, 0.8


def report(explorer: Explorer) -> dict[str, Any]:
    targets = explorer.request["targets"]
    if explorer.request["is_same"]:
        differences = [_row(_smallest(explorer, explorer.proof), "")] if explorer.proof else []
    else:
        differences = _side_effects(explorer)
    return {
        "calls": max(explorer.count, len(differences)),
        "differing": max(explorer.differing, len(differences)),
        "differences": differences,
        "unreached": [at for at, target in enumerate(targets) if not explorer.is_reached(target)],
    }


def _smallest(explorer: Explorer, trial: Trial) -> Trial:
    own, doubt = {case.call for case in explorer.own}, objection(trial, explorer.own)

    def is_alike(other: Trial) -> bool:
        return other.call not in own and objection(other, explorer.own) == doubt

    small = shrunk(explorer.versions, trial, is_alike)
    return trial if small is trial else explorer.versions.confirmed(small.call) or trial


def _side_effects(explorer: Explorer) -> list[dict[str, str]]:
    """One of each kind, those that are objected to first. Then more of the same kinds, to show how far they go."""
    own, deadline = {case.call for case in explorer.own}, monotonic() + _SECONDS
    ranked = []
    counts: dict[object, int] = {}
    for trial in sorted(explorer.suspects, key=lambda each: (each.is_guess, size(each.call))):
        if trial.call not in own:
            doubt = objection(trial, explorer.own)
            kind = (doubt, entry_of(trial.call), trial.transition, frozenset(trial.old.lines))
            counts[kind] = counts.get(kind, 0) + 1
            ranked.append(((counts[kind], not doubt), trial))
    rows: dict[str, dict[str, str]] = {}
    for _, suspect in sorted(ranked, key=lambda each: each[0])[: 2 * _MOST_SHOWN]:
        if len(rows) == _MOST_SHOWN or (rows and monotonic() > deadline):
            break
        if confirmed := explorer.versions.confirmed(suspect.call):
            small = _smallest(explorer, confirmed)
            shown = confirmed if as_code(small.call) in rows else small
            rows[as_code(shown.call)] = _row(shown, objection(shown, explorer.own))
    return sorted(rows.values(), key=lambda row: not row["objection"])


def _row(trial: Trial, doubt: str) -> dict[str, str]:
    path = min(trial.paths, key=lambda each: (each != "result", len(each)))
    before, after = trial.old.seen[path], trial.new.seen.get(path, "gone")
    if trial.new.state == "hangs":
        after = "hangs"
    parting = next((at for at, char in enumerate(before) if char != after[at : at + 1]), len(before))
    start = max(parting - _MOST_CHARS // 2, 0)
    if max(len(before), len(after)) <= _MOST_CHARS:
        start = 0
    label = {"result": "", "output": "prints "}.get(path, f"{path} is ")
    return {
        "call": _cut(as_code(trial.call), 0, _MOST_CALL_CHARS),
        "before": label + _cut(before, start, _MOST_CHARS),
        "after": label + _cut(after, start, _MOST_CHARS),
        "objection": doubt,
    }


def _cut(text: str, start: int, length: int) -> str:
    return "..." * (start > 0) + text[start : start + length] + "..." * (len(text) > start + length)
