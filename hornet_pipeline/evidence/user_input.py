"""Questions for the user, their answers, and hints. Any process can leave these in a run's inbox, without its lock."""

import os
import time
from dataclasses import dataclass
from typing import Generic, TypeVar

from hornet_pipeline import durable
from hornet_pipeline.errors import BadInput, Failed, NeedsInspection, Waiting
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.records import Records

Message = TypeVar("Message")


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

    def ask_to_continue(self, key: str, text: str, when_stopped: str) -> None:
        """Returns only if the user has said to continue."""
        if self.ask(key, text, ("continue", "stop")) == "stop":
            raise Failed(f"Stopped as you asked. {when_stopped}")

    def answers_by_subject(self, prefix: str) -> dict[str, str]:
        """For questions whose key has, after this prefix, one subject a line."""
        answers = {}
        for question, answer in self.answered(prefix):
            for subject in question.key.removeprefix(prefix).split("\n"):
                answers[subject] = answer
        return answers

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


class Inbox(Generic[Message]):
    """Each message is a file of its own, written whole, so senders cannot get in each other's way."""

    def __init__(self, records: Records, pattern: str, kind: type[Message]) -> None:
        """`pattern` matches the files of this kind of message."""
        self._records = records
        self._pattern = pattern
        self._kind = kind

    def post(self, message: Message) -> None:
        self._records.add(self._pattern.replace("*", f"{time.time_ns()}-{os.urandom(4).hex()}"), message)

    def messages(self) -> dict[str, Message]:
        """By the name of its file, oldest first."""
        found = {}
        for name in self._records.names(self._pattern):
            try:
                found[name] = self._records.read(name, self._kind)
            except NeedsInspection:
                if self._records.exists(name):  # else the holder has just taken it
                    raise
        return found

    def remove(self, name: str) -> None:
        durable.patiently((self._records.folder / name).unlink)


@dataclass(frozen=True)
class PostedHint:
    text: str


@dataclass(frozen=True)
class Hint:
    """One that the run has taken in."""

    number: int
    text: str
    message: str
    """Its name in the inbox, where a kill may have left it too."""
    wording: str
    """A fingerprint of the goal's words at the time."""
    earlier_requests: tuple[str, ...]
    """The records of all the requests that were made before it."""
    renews_budget: bool
    """If so, those requests no longer count against the limits."""


class Hints:
    def __init__(self, records: Records) -> None:
        self._records = records
        self._inbox = Inbox(records, layout.POSTED_HINTS, PostedHint)

    def post(self, text: str) -> None:
        self._inbox.post(PostedHint(text))

    def taken(self) -> list[Hint]:
        """Oldest first."""
        return [self._records.read(name, Hint) for name in self._records.names(layout.HINTS.pattern)]

    def taken_and_posted(self) -> tuple[list[Hint], list[PostedHint]]:
        """Each hint once, even while the run's holder moves it."""
        posted = self._inbox.messages()
        taken = self.taken()
        for hint in taken:
            posted.pop(hint.message, None)
        return taken, list(posted.values())

    def are_waiting(self) -> bool:
        return bool(self._records.names(layout.POSTED_HINTS))

    def take_from_inbox(self, wording: str, requests: tuple[str, ...], renews_budget: bool) -> list[Hint]:
        """Records the posted hints, and returns them. The caller holds the run."""
        known = {hint.message for hint in self.taken()}
        new = []
        for message, posted in self._inbox.messages().items():
            if message not in known:
                name = self._records.next_name(layout.HINTS)
                number = layout.HINTS.number_of(name)
                hint = Hint(number, posted.text, message, wording, requests, renews_budget)
                self._records.add(name, hint)
                new.append(hint)
            self._inbox.remove(message)
        return new
