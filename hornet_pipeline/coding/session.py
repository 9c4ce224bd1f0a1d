"""What the steps of one run have at hand. Nothing costly is started before it is needed."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Baseline, Verdict
from hornet_pipeline.checks.suite import Tests
from hornet_pipeline.checks.verdict import Criteria, judge
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Checked, Note, Reporter
from hornet_pipeline.evidence.run import ACCEPTANCE, BASELINE, PLAN, Plan, Run
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Cell, words
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.model.exchange import Model
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.client import Command, Worker

SETUP_TIMEOUT = 1800
# Setup runs again when one of these changes, since what it installed is then out of date.
_DEPENDENCY_LISTS = (
    "requirements.txt",
    "uv.lock",
    "poetry.lock",
    "package-lock.json",
    "Cargo.lock",
    "go.sum",
)
_QUIET_GATES = ("scope", "change", "honest", "intact")


@dataclass(frozen=True)
class Step:
    """What a file in tasks/ declares."""

    name: str
    after: tuple[str, ...]
    inputs: Callable[[], Mapping[str, object]]
    """All that the step depends on, by names that `--dry-run` can show."""
    targets: tuple[str, ...]
    action: Callable[[], Iterable[str] | None]
    """Writes the targets, and may return further records for the receipt to cover."""


class Again(Exception):
    """A step found that an earlier one's result does not stand."""


class Session:
    def __init__(
        self,
        run: Run,
        source: Path,
        snapshot: Tree,
        settings: Settings,
        report: Reporter,
        open_worker: Callable[[], Worker],
        open_model: Callable[[], Model],
        outside: Mapping[str, Path],
        once: Callable[[str, Callable[[], Baseline]], Baseline],
    ) -> None:
        self.run, self.records, self.goal = run, run.records, run.checkpoint.goal
        self.snapshot, self.settings, self.limits, self.report = snapshot, settings, settings.limits, report
        self.source, self.outside = source, outside
        """The user's folder, and the declared reads outside it that the user has allowed."""
        self.once = once
        """Takes a baseline, unless another goal of this command has taken the same one."""
        self._open_worker, self._open_model = open_worker, open_model
        self._worker: Worker | None = None
        self._is_set_up = False

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        if "model" in vars(self):
            self.model.close()

    def release(self) -> None:
        if self._is_set_up:
            self.worker.release()

    def note(self, text: str) -> None:
        self.report(Note(text))

    @cached_property
    def model(self) -> Model:
        return self._open_model()

    @property
    def worker(self) -> Worker:
        """A worker that is isolated and set up. Setup that has a receipt there is not run again."""
        # Not a cached_property: in Python 3.11 all sessions would wait for one's setup.
        if self._worker and self._is_set_up:
            return self._worker
        self._worker = worker = self._open_worker()
        worker.check()
        lists = [self.snapshot.entry(name) for name in _DEPENDENCY_LISTS]
        for number, line in enumerate(self.goal.setup):
            network = bool(self.settings.chosen.setup_network)
            command = Command(
                line, max(SETUP_TIMEOUT, self.limits.check_timeout), setup=True, network=network
            )
            result = worker.run(
                self.snapshot, command, fingerprint(self.goal.setup[:number], lists, self.goal.python)
            )
            if not result.succeeded:
                hint = (
                    ""
                    if network or worker.site.dedicated
                    else " If it needs the network, pass --setup-network."
                )
                raise Failed(
                    f"setup failed (exit {result.exit}): {line}\n{summarize(result.output)}\nMend it.{hint}"
                )
        self._is_set_up = True
        return worker

    def commands(self, label: str) -> CommandRunner:
        return CommandRunner(self.worker, label, self.limits.check_timeout)

    def judge(self, tree: Tree, criteria: Criteria, prefix: str) -> tuple[str, Verdict]:
        """The verdict, and the name of its record."""
        name = self.records.next_name(prefix)
        verdict = judge(self.commands(name), tree, criteria)
        self.records.add(name, verdict)
        for finding in (*verdict.findings, *verdict.regressions):
            if not finding.passed or finding.id not in _QUIET_GATES:
                self.report(Checked(finding.label, finding.passed, finding.detail))
        for test in sorted({*verdict.flaky} - {*self.tests.baseline.flaky, *criteria.acceptance.flaky}):
            self.note(f"Flaky on the untouched source, so it neither blocks nor proves: {test}")
        return name, verdict

    def goal_criteria(self) -> Criteria:
        acceptance, scope = self.acceptance(), self.scope
        self.tests.flaky.update(acceptance.flaky)
        return Criteria(
            acceptance,
            acceptance.checks,
            scope,
            self.tests,
            True,
            (self.snapshot,),
            scope.only_tests,
            self.goal.text,
        )

    def acceptance(self) -> Acceptance:
        return self.records.read(ACCEPTANCE, Acceptance)

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.snapshot, self.records.read(BASELINE, Baseline))

    @cached_property
    def plan(self) -> Plan:
        return self.records.read(PLAN, Plan)

    @property
    def cells(self) -> tuple[Cell, ...]:
        return self.goal.cells or self.plan.cells

    @property
    def scope(self) -> Scope:
        return Scope(self.plan.files, self.snapshot)

    @property
    def topic(self) -> str:
        """Names the folder of the planner's and the verifier's work, which depends on nothing else."""
        return fingerprint(words(self.goal.text), self.goal.files)[:12]

    def wording(self, cell: Cell) -> str:
        return wording(self.run, cell)


def wording(run: Run, cell: Cell) -> str:
    """What the model was asked to do. Saved work and spent budget belong to a wording."""
    checkpoint = run.checkpoint
    return fingerprint(words(checkpoint.goal.text), words(cell.task), checkpoint.forced.get(cell.id, 0))[:8]
