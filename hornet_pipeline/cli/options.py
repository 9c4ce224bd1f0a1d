"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.api.settings import Settings
from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.coding.strategies import STRATEGIES
from hornet_pipeline.manifest.goal import MAY_BE_ZERO, PROTOCOLS, THINKING
from hornet_pipeline.manifest.schema import LIMITS, MAX_LIMIT

Command = Callable[..., None]


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """One decorator for several options, which --help lists in this order."""

    def decorate(function: Command) -> Command:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _set_strict(ctx: click.Context, param: click.Parameter, is_strict: bool) -> None:
    ctx.ensure_object(Terminal).settings["strict"] = is_strict


strict_option = click.option(
    "--strict",
    is_flag=True,
    expose_value=False,
    callback=_set_strict,
    help="Count a result with concerns as a failure.",
)
with_concerns_option = click.option(
    "--with-concerns", is_flag=True, help="With --all: also take the results that have concerns."
)
_WORKER = (
    click.option("--worker", metavar="NAME", help="`sandbox`, `podman`, `docker`, or a named worker."),
    click.option("--image", metavar="NAME", help="The image for podman or docker. It is never pulled."),
    click.option("--worker-config", metavar="FILE", help="The file that `worker create` wrote."),
    click.option("--mount", "mounts", metavar="PATH", multiple=True, help="Let the sandbox read this path."),
    click.option("--env", metavar="NAME", multiple=True, help="Pass this variable of yours to commands."),
    click.option("--setup-network", is_flag=True, help="Let `setup` reach the network."),
)
_MODEL = (
    click.option(
        "--base-url", metavar="URL", help="The model server. Without one, Hornet serves a model itself."
    ),
    click.option("--model", metavar="NAME", help="The model. Without a server: a GGUF file or a hub name."),
    click.option("--protocol", type=click.Choice(tuple(PROTOCOLS)), help="How replies are written."),
    click.option("--strategy", type=click.Choice(tuple(STRATEGIES)), help="How the model works on a cell."),
    click.option("--thinking", type=click.Choice(THINKING), help="How much a reasoning model thinks."),
    click.option("--seed", type=int, help="Varies the model's sampling."),
    *(
        click.option(
            f"--{name.replace('_', '-')}",
            type=click.IntRange(int(name not in MAY_BE_ZERO), MAX_LIMIT),
            metavar="N",
            help=text,
        )
        for name, text in LIMITS.items()
    ),
)


def _as_settings(options: tuple[Callable[[Command], Command], ...]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def run(terminal: Terminal, **given: Any) -> None:
            settings = {name: given.pop(name) for name in Settings.__annotations__ if name in given}
            terminal.settings.update(settings)
            function(terminal, **given)

        return together(*options)(run)

    return decorate


# Both go under `@command`. The options become the settings of `terminal.project`.
building_options = _as_settings((*_MODEL, *_WORKER))
worker_options = _as_settings(_WORKER)

time_option = click.option(
    "--for",
    "time_budget",
    metavar="TIME",
    help="Work for this long, such as 8h or 45m, in place of the default limits on turns.",
)


def _run_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    names = Terminal(ctx.find_root().params.get("root")).project.names()
    return [name for name in names if name.startswith(start)]


run_argument = click.argument("run", required=False, shell_complete=_run_names)
