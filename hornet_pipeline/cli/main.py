"""The `hornet` command. Each subcommand's module is imported only when it is used."""

import atexit
import gc
import importlib
import sys
from pathlib import Path

import click

from hornet_pipeline import __version__
from hornet_pipeline.cli import encodings
from hornet_pipeline.cli.output.terminal import Terminal

COMMANDS = {
    "build": "build:build",
    "plan": "build:plan",
    "resume": "build:resume",
    "status": "status:status",
    "diff": "patch:diff",
    "apply": "patch:apply",
    "commit": "commit:commit",
    "questions": "steering:questions",
    "answer": "steering:answer",
    "hint": "steering:hint",
    "stop": "steering:stop",
    "revise": "revise:revise",
    "goal-files": "verify:goal_files",
    "verify": "verify:verify",
    "check": "check:check",
    "report": "report:report",
    "serve": "servers:serve",
    "mcp": "servers:mcp",
    "fix": "fix:fix",
    "autowork": "autowork:autowork",
    "work": "autowork:work",
    "init": "setup.init:init",
    "doctor": "setup.doctor:doctor",
    "new": "setup.new:new",
    "schema": "setup.new:schema",
    "clean": "clean:clean",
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
    encodings.restart_if_ascii()
    encodings.escape_what_cannot_be_printed()
    gc.set_threshold(50_000)  # Imports make many objects and no garbage.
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
