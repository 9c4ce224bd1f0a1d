"""Reporters: plain lines for a pipe, and live output for a terminal.

Every command imports this, so rich is imported only where it draws.
"""

import atexit
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from hornet_pipeline.display import duration, plain
from hornet_pipeline.events import (
    About,
    Answered,
    Asking,
    Checked,
    Event,
    Note,
    Progress,
    StepStarted,
    Stopped,
    Tally,
    Token,
)

if TYPE_CHECKING:
    import rich.console
    import rich.progress


def one_line(text: str) -> str:
    return plain(text).replace("\n", " ")


class PlainProgress:
    def __init__(self) -> None:
        self._tenth: tuple[str, int] | None = None
        self._quiet_until = 0.0

    def __call__(self, event: Event, /) -> None:
        match event:
            case StepStarted(name):
                self.line(f"== {name}", bold=True)
            case Note(text):
                self.line(f"   {text}")
            case Asking(role, attempt, purpose):
                self.line(f"   {role}, attempt {attempt}: {purpose}", fg="cyan")
            case Answered(tokens_in, tokens_out, seconds, cached):
                from_cache = f" ({cached} cached)" if cached else ""
                self.line(
                    f"   {tokens_in} tokens in{from_cache}, {tokens_out} out, {seconds:.1f} s", dim=True
                )
            case Checked(label, True, detail):
                self.line(f"   pass  {label}: {detail}" if detail else f"   pass  {label}", fg="green")
            case Checked(label, False, detail):
                cause = detail.strip().partition("\n")[0][:200]
                self.line(f"   FAIL  {label}: {cause}", fg="red")
            case Progress():
                self.progress(event)
            case Token(text):
                self.token(text)
            case About(name, inner):
                self.about(name, inner)
            case Tally():
                self.tally(event)

    def about(self, name: str, event: Event) -> None:
        """Goals' lines are mixed, so each says whose it is, and the routine ones are left out."""
        match event:
            case Note(text):
                self(Note(f"{name}: {text}"))
            case Asking(_, attempt, purpose):
                self(Asking(name, attempt, purpose))
            case Checked(label, False, detail):
                self(Checked(f"{name}: {label}", False, detail))
            case Progress():
                self(event)

    def tally(self, event: Tally) -> None:
        parts = [f"{event.done} done", f"{event.waiting} waiting", f"{event.failed} failed"]
        parts += [f"{event.paused} paused"] * bool(event.paused) + [f"{event.left} left"]
        if event.seconds_left is not None:
            parts.append(f"about {duration(event.seconds_left)} remaining")
        self.line(f"== {event.name}: {event.status} [{', '.join(parts)}]", bold=True)

    def line(self, text: str, **style: Any) -> None:
        click.secho(plain(text), err=True, **style)

    def progress(self, event: Progress) -> None:
        tenth = event.label, 10 * event.done // max(event.total, 1)
        is_due = event.done >= event.total or time.monotonic() >= self._quiet_until
        if tenth != self._tenth and is_due:
            self._tenth = tenth
            self._quiet_until = time.monotonic() + 1
            self.line(f"   {event.label}: {tenth[1] * 10}%")

    def token(self, text: str) -> None:
        """A log has no use for a half-written reply; the whole one is in the evidence."""

    def close(self) -> None:
        """Before a result is printed."""


class LiveProgress(PlainProgress):
    def __init__(self) -> None:
        super().__init__()
        self._mid_line = False
        self._bar: rich.progress.Progress | None = None
        self._goals: GoalLines | None = None

    def about(self, name: str, event: Event) -> None:
        self._end_bar()
        self._goals = self._goals or GoalLines()
        self._goals.update(name, event)
        if not isinstance(event, Asking | Progress):  # the goal's own line shows those
            super().about(name, event)

    def tally(self, event: Tally) -> None:
        if self._goals:
            self._goals.remove(event.name)
        super().tally(event)

    def close(self) -> None:
        if self._goals:
            self._goals.close()
            self._goals = None

    def line(self, text: str, **style: Any) -> None:
        if self._goals:
            self._goals.print(click.style(plain(text), **style))
            return
        self._end_bar()
        if self._mid_line:
            click.echo(err=True)
            self._mid_line = False
        super().line(text, **style)

    def token(self, text: str) -> None:
        for part in plain(text).splitlines(keepends=True):
            click.secho(part if self._mid_line else f"   | {part}", err=True, nl=False, dim=True)
            self._mid_line = not part.endswith("\n")

    def progress(self, event: Progress) -> None:
        import rich.console
        import rich.markup
        import rich.progress

        if self._bar is None:
            self._bar = rich.progress.Progress(console=rich.console.Console(stderr=True))
            self._bar.add_task("")
            self._bar.start()
            atexit.register(self._end_bar)  # gives the cursor back after Ctrl-C
        label = rich.markup.escape(f"   {plain(event.label)}")
        self._bar.update(self._bar.task_ids[0], description=label, completed=event.done, total=event.total)
        if event.done >= event.total:
            self._end_bar()

    def _end_bar(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


@dataclass
class _Line:
    started: float = field(default_factory=time.monotonic)
    step: str = "starting"
    detail: str = ""
    reply: str = ""


class GoalLines:
    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        self._lines: dict[str, _Line] = {}
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
            get_renderable=self._rendered,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        atexit.register(self.close)  # gives the cursor back after Ctrl-C

    def update(self, name: str, event: Event) -> None:
        if isinstance(event, Stopped):
            self.remove(name)
            return
        line = self._lines.setdefault(name, _Line())
        match event:
            case StepStarted(step):
                line.step, line.detail, line.reply = step, "", ""
            case Asking(_, attempt, purpose):
                line.detail, line.reply = f"attempt {attempt}: {purpose}", ""
            case Token(text):
                line.reply = (line.reply + text)[-200:]
            case Checked(label, passed, _):
                line.detail, line.reply = f"{'pass' if passed else 'FAIL'} {label}", ""
            case Progress(label, done, total):
                line.detail = f"{label}: {100 * done // max(total, 1)}%"
        self._live.start(refresh=True)

    def remove(self, name: str) -> None:
        self._lines.pop(name, None)

    def print(self, styled: str) -> None:
        from rich.text import Text

        self._console.print(Text.from_ansi(styled), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()

    def _rendered(self) -> "rich.console.Group":
        """Rich's own thread calls this."""
        from rich.console import Group
        from rich.text import Text

        rows = []
        for name, line in self._lines.copy().items():
            words = f"{name}  {duration(time.monotonic() - line.started)}  {line.step}  {line.detail}"
            row = Text(one_line(words), style="cyan", no_wrap=True, overflow="ellipsis")
            room = self._console.width - row.cell_len - 3
            if line.reply and room > 0:
                row.append(f" | {' '.join(plain(line.reply).split())[-room:]}", style="dim")
            rows.append(row)
        return Group(*rows)
