"""What every command shares."""

import functools
from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.errors import HornetError, Interrupted, from_os_error

__all__ = ["Terminal", "command"]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Goes under `@click.command`: adds --json, passes a Terminal first, and reports errors."""

    @click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
    @functools.wraps(function)
    def run(*, as_json: bool, **options: Any) -> None:
        terminal = click.get_current_context().ensure_object(Terminal)
        terminal.json |= as_json
        try:
            function(terminal, **options)
            return
        except HornetError as error:
            stop = error
        except OSError as error:
            if isinstance(error, BrokenPipeError):  # click ends quietly, as `| head` expects
                raise
            stop = from_os_error(error)
        except KeyboardInterrupt:
            stop = Interrupted("Interrupted.")
        terminal.fail(stop.status, str(stop), stop.exit_code)

    return run
