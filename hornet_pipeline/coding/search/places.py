"""The functions that a job's search may change, and what it has asked about them so far."""

import re
from dataclasses import replace
from itertools import islice

from hornet_pipeline.coding.attempts import Attempt, Hole, Suspect
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.search import scans
from hornet_pipeline.coding.search.holes import leading_indent, suspect_at
from hornet_pipeline.coding.search.order import in_order
from hornet_pipeline.coding.search.targets import failed_checks, remaining_tests
from hornet_pipeline.coding.suspects import suspects
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_MOST_PLACES = 10
_NOT_THERE = re.compile(r"ImportError|ModuleNotFoundError|module '\S+' has no attribute")


def suspects_of(job: Job, parent: Attempt | None) -> list[Suspect]:
    """Empty if no suspect function may change."""
    tree = tree_of(job, parent)
    if tree.id not in job.suspects:
        job.suspects[tree.id] = _find_suspects(job, parent, tree)
    return job.suspects[tree.id]


def tree_of(job: Job, parent: Attempt | None) -> Tree:
    return job.start.at(parent.outcome.tree) if parent else job.start


def _find_suspects(job: Job, parent: Attempt | None, tree: Tree) -> list[Suspect]:
    clues = "\n".join(f"{check.target}\n{finding.detail}" for check, finding in failed_checks(job))
    if not clues:
        return []
    found: list[Suspect] = []
    for place in suspects(job.session.checker, tree, remaining_tests(job, parent), clues):
        may_change = job.scope.allows(place.path, tree) and (
            job.scope.permits(place.path) or not job.scope.is_protected(place.path)
        )
        if may_change and len(found) < _MOST_PLACES and (suspect := suspect_at(tree, place)):
            found.append(suspect)
    return found


def is_repair(job: Job) -> bool:
    """False where the likeliest function has yet to be written, or there is none."""
    if any(_NOT_THERE.search(finding.detail) for _, finding in failed_checks(job)):
        return False
    for suspect in suspects_of(job, None)[:1]:
        path, name = suspect.holes[0].path, suspect.holes[0].name
        items = language_of(path).contents(path, job.start.text(path) or "")
        return not any(item.is_stub and item.full_name == name for item in items)
    return False


def weights_in(job: Job, parent: Attempt | None, hole: Hole) -> dict[int, float]:
    """Of the lines of the hole's function."""
    for suspect in _candidates(job, parent):
        if (suspect.holes[0].path, suspect.holes[0].function_first) == (hole.path, hole.function_first):
            return suspect.weights
    return {}


def next_hole(job: Job, parent: Attempt | None) -> Hole:
    parent_id = parent.id if parent else None
    searches = [attempt for attempt in job.attempts if attempt.outcome.strategy == "search"]
    searches = [attempt for attempt in searches if attempt.outcome.parent == parent_id]
    exchanges = [job.exchange(origin) for origin in dict.fromkeys(each.outcome.origin for each in searches)]
    for attempt in searches:
        if attempt.passed and not attempt.is_unsound and (hole := _for_second_opinion(job, parent, attempt)):
            return hole
    asked = {exchange.context.hole: exchange for exchange in exchanges if exchange.context}

    def scanned(scan: Hole) -> list[Hole]:
        if scan not in asked or not scans.was_followed(asked[scan]):
            return []
        lines = _lines(job, parent, scan)
        doubts = scans.doubts_of(lines, scan, asked[scan], weights_in(job, parent, scan))
        return scans.holes_after(lines, scan, doubts)

    holes = in_order(_candidates(job, parent), scanned if job.session.can_dictate() else None)
    return next(islice(holes, len(exchanges), None))


def _candidates(job: Job, parent: Attempt | None) -> list[Suspect]:
    return suspects_of(job, parent) or suspects_of(job, None)


def _lines(job: Job, parent: Attempt | None, hole: Hole) -> list[str]:
    return split_lines(tree_of(job, parent).text(hole.path) or "")


def _for_second_opinion(job: Job, parent: Attempt | None, passed: Attempt) -> Hole | None:
    """It is sought where the first was found."""
    context = job.exchange(passed.outcome.origin).context
    found = context.hole if context else None
    if found is None or not (found.kind == "scan" or found.follows_scan):
        return found
    old, new = _lines(job, parent, found), _lines(job, passed, found)
    changed = next((at for at, (was, now) in enumerate(zip(old, new, strict=False)) if was != now), len(old))
    if len(old) != len(new):
        last = changed + max(0, len(old) - len(new))
        kind, indent = "block", leading_indent("".join(new[changed : changed + 1]))
    else:
        kind, last, indent = "line", changed + 1, leading_indent(old[changed])
    return replace(
        found, kind=kind, first=changed + 1, last=last, start=indent, follows_scan=False, is_long_shot=False
    )
