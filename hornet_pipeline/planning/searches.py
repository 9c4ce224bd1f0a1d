"""What the planner or the verifier looks up in the project before it answers.

Searches read only the snapshot, so after a kill the saved replies lead through the same rounds.
"""

from typing import Any

from hornet_pipeline.coding import tools
from hornet_pipeline.coding.attempts import ToolResult
from hornet_pipeline.coding.session import Session
from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.errors import Refusal
from hornet_pipeline.model.exchange import Reply

SEARCH_ROUNDS, SEARCHES_A_ROUND = 3, 6
_TOOLS = ("READ", "FIND", "LIST")
_TURNS_KEPT = 3
"""Searching leaves a request each for the plan, the checks and the code."""
_LEAST_RESULT = 200


def search_tools() -> tuple[dict[str, Any], ...]:
    return tuple(tool for tool in structured_protocol.tools() if tool["function"]["name"].upper() in _TOOLS)


class Searches:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._rounds = 0
        self.results: list[ToolResult] = []

    def are_left(self, requests_made: int) -> bool:
        limits = self._session.limits
        has_turns = requests_made + _TURNS_KEPT <= limits.max_turns
        return has_turns and self._rounds < SEARCH_ROUNDS and len(self.results) < limits.max_tools

    def asked_in(self, reply: Reply) -> list[ToolUse]:
        """In any form in which a coder may ask."""
        actions = read_reply(reply, "json", EditContext(self._session.snapshot.read, lambda path: False, ()))
        if isinstance(actions, Refusal):
            return []
        uses = [action for action in dict.fromkeys(actions) if isinstance(action, ToolUse)]
        return [use for use in uses if use.tool in _TOOLS]

    def carry_out(self, searches: list[ToolUse]) -> None:
        session = self._session
        done = [result.use for result in self.results]
        new = [use for use in searches if use not in done]
        # A model that only repeats itself has seen all that it will.
        self._rounds = self._rounds + 1 if new else SEARCH_ROUNDS
        for use in new[: min(SEARCHES_A_ROUND, session.limits.max_tools - len(done))]:
            session.note(f"{use.tool} {use.argument}")
            self.results.append(ToolResult(use, tools.use(use, session.snapshot, dict)))

    def fitted(self, room: int) -> list[tuple[ToolUse, str, bool]]:
        """The newest searches, each with its share of the room, and whether its result was cut."""

        def overhead(result: ToolResult) -> int:
            return len(result.use.argument) + 30

        kept = list(self.results)
        while kept and sum(overhead(each) + min(len(each.result), _LEAST_RESULT) for each in kept) > room:
            kept.pop(0)
        room -= sum(map(overhead, kept))
        texts: dict[ToolUse, str] = {}
        # Short results first, so that what they leave goes to the long ones.
        for each in sorted(kept, key=lambda each: len(each.result)):
            texts[each.use] = each.result[: room // (len(kept) - len(texts))]
            room -= len(texts[each.use])
        return [(each.use, texts[each.use], texts[each.use] != each.result) for each in kept]
