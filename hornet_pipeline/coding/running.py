"""A command of the model's. What it changes within scope stays, and the model is told of the rest."""

import re
from dataclasses import dataclass

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

MAX_COMMAND_CHARS = 60_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class Ran:
    tree: Tree
    text: str
    """For the model."""
    left_out: tuple[str, ...] = ()
    """Source files whose change was not kept."""
    has_failed: bool = False


def run(checker: Checker, scope: Scope, tree: Tree, line: str, label: str, room: int) -> Ran:
    """`label` names the worker's receipt, so that a later process gets the result without a second run."""
    if "\0" in line or len(line.encode(errors="replace")) > MAX_COMMAND_CHARS:
        return Ran(tree, render("prompts/tool.j2", case="bad_command"), has_failed=True)
    commands = checker.commands(label, cached=True)
    result = commands.run_for_changes(tree, line)
    contents = {path: entry and Content(*entry) for path, entry in result.changed.items()}
    dropped = dict.fromkeys(result.uncollected, "not_a_plain_file")
    for path, content in contents.items():
        if cause := _why_not_storable(checker, scope, tree, path, content):
            dropped[path] = cause
    proposed = tree.with_contents({path: contents[path] for path in contents if path not in dropped})
    for path in proposed.changed_from(tree):
        if not scope.allows(path, proposed):
            dropped[path] = "protected" if scope.is_protected(path) else "out_of_scope"
    kept = tree.with_contents({path: contents[path] for path in contents if path not in dropped})
    by_cause: dict[str, list[str]] = {}
    for path, cause in dropped.items():
        by_cause.setdefault(cause, []).append(path)
    text = render(
        "prompts/ran.j2",
        output=clipped(_COLOUR.sub("", result.output).strip("\n"), room),
        exit=result.exit,
        stopped=commands.why_stopped(result),
        kept=kept.changes_from(tree),
        dropped=by_cause,
    )
    written_anyway = checker.tests.baseline.touched
    left_out = [
        path for path in dropped if (tree.entry(path) or is_code(path)) and path not in written_anyway
    ]
    return Ran(kept, text, tuple(left_out), has_failed=not result.succeeded)


def _why_not_storable(
    checker: Checker, scope: Scope, tree: Tree, path: str, content: Content | None
) -> str | None:
    if not scope.permits(path) and not scope.could_open(path):
        return "closed"
    if content is None:
        return None
    is_new = tree.entry(path) is None
    if not tree.can_hold(path) or (is_new and path not in scope.files and not checker.can_write(path)):
        return "closed"
    text = shown(path, content.data)
    if text is None:  # most likely a database or a program that the command made for itself
        return None if path in scope.files else "binary"
    if language_of(path).broken_by(path, tree.text(path) or "", text):
        return "broken"
    return None


def clipped(text: str, room: int) -> str:
    """The start and the end, which is where commands say what matters."""
    if len(text) <= room:
        return text
    head, tail = text[: room // 2], text[len(text) - room // 2 :]
    head, tail = head.rpartition("\n")[0] or head, tail.partition("\n")[2] or tail
    return f"{head}\n[{len(text) - len(head) - len(tail)} characters left out]\n{tail}"
