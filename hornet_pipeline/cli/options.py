"""Options that several commands share."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.coding.strategies import STRATEGIES
from hornet_pipeline.delivery import journal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.evidence.root import Root, only_run
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import MAY_BE_ZERO, PROTOCOLS, THINKING
from hornet_pipeline.manifest.schema import LIMITS, MAX_LIMIT
from hornet_pipeline.manifest.settings import Choices, with_environment
from hornet_pipeline.model.address import Address
from hornet_pipeline.workers.variables import passed_variables

Command = Callable[..., None]


def _set_strict(ctx: click.Context, param: click.Parameter, is_strict: bool) -> None:
    ctx.ensure_object(Terminal).strict = is_strict


strict_option = click.option(
    "--strict",
    is_flag=True,
    expose_value=False,
    callback=_set_strict,
    help="Count a result with concerns as a failure.",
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


def _choices(terminal: Terminal, options: dict[str, Any]) -> Choices:
    worker, config, model = options.pop("worker"), options.pop("worker_config"), options.pop("model", None)
    if worker and config:
        raise BadInput("Give --worker or --worker-config, not both.")
    mounts = tuple(map(terminal.path, options.pop("mounts")))
    for path in mounts:
        if not path.exists():
            raise BadInput(f"--mount {path} does not exist.")
    if model and model.endswith(".gguf") and terminal.path(model).is_file():
        model = str(terminal.path(model))
    limits = {name: value for name in LIMITS if (value := options.pop(name, None)) is not None}
    flags = Choices(
        base_url=options.pop("base_url", None),
        model=model,
        protocol=options.pop("protocol", None),
        worker=worker,
        image=options.pop("image"),
        worker_config=config and str(terminal.path(config)),
        mounts=tuple(map(str, mounts)),
        setup_network=options.pop("setup_network") or None,
        env=passed_variables(options.pop("env"), terminal.report),
        seed=options.pop("seed", None),
        limits=limits,
        thinking=options.pop("thinking", None),
        strategy=options.pop("strategy", None),
    )
    choices = with_environment(flags)
    if choices.base_url and Address.parse(choices.base_url).login:
        raise BadInput(
            "The server's address is saved with the run, so it may hold no login. Set HORNET_API_KEY."
        )
    return choices


def _with_choices(options: tuple[Callable[[Command], Command], ...]) -> Callable[[Command], Command]:
    def decorate(function: Command) -> Command:
        @functools.wraps(function)
        def run(terminal: Terminal, **given: Any) -> None:
            choices = _choices(terminal, given)
            function(terminal, choices=choices, **given)

        decorated: Command = run
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


# Both go under `@command`, and pass the options on as one `choices`.
building_options = _with_choices((*_MODEL, *_WORKER))
worker_options = _with_choices(_WORKER)


def open_root(terminal: Terminal) -> Root:
    """Every command that touches a root first settles an apply that was interrupted there."""
    root = Root(terminal.root)
    root.require_own()
    journal.recover(root, terminal.report)
    return root


def open_run(terminal: Terminal, given: str | None) -> tuple[Root, Run]:
    root, runs = open_runs(terminal, given)
    return root, only_run(runs, given)


def open_runs(terminal: Terminal, given: str | None, *, may_be_none: bool = False) -> tuple[Root, list[Run]]:
    """The runs that RUN names, or all of them."""
    root = open_root(terminal)
    if given:
        return root, root.find_all(given, terminal.path(given))
    return root, root.runs() if may_be_none else root.find_all(given)


def _run_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    root = Root(Terminal(ctx.find_root().params.get("root")).root)
    return [run.name for run in root.runs() if run.name.startswith(start)]


run_argument = click.argument("run", required=False, shell_complete=_run_names)
