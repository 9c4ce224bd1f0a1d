"""Files that a command of the model's wrote only because it ran the tests. They are no part of the patch."""

from pathlib import PurePosixPath

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.testing.selecting import is_same_command
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import CommandResult


def outputs_of_checks(
    checker: Checker, commands: CommandRunner, scope: Scope, tree: Tree, line: str, result: CommandResult
) -> list[str]:
    """Never a file that the goal asks for by its path, or that the command names, moves or copies."""
    acceptance, baseline = checker.acceptance(), checker.tests.baseline
    checks = [check.target for check in acceptance.checks if check.kind == "run"]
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
