"""Making attempts of a request's samples. Only a version that gets through the screen becomes a candidate."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

from hornet_pipeline.coding.asking import only_thought
from hornet_pipeline.coding.attempts import Exchange, Outcome, SavedReply
from hornet_pipeline.coding.candidates import add_candidate
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.search.borrowing import from_other_functions
from hornet_pipeline.coding.search.prompt import failures
from hornet_pipeline.coding.search.scans import was_followed
from hornet_pipeline.coding.search.screening import Screen
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.coding.search.versions import Version, from_draw, from_edits, from_scan
from hornet_pipeline.coding.session import Session
from hornet_pipeline.hashing import fingerprint, sha256
from hornet_pipeline.source.tree import Tree

_MOST_PARTS = 8
_CLUE_CHARS = 2000
_QUICK_SUITE_SECONDS = 30
_TOKEN = re.compile(rb"\w+|[<>=!+\-*/%&|^~]+")
_NAME = re.compile(rb"(?!not$)[A-Za-z_]\w*")


@dataclass(frozen=True)
class SearchReplies:
    session: Session
    job: Job
    targets: Targets
    screen: Screen

    def apply(self, first: SavedReply) -> None:
        """All the samples of a request are screened together, since starting the tests costs as much as a draw."""
        job, screen = self.job, self.screen
        exchange, context = job.exchange(first.origin), job.context_of(first)
        assert context.hole
        if context.hole.kind == "choice":  # It only changes the order of later requests.
            job.add(job.outcome_of(first, "screened", "search"))
            return
        base, path = job.start.at(context.base), context.hole.path
        seen = {key for attempt in job.attempts for key in attempt.outcome.tried}
        fresh: dict[SavedReply, dict[str, Version]] = {}
        for saved in (each for each in job.attempt_tree.unapplied if each.origin == first.origin):
            fresh[saved] = {}
            for version in self._versions_of(exchange, saved.sample):
                key = fingerprint(base.id, path, sha256(version.data))[:12]
                if key not in seen:
                    seen.add(key)
                    fresh[saved][key] = version
        versions = [version.data for drawn in fresh.values() for version in drawn.values()]
        results = dict(zip(versions, screen.mended(base, path, versions), strict=True))
        passing = sum(mended == screen.wanted for mended in results.values())
        self.session.note(
            f"{context.hole.describe()}: {len(versions)} new versions, {passing} pass what failed."
        )
        for saved, drawn in fresh.items():
            outcome = replace(job.outcome_of(saved, "screened", "search"), tried=tuple(drawn))
            if only_thought(exchange.reply.samples[saved.sample]):
                outcome = replace(outcome, kind="thought")
            self._add(outcome, path, {version: results[version.data] for version in drawn.values()})

    def _versions_of(self, exchange: Exchange, sample: int) -> list[Version]:
        """The model's own, and then what other functions and small edits offer for the same lines."""
        context = exchange.context
        assert context and context.hole
        base, hole = self.job.start.at(context.base), context.hole
        parent = self.job.attempt(context.parent)
        suspect = self.targets.suspect_of(parent, hole)
        if was_followed(exchange):
            versions = from_scan(base, hole, suspect.weights, exchange)
        else:
            versions = from_draw(base, hole, exchange.request.opening, exchange.reply.samples[sample])
        if sample == 0 and (hole.kind == "scan" or (hole.kind == "line" and not self.session.can_dictate())):
            clues = "\n".join(failures(self.targets, parent, base, _CLUE_CHARS))
            versions += from_other_functions(base, hole, suspect.weights, clues)
            versions += from_edits(base, hole, suspect.mending_edits)
        return versions

    def _add(self, outcome: Outcome, path: str, results: dict[Version, frozenset[str]]) -> None:
        job, screen = self.job, self.screen
        base = job.start.at(outcome.tree)
        candidates: dict[Tree, Version] = {}
        for version, mended in results.items():
            if mended == screen.wanted:
                tree = base.with_files({path: version.data})
                candidates.setdefault(_without_needless_parts(job.start, screen, tree), version)
                candidates.setdefault(tree, version)
        for tree, version in candidates.items():
            candidate = replace(outcome, id=job.next_id, tree=tree.id, size=_size_of(job.start, tree))
            is_long_shot = version.is_long_shot or mostly_takes_away(job.start, tree)
            candidate = replace(candidate, is_long_shot=is_long_shot)
            add_candidate(self.session.checker, job, candidate)
        if candidates:
            return
        best = max(
            (frozenset(attempt.outcome.mended) for attempt in job.attempts), key=len, default=frozenset()
        )
        for version, mended in results.items():
            if len(mended) <= len(best):
                continue
            tree = base.with_files({path: version.data})
            if self._breaks_nothing(outcome, tree):
                self.session.note(
                    f"{len(mended)} of {len(screen.wanted)} pass now. The search also goes on from here."
                )
                outcome = replace(outcome, kind="advanced", tree=tree.id, mended=tuple(sorted(mended)))
                break
        job.add(outcome)

    def _breaks_nothing(self, outcome: Outcome, tree: Tree) -> bool:
        """A slow suite is left to the verdict."""
        tests, acceptance = self.targets.criteria.tests, self.targets.criteria.acceptance
        if tests.baseline.suite is None or tests.baseline.suite.seconds > _QUICK_SUITE_SECONDS:
            return True
        commands = self.session.checker.commands(f"{outcome.origin}:{outcome.sample}:suite", cached=True)
        commands.timeout = min(commands.timeout, 4 * _QUICK_SUITE_SECONDS)
        return not tests.broken(commands, tree, tests.run(commands, tree), acceptance.retire)


