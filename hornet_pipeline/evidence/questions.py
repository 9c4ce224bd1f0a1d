"""Questions for the user, and their answers."""

from dataclasses import dataclass

from hornet_pipeline.errors import BadInput, Waiting
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.inbox import Inbox
from hornet_pipeline.evidence.records import Records


@dataclass(frozen=True)
class Question:
    id: str
    key: str
    """What it is about. The same matter is asked once."""
    text: str
    choices: tuple[str, ...] = ()
    """Hornet's own questions have these; the model's have none."""


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class PostedAnswer:
    question: str
    text: str


class Questions:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._inbox = Inbox(records, layout.POSTED_ANSWERS, PostedAnswer)

    def all(self) -> list[Question]:
        found = [self._records.read(name, Question) for name in self._records.names(layout.QUESTIONS)]
        return sorted(found, key=lambda question: int(question.id[2:]))

    def answer(self, question: Question) -> str | None:
        answer = self._records.find(layout.answer(question.id), Answer)
        return answer.text if answer else None

    def answered(self, about: str) -> list[tuple[Question, str]]:
        """Those whose key starts with `about`, with their answers."""
        found = (
            (question, self.answer(question)) for question in self.all() if question.key.startswith(about)
        )
        return [(question, answer) for question, answer in found if answer is not None]

    def save(self, key: str, text: str, choices: tuple[str, ...] = ()) -> Question:
        known = self.all()
        question = next((question for question in known if question.key == key), None)
        if question is None:
            question = Question(f"q-{len(known) + 1}", key, text, choices)
            self._records.add(layout.question(question.id), question)
        elif question.text != text and self.answer(question) is None:  # the cause is another by now
            question = Question(question.id, key, text, choices)
            self._records.replace(layout.question(question.id), question)
        return question

    def ask(self, key: str, text: str, choices: tuple[str, ...] = ()) -> str:
        """The answer, if there is one. Otherwise the run stops here until there is."""
        question = self.save(key, text, choices)
        answer = self.answer(question)
        if answer is None:
            raise waiting_for([question])
        return answer

    def record_answer(self, question: Question, text: str) -> None:
        """The caller holds the run."""
        self._records.replace(layout.answer(question.id), Answer(_valid_answer(question, text)))

    def post_answer(self, question: Question, text: str) -> None:
        """For a run that another process holds."""
        self._inbox.post(PostedAnswer(question.id, _valid_answer(question, text)))

    def posted_answers(self) -> dict[str, str]:
        """Those that the run has yet to take in, by the question's id."""
        return {message.question: message.text for message in self._inbox.messages().values()}

    def take_from_inbox(self) -> bool:
        """Records the posted answers, and says whether there were any. The caller holds the run."""
        messages = self._inbox.messages()
        for name, message in messages.items():
            self._records.replace(layout.answer(message.question), Answer(message.text))
            self._inbox.remove(name)
        return bool(messages)


def _valid_answer(question: Question, text: str) -> str:
    text = text.strip()
    if question.choices:
        text = text.lower()
        if question.choices == ("allow", "deny"):
            text = {"yes": "allow", "no": "deny"}.get(text, text)
        if text not in question.choices:
            raise BadInput(f"{question.id} takes one of: {', '.join(question.choices)}.")
    if not text:
        raise BadInput("The answer is empty. Give one with --text.")
    return text


def waiting_for(questions: list[Question]) -> Waiting:
    text = "\n".join(f"{question.id}: {question.text}" for question in questions)
    return Waiting(text, tuple(question.id for question in questions))
