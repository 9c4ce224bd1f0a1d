"""Running the commands that make an environment, and finding one that the worker has already."""

import os
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from hornet_pipeline.checks.environment.builds import Step, made_by
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.languages.tracebacks import without_colour
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Settings
from hornet_pipeline.source.ignore_rules import ignore_rules
from hornet_pipeline.source.kinds import is_test, lists_dependencies
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import package_sources
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import BASE, Command, CommandResult, Gap
from hornet_pipeline.workers.package_sources import Sources

if TYPE_CHECKING:
    from hornet_pipeline.checks.environment.installing import Install

SETUP_TIMEOUT = 1800
_SHOWN = 700


@dataclass(frozen=True)
class Made:
    key: str
    steps: tuple[Step, ...]
    """The commands that made it, each with what it read."""
    tree: str = ""
    """The trusted tree that its packages were installed for."""
    failure: str | None = None
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True)
class UsersTrees:
    """The trees that the user's own environment is taken to suit."""

    installed: Tree
    """Hornet installs what differs from its lists, which costs little where the user has done so already."""
    built: Tree
    """For all that Hornet cannot try in that way."""
    agreed: Tree
    """The goal's base. The user has had a say on its packages."""


@dataclass(frozen=True)
class _Seal:
    made: Made
    process: str


def why_failed(line: str, result: CommandResult) -> str:
    how = "was stopped" if result.stopped else f"failed (exit {result.exit})"
    return f"`{line}` {how}:\n{_errors(result.output)}"


def _errors(output: str) -> str:
    """A compiler gives the cause first, and pip gives it last."""
    first = re.search(r"^.*\berror\b", output, re.I | re.M)
    if first is None:
        return summarize(output)
    text = without_colour(output[first.start() :]).strip()
    return text if len(text) <= 2 * _SHOWN else f"{text[:_SHOWN]}\n...\n{text[-_SHOWN:]}"


