"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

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


def _save_setting(ctx: click.Context, param: click.Parameter, value: Any) -> None:
    ctx.ensure_object(Terminal).settings[str(param.name)] = value


_setting = partial(click.option, expose_value=False, callback=_save_setting)
"""An option that becomes a setting of `terminal.project`."""

strict_option = _setting("--strict", is_flag=True, help="Count a result with concerns as a failure.")
with_concerns_option = click.option(
    "--with-concerns", is_flag=True, help="With --all: also take the results that have concerns."
)
worker_options = together(
    _setting("--worker", metavar="NAME", help="`sandbox`, `podman`, `docker`, or a named worker."),
    _setting("--image", metavar="NAME", help="The image for podman or docker. It is never pulled."),
    _setting("--worker-config", metavar="FILE", help="The file that `worker create` wrote."),
    _setting("--mount", "mounts", metavar="PATH", multiple=True, help="Let the sandbox read this path."),
    _setting("--env", metavar="NAME", multiple=True, help="Pass this variable of yours to commands."),
    _setting(
        "--setup-network", is_flag=True, help="Let `setup`, and installing dependencies, reach the network."
    ),
)
building_options = together(
    _setting(
        "--base-url", metavar="URL", help="The model server. Without one, Hornet serves a model itself."
    ),
    _setting("--model", metavar="NAME", help="The model. Without a server: a GGUF file or a hub name."),
    _setting("--protocol", type=click.Choice(tuple(PROTOCOLS)), help="How replies are written."),
    _setting("--strategy", type=click.Choice(tuple(STRATEGIES)), help="How the model works on a cell."),
    _setting("--thinking", type=click.Choice(THINKING), help="How much a reasoning model thinks."),
    _setting("--seed", type=int, help="Varies the model's sampling."),
    *(
        _setting(
            f"--{name.replace('_', '-')}",
            type=click.IntRange(int(name not in MAY_BE_ZERO), MAX_LIMIT),
            metavar="N",
            help=text,
        )
        for name, text in LIMITS.items()
    ),
    worker_options,
)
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
