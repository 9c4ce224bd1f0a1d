"""What earlier attempts leave for later prompts. What drops out of a prompt stays within READ's reach."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from hornet_pipeline.coding import tools
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt
from hornet_pipeline.coding.session import Session
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import shown
from hornet_pipeline.source.tree import Tree

ASKED = "model:"
_MOST_ARGUMENT_CHARS = 120


@dataclass(frozen=True)
class ShownResult:
    """What is cut or left out stays in the attempt's note."""

    use: ToolUse
    attempt: int
    text: str
    state: Literal["whole", "cut", "outdated", "shown_above"] = "whole"

    @property
    def request(self) -> str:
        return f"{self.use.tool} {self.use.argument[:_MOST_ARGUMENT_CHARS]}"

    @property
    def size(self) -> int:
        remark = {"whole": 0, "cut": 40, "outdated": 90, "shown_above": 20}[self.state]
        return len(self.request) + len(self.text) + remark + 4


def fitting(results: Sequence[ShownResult], room: int, whole_files: Container[str] = ()) -> list[ShownResult]:
    """The newest that fit, and references to the others. All are given and returned oldest first.

    `whole_files` are in the request already.
    """
    shown: list[ShownResult] = []
    for result in reversed(results):
        if result.use.tool == "READ" and result.use.argument in whole_files:
            result = replace(result, text="", state="shown_above")
        if result.size > room and result.text:
            reference = replace(result, text="", state="cut")
            # Only the newest is worth showing in part.
            kept = "" if shown else _first_lines(result.text, room - reference.size)
            result = replace(reference, text=kept)
        if result.size <= room:
            shown.insert(0, result)
            room -= result.size
    return shown


def _first_lines(text: str, room: int) -> str:
    kept = text[: max(0, room)]
    return kept.rpartition("\n")[0] or kept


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
