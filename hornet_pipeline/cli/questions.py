"""questions and answer."""

import click

from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import open_root, open_run, run_argument
from hornet_pipeline.cli.results import answer_line, command_line
from hornet_pipeline.engine import answering, views
from hornet_pipeline.errors import BadInput


@click.command()
@run_argument
@command
def questions(terminal: Terminal, run: str | None) -> None:
    """List saved questions: one run's, one manifest's, or those of all runs."""
    root = open_root(terminal)
    runs = root.find_all(run, terminal.path(run)) if run else root.runs()
    found = [question | {"run": each.name} for each in runs for question in views.questions(each)]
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
    answering.answer(root, run, names[-1], text)
    terminal.finish(
        views.summary(root, run), f"Saved. Next: {command_line(terminal, root, 'resume', run.name)}"
    )
