"""new and schema: help with writing a manifest."""

import json
import shlex

import click

from hornet_pipeline.api.drafting import Draft, judge
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.drafting import draft_options
from hornet_pipeline.manifest.json_schema import json_schema
from hornet_pipeline.manifest.load import display
from hornet_pipeline.manifest.saving import save_manifest


@click.command()
@command
@draft_options
def new(
    terminal: Terminal,
    template: str,
    goal: str | None,
    files: tuple[str, ...],
    variables: dict[str, list[str]],
    name: str | None,
) -> None:
    """Write a manifest from a template."""
    root = terminal.root
    draft = Draft.of(template, goal, files, variables, name)
    stem, text = draft.written(terminal.cwd, root, root, source=".")
    judge(root, stem, text, root)
    path = save_manifest(root, stem, text, root)
    where = ["--root", str(root), "build", path.name] if terminal.root_option else ["build", display(path)]
    terminal.finish(
        {"status": "saved", "reason": None, "manifest": display(path), "yaml": text},
        f"{text}\nSaved as {display(path)}.\nNext: {shlex.join(['hornet', *where])}",
    )


@click.command()
@command
def schema(terminal: Terminal) -> None:
    """Print the manifest's JSON Schema, for editors."""
    data = json_schema()
    terminal.finish(data, json.dumps(data, indent=2))
