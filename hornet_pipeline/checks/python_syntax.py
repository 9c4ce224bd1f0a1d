"""Whether the project's own Python takes a change's syntax, which Hornet's cannot tell."""

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.python.syntax import depends_on_version
from hornet_pipeline.source.tree import Tree

_REFUSED = 65
_COMPILE = f"""
import os, sys
path = os.environ["FILE"]
try:
    compile(open(path, "rb").read(), path, "exec")
except SyntaxError as error:
    print("Python %d.%d, which runs this project, cannot read it: " % sys.version_info[:2]
          + "line %s: %s" % (error.lineno, error.msg))
    sys.exit({_REFUSED})
"""
_COMMAND = 'python -I -S -W ignore -c "$PROGRAM"'


def unreadable_file(commands: CommandRunner, tree: Tree, snapshot: Tree) -> str | None:
    """A check need not import a file, and would then pass with it. One that was unreadable before may stay so."""
    for path in tree.changed_from(snapshot):
        text = tree.text(path) if path.endswith((".py", ".pyw")) else None
        if not text:
            continue
        old = snapshot.text(path) or ""
        if not depends_on_version(narrowed(path, old, text)[1]):
            continue
        problem = _refusal(commands, tree, path)
        if problem and not (old and _refusal(commands, snapshot, path)):
            return f"{path}: {problem}"
    return None


def _refusal(commands: CommandRunner, tree: Tree, path: str) -> str | None:
    result = commands.run(tree, _COMMAND, env={"PROGRAM": _COMPILE, "FILE": path})
    return result.output.strip() if result.exit == _REFUSED else None
