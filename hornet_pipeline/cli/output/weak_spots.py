"""Weak spots, in words."""

from typing import Any

from hornet_pipeline.cli.output.terminal import Terminal

_SHOWN = 20


def show(terminal: Terminal, spots: list[dict[str, Any]], strength: dict[str, Any]) -> None:
    unexecuted = [spot for spot in spots if spot["kind"] == "unexecuted"]
    for line in unexecuted[:_SHOWN]:
        terminal.show(f"{line['path']}:{line['line']}: no check runs this line", fg="yellow")
        terminal.show(f"    {line['text'].strip()}")
    if more := len(unexecuted[_SHOWN:]):
        terminal.show(f"No check runs {more} more. To see them all, pass --json.", fg="yellow")
    for spot in spots:
        if spot["kind"] == "survivor":
            _show_survivor(terminal, spot)
    figures = f"changed statements: {strength['statements']}, mutations tried: {strength['tried']}"
    if not strength["statements"]:
        terminal.show("Nothing to measure: no Python statement outside the tests was added or changed.")
    elif spots:
        terminal.show(f"Weak spots: {len(spots)} ({figures}). Add a check for each.", bold=True)
    else:
        terminal.show(f"No weak spot found ({figures}).", fg="green", bold=True)
    if strength["untried"]:
        terminal.show(f"Mutations not tried: {strength['untried']}. Raise --max-mutations or --max-seconds.")
    if not strength["traced"]:
        terminal.show("A check runs changed code where it cannot be traced, so only mutations were tried.")
    if strength["unexamined"]:
        terminal.show(f"Not examined, as they are not Python: {', '.join(strength['unexamined'][:_SHOWN])}")


def _show_survivor(terminal: Terminal, mutation: dict[str, Any]) -> None:
    terminal.show(
        f"{mutation['path']}:{mutation['line']}: every check still passes with this edit", fg="yellow"
    )
    for sign, text, colour in (("-", mutation["before"], "red"), ("+", mutation["after"], "green")):
        for part in text.split("\n"):
            terminal.show(f"  {sign} {part.strip()}", fg=colour)
