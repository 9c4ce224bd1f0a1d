"""Making calls on a tree, to compare what they give there with what they give on another."""

from collections.abc import Mapping

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.examples import ProbeResult, probe
from hornet_pipeline.languages.python.example_names import Unbound, bind
from hornet_pipeline.source.tree import Tree

_SECONDS = 10


def results_of(
    commands: CommandRunner, tree: Tree, calls: Mapping[str, tuple[str, ...]]
) -> dict[str, ProbeResult]:
    """Each call comes with the files where its names are looked up. One whose names are not found is left out."""
    bound = {}
    for call, lookup in calls.items():
        try:
            bound[call] = bind(tree, call, lookup)
        except Unbound:
            continue
    # With a network a call may have effects, so none is made.
    if not bound or commands.worker.site.network:
        return {}
    results, _ = probe(commands, tree, list(bound.items()), min(_SECONDS, commands.timeout))
    return dict(zip(bound, results, strict=True))
