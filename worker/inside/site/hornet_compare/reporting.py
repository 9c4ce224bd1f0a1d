"""What the controller is told: a few differences of different kinds, each small enough to read."""

from __future__ import annotations

from collections import Counter
from time import monotonic
from typing import Any

from .comparing import Trial
from .exploring import Explorer
from .relating import way
from .shrinking import shrunk
from .values import as_code, size, walk

_MOST_SHOWN, _MOST_ALIKE, _MOST_CHARS, _MOST_CALL_CHARS, _SECONDS = 5, 3, 160, 600, 0.8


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
    objection = explorer.relations.objection
    small = shrunk(explorer.versions, trial, lambda other: bool(objection(other)) or not objection(trial))
    return trial if small is trial else explorer.versions.confirmed(small.call) or trial


def _side_effects(explorer: Explorer) -> list[dict[str, str]]:
    relations, deadline = explorer.relations, monotonic() + _SECONDS
    shown = {as_code(case.call) for case in relations.own}
    rows: list[dict[str, str]] = []
    for is_new_kind, suspect in _worth_showing(explorer)[: 3 * _MOST_SHOWN]:
        if len(rows) >= (_MOST_SHOWN if is_new_kind else _MOST_ALIKE) or (rows and monotonic() > deadline):
            break
        confirmed = explorer.versions.confirmed(suspect.call)
        if confirmed is None:
            continue
        trial = _smallest(explorer, confirmed)
        if as_code(trial.call) in shown and not relations.objection(confirmed) and _is_single(confirmed):
            trial = confirmed
        if as_code(trial.call) not in shown and trial.old.is_whole and trial.new.is_whole:
            shown.add(as_code(trial.call))
            rows.append(_row(trial, relations.objection(trial)))
    return sorted(rows, key=lambda row: not row["objection"])


def _worth_showing(explorer: Explorer) -> list[tuple[bool, Trial]]:
    """One of each kind, those that are objected to first. Then more of them, to show how far they go."""
    has_real_calls = any(not trial.is_guess for trial in explorer.suspects)
    counts: Counter[object] = Counter()
    ranked = []
    for trial in sorted(explorer.suspects, key=lambda each: (each.is_guess, size(each.call))):
        objection = explorer.relations.objection(trial)
        if objection or not (trial.is_guess and has_real_calls):
            kind = (objection, trial.transition, way(trial))
            counts[kind] += 1
            ranked.append((counts[kind], not objection, trial))
    return [(rank == 1, trial) for rank, _, trial in sorted(ranked, key=lambda each: each[:2])]


def _is_single(trial: Trial) -> bool:
    return all(value.kind not in ("then", "after") for _, value in walk(trial.call))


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
        "call": _cut(trial.old.code or as_code(trial.call), 0, _MOST_CALL_CHARS),
        "before": label + _cut(before, start, _MOST_CHARS),
        "after": label + _cut(after, start, _MOST_CHARS),
        "objection": doubt,
    }


def _cut(text: str, start: int, length: int) -> str:
    return "..." * (start > 0) + text[start : start + length] + "..." * (len(text) > start + length)
