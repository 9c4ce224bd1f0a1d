"""Fitting the results of a model's earlier READ, FIND, LIST and RUN in a request."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from hornet_pipeline.edits.actions import ToolUse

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
