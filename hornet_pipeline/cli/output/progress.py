"""Reporters: plain lines for a pipe, and live output for a terminal."""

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
    Tally,
    Token,
)

if TYPE_CHECKING:
    import rich.progress

    from hornet_pipeline.cli.output.live import GoalLines


class PlainProgress:
    def __init__(self) -> None:
        self._tenth: tuple[str, int] | None = None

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
            case Checked(label, True, _):
                self.line(f"   pass  {label}", fg="green")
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
        if tenth != self._tenth:
            self._tenth = tenth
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
        from hornet_pipeline.cli.output.live import GoalLines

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
        import atexit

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
