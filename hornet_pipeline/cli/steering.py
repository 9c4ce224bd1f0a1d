"""questions, answer, hint and stop."""

import click

from hornet_pipeline.api.results import Questions
from hornet_pipeline.cli.options import run_argument
from hornet_pipeline.cli.output.summary import answer_line, command_line
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.errors import BadInput


@command
@run_argument
def questions(terminal: Terminal, run: str | None) -> None:
    """List saved questions: one run's, one manifest's, or those of all runs."""
    found = terminal.project.questions(run)
    for question in found:
        terminal.show(f"{question.run} {question.id}: {question.text}", bold=question.answer is None)
        if question.answer is None:
            terminal.show(f"  To answer: {answer_line(terminal, question.run or '', question)}")
        else:
            terminal.show(f"  Answer: {question.answer}")
    terminal.finish(Questions(questions=found).as_json(), "" if found else "No questions.")


@command
@click.argument("names", metavar="[RUN] ID", nargs=-1, required=True)
@click.option("--text", required=True, help="The answer.")
def answer(terminal: Terminal, names: tuple[str, ...], text: str) -> None:
    """Save an answer. This starts nothing."""
    if len(names) > 2:
        raise BadInput('Type: hornet answer RUN ID --text "your answer, in quotes"')
    result = terminal.project.answer(names[0] if len(names) == 2 else None, names[-1], text)
    resume = command_line(terminal, "resume", result.name)
    message = f"Saved. Next: {resume}"
    if result.running:
        message = f"Saved. {result.name} is running, and will take the answer up. If it stops first: {resume}"
    terminal.finish(result.as_json(), message)


@command
@run_argument
@click.option("--text", required=True, help="The advice.")
def hint(terminal: Terminal, run: str | None, text: str) -> None:
    """Save advice for the model. This starts nothing."""
    result = terminal.project.hint(run, text)
    resume = command_line(terminal, "resume", result.name)
    lines = [f"Saved. To go on, with the work so far and a new budget: {resume}"]
    if result.running:
        lines = [
            f"Saved. {result.name} is running, and takes it at its next request. If it stops first: {resume}"
        ]
    for question in result.open_questions:
        lines.append(f"It still needs an answer: {answer_line(terminal, result.name, question)}")
    terminal.finish(result.as_json(), "\n".join(lines))


@command
@run_argument
def stop(terminal: Terminal, run: str | None) -> None:
    """Pause a running goal. The other goals of its batch go on."""
    result = terminal.project.stop(run)
    if not result.was_running:
        text = f"{result.name} is not running ({result.status})."
    elif result.status != "paused":
        text = f"{result.name} ended before it could be stopped ({result.status})."
    else:
        text = f"Stopped {result.name}. To go on: {command_line(terminal, 'resume', result.name)}"
    terminal.finish(result.as_json(), text)
