"""Making attempts of a request's samples. Only a version that gets through the screen becomes a candidate."""

from dataclasses import replace

from hornet_pipeline.coding.attempts import Exchange, Outcome, OutcomeKind, SavedReply
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.search.differences import lines_of, mostly_takes_away, parts_of, size_of
from hornet_pipeline.coding.search.places import weights_in
from hornet_pipeline.coding.search.scans import was_followed
from hornet_pipeline.coding.search.screening import Screen
from hornet_pipeline.coding.search.shown import failures
from hornet_pipeline.coding.search.variants import Version, from_draw, from_other_functions, from_scan
from hornet_pipeline.coding.thinking import only_thought
from hornet_pipeline.hashing import fingerprint, sha256
from hornet_pipeline.source.tree import Tree

_MOST_PARTS = 8
_CLUE_CHARS = 2000
_QUICK_SUITE_SECONDS = 30


def try_draws(job: Job, first: SavedReply) -> None:
    """All the samples of a request are screened together, since starting the tests costs as much as a draw."""
    exchange = job.exchange(first.origin)
    context = exchange.context
    assert context and context.hole
    base, path = job.start.at(context.base), context.hole.path
    seen = {key for attempt in job.attempts for key in attempt.outcome.tried}
    fresh: dict[SavedReply, dict[str, Version]] = {}
    for saved in (each for each in job.attempt_tree.unapplied if each.origin == first.origin):
        fresh[saved] = {}
        for version in _versions_of(job, exchange, saved.sample):
            key = fingerprint(base.id, path, sha256(version.data))[:12]
            if key not in seen:
                seen.add(key)
                fresh[saved][key] = version
    screen = Screen(job, f"{first.origin}:{first.sample}")
    versions = [version.data for drawn in fresh.values() for version in drawn.values()]
    results = dict(zip(versions, screen.mended(base, path, versions), strict=True))
    passing = sum(mended == screen.targets for mended in results.values())
    job.session.note(f"{context.hole.describe()}: {len(versions)} new versions, {passing} pass what failed.")
    for saved, drawn in fresh.items():
        kind: OutcomeKind = "thought" if only_thought(exchange.reply.samples[saved.sample]) else "screened"
        outcome = Outcome(
            job.next_id,
            context.parent,
            kind,
            base.id,
            saved.origin,
            saved.sample,
            strategy="search",
            tried=tuple(drawn),
        )
        _add(job, screen, outcome, path, {version: results[version.data] for version in drawn.values()})


def _versions_of(job: Job, exchange: Exchange, sample: int) -> list[Version]:
    """The model's own, and then what other functions offer for the same lines."""
    context = exchange.context
    assert context and context.hole
    base, hole = job.start.at(context.base), context.hole
    parent = job.attempt_tree[context.parent] if context.parent else None
    weights = weights_in(job, parent, hole)
    if was_followed(exchange):
        versions = from_scan(base, hole, weights, exchange)
    else:
        versions = from_draw(base, hole, exchange.request.opening, exchange.reply.samples[sample])
    if sample == 0 and (hole.kind == "scan" or (hole.kind == "line" and not job.session.can_dictate())):
        clues = "\n".join(failures(job, parent, base, _CLUE_CHARS))
        versions += from_other_functions(base, hole, weights, clues)
    return versions


def _add(
    job: Job, screen: Screen, outcome: Outcome, path: str, results: dict[Version, frozenset[str]]
) -> None:
    base = job.start.at(outcome.tree)
    candidates: dict[Tree, Version] = {}
    for version, mended in results.items():
        if mended == screen.targets:
            tree = base.with_files({path: version.data})
            candidates.setdefault(_without_needless_parts(job, screen, tree), version)
            candidates.setdefault(tree, version)
    for tree, version in candidates.items():
        candidate = replace(outcome, id=job.next_id, tree=tree.id, size=size_of(job.start, tree))
        is_long_shot = version.is_long_shot or mostly_takes_away(job.start, tree)
        job.add_candidate(replace(candidate, is_long_shot=is_long_shot))
    if candidates:
        return
    best = max((frozenset(attempt.outcome.mended) for attempt in job.attempts), key=len, default=frozenset())
    for version, mended in results.items():
        if len(mended) <= len(best):
            continue
        tree = base.with_files({path: version.data})
        if _breaks_nothing(job, outcome, tree):
            job.session.note(
                f"{len(mended)} of {len(screen.targets)} pass now. The search also goes on from here."
            )
            outcome = replace(outcome, kind="advanced", tree=tree.id, mended=tuple(sorted(mended)))
            break
    job.add(outcome)


def _breaks_nothing(job: Job, outcome: Outcome, tree: Tree) -> bool:
    """A slow suite is left to the verdict."""
    tests = job.criteria.tests
    if tests.baseline.suite is None or tests.baseline.suite.seconds > _QUICK_SUITE_SECONDS:
        return True
    commands = job.session.checker.commands(f"{outcome.origin}:{outcome.sample}:suite", cached=True)
    commands.timeout = min(commands.timeout, 4 * _QUICK_SUITE_SECONDS)
    return not tests.broken(commands, tree, tests.run(commands, tree), job.criteria.acceptance.retire)


def _without_needless_parts(job: Job, screen: Screen, tree: Tree) -> Tree:
    """Puts the old lines back, one changed part after another, wherever the screen still passes."""
    for path in tree.changed_from(job.start):
        old = lines_of(job.start, path)
        for _ in range(_MOST_PARTS):
            new = lines_of(tree, path)
            smaller = []
            for old_start, old_end, new_start, new_end in parts_of(old, new)[:_MOST_PARTS]:
                smaller.append(b"".join([*new[:new_start], *old[old_start:old_end], *new[new_end:]]))
            if len(smaller) < 2 and len(tree.changed_from(job.start)) < 2:
                break
            results = screen.mended(tree, path, smaller)
            if screen.targets not in results:
                break
            tree = tree.with_files({path: smaller[results.index(screen.targets)]})
    return tree
