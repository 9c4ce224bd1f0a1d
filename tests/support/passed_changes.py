"""Changes that have passed in a real sandbox, for trying a rule without the cost of a build."""

import itertools
import textwrap
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import PassedChange
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker


def _contents(files):
    return {path: Content(FILE, textwrap.dedent(text).encode()) for path, text in files.items()}


class PassedChanges:
    def __init__(self, folder, environment, network=False):
        self.store = Store(folder / "store")
        self.store.create()
        site = replace(local.sandbox(folder / "workspace"), network=network)
        tools = toolchain.local(folder, str(environment / "bin" / "python"), (), [], [])
        self.worker = Worker(site, "goal", tools, Operations(Records(folder / "records")))
        self._numbers = itertools.count()

    def make(self, before, after, failing, holding=(), goal="Mend it.", suite=None):
        """The checks are taken at their word: `failing` ones failed before, and all pass now."""
        made = self.store.put(_contents(before).items())
        snapshot = Tree(self.store, made, made)
        tree = snapshot.with_contents(_contents(after))
        commands = CommandRunner(self.worker, f"change{next(self._numbers)}", 60)
        tests = Tests(snapshot, take_baseline(commands, snapshot, suite))
        checks = tuple(_check(each, tuple(after)) for each in (*failing, *holding))
        findings = tuple(Finding(check.id, "", at >= len(failing)) for at, check in enumerate(checks))
        criteria = Criteria(
            Acceptance(checks, findings), checks, Scope(("**",), snapshot), tests, True, goal=goal
        )
        verdict = Verdict(tree.id, (), tests.run(commands, tree) if suite else None)
        return PassedChange(tree, criteria, verdict, commands)


def _check(given, lookup):
    return given if isinstance(given, Check) else Check(given, "example", given, lookup=lookup)
