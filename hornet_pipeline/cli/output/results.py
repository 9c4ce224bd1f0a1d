"""A run's state, in words."""

import os
import shlex
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import click

from hornet_pipeline.api.results import AppliedAll, Committed, is_being_built
from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.escaping import plain
from hornet_pipeline.manifest.load import display
from hornet_pipeline.wording import count, some

_STATUS_COLOURS = {"completed": "green", "failed": "red"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_patch(terminal: Terminal, patch: bytes) -> None:
    if not patch:
        return
    for line in patch.decode(errors="replace").removesuffix("\n").split("\n"):
        text = line.removesuffix("\r")
        if line.startswith(("diff --git", "index ", "--- ", "+++ ")):
            terminal.show(text, fg=None, bold=True)
        else:
            terminal.show(text, fg=_DIFF_COLOURS.get(line[:1]), bold=None)


def hornet_command(terminal: Terminal, *arguments: str) -> str:
    """What the user can type, from where they are."""
    words = ["hornet"]
    if terminal.root_option:
        words += ["--root", str(terminal.root_option)]
    return shlex.join([*words, *arguments])


def command_line(terminal: Terminal, verb: str, name: str) -> str:
    """A command about one run, which is named only where it must be."""
    if verb == "answer" or terminal.has_several_runs:
        return hornet_command(terminal, verb, name)
    return hornet_command(terminal, verb)


def _build_line(terminal: Terminal, summary: dict[str, Any]) -> str:
    manifest = summary["manifest"]
    return hornet_command(
        terminal,
        "build",
        manifest if terminal.root_option else display(Path(os.path.normpath(terminal.root / manifest))),
    )


def answer_line(terminal: Terminal, name: str, question: dict[str, Any]) -> str:
    text = '"..."'
    if "choices" in question:
        text = f"CHOICE    # {', '.join(question['choices'])}"
    return f"{command_line(terminal, 'answer', name)} {question['id']} --text {text}"


def _status_with_notes(summary: dict[str, Any], possible_notes: tuple[str, ...]) -> str:
    notes = [note.replace("_", " ") for note in possible_notes if summary.get(note)]
    if is_being_built(summary):
        return ", ".join(notes)
    return ", ".join([summary["status"], *notes])


def show_summary(terminal: Terminal, summary: dict[str, Any]) -> None:
    name = summary["name"]
    status = _status_with_notes(summary, ("unproven", "applied", "edited_since", "running"))
    colour = "yellow" if summary.get("unproven") else _STATUS_COLOURS.get(summary["status"], "yellow")
    terminal.show(f"{name}: {status}", fg=colour, bold=True)
    reason = summary["reason"] or ""
    for verb in ("resume", "diff", "hint"):  # the library does not know how the user names this run
        reason = reason.replace(f"hornet {verb} {name}", f"hornet {verb}")
        reason = reason.replace(f"hornet {verb}", command_line(terminal, verb, name))
    if "manifest" in summary:
        reason = reason.replace(
            f"hornet build {shlex.quote(summary['manifest'])}", _build_line(terminal, summary)
        )
    if summary["status"] == "completed" and summary.get("concerns"):
        show_concerns(terminal, summary["concerns"])
    elif reason:
        terminal.show(reason)
    if "usage" in summary:
        _show_details(terminal, summary)
        _show_next_step(terminal, summary)


def show_concerns(terminal: Terminal, concerns: list[dict[str, Any]]) -> None:
    for concern in concerns:
        terminal.show(f"Concern: {concern['text']}", fg="yellow")


def show_omissions(terminal: Terminal, result: AppliedAll | Committed, verb: str) -> None:
    """What `apply --all` or `commit` did not deliver, and the concerns about what it did."""
    for each in result.left_out:
        colour = "yellow" if each.name in result.with_concerns else "red"
        terminal.show(f"Left out {each.name}: {each.reason}", fg=colour)
    if result.with_concerns and not terminal.settings.get("strict"):
        terminal.show(f"Read those with concerns, and {verb} each by name. To take them all: --with-concerns")
    show_concerns(terminal, result.as_json()["concerns"])


def _show_details(terminal: Terminal, summary: dict[str, Any]) -> None:
    if len(summary["chain"]) > 1:
        terminal.show(f"Revisions: {' -> '.join(summary['chain'])}")
    if len(summary["cells"]) > 1:
        for cell in summary["cells"]:
            is_running = is_being_built(summary) and cell["status"] == summary["status"]
            status = "running" if is_running else cell["status"]
            terminal.show(f"Cell {cell['id']}: {status}, {count(cell['attempts'], 'attempt')}")
    if summary["brings"]:
        terminal.show(f"With {some(summary['brings'])}, it writes: {some(summary['would_write'])}")
    for label, key in (
        ("Changed", "changed"),
        ("Removed", "removed"),
        ("Failed before", "already_failing"),
        ("Still failing", "still_failing"),
        ("Flaky", "flaky"),
    ):
        if items := summary[key]:
            terminal.show(f"{label}: {some(items)}")
    for number, hint in enumerate(summary["hints"], 1):
        note = "" if hint["seen"] else ", not seen by the model"
        terminal.show(f"Hint {number}{note}: {hint['text']}")
    used = summary["usage"]
    terminal.show(
        f"Used: {count(used['requests'], 'request')}, {used['input_tokens']} tokens in, {used['output_tokens']} out"
    )


def _show_next_step(terminal: Terminal, summary: dict[str, Any]) -> None:
    name = summary["name"]
    status = summary["status"]
    has_unseen_hint = not all(hint["seen"] for hint in summary["hints"])
    if has_unseen_hint and status == "completed":
        revise = command_line(terminal, "revise", name)
        terminal.show(
            f'It completed without a hint. If that still matters: {revise} --feedback "..."', fg="yellow"
        )
    if summary.get("outdated"):
        when = "When this build has ended" if is_being_built(summary) else "Next"
        terminal.show(f"The manifest changed since. {when}: {_build_line(terminal, summary)}", fg="yellow")
    elif status == "completed" and not _has_change(summary):
        terminal.show("Its checks held already, so nothing was changed.")
    elif status == "completed" and not summary["applied"] and summary["concerns"]:
        diff, apply = (command_line(terminal, verb, name) for verb in ("diff", "apply"))
        terminal.show(f"Next: read the patch ({diff}). If it is right all the same: {apply}")
    elif status == "completed" and not summary["applied"]:
        terminal.show(f"Next: {command_line(terminal, 'apply', name)}")
    elif status == "waiting_for_user":
        for question in summary["questions"]:
            if question["answer"] is None:
                terminal.show(f"Next: {answer_line(terminal, name, question)}")
        terminal.show(f"Then: {command_line(terminal, 'resume', name)}")
    elif has_unseen_hint and status in ("budget_exhausted", "no_change"):
        terminal.show(f"Next: {command_line(terminal, 'resume', name)}")


def _has_change(summary: dict[str, Any]) -> bool:
    """A revision that changed nothing still brings its parent's change."""
    return bool(summary["changed"]) or len(summary["chain"]) > 1


def _on_one_line(text: str) -> str:
    return plain(text).replace("\n", " ")


def show_table(terminal: Terminal, rows: list[tuple[str, ...]]) -> None:
    rows = [tuple(map(_on_one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        terminal.show("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)


def show_runs(terminal: Terminal, summaries: list[dict[str, Any]]) -> None:
    rows: list[tuple[str, ...]] = [("RUN", "STATUS", "REQUESTS", "CHANGED")]
    for summary in summaries:
        status = _status_with_notes(summary, ("unproven", "applied", "edited_since", "running", "outdated"))
        requests = str(summary["usage"]["requests"]) if "usage" in summary else ""
        changed = ", ".join(summary.get("changed", [])[:3])
        rows.append((summary["name"], status, requests, changed))
    show_table(terminal, rows)


def show_batch(terminal: Terminal, summaries: list[dict[str, Any]]) -> None:
    """Why goals stopped, each reason once; then the table, and what to do next."""
    if not summaries:
        return
    stopped: dict[str, list[str]] = {}
    for summary in summaries:
        if summary["status"] != "completed":
            stopped.setdefault(summary["reason"] or summary["status"], []).append(summary["name"])
    for reason, names in stopped.items():
        terminal.show(some(names), fg="yellow", bold=True)
        for verb in ("resume", "hint"):
            reason = reason.replace(f"hornet {verb}", command_line(terminal, verb, names[0]))
        terminal.show(f"{reason}\n")
    for summary in summaries:
        if summary["status"] == "completed" and summary["concerns"]:
            terminal.show(summary["name"], fg="yellow", bold=True)
            show_concerns(terminal, summary["concerns"])
    show_runs(terminal, summaries)
    statuses = Counter(
        _status_with_notes(summary, ("unproven",)).replace(", ", " but ") for summary in summaries
    )
    terminal.show(", ".join(f"{number} {status}" for status, number in statuses.items()), bold=True)
    hornet = hornet_command(terminal)
    if statuses["waiting_for_user"]:
        terminal.show(f"Next: {hornet} questions")
    for summary in summaries:
        if summary["status"] != "completed" and summary.get("has_verified_patch"):
            diff = command_line(terminal, "diff", summary["name"])
            terminal.show(f"The last verified patch of {summary['name']} is kept: {diff} --verified")
    if any(summary.get("outdated") for summary in summaries):
        terminal.show("A manifest changed meanwhile. Next: the same build again", fg="yellow")
    elif any(
        each["status"] == "completed" and not each["applied"] and _has_change(each) for each in summaries
    ):
        terminal.show(f"Next: {hornet} report, then {hornet} apply --all")
    if stopped:
        terminal.show("The same build goes on with what is left.")


def write_patch(terminal: Terminal, patch: bytes) -> None:
    """Exact bytes into a pipe, for `git apply`; coloured and harmless on a terminal."""
    if sys.stdout.isatty():
        show_patch(terminal, patch)
    else:
        click.echo(patch, nl=False)
