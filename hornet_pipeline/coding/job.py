"""One cell's work from one starting tree against one standard: turning replies into outcomes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial

from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.verdict import Criteria
from hornet_pipeline.coding import history, notes, tools
from hornet_pipeline.coding.asking import only_thought
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.history import Attempt, Exchange, JobRecord, Outcome, ToolResult
from hornet_pipeline.coding.session import Session
from hornet_pipeline.edits.actions import Delete, EditContext, ToolUse
from hornet_pipeline.edits.changes import apply_edits
from hornet_pipeline.edits.replies import read_reply
from hornet_pipeline.errors import BudgetExhausted
from hornet_pipeline.evidence.layout import Series
from hornet_pipeline.manifest.goal import Cell
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree

MAX_TOOLS_A_REPLY = 4


class Job:
    def __init__(
        self,
        session: Session,
        cell: Cell,
        start: Tree,
        criteria: Criteria,
        key: str,
        inherited: tuple[Finding, ...],
    ) -> None:
        """`inherited` are the regressions that the cell before left."""
        self.session, self.cell, self.start, self.criteria = session, cell, start, criteria
        self.inherited = inherited
        self.records, self.budget = session.records, Budget(session, cell)
        self.is_planned = not session.goal.cells and len(session.cells) > 1
        own = Scope(cell.files or criteria.scope.files, session.snapshot, criteria.scope)
        self.own_files = own.named(start)
        # A plan can be wrong about where the work lies, so its last cell may mend any of the goal's files.
        self.scope = criteria.scope if self.is_planned and criteria.final else own
        wording = session.wording(cell)
        jobs = history.jobs_of(self.records, cell, wording, session.cells)
        made = f"cells/{cell.id}/jobs/{len(self.records.names('cells/*/jobs/*/job.json')) + 1:03}-{wording}-{key[:8]}"
        self.folder = next(
            (job for job in jobs if job.startswith(f"cells/{cell.id}/") and job.endswith(key[:8])), made
        )
        self.earlier = [job for job in jobs if job != self.folder]
        if self.folder == made:
            checks = tuple(check.id for check in criteria.checks)
            self.records.add(f"{made}/job.json", JobRecord(cell.id, cell.task, start.id, checks))
        self.attempts = history.attempts_of(self.records, self.folder)

    @cached_property
    def all_files(self) -> tuple[str, ...]:
        return self.scope.named(self.start)

    @property
    def next_exchange(self) -> str:
        return f"{self.folder}/attempts/{len(self.attempts) + 1:04}.json"

    def record(self, outcome: Outcome) -> None:
        number = len(self.attempts) + 1
        self.records.add(f"{self.folder}/outcomes/{number:04}.json", outcome)
        self.attempts.append(history.attempt(self.records, number, outcome))

    def read(self, exchange: Exchange) -> tuple[Tree | Refusal | tuple[ToolUse, ...], int]:
        """What a reply comes to, and the operations that it asks for."""
        framing = exchange.framing
        assert framing
        base = self.start.at(framing.base)

        def permits(path: str) -> bool:
            return self.scope.permits(path) and base.can_hold(path)

        unseen = frozenset(filter(base.entry, (*self.all_files, *framing.offered))) - set(framing.whole)
        context = EditContext(base.read, permits, framing.offered, unseen)
        actions = read_reply(exchange.reply, framing.protocol, context)
        if isinstance(actions, Refusal):
            return actions, 0
        edits = [action for action in actions if not isinstance(action, ToolUse)]
        if not edits:
            asked = dict.fromkeys(action for action in actions if isinstance(action, ToolUse))
            uses = tuple(asked)[:MAX_TOOLS_A_REPLY]
            return uses, len(uses)
        files = apply_edits(edits, context)
        if isinstance(files, Refusal):
            return files, 0
        return base.with_files(files), sum(isinstance(edit, Delete) for edit in edits)

    def settle(self, name: str, exchange: Exchange) -> Outcome:
        assert exchange.framing
        outcome = Outcome("refused", name, fresh=exchange.framing.fresh)
        if only_thought(exchange.reply):
            return replace(outcome, kind="thought")
        result, calls = self.read(exchange)
        if calls and (flags := self.budget.no_tools(calls)):
            if self._refused("no_tools"):  # it was told; the reply waits for a higher limit
                raise BudgetExhausted(
                    f"Cell {self.cell.id} has used its operations. To go on: hornet resume {flags}"
                )
            result, calls = Refusal("no_tools"), 0
        if isinstance(result, Refusal):
            return replace(outcome, refusal=result)
        outcome = replace(outcome, tool_calls=calls)
        if isinstance(result, tuple):
            return self.looked(outcome, result, self.start.at(exchange.framing.base))
        # A planned cell may have nothing to do, but the model must say so twice.
        if result == self.start and not (self.is_planned and self._refused("unchanged")):
            return replace(outcome, refusal=Refusal("unchanged"))
        return self.tried(outcome, result)

    def tried(self, outcome: Outcome, tree: Tree) -> Outcome:
        """A candidate seen before is not checked again."""
        seen = next((attempt.outcome for attempt in self.attempts if attempt.outcome.tree == tree.id), None)
        if seen:
            self.session.note("The same candidate as before; not checked again.")
            return replace(outcome, kind="duplicate", tree=tree.id, verification=seen.verification)
        for name in self.records.names(f"{self.folder}/verification/*.json")[-1:]:
            if self.records.read(name, Verdict).tree == tree.id:  # a kill came between verdict and outcome
                return replace(outcome, kind="candidate", tree=tree.id, verification=name)
        criteria = self.criteria
        if tree != self.start:
            criteria = replace(criteria, differs_from=(self.start, *criteria.differs_from))
        name = self.records.next_name(Series(f"{self.folder}/verification/"))
        self.session.checker.judge(tree, criteria, name)
        return replace(outcome, kind="candidate", tree=tree.id, verification=name)

    def looked(self, outcome: Outcome, uses: tuple[ToolUse, ...], tree: Tree) -> Outcome:
        looks = []
        for index, use in enumerate(uses):
            self.session.note(f"{use.tool} {use.argument}")
            commands = partial(self.session.checker.commands, f"{self.next_exchange}:{index}")
            result = "" if use.tool == "ASK" else tools.use(use, tree, self.notes, commands)
            looks.append(ToolResult(use, result))
        return replace(outcome, kind="looked", looks=tuple(looks))

    def notes(self) -> Mapping[str, str]:
        return notes.readable(self.session, self.attempts)

    def _refused(self, kind: str) -> list[Attempt]:
        return [a for a in self.attempts if a.outcome.refusal and a.outcome.refusal.kind == kind]
