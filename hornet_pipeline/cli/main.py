"""The `hornet` command. Each subcommand's module is imported only when it is used."""

import atexit
import gc
import importlib
import io
import os
import sys
from itertools import chain
from pathlib import Path

import click

from hornet_pipeline import __version__
from hornet_pipeline.cli.output.terminal import Terminal, json_option

COMMANDS = {
    "build": ("build", "plan", "resume", "autoresume"),
    "review": ("status", "diff", "report", "goal-files"),
    "deliver": ("apply", "commit", "clean"),
    "steering": ("questions", "answer", "hint", "stop"),
    "verify": ("verify", "check"),
    "servers": ("serve", "mcp"),
    "new_goals": ("revise", "fix", "autowork", "work", "new", "schema"),
    "setup.doctor": ("init", "doctor"),
    "setup.worker": ("worker", "worker-status"),
}
"""By the module that has them."""
_UNLISTED = ("autoresume", "worker-status")


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in chain(*COMMANDS.values()) if name not in _UNLISTED]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for path, names in COMMANDS.items():
            if cmd_name in names:
                module = importlib.import_module(f"hornet_pipeline.cli.{path}")
                found: click.Command = getattr(module, cmd_name.replace("-", "_"))
                return found
        return None


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that holds .hornet/. Relative paths in options resolve against it.",
)
@json_option
@click.version_option(__version__, prog_name="hornet", message="%(prog)s %(version)s")
@click.pass_context
def hornet(ctx: click.Context, root: Path | None, as_json: bool) -> None:
    """make for coding goals: write a goal in YAML, get a checked patch from a local model."""
    ctx.obj = Terminal(root, as_json)


def main() -> None:
    _restart_if_ascii()
    _escape_what_cannot_be_printed()
    # Imports make many objects and no garbage. With a threshold ten times this, a batch takes twice the memory.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # Nor is there any use in collecting on the way out.
    try:
        sys.exit(hornet.main(prog_name="hornet", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        Terminal(json="--json" in sys.argv).finish(
            {"status": "error", "reason": error.format_message()}, code=2
        )
    except click.Abort:
        sys.exit(130)


def _restart_if_ascii() -> None:
    """Under an ASCII locale Python cannot name a file such as zoë.py, and only a restart changes that."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def _escape_what_cannot_be_printed() -> None:
    """Redirected output on Windows is in a code page such as cp1252. Standard error escapes already."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
