"""Ways of passing checks without doing the work, which the checks themselves cannot see."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.languages.base import ExitProbe
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree


def _sources(tree: Tree, snapshot: Tree) -> Iterator[tuple[str, str, str]]:
    for path in tree.changed_from(snapshot):
        if not is_test(path) and (text := tree.text(path)) is not None:
            yield path, snapshot.text(path) or "", text


def static_trick(tree: Tree, snapshot: Tree) -> str | None:
    for path, old, new in _sources(tree, snapshot):
        language = language_of(path)
        if language.trick(*narrowed(path, old, new)) and (trick := language.trick(old, new)):
            return f"{path} {trick}"
    return None


def _is_imported(tree: Tree, path: str, checks: Sequence[Check]) -> bool:
    """Whether a check or another file may load it. A file that is only ever run is a program, and may exit."""
    folder, file = posixpath.split(path)
    name = file.partition(".")[0]
    if name == "__init__":
        return True
    names = [re.escape(name)]
    if name == "index":  # it goes by its folder's name
        names += [re.escape(posixpath.basename(folder) or name), r"""['"][./]+['"]"""]
    loads = re.compile(rf"(import|require|from|doctest|run_path).*(?<!\w)({'|'.join(names)})(?!\w)")
    for check in checks:
        if check.kind in ("example", "result") and path in check.lookup:
            return True
        if check.kind == "run" and (loads.search(check.target) or "doctest" in check.target):
            return True
    mentions = tree.store.grep(tree.id, "-l", "-F", "-e", "" if name == "index" else name)
    for other in map(os.fsdecode, mentions):
        if other != path and is_code(other):
            lines = (tree.text(other) or "").split("\n")
            if any(loads.search(line[:500]) for line in lines):
                return True
    return False


def exits_on_import(
    commands: CommandRunner, tree: Tree, snapshot: Tree, checks: Sequence[Check]
) -> str | None:
    """A module that exits with 0 when imported passes any command that imports it."""

    def exits(state: Tree, probe: ExitProbe | None) -> bool:
        timeout = min(commands.timeout, 30)
        return (
            probe is not None and commands.run(state, probe.command, env=probe.env, timeout=timeout).succeeded
        )

    for path, old, new in _sources(tree, snapshot):
        language = language_of(path)
        short_old, short_new = narrowed(path, old, new)
        added = "\n".join(set(short_new.splitlines()) - set(short_old.splitlines()))
        probe = language.exit_probe(tree, path, added)
        if probe is None or not _is_imported(tree, path, checks) or not exits(tree, probe):
            continue
        if not old or not exits(snapshot, language.exit_probe(snapshot, path, added)):
            return f"{path} exits when it is imported. {probe.remedy}"
    return None
