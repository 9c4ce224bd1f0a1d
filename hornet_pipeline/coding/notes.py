"""What earlier attempts leave for later prompts. What drops out of a prompt stays within READ's reach."""

from collections.abc import Sequence
from functools import partial

from hornet_pipeline.coding import tools
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.tool_results import ShownResult
from hornet_pipeline.edits.actions import ToolUse
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

ASKED = "model:"


def answers(session: Session) -> list[tuple[str, str]]:
    return [(question.text, answer) for question, answer in session.run.questions.answered(ASKED)]


def readable(session: Session, attempts: Sequence[Attempt]) -> dict[str, str]:
    found = {
        f".hornet/attempts/{a.id}": render("prompts/note.j2", attempts=[a], brief=False) for a in attempts
    }
    found[".hornet/attempts"] = render("prompts/note.j2", attempts=attempts, brief=True)
    found[".hornet/answers"] = render("prompts/answers.j2", answers=answers(session))
    found[".hornet/hints"] = "\n\n".join(hint.text for hint in session.run.hints.taken())
    for name, path in session.outside.items():
        if path.is_file() and (text := shown(name, path.read_bytes())):
            found[name] = text
    return found


def tool_results(session: Session, attempts: Sequence[Attempt], tree: Tree) -> list[ShownResult]:
    """The latest result of each use of a tool, oldest first, as it holds for this tree.

    What was found in another tree is looked up again. A command is not run twice, so its old output is withheld.
    """
    latest: dict[ToolUse, tuple[Attempt, str]] = {}
    for attempt in attempts:
        for found in attempt.outcome.tool_results:
            if found.use.tool not in QUESTION_TOOLS:
                latest.pop(found.use, None)
                latest[found.use] = attempt, found.result
    results = []
    for use, (attempt, text) in latest.items():
        if attempt.outcome.tree == tree.id:
            results.append(ShownResult(use, attempt.id, text))
        elif use.tool == "RUN":
            results.append(ShownResult(use, attempt.id, "", "outdated"))
        else:
            notes = partial(readable, session, attempts[: attempt.id - 1])
            text = tools.use(use, tree, notes)
            results.append(ShownResult(use, attempt.id, text))
    return results
