"""What a saved reply comes to, read against the tree that its request showed. Reading changes no record."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace
from itertools import pairwise

from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Exchange, PromptContext
from hornet_pipeline.coding.prefill import with_its_block_closed, without_unused_indent
from hornet_pipeline.edits.actions import Delete, EditContext
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.protocols.fences import FENCE, SEARCH
from hornet_pipeline.edits.recorded import DroppedLines, ToolUse
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.edits.reply_paths import is_inside, meant, tidy
from hornet_pipeline.errors import Refusal, Refused
from hornet_pipeline.model.exchange import Reply
from hornet_pipeline.source.tree import Tree

_PLACEHOLDERS = ("path", "text", "folder", "command", "question")
"""The system prompt's own words, which a small model may repeat beside its edit."""
_MOST_FILES_OUTSIDE = 50
_MOST_PARSES = 5
_TARGET = re.compile(r'(?:^(?:DELETE|---|\+\+\+|\*\*\* \w+ File:) (?:[ab]/)?|"path": *")([^\s"]+)', re.M)
"""The file of a deletion, a diff or an action."""


@dataclass(frozen=True)
class Reading:
    """What a reply comes to: a refusal, or else an edited tree and tools to use on it."""

    tree: Tree
    refusal: Refusal | None = None
    uses: tuple[ToolUse, ...] = ()
    outside: tuple[str, ...] = ()
    """Files that it changes, and that the scope does not name."""
    deletions: int = 0
    """They cost as much of the budget as tools do."""
    dropped: tuple[DroppedLines, ...] = ()


def read_saved_reply(exchange: Exchange, sample: int, assignment: Assignment) -> Reading:
    shown = exchange.context
    assert shown
    base = assignment.start.at(shown.base)
    if exchange.reply.finish == "enough" and not exchange.request.opening:
        return Reading(base, refusal=Refusal("copy", {"offered": list(shown.offered)}))
    reply = exchange.reply.samples[sample]
    if exchange.request.stop and shown.is_stub and reply.finish == "stop":
        reply = replace(reply, text=with_its_block_closed(exchange.request.opening, reply.text))
    reply = replace(reply, text=without_unused_indent(exchange.request.opening, reply.text))
    return _Reader(reply, shown, base, assignment).reading()


def not_permitted(path: str, shown: PromptContext, may_request: bool = False) -> Refusal:
    return Refusal(
        "not_permitted", {"path": path, "offered": list(shown.offered), "may_request": may_request}
    )


class _Reader:
    """Parses a reply again when it has plainly named a file outside the scope, with that file let in.

    None is let in at first, so that a vague name or an unlabelled block goes to a file that the prompt offered.
    To keep the parses few, the later ones also let in every labelled file. Whether a sentence gives a block to a
    file or only mentions it, the parser alone can tell, so each such file takes a parse of its own.
    """

    def __init__(self, reply: Reply, shown: PromptContext, base: Tree, assignment: Assignment) -> None:
        self.reply, self.shown, self.base, self.assignment = reply, shown, base, assignment
        self.scope = assignment.scope
        self.let_in: list[str] = []
        self.context = EditContext(
            base.read,
            self._permits,
            shown.offered,
            self._is_excerpted,
            assignment.criteria.intent,
            assignment.start.read,
        )

    def reading(self) -> Reading:
        reading = self._parse(welcome=())
        parses = 1
        while self._let_in_refused_file(reading):
            if parses == _MOST_PARSES:
                return Reading(self.base, refusal=Refusal("no_path", {"offered": [], "needs_labels": True}))
            reading = self._parse(welcome=_labels(self.reply))
            parses += 1

        if reading.refusal is None:
            changed = reading.tree.changed_from(self.base) if self.let_in else ()
            return replace(reading, outside=tuple(path for path in self.let_in if path in changed))
        path = reading.refusal.facts.get("path", "")
        if path in self.let_in and not self.scope.can_widen and not self.scope.is_protected(path):
            # There is no use in mending an edit to this file.
            return Reading(self.base, refusal=not_permitted(path, self.shown))
        return reading

    def _parse(self, welcome: Container[str]) -> Reading:
        """The files in `welcome` are let in when the parser comes to them."""

        def permits(path: str) -> bool:
            if path in welcome and not self.scope.permits(path) and not self._is_vague(path):
                self._let_in(path)
            return self._permits(path)

        return _read(self.reply, self.shown.protocol, self.base, replace(self.context, permits=permits))

    def _permits(self, path: str) -> bool:
        return (path in self.let_in or self.scope.permits(path)) and self.assignment.may_write(
            self.base, path
        )

    def _is_excerpted(self, path: str) -> bool:
        if path in self.shown.whole or not self.base.entry(path):
            return False
        return path in self.shown.offered or self.scope.permits(path)

    def _is_vague(self, name: str) -> bool:
        """Whether it may stand for an offered file, as `solution.py` does."""
        try:
            return meant(name, self.context) != name
        except Refused:
            return True

    def _let_in_refused_file(self, reading: Reading) -> bool:
        refusal = reading.refusal
        return refusal is not None and refusal.kind == "not_permitted" and self._let_in(refusal.facts["path"])

    def _let_in(self, path: str) -> bool:
        """False if it is in already, or cannot be."""
        if path in self.let_in or len(self.let_in) >= _MOST_FILES_OUTSIDE:
            return False
        if not is_inside(path) or not self.scope.could_open(path):
            return False
        self.let_in.append(path)
        return True


def _labels(reply: Reply) -> set[str]:
    """Names that say where an edit goes. One in a sentence, a list or the code itself does not."""
    text = "\n".join([reply.text, *(call.arguments for call in reply.tool_calls)])
    names = _TARGET.findall(text)
    lines = [line for line in text.splitlines() if line.strip()]
    is_in_block = False
    for above, line in pairwise(["", *lines]):
        opens_block = not is_in_block and (FENCE.match(line) or SEARCH.match(line))
        if opens_block:
            names.append(above)
        elif is_in_block and FENCE.match(above) and line.startswith("# "):
            names.append(line)
        if FENCE.match(line):
            is_in_block = not is_in_block
    return set(map(tidy, names))


def _read(reply: Reply, protocol: str, base: Tree, context: EditContext) -> Reading:
    actions = read_reply(reply, protocol, context)
    if isinstance(actions, Refusal):
        return Reading(base, refusal=actions)
    edits = [action for action in actions if not isinstance(action, ToolUse)]
    uses = tuple(dict.fromkeys(action for action in actions if isinstance(action, ToolUse)))
    if not edits:
        return Reading(base, uses=uses)
    dropped: list[DroppedLines] = []
    files = apply_edits(edits, replace(context, note_dropped=dropped.append))
    if isinstance(files, Refusal):
        return Reading(base, refusal=files)
    return Reading(
        base.with_files(files),
        uses=tuple(use for use in uses if use.argument.rstrip(".") not in _PLACEHOLDERS),
        deletions=sum(isinstance(edit, Delete) for edit in edits),
        dropped=tuple(dropped),
    )
