"""The options with which `new` and `revise` fill in a template."""

import functools
from collections.abc import Callable
from typing import Any

import click
from click.shell_completion import CompletionItem

from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import templates

Command = Callable[..., None]


def _variables(pairs: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.isidentifier():
            raise BadInput(f"--var {pair} is not NAME=VALUE, as in --var 'example=double(2) == 4'.")
        values.setdefault(name, []).append(value)
    return values


def _template_names(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    names = [CompletionItem(name) for name in templates.shipped_templates() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


def draft_options(function: Command) -> Command:
    """Goes under `@command`, and passes each --var on in `variables`."""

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
    def run(terminal: Terminal, pairs: tuple[str, ...], **others: Any) -> None:
        function(terminal, variables=_variables(pairs), **others)

    return run
