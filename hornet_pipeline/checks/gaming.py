"""Ways of passing checks without doing the work, which the checks themselves cannot see."""

from collections.abc import Iterator

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.languages.base import ExitProbe
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree


def _sources(tree: Tree, snapshot: Tree) -> Iterator[tuple[str, str, str]]:
    for path in tree.changed_from(snapshot):
        if not is_test(path) and (text := tree.text(path)) is not None:
            yield path, snapshot.text(path) or "", text


def static_trick(tree: Tree, snapshot: Tree) -> str | None:
    for path, old, new in _sources(tree, snapshot):
        if trick := language_of(path).trick(old, new):
            return f"{path} {trick}"
    return None


def exits_on_import(commands: CommandRunner, tree: Tree, snapshot: Tree) -> str | None:
    """A module that exits with 0 when imported passes any command that imports it."""

    def exits(state: Tree, probe: ExitProbe | None) -> bool:
        timeout = min(commands.timeout, 30)
        return (
            probe is not None and commands.run(state, probe.command, env=probe.env, timeout=timeout).succeeded
        )

    for path, old, new in _sources(tree, snapshot):
        language = language_of(path)
        added = "\n".join(set(new.splitlines()) - set(old.splitlines()))
        probe = language.exit_probe(tree, path, added)
        if probe is None or not exits(tree, probe):
            continue
        if not old or not exits(snapshot, language.exit_probe(snapshot, path, added)):
            return f"{path} exits when it is imported. {probe.remedy}"
    return None
