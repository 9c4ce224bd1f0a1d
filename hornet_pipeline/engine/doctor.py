"""`doctor` on a project: the start of a build, with all its state in a temporary folder."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.open_checker import open_checker, site_for, worker_folder
from hornet_pipeline.checks.runners.table import suite_command
from hornet_pipeline.checks.sandbox_tools import command_lines
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.errors import Failed, HornetError, NotIsolated, from_os_error
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.snapshots import outside_paths, take_snapshot
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.load import with_defaults
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.planning.environment import what_is_missing, why_unable_to_format, with_causes
from hornet_pipeline.source.git import git
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.workers import container_engine, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.tools import programs, wanted

_MARKS = (
    ".git",
    "pyproject.toml",
    "package.json",
    "Cargo.toml",
    "go.mod",
    "Makefile",
    "goal.yaml",
    ".hornet.yaml",
)
_WHICH_PYTHON = """python -c 'import sys; print(sys.version.split()[0], "at", sys.executable)'"""
OLDEST_GIT = (2, 34)


@dataclass(frozen=True)
class Diagnosis:
    name: str
    ok: bool | None
    """None: not tried, as something that it needs has failed."""
    detail: str
    """For a failure, the cause and the remedy."""


def diagnose(name: str, probe: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, True, probe())
    except HornetError as error:
        return Diagnosis(name, False, str(error))
    except OSError as error:
        return Diagnosis(name, False, str(from_os_error(error)))


def try_git() -> str:
    said = git("--version", cwd=Path.cwd()).stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise Failed(f"Hornet needs git 2.34 or later, and found: {said}. Install a newer one.")
    return said


def usual_goal(root: Path) -> Goal:
    """What a manifest in this folder would get by default. Having no text marks it as not the user's."""
    return with_defaults(Goal("doctor", "", "doctor.yaml", str(work_tree(root) or root)), root)


def diagnose_project(root: Path, goal: Goal, settings: Settings, report: Reporter) -> Iterator[Diagnosis]:
    """Each probe needs the ones before it."""
    with TemporaryDirectory(prefix="hornet-doctor-") as scratch, ExitStack() as stack:
        failed = None
        for name, probe in _ProjectDoctor(root, Path(scratch), goal, settings, report, stack).probes():
            if failed:
                yield Diagnosis(name, None, f"Not tried: mend {failed} first.")
                continue
            found = diagnose(name, probe)
            if not found.ok:
                failed = name
            yield found


def _is_project(folder: Path) -> bool:
    """The user's home is not copied just because doctor ran in it."""
    marked = any(path.name in _MARKS or is_code(path.name) for path in folder.iterdir())
    return marked and not Path.home().is_relative_to(folder)


