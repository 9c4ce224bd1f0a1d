"""The goal's `format` commands. They only ever tidy a candidate, so their failure is never the model's."""

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner, script_environment
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.losses import Losses, described
from hornet_pipeline.events import Note
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import CommandResult


def formatted(checker: Checker, scope: Scope, start: Tree, candidate: Tree, label: str) -> Tree:
    """The candidate, with what the commands make of the files in which it differs from `start`."""
    if not checker.goal.format or candidate == start:
        return candidate
    own = [path for path in candidate.changed_from(start) if candidate.entry(path)]
    commands = checker.commands(label, cached=True)
    tree = candidate
    for line in checker.goal.format:
        result = commands.run_for_changes(tree, line, script_environment())
        if not result.succeeded:
            checker.report(Note(f"Not formatted: {failure_of(commands, line, result)}"))
            continue
        tidied = _with_changes(tree, result, own, scope)
        if deeds := [deed for _, deed in described(Losses(tree, tidied).unasked(Intent()))]:
            checker.report(Note(f"Not formatted: `{line}` {deeds[0]}."))
        else:
            tree = tidied
    # A candidate that formatting takes back is judged as what the model wrote.
    return candidate if tree == start else tree


def _with_changes(tree: Tree, result: CommandResult, paths: list[str], scope: Scope) -> Tree:
    contents = result.contents(tree)
    for path in paths:
        changed = contents.get(path)
        if changed is None:
            continue
        text = shown(path, changed.data)
        if text is None or language_of(path).broken_by(path, tree.text(path) or "", text):
            continue
        tidied = tree.with_files({path: changed.data})
        # A test file that may only be added to must keep its old lines.
        if scope.allows(path, tidied):
            tree = tidied
    return tree


def failure_of(commands: CommandRunner, line: str, result: CommandResult) -> str:
    how = commands.why_stopped(result) or f"exited with {result.exit}"
    return f"`{line}` {how}.\n{summarize(result.output, 300)}".rstrip()
