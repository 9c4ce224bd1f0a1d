"""Where output goes: results to standard output, progress to standard error."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from hornet_pipeline.cli.output.progress import LiveProgress, PlainProgress
from hornet_pipeline.display import plain
from hornet_pipeline.errors import HornetError, Interrupted, from_os_error

if TYPE_CHECKING:
    from hornet_pipeline.api.project import Project

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


@dataclass
class Terminal:
    root_option: Path | None = None
    json: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    """From the command's options."""

    @property
    def cwd(self) -> Path:
        """Relative paths in options resolve against --root when it is given."""
        return self.root_option or Path.cwd()

    def path(self, given: str | Path) -> Path:
        return (self.cwd / Path(given).expanduser()).resolve()

    @cached_property
    def project(self) -> "Project":
        from hornet_pipeline.api.project import Project

        return Project(self.root, cwd=self.cwd, on_event=self.report, **self.settings)

    @cached_property
    def has_several_runs(self) -> bool:
        return len(self.project.names()) > 1

    @cached_property
    def root(self) -> Path:
        if self.root_option:
            return self.root_option
        here = Path.cwd()
        return next((folder for folder in (here, *here.parents) if (folder / ".hornet").is_dir()), here)

    @cached_property
    def report(self) -> PlainProgress:
        return LiveProgress() if sys.stderr.isatty() else PlainProgress()

    def show(self, text: str, **style: Any) -> None:
        if not self.json:
            click.secho(plain(text), **style)

    def finish(self, data: dict[str, Any], text: str = "", code: int = 0) -> NoReturn:
        """End the command with `data` under --json, else with `text`."""
        if self.json:
            click.echo(json.dumps(data))
        elif text:
            self.show(text)
        sys.exit(code)

    def agrees(self, question: str) -> bool:
        """Not click.confirm, which writes to standard output and takes the end of input for Ctrl-C."""
        click.echo(f"{question} [y/N] ", nl=not sys.stdin.isatty(), err=True)
        return sys.stdin.buffer.readline(100).strip().lower() in (b"y", b"yes")


def command(function: Callable[..., None]) -> click.Command:
    """As `click.command`, but it adds --json, passes a Terminal first, and reports errors."""

    @wraps(function)
    def run(*, as_json: bool, **options: Any) -> None:
        terminal = click.get_current_context().ensure_object(Terminal)
        terminal.json |= as_json
        try:
            function(terminal, **options)
            return
        except HornetError as error:
            stop = error
        except BrokenPipeError:  # click ends quietly, as `| head` expects
            raise
        except OSError as error:
            stop = from_os_error(error)
        except KeyboardInterrupt:
            stop = Interrupted("Interrupted.")
        click.secho(plain(str(stop)), err=True, fg="red")
        terminal.finish({"status": stop.status, "reason": str(stop)}, code=stop.exit_code)

    return json_option(click.command(run))
