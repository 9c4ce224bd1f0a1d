"""A run's state, in words."""

import os
import shlex
from collections import Counter
from pathlib import Path

from hornet_pipeline import Concern, Question, Result
from hornet_pipeline.cli.output.progress import one_line
from hornet_pipeline.cli.output.terminal import Terminal
from hornet_pipeline.display import count, some
from hornet_pipeline.manifest.load import display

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


def _build_line(terminal: Terminal, result: Result) -> str:
    if terminal.root_option:
        return hornet_command(terminal, "build", result.manifest)
    return hornet_command(terminal, "build", display(Path(os.path.normpath(terminal.root / result.manifest))))


def _with_commands(terminal: Terminal, reason: str, name: str) -> str:
    """The library does not know how the user names this run."""
    for verb in ("resume", "diff", "hint"):
        reason = reason.replace(f"hornet {verb} {name}", f"hornet {verb}")
        reason = reason.replace(f"hornet {verb}", command_line(terminal, verb, name))
    return reason


def answer_line(terminal: Terminal, name: str, question: Question) -> str:
    text = '"..."'
    if question.choices:
        text = f"CHOICE    # {', '.join(question.choices)}"
    return f"{command_line(terminal, 'answer', name)} {question.id} --text {text}"


def _status_with_notes(result: Result, possible_notes: tuple[str, ...]) -> str:
    notes = [note.replace("_", " ") for note in possible_notes if getattr(result, note)]
    if result.is_being_built:
        return ", ".join(notes)
    return ", ".join([result.status, *notes])


def show_result(terminal: Terminal, result: Result) -> None:
    name = result.name
    status = _status_with_notes(result, ("unproven", "applied", "edited_since", "running"))
    colour = "yellow" if result.unproven else _STATUS_COLOURS.get(result.status, "yellow")
    terminal.show(f"{name}: {status}", fg=colour, bold=True)
    reason = _with_commands(terminal, result.reason or "", name)
    if result.has_evidence:
        reason = reason.replace(f"hornet build {shlex.quote(result.manifest)}", _build_line(terminal, result))
    if result.status == "completed" and result.concerns:
        show_concerns(terminal, result.concerns)
    elif reason:
        terminal.show(reason)
    if result.has_evidence:
        _show_details(terminal, result)
        _show_next_step(terminal, result)


def show_concerns(terminal: Terminal, concerns: list[Concern]) -> None:
    for concern in concerns:
        terminal.show(f"Concern: {concern.text}", fg="yellow")


def _show_details(terminal: Terminal, result: Result) -> None:
    if len(result.chain) > 1:
        terminal.show(f"Revisions: {' -> '.join(result.chain)}")
    if result.needs:
        terminal.show(f"Needs: {some(result.needs)}")
    if result.committed:
        terminal.show(f"Committed: {result.committed.commit[:10]}, on {result.committed.branch}")
    if len(result.cells) > 1:
        for cell in result.cells:
            is_running = result.is_being_built and cell.status == result.status
            status = "running" if is_running else cell.status
            terminal.show(f"Cell {cell.id}: {status}, {count(cell.attempts, 'attempt')}")
    if result.brings:
        terminal.show(f"With {some(result.brings)}, it writes: {some(result.would_write)}")
    for label, items in (
        ("Changed", result.changed),
        ("Removed", result.removed),
        ("Failed before", result.already_failing),
        ("Still failing", result.still_failing),
        ("Flaky", result.flaky),
    ):
        if items:
            terminal.show(f"{label}: {some(items)}")
    _show_behaviour(terminal, result)
    for number, hint in enumerate(result.hints, 1):
        note = "" if hint.seen else ", not seen by the model"
        terminal.show(f"Hint {number}{note}: {hint.text}")
    used = result.usage
    terminal.show(
        f"Used: {count(used.requests, 'request')}, {used.input_tokens} tokens in, {used.output_tokens} out"
    )


def _show_behaviour(terminal: Terminal, result: Result) -> None:
    behaviour = result.behaviour
    if behaviour is None:
        return
    if behaviour.differences:
        terminal.show("This also changes:")
        rows = [(each.call, each.before, each.after) for each in behaviour.differences]
        show_table(terminal, [("CALL", "BEFORE", "AFTER"), *rows])
    elif behaviour.calls:
        terminal.show(
            f"Compared with the old code on {count(behaviour.calls, 'call')}: no side effect found."
        )
    elif behaviour.needed_no_call and result.intent and result.intent.behaviour == "same":
        terminal.show("Only types, comments, tests or the place of code have changed.")
    for label, items in (
        ("Lines not compared", behaviour.not_reached),
        ("Not compared", behaviour.not_compared),
    ):
        if items:
            terminal.show(f"{label}: {some(list(items))}")


