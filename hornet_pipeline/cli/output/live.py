"""One line of live status for each running goal of a batch, below what is printed."""

import atexit
import time
from dataclasses import dataclass, field

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from hornet_pipeline.display import duration, plain
from hornet_pipeline.events import Asking, Checked, Event, Progress, StepStarted, Stopped, Token


@dataclass
class _Line:
    started: float = field(default_factory=time.monotonic)
    step: str = "starting"
    detail: str = ""
    reply: str = ""


class GoalLines:
    def __init__(self) -> None:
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
        self._console.print(Text.from_ansi(styled), soft_wrap=True)

    def close(self) -> None:
        self._live.stop()

    def _rendered(self) -> Group:
        """Rich's own thread calls this."""
        rows = []
        for name, line in self._lines.copy().items():
            words = f"{name}  {duration(time.monotonic() - line.started)}  {line.step}  {line.detail}"
            row = Text(plain(words).replace("\n", " "), style="cyan", no_wrap=True, overflow="ellipsis")
            room = self._console.width - row.cell_len - 3
            if line.reply and room > 0:
                row.append(f" | {' '.join(plain(line.reply).split())[-room:]}", style="dim")
            rows.append(row)
        return Group(*rows)
