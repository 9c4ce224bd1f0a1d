"""Changes that have passed in a real sandbox, for trying a rule without the cost of a build."""

import itertools
import textwrap
from dataclasses import replace

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.concerns.change import Change, Passed, PassedChange
from hornet_pipeline.checks.concerns.hardcoding.asked_cases import asked_cases
from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.findings import Finding, Verdict
from hornet_pipeline.checks.judge import judge
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.planning.intent.allow import special_cases
from hornet_pipeline.planning.intent.propose import from_words
from hornet_pipeline.source.scope import Scope
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker


def contents(files):
    return {path: Content(FILE, textwrap.dedent(text).encode()) for path, text in files.items()}


class PassedChanges:
    def __init__(self, folder, environment, network=False):
        self.store = Store(folder / "store")
        self.store.create()
        site = replace(local.sandbox(folder / "workspace"), network=network)
        tools = toolchain.local(folder, str(environment / "bin" / "python"), (), [], [])
        self.worker = Worker(site, "goal", tools, Operations(Records(folder / "records")))
        self._numbers = itertools.count()

    def tree(self, files):
        made = self.store.put(contents(files).items())
        return Tree(self.store, made, made)

    def label(self):
        """A worker runs a command once for each."""
        return f"change{next(self._numbers)}"

    def make(self, before, after, failing, holding=(), goal="Mend it.", suite=None):
        """The checks are taken at their word: `failing` ones failed before, and all pass now."""
        snapshot = self.tree(before)
        tree = snapshot.with_contents(contents(after))
        commands = CommandRunner(self.worker, self.label(), 60)
        tests = Tests(snapshot, take_baseline(commands, snapshot, suite))
        checks = tuple(_check(each, tuple(after)) for each in (*failing, *holding))
        findings = tuple(Finding(check.id, "", at >= len(failing)) for at, check in enumerate(checks))
        intent = from_words(goal, snapshot, tuple(after))
        acceptance = Acceptance(checks, findings)
        cases, _ = asked_cases(Change(snapshot, snapshot, intent, ()), checks, acceptance, tests, commands)
        intent = replace(intent, allow=(*intent.allow, *special_cases(goal, cases, has_all_cases=True)))
        criteria = Criteria(
            replace(acceptance, intent=intent), checks, Scope(tuple(after), snapshot), tests, True
        )
        verdict = Verdict(tree.id, (), tests.run(commands, tree) if suite else None)
        return PassedChange.of(snapshot, tree, intent, Passed(criteria, verdict, commands))


def kinds_of_concern(change):
    passed = Passed(change.criteria, change.verdict, change.commands)
    return [concern.kind for concern in judge(change.before, change.after, change.intent, passed)]


def _check(given, lookup):
    return given if isinstance(given, Check) else Check(given, "example", given, lookup=lookup)
