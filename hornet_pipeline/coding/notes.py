"""What has dropped out of a prompt stays within READ's reach, under these names."""

from collections.abc import Sequence

from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.session import Session
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import shown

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