def _show_next_step(terminal: Terminal, result: Result) -> None:
    name = result.name
    status = result.status
    has_unseen_hint = not all(hint.seen for hint in result.hints)
    if has_unseen_hint and status == "completed":
        revise = command_line(terminal, "revise", name)
        terminal.show(
            f'It completed without a hint. If that still matters: {revise} --feedback "..."', fg="yellow"
        )
    if result.outdated:
        when = "When this build has ended" if result.is_being_built else "Next"
        what = "The manifest, or a goal that it needs," if result.needs else "The manifest"
        terminal.show(f"{what} changed since. {when}: {_build_line(terminal, result)}", fg="yellow")
    elif status == "completed" and not _has_change(result):
        with_needs = f" with {some(result.needs)}" if result.needs else ""
        terminal.show(f"Its checks held already{with_needs}, so nothing was changed.")
    elif status == "completed" and result.committed:
        pass  # it is git's from here on
    elif status == "completed" and not result.applied and result.concerns:
        diff, apply = (command_line(terminal, verb, name) for verb in ("diff", "apply"))
        terminal.show(f"Next: read the patch ({diff}). If it is right all the same: {apply}")
    elif status == "completed" and not result.applied:
        terminal.show(f"Next: {command_line(terminal, 'apply', name)}")
    elif status == "waiting_for_user":
        for question in result.open_questions:
            terminal.show(f"Next: {answer_line(terminal, name, question)}")
        terminal.show(f"Then: {command_line(terminal, 'resume', name)}")
    elif has_unseen_hint and status in ("budget_exhausted", "no_change"):
        terminal.show(f"Next: {command_line(terminal, 'resume', name)}")


def _has_change(result: Result) -> bool:
    """A revision that changed nothing still brings its parent's change."""
    return bool(result.changed) or len(result.chain) > 1


def _is_undelivered(result: Result) -> bool:
    return result.status == "completed" and _has_change(result) and not (result.applied or result.committed)


def show_table(terminal: Terminal, rows: list[tuple[str, ...]]) -> None:
    rows = [tuple(map(one_line, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        terminal.show("  ".join(map(str.ljust, row, widths)).rstrip(), bold=number == 0)


def show_runs(terminal: Terminal, results: list[Result]) -> None:
    rows: list[tuple[str, ...]] = [("RUN", "STATUS", "REQUESTS", "CHANGED")]
    for result in results:
        status = _status_with_notes(
            result, ("unproven", "committed", "applied", "edited_since", "running", "outdated")
        )
        requests = str(result.usage.requests) if result.has_evidence else ""
        changed = ", ".join(result.changed[:3])
        rows.append((result.name, status, requests, changed))
    if any(result.needs for result in results):
        needs = ["NEEDS", *(some(result.needs, 3) for result in results)]
        rows = [(*row, cell) for row, cell in zip(rows, needs, strict=True)]
    show_table(terminal, rows)


def show_batch(terminal: Terminal, results: list[Result]) -> None:
    """Why goals stopped, each reason once; then the table, and what to do next."""
    if not results:
        return
    stopped: dict[str, list[str]] = {}
    for result in results:
        if result.status != "completed":
            stopped.setdefault(result.reason or result.status, []).append(result.name)
    for reason, names in stopped.items():
        terminal.show(some(names), fg="yellow", bold=True)
        terminal.show(f"{_with_commands(terminal, reason, names[0])}\n")
    for result in results:
        if result.status == "completed" and result.concerns:
            terminal.show(result.name, fg="yellow", bold=True)
            show_concerns(terminal, result.concerns)
    show_runs(terminal, results)
    statuses = Counter(_status_with_notes(result, ("unproven",)).replace(", ", " but ") for result in results)
    terminal.show(", ".join(f"{number} {status}" for status, number in statuses.items()), bold=True)
    hornet = hornet_command(terminal)
    if statuses["waiting_for_user"]:
        terminal.show(f"Next: {hornet} questions")
    for result in results:
        if result.status != "completed" and result.has_verified_patch:
            diff = command_line(terminal, "diff", result.name)
            terminal.show(f"The last verified patch of {result.name} is kept: {diff} --verified")
    if any(result.outdated for result in results):
        terminal.show("A manifest changed meanwhile. Next: the same build again", fg="yellow")
    elif any(_is_undelivered(each) for each in results):
        terminal.show(
            f"Next: {hornet} report, then {hornet} apply --all, or {hornet} commit --all --branch NAME"
        )
    if stopped:
        terminal.show("The same build goes on with what is left.")
