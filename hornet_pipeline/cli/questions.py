"""questions, answer and hint."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_run, open_runs, run_argument
from hornet_pipeline.cli.output.results import answer_line, command_line
from hornet_pipeline.engine import answering, steering
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note
from hornet_pipeline.report import views


@click.command()
@run_argument
@command
def questions(terminal: Terminal, run: str | None) -> None:
    """List saved questions: one run's, one manifest's, or those of all runs."""
    root, runs = open_runs(terminal, run, may_be_none=True)
    found = []
    for each in runs:
        try:
            found += [question | {"run": each.name} for question in views.questions(each)]
        except BadInput as error:  # of a newer format
            if len(runs) == 1:
                raise
            terminal.report(Note(f"Left out {each.name}: {error}"))
    for question in found:
        terminal.show(
            f"{question['run']} {question['id']}: {question['text']}", bold=question["answer"] is None
        )
        if question["answer"] is None:
            terminal.show(f"  To answer: {answer_line(terminal, root, question['run'], question)}")
        else:
            terminal.show(f"  Answer: {question['answer']}")
    terminal.finish({"questions": found}, "" if found else "No questions.")


@click.command()
@click.argument("names", metavar="[RUN] ID", nargs=-1, required=True)
@click.option("--text", required=True, help="The answer.")
@command
def answer(terminal: Terminal, names: tuple[str, ...], text: str) -> None:
    """Save an answer. This starts nothing."""
    if len(names) > 2:
        raise BadInput('Type: hornet answer RUN ID --text "your answer, in quotes"')
    root, run = open_run(terminal, names[0] if len(names) == 2 else None)
    is_running = answering.answer(root, run, names[-1], text)
    resume = command_line(terminal, root, "resume", run.name)
    message = f"Saved. Next: {resume}"
    if is_running:
        message = f"Saved. {run.name} is running, and will take the answer up. If it stops first: {resume}"
    terminal.finish(views.summary(root, run), message)


@click.command()
@run_argument
@click.option("--text", required=True, help="The advice.")
@command
def hint(terminal: Terminal, run: str | None, text: str) -> None:
    """Save advice for the model. This starts nothing."""
    root, found = open_run(terminal, run)
    is_running = steering.hint(root, found, text)
    summary = views.state(root, found)
    resume = command_line(terminal, root, "resume", found.name)
    lines = [f"Saved. To go on, with the work so far and a new budget: {resume}"]
    if is_running:
        lines = [
            f"Saved. {found.name} is running, and takes it at its next request. If it stops first: {resume}"
        ]
    for question in summary.get("questions", ()):
        if question["answer"] is None:
            lines.append(f"It still needs an answer: {answer_line(terminal, root, found.name, question)}")
    terminal.finish(summary, "\n".join(lines))
