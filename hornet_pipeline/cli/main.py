"""The `hornet` command. Each subcommand's module is imported only when it is used."""

import atexit
import gc
import importlib
import io
import os
import sys
from pathlib import Path

import click

from hornet_pipeline import __version__
from hornet_pipeline.cli.output.terminal import Terminal

COMMANDS = {
    "build": "build:build",
    "plan": "build:plan",
    "resume": "build:resume",
    "status": "review:status",
    "diff": "review:diff",
    "apply": "deliver:apply",
    "commit": "deliver:commit",
    "questions": "steering:questions",
    "answer": "steering:answer",
    "hint": "steering:hint",
    "stop": "steering:stop",
    "revise": "new_goals:revise",
    "goal-files": "review:goal_files",
    "verify": "verify:verify",
    "check": "verify:check",
    "report": "review:report",
    "serve": "servers:serve",
    "mcp": "servers:mcp",
    "fix": "new_goals:fix",
    "autowork": "new_goals:autowork",
    "work": "new_goals:work",
    "init": "setup.doctor:init",
    "doctor": "setup.doctor:doctor",
    "new": "new_goals:new",
    "schema": "new_goals:schema",
    "clean": "deliver:clean",
    "worker": "setup.worker:worker",
}
ALIASES = {"autoresume": COMMANDS["resume"], "worker-status": "setup.worker:worker_status"}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        target = (COMMANDS | ALIASES).get(cmd_name)
        if target is None:
            return None
        module, name = target.split(":")
        found: click.Command = getattr(importlib.import_module(f"hornet_pipeline.cli.{module}"), name)
        return found


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that holds .hornet/. Relative paths in options resolve against it.",
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.version_option(__version__, prog_name="hornet", message="%(prog)s %(version)s")
@click.pass_context
def hornet(ctx: click.Context, root: Path | None, as_json: bool) -> None:
    """make for coding goals: write a goal in YAML, get a checked patch from a local model."""
    ctx.obj = Terminal(root, as_json)


def main() -> None:
    _restart_if_ascii()
    _escape_what_cannot_be_printed()
    gc.set_threshold(500_000)  # Imports make many objects and no garbage.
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
