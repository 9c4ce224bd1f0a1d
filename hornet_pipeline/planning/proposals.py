"""Asking the planner for steps. It may search the project first."""

import json
from collections.abc import Sequence
from typing import Any

import msgspec

from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.guidance import guidance_for_roles
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.relevance import Focus, ranked
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.goal import Result
from hornet_pipeline.model.exchange import Reply, system_and_user
from hornet_pipeline.planning.searches import Searches
from hornet_pipeline.rendering import render, shipped
from hornet_pipeline.source.scope import Scope

OUTLINE_FILES, OUTLINE_CHARS = 30, 3000
_ROOM_WHEN_CAPABLE = 5


class Step(msgspec.Struct):
    task: str
    files: list[str]
    reads: list[str] = []
    result: Result = Result()
    limits: dict[str, int] = {}


class _Proposal(msgspec.Struct):
    cells: list[Step] = []
    search: list[str] | str = []


class Planner:
    def __init__(self, session: Session, files: tuple[str, ...] = (), can_widen: bool = True) -> None:
        """`files` are those to split the goal over. Without any, the planner is to find them."""
        self.session = session
        self.files = files
        self.can_widen = can_widen
        self.searches = Searches(session)
        self.requests = self.tries = 0

    def propose(self) -> list[Step]:
        """Empty for an unusable plan. A second call asks again, and keeps what was found."""
        self.tries += 1
        while True:
            reply = self._ask()
            proposal = _decoded(reply.text)
            if proposal.cells:
                return proposal.cells
            searches = self._searches_in(reply, proposal)
            if not searches or not self.searches.are_left(self.requests):
                self.session.note("The planner's reply is not a usable plan.")
                return []
            self.searches.carry_out(searches)

    def _ask(self) -> Reply:
        session = self.session
        self.requests += 1
        purpose = "split the goal" if self.files else "find the files"
        turn = Turn(
            "planner", self.requests, purpose, session.settings.model_for("planner"), 0.2 * self.tries
        )
        name = layout.role_exchanges("planner", session.goal.topic).at(self.requests)
        return ask(session, name, turn, self._prompt).reply

    def _searches_in(self, reply: Reply, proposal: _Proposal) -> list[ToolUse]:
        if proposal.search:
            lines = [proposal.search] if isinstance(proposal.search, str) else proposal.search
            reply = Reply("\n".join(lines), "stop")
        return self.searches.asked_in(reply)

    def _prompt(self, limit: int) -> Prompt:
        session, tree = self.session, self.session.snapshot
        if self.files:
            paths = Scope(self.files, tree, protection=session.checker.protection).named(tree)
        else:
            paths = tuple(path for path in tree.paths if not session.checker.protection.covers(path))
        is_listed = bool(self.files) and set(paths) == set(self.files)
        has_searched = bool(self.searches.results)
        # What it finds may be a file that Hornet's guess has missed.
        is_fixed = bool(self.files) and not (self.can_widen and has_searched)
        # Where the user has listed the files there is nothing to find, and a small model is not tempted.
        may_search = self.searches.are_left(self.requests) and (
            self.can_widen or not is_listed or has_searched
        )
        most = min(session.limits.max_cells, len(paths) if is_fixed else 8)
        system = render("prompts/planner_system.j2", most=most, may_search=may_search)
        schema = _schema(self.files if is_fixed and is_listed else (), may_search)
        scale = _ROOM_WHEN_CAPABLE if session.is_capable("planner") else 1
        outline = _outline(session, paths, OUTLINE_FILES * scale)
        guidance = guidance_for_roles(session, limit // 4)

        def build(results: Sequence[tuple[ToolUse, str, bool]]) -> Prompt:
            user = render(
                "prompts/planner.j2",
                goal=session.goal.text,
                outline=outline,
                fixed=is_fixed,
                guidance=guidance,
                results=results,
                must_plan=has_searched and not may_search,
            )
            return Prompt(system_and_user(system, user), schema)

        words = len(session.goal.text) + sum(map(len, guidance))
        most_chars = min(limit // 2 if has_searched else limit, OUTLINE_CHARS * scale + words)
        while len(outline) > 1 and build(()).size > most_chars:
            outline.pop()
        return build(self.searches.fitted(limit - build(()).size))


def _decoded(text: str) -> _Proposal:
    json_text = text[text.find("{") : text.rfind("}") + 1]
    try:
        proposal = msgspec.json.decode(json_text.encode(errors="replace"), type=_Proposal)
    except (msgspec.MsgspecError, RecursionError):
        return _Proposal()
    for step in proposal.cells:
        step.files = [path.strip().replace("\\", "/").removeprefix("./") for path in step.files]
    return proposal


def _schema(files: Sequence[str], may_search: bool) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads((shipped("templates") / "prompts" / "plan.schema.json").read_bytes())
    cells = schema["properties"]["cells"]
    if files:
        cells["items"]["properties"]["files"]["items"]["enum"] = list(files)
    if may_search:
        del cells["minItems"]
    else:
        del schema["properties"]["search"]
    return schema


def _outline(session: Session, paths: Sequence[str], most: int) -> list[dict[str, object]]:
    """The most relevant files first, each with the names that it defines."""
    tree = session.snapshot
    focus = Focus.on(session.goal.text)
    scores = ranked(tree, paths, focus)
    order = sorted(paths, key=lambda path: (-scores.get(path, 0), not is_code(path)))
    outline: list[dict[str, object]] = []
    for path in order[:most]:
        names = {part.name for part in language_of(path).parts(tree.text(path) or "")} - {"", "import"}
        listed = sorted(names, key=lambda name: (-focus.terms.get(name, 0), name.startswith("_"), name))[:8]
        outline.append({"path": path, "names": listed, "new": not tree.entry(path)})
    return outline