class Maker:
    def __init__(
        self, worker: Worker, goal: Goal, source: Path, snapshot: Tree, settings: Settings, report: Reporter
    ) -> None:
        """Runs `setup` on the snapshot. A command that has a receipt on the worker is not run again."""
        self.worker = worker
        self.goal = goal
        self.snapshot = snapshot
        self.report = report
        self.source = source
        self._network = bool(settings.chosen.setup_network)
        self._mounts = settings.chosen.mounts
        self.online = self._network or worker.site.network
        self._timeout = max(SETUP_TIMEOUT, settings.limits.check_timeout)
        self._process = os.urandom(8).hex()
        self._count = 0
        # A file with another name counts if it is given as a list, as in `pip install -r deps.txt`.
        given = re.findall(r"\s(?:-r|-c|--requirement|--constraint)[ =]?([\w./-]+)", "\n".join(goal.setup))
        self._given_lists = set(map(posixpath.normpath, given))
        self.changed_lists = lru_cache(maxsize=4)(self._changed_lists)
        self.lists_in = lru_cache(maxsize=4)(self._lists_in)
        self.base = self._set_up()

    def is_list(self, path: str) -> bool:
        """Of dependencies, or a lock; but not one that is a test's data."""
        if path in self._given_lists and path.endswith((".txt", ".in")):
            return True
        is_for_tests = path.endswith(".txt") and not is_test(posixpath.dirname(path))
        return lists_dependencies(path) and (is_for_tests or not is_test(path))

    def _changed_lists(self, before: Tree, after: Tree) -> tuple[str, ...]:
        """With those that take in a changed one, which may have any name."""
        changed = after.changed_from(before)
        found = list(filter(self.is_list, changed))
        if parts := {path for path in changed if path.endswith((".txt", ".in"))}:
            from hornet_pipeline.checks.environment.lists import included

            for owner in self.lists_in(after):
                if taken_in := parts & included(after, owner).keys():
                    found += [owner, *sorted(taken_in)]
        return tuple(dict.fromkeys(found))

    def _lists_in(self, tree: Tree) -> tuple[str, ...]:
        return tuple(filter(self.is_list, tree.paths))

    def find(self, key: str) -> Made | None:
        """A failure is not taken over from an earlier process: its cause may be mended."""
        note = self.worker.sealed_note(key)
        try:
            seal = msgspec.json.decode(note or "", type=_Seal)
        except msgspec.DecodeError:
            return None
        return replace(seal.made, key=key) if not seal.made.failure or seal.process == self._process else None

    def lookup(self, install: "Install") -> bool:
        return self._send(self.snapshot, BASE, self._command(install.line, install.input)).succeeded

    def lock(self, tree: Tree, line: str) -> CommandResult:
        """It has the network, so the tree must be a trusted one. The result holds the files that it changes."""
        # A lock may record where its packages are from, so it gets the user's sources and no others.
        command = replace(self._command(line), sources=self._sources_with(()), collect=ignore_rules(tree))
        return self._send(tree, BASE, command)

    def install(
        self, key: str, tree: Tree, installs: Sequence["Install"], copies: Sequence[str], what: str
    ) -> Made:
        """From nothing, on a trusted tree. `copies` are the places of the user's environments that it writes to."""
        if found := self.find(key):
            return found
        self.report(Note(f"{what}, in a copy of the environment."))
        self.worker.begin_bare(key, copies)
        own = [replace(self._command(each.line, each.input), setup=True) for each in installs]
        setup = [replace(self._command(line), setup=True) for line in self.goal.setup]
        # Setup may make the environment that is to be installed in, or may need what is installed.
        is_first = any(step.installs for step in self.base.steps)
        steps = []
        for command in (*setup, *own) if is_first else (*own, *setup):
            result = self._send(tree, key, command)
            if not result.succeeded:
                name = command.line if command in setup else "install"
                return self._seal(Made(key, (), tree.id, why_failed(name, result)))
            if command in setup:
                steps.append(Step(command.line, result.trace))
        return self._seal(Made(key, tuple(steps), tree.id))

    def rebuild(self, key: str, parent: Made, steps: Sequence[Step], tree: Tree) -> Made:
        """Runs these steps again, without what they made before. They run the tree's code, so with no network."""
        installs = any(step.installs for step in steps)
        self.worker.begin_from(key, parent.key, made_by(steps), installs)
        if installs and self._network:
            self._fetch_build_tools(key, self.snapshot.at(parent.tree), steps)
        done: list[Step] = []
        for step in steps:
            command = replace(self._command(step.line), network=False, setup=installs, builds=not installs)
            command = replace(command, sources=command.sources.for_rebuilding())
            result = self._send(tree, key, command)
            done.append(Step(step.line, result.trace))
            if not result.succeeded:
                return self._seal(Made(key, tuple(done), parent.tree, why_failed(step.line, result)))
        return self._seal(Made(key, tuple(done), parent.tree))

    def _fetch_build_tools(self, key: str, trusted: Tree, steps: Sequence[Step]) -> None:
        from hornet_pipeline.checks.environment.installing import build_tools

        projects = [path for path in self.lists_in(trusted) if path.endswith(("pyproject.toml", "setup.py"))]
        if projects := [path for path in projects if any(step.has_read(path) for step in steps)]:
            fetch = build_tools(trusted, projects)
            self._send(trusted, key, replace(self._command(fetch.line, fetch.input), setup=True))

    def _set_up(self) -> Made:
        inputs = self._setup_inputs()
        self.worker.renew(inputs)
        steps = []
        for number, line in enumerate(self.goal.setup):
            label = fingerprint(self.goal.setup[:number], inputs)
            result = self.worker.run(self.snapshot, replace(self._command(line), setup=True), label)
            if not result.succeeded:
                advice = "Mend it."
                if not self._network and (self.worker.site.image or not self.worker.site.dedicated):
                    advice += " If it needs the network, pass --setup-network."
                raise Failed(f"setup failed (exit {result.exit}): {line}\n{_errors(result.output)}\n{advice}")
            steps.append(Step(line, result.trace))
        return Made(BASE, tuple(steps), self.snapshot.id)

    def _setup_inputs(self) -> str:
        """When these change, setup starts from nothing, and has the network."""
        if not self.goal.setup:
            return ""
        lists = {*filter(lists_dependencies, self.snapshot.paths), *self._given_lists}
        entries = [(path, self.snapshot.entry(path)) for path in sorted(lists) if self.snapshot.entry(path)]
        return fingerprint(entries, self.goal.python, self.goal.env)

    def _command(self, line: str, input: str = "") -> Command:
        return Command(
            line, self._timeout, input, network=self._network, services=False, sources=self._sources
        )

    @cached_property
    def _sources(self) -> Sources:
        return self._sources_with(self._mounts)

    def _sources_with(self, mounts: Sequence[str]) -> Sources:
        sources = package_sources.of_user(self.source, mounts) if self.worker.site.local else Sources()
        return sources if self.online else sources.offline()

    def _send(self, tree: Tree, key: str, command: Command) -> CommandResult:
        """No receipt stands for one of these, as an environment that was not sealed is begun again."""
        self._count += 1
        return self.worker.run(tree, replace(command, environment=key), f"{self._process}#{self._count}")

    def _seal(self, made: Made) -> Made:
        self.worker.seal(made.key, msgspec.json.encode(_Seal(made, self._process)).decode())
        return made
