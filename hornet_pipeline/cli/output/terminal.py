"""Where output goes: results to standard output, progress to standard error."""

import json
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

import click

from hornet_pipeline.cli.output.escaping import plain
from hornet_pipeline.cli.output.progress import LiveProgress, PlainProgress
from hornet_pipeline.errors import Failed, Waiting
from hornet_pipeline.events import Reporter


@dataclass
class Terminal:
    root_option: Path | None = None
    json: bool = False
    strict: bool = False
    """A result with concerns counts as a failure."""

    def path(self, given: str | Path) -> Path:
        """Relative paths in options resolve against --root when it is given."""
        return ((self.root_option or Path.cwd()) / Path(given).expanduser()).resolve()

    @cached_property
    def root(self) -> Path:
        if self.root_option:
            return self.root_option
        here = Path.cwd()
        return next((folder for folder in (here, *here.parents) if (folder / ".hornet").is_dir()), here)

    @cached_property
    def report(self) -> Reporter:
        return LiveProgress() if sys.stderr.isatty() else PlainProgress()

    def exit_code(self, code: int, summaries: list[dict[str, Any]]) -> int:
        """`code`, unless --strict makes a worse one of it."""
        is_unproven = any(summary.get("unproven") for summary in summaries)
        if self.strict and is_unproven and code in (0, Waiting.exit_code):
            return Failed.exit_code
        return code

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
