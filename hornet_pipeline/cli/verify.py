"""verify and check."""

import textwrap
from collections.abc import Callable
from typing import Any

import click

from hornet_pipeline.api.checking import DEFAULT_BOUNDS
from hornet_pipeline.cli.options import Command, run_argument, strict_option, worker_options
from hornet_pipeline.cli.output.summary import show_concerns
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.display import count

_SHOWN = 20


def _bound(flag: str, default: int, text: str) -> Callable[[Command], Command]:
    kind = click.IntRange(0, 1_000_000)
    return click.option(flag, type=kind, default=default, show_default=True, metavar="N", help=text)


@command
@run_argument
@strict_option
@worker_options
@click.option("--strength", is_flag=True, help="Also look for what the checks would miss.")
@_bound("--max-mutations", DEFAULT_BOUNDS.mutations, "With --strength: try at most this many.")
@_bound("--max-seconds", DEFAULT_BOUNDS.seconds, "With --strength: start no mutation after this long.")
def verify(terminal: Terminal, run: str | None, **options: Any) -> None:
    """Validate the evidence and rerun the frozen checks, with no model."""
    result = terminal.project.verify(run, **options)
    if result.checks is None:
        text = f"{result.name}: the evidence is whole, but the goal is not completed ({result.status})."
        terminal.finish(result.as_json(), text, result.exit_code)
    if not result.verified:
        terminal.finish(result.as_json(), result.reason or "", result.exit_code)
    terminal.show(f"{result.name}: the evidence is whole, and every check passes.")
    show_concerns(terminal, result.concerns)
    if result.strength:
        _show_weak_spots(terminal, result.weak_spots or [], result.strength)
    terminal.finish(result.as_json(), code=result.exit_code)


def _show_weak_spots(terminal: Terminal, spots: list[dict[str, Any]], strength: dict[str, Any]) -> None:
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


@command
@click.argument("manifests", metavar="GOAL.yaml...", nargs=-1, required=True, type=click.Path())
@click.option("--junit", metavar="FILE", help="Also write the results as JUnit XML.")
@worker_options
def check(terminal: Terminal, manifests: tuple[str, ...], junit: str | None) -> None:
    """Run the manifests' own checks on your source as it stands, with no model."""
    result = terminal.project.check(*manifests, junit=junit)
    for goal in result.goals:
        failures = [each for each in goal.checks if not each.passed]
        if goal.passed:
            terminal.show(f"{goal.name}: passes {count(len(goal.checks), 'check')}", fg="green")
        if goal.reason:
            terminal.show(f"{goal.name}: {goal.reason}", fg="red")
        for each in failures:
            terminal.show(f"{goal.name}: fails {each.label}", fg="red")
            terminal.show(textwrap.indent(each.detail, "  "))
    if not result.goals:
        terminal.show("Nothing was checked: these manifests have no runs now.")
    terminal.finish(result.as_json(), result.reason or "", result.exit_code)
