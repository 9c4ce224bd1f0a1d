"""A command of the model's. Its effect on the project is kept whole, or undone whole."""

import re
import shlex
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.losses import Losses, described
from hornet_pipeline.checks.testing.selecting import is_same_command
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import CommandResult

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


def run(checker: Checker, assignment: Assignment, tree: Tree, line: str, label: str, room: int) -> Ran:
    """`label` names the worker's receipt, so that a later process gets the result without a second run."""
    script = _in_bash(line)
    if "\0" in line or len(script.encode(errors="replace")) > MAX_COMMAND_CHARS:
        return Ran(tree, render("prompts/tool.j2", case="bad_command"), has_failed=True)
    commands = checker.commands(label, cached=True)
    result = commands.run_for_changes(tree, script)
    contents = result.contents(tree)
    outputs = _outputs_of_checks(checker, commands, assignment.scope, tree, line, result)
    effect = {path: content for path, content in contents.items() if path not in outputs}
    obstacles = _obstacles(assignment, tree, effect, result)
    obstacles |= {path: "not_a_plain_file" for path in result.uncollected if path not in outputs}
    after = tree if obstacles else tree.with_contents(effect)

    losses, intent = Losses(tree, after), checker.plan.intent
    unasked = losses.unasked(intent)
    obstacles |= dict.fromkeys(losses.emptied(intent), "emptied")
    if losses.files() or unasked:  # what went may be in a file that is not kept
        obstacles |= dict.fromkeys((*outputs, *result.ignored), "ignored")
    by_cause = defaultdict(list)
    for path, cause in obstacles.items():
        by_cause[cause].append(path)
    text = render(
        "prompts/ran.j2",
        output=clipped(_COLOUR.sub("", result.output).strip("\n"), room),
        exit=result.exit,
        stopped=commands.why_stopped(result),
        obstacles=by_cause,
        kept=after.changes_from(tree),
        not_kept=[*outputs, *result.ignored],
        losses=[deed for _, deed in described(loss for loss in unasked if loss.how != "deleted")],
    )
    if not obstacles:
        return Ran(after, text, has_failed=not result.succeeded)
    meant = [path for path in {**effect, **obstacles} if obstacles.get(path) not in ("emptied", "ignored")]
    return Ran(
        tree, text, tuple(path for path in meant if tree.entry(path) or is_code(path)), has_failed=True
    )


def _in_bash(line: str) -> str:
    """Models write for bash. A worker that has none, such as a small image, has only `sh`."""
    return f"exec $(command -v bash >/dev/null && echo bash || echo sh) -c {shlex.quote(line)}"


def _obstacles(
    assignment: Assignment, tree: Tree, effect: dict[str, Content | None], result: CommandResult
) -> dict[str, str]:
    """The files whose change cannot be kept, each with the cause."""
    scope, found = assignment.scope, {}
    for path, content in effect.items():
        if not assignment.may_write(tree, path):
            found[path] = "closed"
        elif content and (cause := _why_unsound(scope, tree, path, content, path in result.copied)):
            found[path] = cause
    proposed = tree.with_contents({path: effect[path] for path in effect if path not in found})
    for path in proposed.changed_from(tree):
        if not scope.allows(path, proposed):
            found[path] = "protected" if scope.is_protected(path) else "out_of_scope"
    return found


def _why_unsound(scope: Scope, tree: Tree, path: str, content: Content, is_copy: bool) -> str | None:
    if is_copy and not tree.entry(path):
        return None
    text = shown(path, content.data)
    if text is None:  # most likely a database or a program that the command made for itself
        return None if is_copy or path in scope.files else "binary"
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


def _outputs_of_checks(
    checker: Checker, commands: CommandRunner, scope: Scope, tree: Tree, line: str, result: CommandResult
) -> list[str]:
    """Never a file that the goal asks for by its path, or that the command names, moves or copies."""
    acceptance, baseline = checker.acceptance(), checker.tests.baseline
    checks = [check.target for check in acceptance.checks if check.kind in ("run", "measure")]
    checks += [checker.tests.command_for(check.target) for check in acceptance.checks if check.kind == "test"]
    if baseline.suite:
        checks.append(baseline.suite.command)
    wanted = {*scope.files, *scope.opened, *(check.target for check in acceptance.checks)}
    suspects = [path for path in (*result.changed, *result.uncollected) if path not in wanted]
    if any(is_same_command(line.strip(), check) for check in checks):
        # It may also have mended the source, as a linter can.
        return [path for path in suspects if not (tree.entry(path) and is_code(path) and scope.permits(path))]
    suspects = [path for path in suspects if PurePosixPath(path).name not in line]
    outputs = [path for path in suspects if path in (*baseline.touched, *acceptance.touched)]
    new = [path for path in suspects if not tree.entry(path) and path not in outputs]
    if not new or not checks:
        return outputs

    # The checks are run without these files, to see which they make.
    edits = {path: content for path, content in result.contents(tree).items() if path not in new}
    without = tree.with_contents({path: edits[path] for path in edits if tree.can_hold(path)})
    made: set[str] = set()
    for check in dict.fromkeys(checks):
        made.update(_outermost_new(path, without) for path in commands.run(without, check).touched)
    return outputs + [path for path in new if _outermost_new(path, without) in made]


def _outermost_new(path: str, tree: Tree) -> str:
    """A tool's folder keeps its name, while the files in it may be named anew for each run."""
    for folder in map(str, reversed(PurePosixPath(path).parents[:-1])):
        if not tree.under(folder):
            return folder
    return path
