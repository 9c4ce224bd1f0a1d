"""What `new` and `revise` share: from a template and flags to a manifest's text."""

import functools
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import schema, templates, writer
from hornet_pipeline.manifest.fields import stem_from
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import load
from hornet_pipeline.manifest.saving import free_path
from hornet_pipeline.manifest.variables import is_template
from hornet_pipeline.source.scope import is_glob

Command = Callable[..., None]


@dataclass(frozen=True)
class Draft:
    template: str
    variables: dict[str, Any]
    name: str | None

    def written(self, terminal: Terminal, folder: Path, source: Path, /, **keys: Any) -> tuple[str, str]:
        """The stem and the text of a manifest for this folder. `keys` are what the command settles."""
        template = templates.read_template(self.template, terminal.path(self.template))
        own_source = template.data.get("source")
        if isinstance(own_source, str) and not is_template(own_source):
            source = (folder / own_source).resolve()
            keys["source"] = own_source
        given = dict(self.variables)
        if "files" in given:
            given["files"] = [_in_source(terminal, source, file) for file in schema.as_list(given["files"])]
        files = given.get("files", [])
        paths = [file for file in files if not is_glob(file) and not (source / file).is_dir()]
        data = templates.fill(template, given, {"paths": paths})
        keys["retire"] = [*schema.as_list(data.get("retire") or []), *keys.get("retire", ())]
        key_order = dict.fromkeys(("parent", "parent_for", *schema.MANIFEST))
        data = key_order | data | keys
        if self.name:
            data["name"] = None
        stem = self.name or stem_from(str(given.get("goal") or data["goal"]))
        return stem, writer.dump(data)


def judge(folder: Path, stem: str, text: str, root: Path) -> Goal:
    """A mistake comes with the text that its line number refers to, since that is not saved."""
    try:
        return load(free_path(folder, stem, text, root), root, text)
    except BadInput as error:
        lines = "".join(f"\n{number:4}  {line}" for number, line in enumerate(text.splitlines()[:40], 1))
        raise BadInput(f"{error}\nNothing was saved. The manifest would have been:{lines}") from None


def _in_source(terminal: Terminal, source: Path, given: str) -> str:
    """A path as the shell completed it; where that lies outside the source, as a manifest would write it."""
    path = Path(os.path.normpath(terminal.path(".") / given))
    return path.relative_to(source).as_posix() if path.is_relative_to(source) else given


def _variables(pairs: tuple[str, ...], goal: str | None, files: tuple[str, ...]) -> dict[str, Any]:
    if goal is not None and not goal.strip():
        raise BadInput("--goal is empty. Say what should be true afterwards.")
    values: dict[str, list[str]] = {"goal": [goal] if goal else [], "files": list(files)}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.isidentifier():
            raise BadInput(f"--var {pair} is not NAME=VALUE, as in --var 'example=double(2) == 4'.")
        values.setdefault(name, []).append(value)
    variables: dict[str, Any] = {}
    for name, items in values.items():
        if len(items) > 1:
            variables[name] = items
        elif items:
            variables[name] = items[0]
    return variables


def _template_names(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    names = [CompletionItem(name) for name in templates.shipped_templates() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def draft_options(function: Command) -> Command:
    """Goes under `@command`, and passes the options on as one `draft`."""

    @click.option("--goal", metavar="TEXT", help="The goal, in plain words.")
    @click.option(
        "--file", "files", type=click.Path(readable=False), multiple=True, help="A file that may change."
    )
    @click.option(
        "--template",
        metavar="NAME|FILE",
        default="revision",
        shell_complete=_template_names,
        help="fix, feature, add-tests, refactor, or a manifest with variables. Default: the goal as given.",
    )
    @click.option(
        "--var", "pairs", metavar="NAME=VALUE", multiple=True, help="A variable. Repeat one for a list."
    )
    @click.option(
        "--name", metavar="NAME", help="Names the manifest and its run. Default: the goal's first words."
    )
    @functools.wraps(function)
    def run(
        terminal: Terminal,
        goal: str | None,
        files: tuple[str, ...],
        template: str,
        pairs: tuple[str, ...],
        name: str | None,
        **others: Any,
    ) -> None:
        name = name and name.removesuffix(".yaml")
        if name is not None and not re.fullmatch(schema.NAME, name):
            raise BadInput(
                f"--name {name} cannot name a run. Use letters, digits and hyphens, with no folder."
            )
        function(terminal, draft=Draft(template, _variables(pairs, goal, files), name), **others)

    return run