class _ProjectDoctor:
    def __init__(
        self, root: Path, scratch: Path, goal: Goal, settings: Settings, report: Reporter, stack: ExitStack
    ) -> None:
        self.settings = settings
        self.report = report
        self.stack = stack
        self.folder = Root(root).locate(goal.source)
        self.is_project = bool(goal.text) or _is_project(self.folder)
        self.root = Root(root if self.is_project else scratch, scratch / ".hornet")
        self.goal = replace(goal, source=str(self.folder if self.is_project else scratch))
        self.baseline = Baseline(None)
        self.unisolated: NotIsolated | None = None
        self.own_programs: list[programs.Program] = []

    def probes(self) -> Iterator[tuple[str, Callable[[], str]]]:
        yield "git", try_git
        yield "source", self.source
        yield "worker", self.worker
        yield "isolation", self.isolation
        if self.goal.setup:
            yield "setup", self.setup
        yield "python", self.python
        if self.own_programs:
            yield "tools", self.tools
        yield "suite", self.suite
        if self.goal.format:
            yield "format", self.format
        if self.goal.all_checks:
            yield "checks", self.checks

    def source(self) -> str:
        outside_paths(self.root, self.goal, self.settings)
        self.snapshot = take_snapshot(self.root, self.goal)
        if not self.is_project:
            return (
                f"{self.folder} does not look like a project. To check one, run doctor there or name a goal."
            )
        left_out = [f"\nLeft out: {path} ({why})" for path, why in self.snapshot.left_out.items()]
        return (
            f"{len(self.root.tree(self.snapshot.tree).paths)} files in {self.folder}{''.join(left_out[:10])}"
        )

    def worker(self) -> str:
        self.site = site = site_for(self.root, self.settings)
        self.stack.callback(container_engine.sweep, self.root.state / "workspace", (), self.report)
        self.run = self.root.run(self.goal.name)
        self.run.begin(self.goal, self.settings.chosen, self.snapshot.tree, site.name, site.identity)
        bare = Worker(site, worker_folder(self.run), toolchain.remote(None), self.run.operations)
        try:
            bare.check()
            self.stack.callback(_forget, bare)
        except NotIsolated as stop:
            self.unisolated = stop
        if site.image:
            return f"{site.name}, with the image {site.image} ({site.identity[:12]})"
        return site.name

    def isolation(self) -> str:
        if self.unisolated:
            raise self.unisolated
        if self.site.image:
            return "Commands run in a container, with no network."
        inside = "The worker is a machine of its own" if self.site.dedicated else "Commands run in bubblewrap"
        if self.site.network:
            return f"{inside}, with a network."
        return f"{inside}, with no network."

    def setup(self) -> str:
        self.checker.worker.check()
        return "Every command succeeded."

    def python(self) -> str:
        result = self.commands.run(self.checker.snapshot, _WHICH_PYTHON)
        if not result.succeeded:
            raise Failed(
                f"The project's interpreter does not start: {summarize(result.output, 300)}\n"
                "Make its environment again, or name another with `python:` in the manifest."
            )
        if self.site.local:
            snapshot = self.checker.snapshot
            names = wanted.names_in(command_lines(self.run.checkpoint, snapshot), snapshot)
            found = programs.find(names, self.checker.source, list(map(Path, self.settings.chosen.mounts)))
            self.own_programs = [program for program in found if program.name in names]
        return result.output.strip()

    def tools(self) -> str:
        """The project's programs that are not the system's."""
        return "\n".join(each.problem or f"{each.name} at {each.file}" for each in self.own_programs)

    def suite(self) -> str:
        goal, snapshot = self.goal, self.checker.snapshot
        command = suite_command(goal.suite, snapshot)
        if command is None:
            return "None, so nothing guards against regressions. To name one, add `suite:` to the manifest."
        run = run_suite(self.commands, snapshot, command, notes_variables=True)
        self.commands.suite_variables = run.variables
        self.baseline = with_causes(self.checker, Baseline(run))
        if run.nothing_passes and not run.found_no_tests:
            lack = what_is_missing(self.checker, run.output)
            covered = any(check.kind == "test" or check.target == command for check in goal.all_checks)
            # Tests that run and fail may be just what a goal is about to ask for.
            if lack or not (covered or (not goal.text and run.having("failed"))):
                remedy = "Mend that, cover it with a check, or name another `suite:` (or `none`)."
                raise Failed(
                    f"Nothing in `{command}` passes: " + (lack or f"\n{summarize(run.output, 400)}\n{remedy}")
                )
        return "\n".join(self.baseline.summary())

    def format(self) -> str:
        if problem := why_unable_to_format(self.checker, "format"):
            raise Failed(problem)
        return "Every command starts."

    def checks(self) -> str:
        snapshot = self.checker.snapshot
        checks = [replace(check, lookup=self.goal.files or ("**",)) for check in self.goal.all_checks]
        batches = run_checks(self.commands, snapshot, checks, Tests(snapshot, self.baseline))
        failures = [finding for finding in chain.from_iterable(batches) if not finding.passed]
        for finding in failures:
            if lack := what_is_missing(self.checker, f"{finding.detail}\n{finding.output}"):
                raise Failed(f"The check `{finding.label}` cannot run: {lack}")
        return f"{len(failures)} of {len(checks)} fail before any change."

    @cached_property
    def checker(self) -> Checker:
        return self.stack.enter_context(open_checker(self.root, self.run, self.settings, self.report))

    @cached_property
    def commands(self) -> CommandRunner:
        return self.checker.commands("doctor")


def _forget(worker: Worker) -> None:
    """A remote worker would keep the copy for ever, since no run will name it."""
    with closing(worker), suppress(HornetError):
        worker.forget()
