"""Why a reply changed nothing, as a value and as an exception."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Refusal:
    """Why a reply changed nothing. templates/prompts/refusal.j2 words it for the model."""

    kind: str
    facts: dict[str, Any] = field(default_factory=dict)


class Refused(Exception):
    """Lets code deep inside a reader give up. Callers outside see only the Refusal."""

    def __init__(self, kind: str, **facts: object) -> None:
        super().__init__(kind)
        self.refusal = Refusal(kind, facts)
