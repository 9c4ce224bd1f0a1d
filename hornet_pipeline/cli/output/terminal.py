"""Where output goes: results to standard output, progress to standard error."""

import json
import sys
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

import click

from hornet_pipeline.cli.output.progress import LiveProgress, PlainProgress
from hornet_pipeline.escaping import plain

if TYPE_CHECKING:
    from hornet_pipeline.api.project import Project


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

    def fail(self, status: str, reason: str, code: int) -> NoReturn:
        click.secho(plain(reason), err=True, fg="red")
        self.finish({"status": status, "reason": reason}, code=code)
