"""doctor's offer to save the mounts that a project's compilers need."""

import sys
from pathlib import Path

import click

from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.manifest.choosing import save_mounts
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices, from_config, resolve
from hornet_pipeline.workers.local import SANDBOX
from hornet_pipeline.workers.tools import compilers


def offer_mounts(terminal: Terminal, goal: Goal, choices: Choices, save: bool) -> dict[str, object]:
    """Returns what --json says of it."""
    chosen = resolve(goal, choices).chosen
    is_sandbox = sys.platform == "linux" and not chosen.worker_config and chosen.worker in (None, SANDBOX)
    needed: list[Path] = []
    for compiler in compilers.used_by(Root(terminal.root).locate(goal.source)) if is_sandbox else ():
        if folders := compilers.ungranted(compiler, from_config().mounts):
            terminal.show(
                f"For {compiler.name}, the sandbox needs to read these. Your credentials are not among them."
            )
            terminal.show("\n".join(f"  {folder}" for folder in folders))
            needed += folders
    saved = None
    if needed and (save or _agrees(terminal)):
        saved = str(save_mounts(needed))
        terminal.show(f"Saved the mounts in {saved}.")
    elif needed:
        terminal.show("To save them for every build: hornet doctor --save-mounts")
    elif save:
        terminal.show("No mounts are missing, so nothing was saved.")
    return {"needed": [str(path) for path in needed], "saved": saved}


def _agrees(terminal: Terminal) -> bool:
    if terminal.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    click.echo("Save them in your config file, for every build? [y/N] ", nl=False, err=True)
    return sys.stdin.buffer.readline(100).strip().lower() in (b"y", b"yes")
