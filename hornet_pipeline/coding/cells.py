"""A cell as a step of the build: what its work depends on, its assignment, and what it leaves behind."""

from dataclasses import dataclass, replace
from functools import cached_property

from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import BASELINE, return_manifest
from hornet_pipeline.evidence.run import ReturnManifest
from hornet_pipeline.hashing import sha256
from hornet_pipeline.languages.python.example_names import provides
from hornet_pipeline.manifest.examples import free_names
from hornet_pipeline.manifest.goal import Cell, Check
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Rejection:
    """A tree that passed in its cell, and failed when it was checked afresh."""

    tree: str


class CellInputs:
    """Each part is read when it is first needed, as a build that is up to date needs few."""

    def __init__(self, session: Session, index: int) -> None:
        cell = session.cells[index]
        self.session = session
        self.cell = replace(cell, reads=tuple(dict.fromkeys((*cell.reads, *session.plan.reads))))
        self.earlier, self.later = session.cells[:index], session.cells[index + 1 :]
        self.acceptance = session.checker.acceptance()

    @cached_property
    def _previous(self) -> ReturnManifest | None:
        if not self.earlier:
            return None
        return self.session.records.read(return_manifest(self.earlier[-1].id), ReturnManifest)

    @cached_property
    def start(self) -> Tree:
        return self.session.snapshot.at(self._previous.tree) if self._previous else self.session.snapshot

    @cached_property
    def rejections(self) -> dict[str, str]:
        return {} if self.later else self._all_rejections()

    def _all_rejections(self) -> dict[str, str]:
        records = self.session.records
        return {name: records.read(name, Rejection).tree for name in records.names(layout.REJECTIONS.pattern)}

    @cached_property
    def is_needless(self) -> bool:
        """The goal is met already, unless the final verdict has found otherwise."""
        return self.acceptance.is_met and self.session.snapshot.id not in self._all_rejections().values()

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """The last cell answers for all. Another, for its own and for those whose code it may touch."""
        if not self.later:
            return self.acceptance.checks
        files = set(self.cell.files)
        ids: set[str] = set()
        for owner in (*self.earlier, self.cell):
            may_share_files = not owner.files or not files or not files.isdisjoint(owner.files)
            if may_share_files:
                ids.update(check.id for check in owner.all_checks)
        return tuple(check for check in self.acceptance.checks if check.id in ids or self._falls_here(check))

    def _falls_here(self, check: Check) -> bool:
        """A planned cell has no checks of its own, so it takes the goal's examples on code that it finishes."""
        if self.session.goal.cells or check.kind != "example":
            return False
        later = [path for cell in self.later for path in cell.files]
        later_modules = [path.rpartition("/")[2].partition(".")[0] for path in later]
        name = next(iter(free_names(example_of(check).call)), "")
        for path in self.cell.files:
            text = self.start.text(path)
            if not text or matches(later, path) or any(module in text for module in later_modules):
                continue
            if provides(path, text, name):
                return True
        return False

    def assignment(self) -> Assignment:
        session = self.session
        criteria = session.checker.goal_criteria()
        if self.later:
            criteria = replace(criteria, checks=self.checks, final=False, differs_from=())
        inherited: tuple[Finding, ...] = ()
        if self._previous:
            inherited = session.records.read(self._previous.verification, Verdict).regressions
        return Assignment(
            goal=session.goal,
            cell=self.cell,
            earlier=self.earlier,
            later=self.later,
            snapshot=session.snapshot,
            start=self.start,
            criteria=criteria,
            can_write=session.checker.can_write,
            inherited=inherited,
            rejected=frozenset(self.rejections.values()),
        )

    def by_name(self) -> dict[str, object]:
        session, acceptance = self.session, self.acceptance
        checks = [(check, check.id in acceptance.failed_before) for check in self.checks]
        inputs: dict[str, object] = {
            "the task": session.wording(self.cell),
            "the starting tree": (self.start.id, session.snapshot.id, session.records.digest(BASELINE)),
            "the files": (self.cell.files, session.plan.files),
            "the checks": (checks, acceptance.retire, not self.later),
            "the final verdict": self.rejections,
        }
        if acceptance.intent != Intent():
            inputs["the intent"] = acceptance.intent
        if session.goal.format:
            inputs["the formatter"] = session.goal.format
        if self.is_needless:
            inputs["skip_if_passing"] = True
        return inputs


def file_hash(tree: Tree, path: str) -> str | None:
    content = tree.content(path)
    return sha256(content.data) if content else None


def write_return(cell: Cell, job: Job, winner: Attempt) -> list[str]:
    """Returns the records, besides the return manifest, that the cell's receipt must cover."""
    assert winner.verdict and winner.outcome.verification
    start = job.start
    tree = start.at(winner.verdict.tree)
    hashes = {path: file_hash(tree, path) for path in tree.changed_from(start)}
    files = []
    for path, digest in hashes.items():
        diff = tree.store.patch(start.id, tree.id, path)
        files.append({"path": path, "sha256": digest, "content": _text(tree.read(path)), "diff": _text(diff)})
    job.records.replace(job.folder.changes, {"start": start.id, "tree": tree.id, "files": files})
    result = _result(cell, winner.verdict)
    all_origins = dict.fromkeys(attempt.outcome.origin for attempt in job.attempts)
    origins = tuple(filter(job.records.exists, all_origins))
    manifest = ReturnManifest(
        cell.id, job.folder.path, start.id, tree.id, result, hashes, winner.outcome.verification, origins
    )
    job.records.replace(return_manifest(cell.id), manifest)
    return [*job.records.names(job.folder.all_records), *origins]


def write_empty_return(inputs: CellInputs) -> list[str]:
    """For a cell of a goal that is met already. It has no job, and rests on the checks' first results."""
    cell, tree, records = inputs.cell, inputs.start.id, inputs.session.records
    name, verdict = records.next_name(layout.MET_ALREADY), Verdict(tree, inputs.acceptance.before)
    records.add(name, verdict)
    manifest = ReturnManifest(cell.id, "", tree, tree, _result(cell, verdict), {}, name, ())
    records.replace(return_manifest(cell.id), manifest)
    return [name]


def _result(cell: Cell, verdict: Verdict) -> dict[str, str | None]:
    observed = next((each.observed for each in verdict.findings if each.id == f"{cell.id}-result"), None)
    return {
        "type": cell.result.type,
        "of": cell.result.of,
        "value": observed and observed.removeprefix("== "),
    }


def _text(data: bytes | None) -> str | None:
    # Bytes that are not UTF-8 survive as escaped surrogates.
    return None if data is None else data.decode(errors="surrogateescape")
