"""What a goal starts from: the source or its parent's result, with the results of the goals that it needs."""

from dataclasses import dataclass, replace

from hornet_pipeline.delivery.applied_state import standing_checks
from hornet_pipeline.display import some
from hornet_pipeline.edits.merging import Conflict, merge_trees
from hornet_pipeline.engine import revisions
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.errors import Failed, HornetError
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.ancestry import concerns_with, lineage, manifests_of, unapplied
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Need, NeedCause, Parent, Run
from hornet_pipeline.manifest.goal import Check, Goal
from hornet_pipeline.ordering import prerequisites_first
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Base:
    tree: str
    parent: Parent | None
    needs: tuple[Need, ...]
    without_needs: str | None
    """None if there are no needs."""


def base_of(request: BuildRequest, run: Run, goal: Goal, source: str) -> Base:
    """A stated need that cannot be met ends the build. One that a batch has found is let go."""
    root = request.root
    parent, start = revisions.starting_point(root, goal, source, request.report)
    tree = root.tree(start)
    held = {each.name for each in lineage(root.run(parent.name))} if parent else set()
    needs = []
    wanted: dict[str, NeedCause] = dict.fromkeys(goal.needed_runs, "stated")
    for name, cause in (found_needs(request, run) | wanted).items():
        need = root.run(name)
        try:
            if not need.exists or not need.checkpoint.completion:
                raise Failed(f"{goal.name} needs {name}, which has no result.")
            results = unapplied(root, need) if start == source else lineage(need)
            if cause != "stated" and need in results and concerns_with(need, results[:-1]):
                raise Failed("It has concerns now.")
            results = [each for each in results if each.name not in held]
            tree = _with_results(root, tree, root.tree(start), results)
            needs.append(Need(name, need.change_id, _checks_of(need), cause))
        except HornetError as error:
            if cause == "stated":
                raise
            request.report(Note(f"Building without {name}. {error}"))
            continue
        held.update(each.name for each in results)
    return Base(tree.id, parent, tuple(needs), start if needs else None)


def found_needs(request: BuildRequest, run: Run) -> dict[str, NeedCause]:
    """Those that a batch has found, now or earlier, unless a manifest has come to ask for the opposite order."""
    found: dict[str, NeedCause] = {
        need.name: need.cause for need in _saved_needs(run) if need.cause != "stated"
    }
    found |= request.found_needs

    def prerequisites(name: str) -> list[str]:
        saved = [need.name for need in _saved_needs(request.root.run(name))]
        return [*saved, *request.prerequisites.get(name, ())]

    return {name: found[name] for name in found if run.name not in prerequisites_first([name], prerequisites)}


def _saved_needs(run: Run) -> tuple[Need, ...]:
    try:
        return run.checkpoint.needs if run.exists else ()
    except HornetError:  # its own build says what is wrong
        return ()


def _with_results(root: Root, tree: Tree, start: Tree, results: list[Run]) -> Tree:
    for run in results:
        completion = run.completion()
        before, after = tree.at(completion.snapshot), tree.at(completion.tree)
        source = root.locate(run.checkpoint.goal.source)
        unseen = [path for path in start.lacking(run.changed_files) if (source / path).exists()]
        after = after.with_contents({path: before.content(path) for path in unseen})  # ignored or secret
        merged = merge_trees(before, after, tree)
        if isinstance(merged, Conflict):
            raise Failed(
                f"The result of {run.name} conflicts in {some(list(merged.paths))}, with your source or with "
                f"another need. Build it again, or have it state that other need: {manifests_of(root, [run])}"
            )
        tree = merged
    return tree


def _checks_of(need: Run) -> tuple[Check, ...]:
    """Under ids of their own, as the runs of one `for_each` have the same."""
    checks = []
    for check in standing_checks(need):
        owner = check.inherited_from or need.name
        if not check.of_project:
            checks.append(
                replace(check, id=f"{owner}.{check.id.removeprefix(f'{owner}.')}", inherited_from=owner)
            )
    return tuple(checks)