def _without_needless_parts(start: Tree, screen: Screen, tree: Tree) -> Tree:
    """Puts the old lines back, one changed part after another, wherever the screen still passes."""
    for path in tree.changed_from(start):
        old = _lines_of(start, path)
        for _ in range(_MOST_PARTS):
            new = _lines_of(tree, path)
            smaller = []
            for old_start, old_end, new_start, new_end in _parts_of(old, new)[:_MOST_PARTS]:
                smaller.append(b"".join([*new[:new_start], *old[old_start:old_end], *new[new_end:]]))
            if len(smaller) < 2 and len(tree.changed_from(start)) < 2:
                break
            results = screen.mended(tree, path, smaller)
            if screen.wanted not in results:
                break
            tree = tree.with_files({path: smaller[results.index(screen.wanted)]})
    return tree


def _lines_of(tree: Tree, path: str) -> list[bytes]:
    return (tree.read(path) or b"").splitlines(keepends=True)


def _parts_of(old: list[bytes], new: list[bytes]) -> list[tuple[int, int, int, int]]:
    """Where a run of lines is replaced by as many, each line is a part."""
    parts = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if tag == "replace" and old_end - old_start == new_end - new_start:
            for at in range(old_end - old_start):
                parts.append((old_start + at, old_start + at + 1, new_start + at, new_start + at + 1))
        elif tag != "equal":
            parts.append((old_start, old_end, new_start, new_end))
    return parts


def _size_of(before: Tree, after: Tree) -> int:
    """Characters taken out and put in."""
    size = 0
    for path in after.changed_from(before):
        old, new = _lines_of(before, path), _lines_of(after, path)
        for old_start, old_end, new_start, new_end in _parts_of(old, new):
            went, came = b"".join(old[old_start:old_end]), b"".join(new[new_start:new_end])
            kept = sum(block.size for block in SequenceMatcher(None, went, came).get_matching_blocks())
            size += len(went) + len(came) - 2 * kept
    return size


def mostly_takes_away(before: Tree, after: Tree) -> bool:
    """Whether a name or a text goes, and far less comes. That is the easiest way to please a thin test."""
    tokens: Counter[bytes] = Counter()
    for path in after.changed_from(before):
        tokens.update(_TOKEN.findall(before.read(path) or b""))
        tokens.subtract(_TOKEN.findall(after.read(path) or b""))
    went, came = +tokens, -tokens
    return went.total() > 2 * came.total() and any(_NAME.fullmatch(token) for token in went)
