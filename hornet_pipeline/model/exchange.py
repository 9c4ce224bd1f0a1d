"""One request, one reply, and the seam between Hornet and whatever answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: str
    """JSON text, valid or not."""
    id: str = field(default="", compare=False)
    """What the message with the call's result refers to."""


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    tool_calls: tuple[ToolCall, ...] = ()
    """Those that an assistant message made."""
    tool_call_id: str = ""
    """The call that a tool message answers."""
    reasoning: str = ""
    """What an assistant message thought first. It is sent back to the models that expect it."""

    @property
    def text(self) -> str:
        """All of it that takes room in the model's window."""
        calls = "".join(call.name + call.arguments for call in self.tool_calls)
        return self.reasoning + self.content + calls


def system_and_user(system: str, user: str) -> tuple[Message, ...]:
    """The messages of a request that stands alone."""
    if not system:
        return (Message("user", user),)
    return Message("system", system), Message("user", user)


@dataclass(frozen=True)
class Gap:
    """Code for a model that fills in the middle, with no chat around it."""

    before: str
    after: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    model: str | None
    """None means the server's only model, or the starter model when Hornet serves it."""
    max_tokens: int
    seed: int
    temperature: float
    schema: dict[str, Any] | None = None
    tools: tuple[dict[str, Any], ...] = ()
    """In the OpenAI shape: {"type": "function", "function": {...}}."""
    think: bool = True
    """False asks a reasoning model to answer at once."""
    opening: str = ""
    """The start of the reply. A server that cannot go on from it gets neither this nor the early stop that
    comes with it."""
    brief: tuple[Message, ...] = ()
    """The messages to send with the opening, less what it says again or makes needless."""
    samples: int = 1
    """Replies to draw from one reading of the prompt. A server that cannot do that gives one."""
    stop: tuple[str, ...] = ()
    """A started reply ends before any of these."""
    most_tokens: int | None = None
    """For a started reply, in place of `max_tokens`."""
    effort: str | None = None
    """How much to think, if `think`: `low`, `medium` or `high`. None leaves it to the model."""
    dictation: str = ""
    """What the model is made to write after the opening, to learn what it would rather have written."""
    gap: Gap | None = None
    """A model that can fill it reads this, in place of the messages and the opening."""

    @property
    def prompt(self) -> str:
        parts = [message.text for message in self.messages] + [self.opening]
        return "\n\n".join(part for part in parts if part)

    @property
    def contents(self) -> str:
        """The part of the prompt that the model is sure to see. A template may drop calls and reasoning."""
        if self.gap:
            return self.gap.before + self.gap.after
        parts = [message.content for message in self.messages] + [self.opening]
        return "\n\n".join(part for part in parts if part)


@dataclass(frozen=True)
class Alternative:
    """A token that the model might have written, had it not been dictated another."""

    at: int
    """Counted in characters from the start of the dictation."""
    token: str
    probability: float
    is_preferred: bool
    """It is likelier than the token that was dictated."""


@dataclass(frozen=True)
class Reply:
    text: str
    """The final answer, without the reasoning that led to it."""
    finish: Literal["stop", "length", "cut", "enough"]
    """`cut`: it ended with no finish signal. `enough`: the caller had read all that it needed."""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    model: str = ""
    """The model that the server says answered."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    more_samples: tuple["Reply", ...] = ()
    """The other replies to a request for several. The counts above cover them too."""
    cached_tokens: int = 0
    """Those of `input_tokens` that the server says it took from its cache."""
    reasoning_tokens: int = 0
    """Those of `output_tokens` that the server says were reasoning, shown or not."""
    malformed: str = ""
    """The server's complaint, when it could not read the tool call that the model wrote."""
    alternatives: tuple[Alternative, ...] = ()

    @property
    def samples(self) -> tuple["Reply", ...]:
        return (self, *self.more_samples)


class PromptTooLong(Exception):
    """The server refused the prompt for its size, or cut it. A shorter one may do."""

    def __init__(self, window: int | None) -> None:
        super().__init__(window)
        self.window = window


SMALL_MODEL = 6 * 10**9
"""Parameters. Below this, a model does better at many small draws than in a conversation."""


@dataclass(frozen=True)
class Abilities:
    """What a model was seen to do on its server."""

    is_tried: bool = False
    """False where nothing could be learnt. Then only plain requests are sent."""
    thinks: bool = False
    """Unasked."""
    always_thinks: bool = False
    """Even when asked not to."""
    continues: bool = False
    """It goes on from a started reply."""
    gives_alternatives: bool = False
    obeys_grammar: bool = False
    fills_gaps: bool = False
    calls_tools: bool = False


@dataclass(frozen=True)
class Profile:
    """All that decides how a model is used."""

    can: Abilities = Abilities()
    parameters: int | None = None
    window_setting: str = "the window on the model server"
    """What the user must raise for a larger window."""

    @property
    def is_small(self) -> bool:
        return self.parameters is not None and self.parameters < SMALL_MODEL

    @property
    def is_capable(self) -> bool:
        return self.can.calls_tools and not self.is_small


class Model(Protocol):
    def window(self, name: str | None) -> int | None:
        """The context window in force for this model, in tokens, if it can be learnt.

        Raises BadInput for a wrong name, and Paused if a model cannot be downloaded.
        """

    def ask_for_window(self, tokens: int) -> None:
        """Where Hornet chooses the window, it is from now on at least this large, if the model allows."""

    def profile(self, name: str | None, afresh: bool = False) -> Profile:
        """The model is probed the first time, or if `afresh`. Empty if the server cannot be reached.

        Raises BadInput for a wrong name, and Paused if the server refuses the plainest request.
        """

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        """Raises PromptTooLong, Paused or BadInput. `enough` sees the answer so far and may end it."""

    def close(self) -> None: ...
