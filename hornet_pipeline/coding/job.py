"""One cell's work from one starting tree against one set of criteria. It carries out a strategy's steps."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open, brief_diff
from hornet_pipeline.coding import formatting, history, notes, running, skipping, tools
from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.attempts import (
    QUESTION_TOOLS,
    Attempt,
    AttemptTree,
    Exchange,
    Outcome,
    PromptContext,
    SavedReply,
    Suspect,
    ToolResult,
)
from hornet_pipeline.coding.budget import Budget
from hornet_pipeline.coding.file_form import with_form_kept
from hornet_pipeline.coding.history import JobRecord
from hornet_pipeline.coding.reading import Reading, not_permitted, read_saved_reply
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.thinking import only_thought
from hornet_pipeline.concerns import Concern
from hornet_pipeline.edits.actions import ToolUse
from hornet_pipeline.edits.replies import reminder
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.manifest.goal import Cell, Limits
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.rendering import render
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree


class Job:
    def __init__(
        self,
        session: Session,
        cell: Cell,
        start: Tree,
        criteria: Criteria,
        inputs: str,
        inherited: tuple[Finding, ...],
    ) -> None:
        """`inputs` is a fingerprint of the cell's; `inherited` are the regressions that the cell before left."""
        self.session = session
        self.records = session.records
        self.cell = cell
        self.start = start
        self.criteria = criteria
        self.inherited = inherited
        self.is_planned = not session.goal.cells and len(session.cells) > 1
        has_own_files = bool(session.goal.cells and cell.files)
        own = criteria.scope.narrowed(cell.files or criteria.scope.files, can_widen=not has_own_files)
        self.own_files = own.named(start)
        # A plan can be wrong about where the work lies, so its last cell may mend any of the goal's files.
        self.scope = criteria.scope if self.is_planned and criteria.final else own
        jobs = history.jobs_of(session.run, cell, session.cells)
        self.folder = self._find_or_make_folder(jobs, inputs[:8])
        self.earlier = [job for job in jobs if job != self.folder]
        self.attempts = history.attempts_of(self.records, self.folder)
        self._replies = history.replies_of(self.records, self.folder)
        self._exchanges: dict[str, Exchange] = {}
        self.suspects: dict[str, list[Suspect]] = {}
        """What a search may redraw in each source tree, once that is known."""
        self.strategy = session.settings.strategy
        """The one whose limits are in force."""
        if self.strategy == "auto":
            self.strategy = history.strategy_used(session.run, session.cells)

    @property
    def limits(self) -> Limits:
        return self.session.settings.limits_for(self.strategy)

    @property
    def budget(self) -> Budget:
        return Budget(self.session, self.cell, self.limits)

    @cached_property
    def all_files(self) -> tuple[str, ...]:
        return self.scope.named(self.start)

    @cached_property
    def deliverable_files(self) -> tuple[str, ...]:
        """Where the goal's deliverables would go, as far as this job may write there. The last cell sees to them."""
        found = []
        for deliverable in self.criteria.deliverables if self.criteria.final else ():
            path = deliverable.path
            can_join = (
                self.scope.can_widen and self.scope.could_open(path) and self.session.checker.can_write(path)
            )
            if self.scope.permits(path) or (
                can_join and (is_test(path) or not self.scope.is_protected(path))
            ):
                found.append(path)
        return tuple(found)

    @property
    def attempt_tree(self) -> AttemptTree:
        applied = {attempt.outcome.reply for attempt in self.attempts}
        unapplied = [reply for reply in self._replies if reply not in applied]
        return AttemptTree(tuple(self.attempts), tuple(unapplied))

    @property
    def next_id(self) -> int:
        return len(self.attempts) + 1

    def ask(self, turn: Turn, compose: Callable[[int], Prompt]) -> None:
        """Buys a reply. Its record has the number of the attempt that it will most likely become."""
        exchanges, number = self.folder.exchanges, self.next_id
        if self._replies:
            number = max(number, exchanges.number_of(self._replies[-1].origin) + 1)
        self.session.checker.worker.check()  # no reply is bought that could not be checked
        name = exchanges.at(number)
        exchange = ask(self.session, name, turn, compose)
        self._replies += [SavedReply(name, sample) for sample in range(len(exchange.reply.samples))]

    def exchange(self, name: str) -> Exchange:
        if name not in self._exchanges:
            self._exchanges[name] = self.records.read(name, Exchange)
        return self._exchanges[name]

    def apply(self, saved: SavedReply) -> None:
        """Makes an attempt of a reply that stands alone: its edits become a source tree, and its tools are used."""
        exchange = self.exchange(saved.origin)
        context = exchange.context
        assert context
        outcome = Outcome(self.next_id, context.parent, "thought", context.base, saved.origin, saved.sample)
        if only_thought(exchange.reply.samples[saved.sample]):
            self.add(outcome)
            return
        reading = skipping.with_skipping(self, exchange, saved.sample, self.read(exchange, saved.sample))
        refusal = (
            reading.refusal
            or self._refuse_if_out_of_scope(reading, context)
            or self._refuse_if_over_budget(reading, context)
        )
        if refusal is None:
            outcome = replace(outcome, tool_calls=reading.deletions, dropped=reading.dropped)
            refusal = self._refuse_if_unchanged(reading)
        if refusal:
            self.add(replace(outcome, kind="refused", refusal=refusal))
            self.session.note(f"Reply refused: {reminder(refusal, self.session.settings.protocol)}")
            return
        if reading.outside:
            self.session.note(f"The scope widens to: {', '.join(reading.outside)}")
        if reading.uses:
            self.add_tool_results(outcome, reading.tree, reading.uses)
        else:
            self.add_candidate(replace(outcome, tree=reading.tree.id))

    def judge(self, attempt: Attempt) -> None:
        name, tree = attempt.outcome.verification, self.start.at(attempt.outcome.tree)
        assert name
        criteria = skipping.criteria_for(self, tree)
        verdict = self.session.checker.judge(tree, criteria, name, with_concerns=True, cached=True)
        for index, other in enumerate(self.attempts):
            if other.outcome.verification == name:
                self.attempts[index] = replace(other, verdict=verdict)

    def read(self, exchange: Exchange, sample: int) -> Reading:
        """Changes no record."""
        return read_saved_reply(
            exchange, sample, self.start, self.scope, self.criteria.goal, self.session.checker.can_write
        )

    def candidate_with(self, tree: str) -> Attempt | None:
        for attempt in self.attempts:
            if attempt.outcome.verification and attempt.outcome.tree == tree:
                return attempt
        return None

    def add_candidate(self, outcome: Outcome) -> None:
        """It is formatted first. One that was seen before shares the first one's verdict."""
        written = self.start.at(outcome.tree)
        label = f"{self.folder.outcomes.at(outcome.id)}:format"
        tree = formatting.formatted(self.session.checker, self.scope, self.start, written, label)
        if tree != written:
            outcome = replace(outcome, tree=tree.id, formatted=tree.changed_from(written))
            self.session.note(f"Formatted: {', '.join(outcome.formatted)}")
        outcome = replace(outcome, tree=self._with_form_kept(tree).id)
        twin = self.candidate_with(outcome.tree)
        if twin:
            self.session.note("The same candidate as before; not checked again.")
            self.add(replace(outcome, kind="duplicate", verification=twin.outcome.verification), twin.verdict)
        else:
            self.add(replace(outcome, kind="candidate", verification=self.folder.verdicts.at(outcome.id)))

    def _with_form_kept(self, tree: Tree) -> Tree:
        """If that has failed already, the checks may want the other mode or line ends."""
        kept = with_form_kept(self.start, tree, self.criteria.goal)
        tried = self.candidate_with(kept.id)
        return tree if tried and tried.failures else kept

    def add_tool_results(self, outcome: Outcome, tree: Tree, uses: tuple[ToolUse, ...]) -> None:
        """If the reply's edits or commands have changed the tree, it is a candidate, unless a question is open."""
        results = []
        spent = outcome.tool_calls
        room = max(tools.MAX_CHARS, self.limits.context_chars // 4)
        for index, use in enumerate(uses):
            if not outcome.carried and self.budget.lacks_tools(spent + 1):
                if use.tool not in QUESTION_TOOLS:
                    results.append(ToolResult(use, render("prompts/tool.j2", case="not_run")))
                continue
            spent += not outcome.carried
            self.session.note(f"{use.tool} {use.argument}")
            if use.tool in QUESTION_TOOLS:
                results.append(ToolResult(use, ""))
            elif use.tool == "RUN":
                label = f"{self.folder.exchanges.at(outcome.id)}:{index}"
                ran = running.run(self.session.checker, self.scope, tree, use.argument, label, room * 2 // 3)
                results.append(ToolResult(use, ran.text, ran.left_out))
                tree = ran.tree
            else:
                results.append(ToolResult(use, tools.use(use, tree, self.notes, room)))
        is_changed = tree.id not in (outcome.tree, self.start.id)
        outcome = replace(outcome, tree=tree.id, tool_results=tuple(results), tool_calls=spent)
        if is_changed and not any(result.use.tool in QUESTION_TOOLS for result in results):
            self.add_candidate(outcome)
        else:
            self.add(replace(outcome, kind="looked"))

    def add_concern(self, tree: str, concern: Concern) -> None:
        """One that is kept outside the verdict's record."""
        for index, attempt in enumerate(self.attempts):
            if attempt.verdict and attempt.outcome.tree == tree and concern not in attempt.concerns:
                verdict = replace(attempt.verdict, concerns=(*attempt.concerns, concern))
                self.attempts[index] = replace(attempt, verdict=verdict)

    def add(self, outcome: Outcome, verdict: Verdict | None = None) -> None:
        self.records.add(self.folder.outcomes.at(outcome.id), outcome)
        self.attempts.append(Attempt(outcome, verdict))

    def _find_or_make_folder(self, jobs: list[JobFolder], inputs: str) -> JobFolder:
        cell = self.cell
        for job in jobs:
            if job.cell == cell.id and job.inputs == inputs:
                return job
        number = len(history.all_jobs(self.records)) + 1
        folder = JobFolder.named(cell.id, number, self.session.wording(cell), inputs)
        checks = tuple(check.id for check in self.criteria.checks)
        self.records.add(folder.record, JobRecord(cell.id, cell.task, self.start.id, checks))
        return folder

    def _refuse_if_out_of_scope(self, reading: Reading, shown: PromptContext) -> Refusal | None:
        """A protected file stops the run here, with the reply unapplied, until the user has answered."""
        blocked = [path for path in reading.outside if not self.scope.allows(path, reading.tree)]
        for path in blocked:
            if not self.scope.is_protected(path):
                is_denied = path in answers_by_path(self.session.run)
                return not_permitted(path, shown, may_request=not is_denied)
        for path in blocked:
            change = brief_diff(self.start.at(shown.base), reading.tree, path)
            why = (
                f"The model's reply changes {path}, which is protected because it judges the work:\n{change}"
            )
            if not ask_to_open(self.session.run, [path], why):
                return not_permitted(path, shown)
        return None

    def _refuse_if_over_budget(self, reading: Reading, shown: PromptContext) -> Refusal | None:
        only_uses_tools = bool(reading.uses) and reading.tree.id == shown.base
        needed = reading.deletions + only_uses_tools
        shortage = self.budget.lacks_tools(needed) if needed else None
        if shortage is None:
            return None
        if self._has_refused("no_tools"):  # the model was told, so this reply waits for a higher limit
            raise shortage.error(
                f"Cell {self.cell.id} has used its operations. To go on: hornet resume {shortage.flags}"
            )
        return Refusal("no_tools")

    def _refuse_if_unchanged(self, reading: Reading) -> Refusal | None:
        if reading.uses or reading.tree != self.start or self.is_planned:
            return None
        return Refusal("unchanged")

    def _has_refused(self, kind: str) -> bool:
        refusals = (attempt.outcome.refusal for attempt in self.attempts)
        return any(refusal and refusal.kind == kind for refusal in refusals)

    def notes(self) -> Mapping[str, str]:
        return notes.readable(self.session, self.attempts)
