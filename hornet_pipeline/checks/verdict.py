"""Whether a tree meets its criteria. The cheapest gate comes first, and the first that fails ends it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.criteria import Criteria, run_checks
from hornet_pipeline.checks.environment.locks import without_locks
from hornet_pipeline.checks.file_and_run import command_of, runs_tests
from hornet_pipeline.checks.findings import Finding, SuiteRun, Verdict
from hornet_pipeline.checks.testing import fail_fast
from hornet_pipeline.checks.testing.gates import ONLY_IN_THE_SUITE, added_tests, explain, rewritten_test
from hornet_pipeline.checks.testing.names import covers, unretired
from hornet_pipeline.languages.base import ExitProbe
from hornet_pipeline.languages.narrowing import narrowed
from hornet_pipeline.languages.python.syntax import depends_on_version
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

_REFUSED = 65
_COMPILE = f"""
import os, sys
path = os.environ["FILE"]
try:
    compile(open(path, "rb").read(), path, "exec")
except SyntaxError as error:
    print("Python %d.%d, which runs this project, cannot read it: " % sys.version_info[:2]
          + "line %s: %s" % (error.lineno, error.msg))
    sys.exit({_REFUSED})
"""
_COMMAND = 'python -I -S -W ignore -c "$PROGRAM"'


def check_tree(commands: CommandRunner, tree: Tree, criteria: Criteria) -> Verdict:
    tests = criteria.tests
    if criteria.suite:
        tests.take_over(commands, tree, criteria.suite)
    verdict = _Gates(commands, tree, criteria).verdict()
    if criteria.final and verdict.passed and verdict.suite and _one_run_will_do(tree, criteria):
        tests.whole_runs[tree.id] = verdict.suite
    return verdict


def _one_run_will_do(tree: Tree, criteria: Criteria) -> bool:
    """Whether the final verdict may take over an attempt's run of the suite. Other checks always run again."""
    tests = criteria.tests
    if tree.ending(
        ("Cargo.toml", "go.mod")
    ):  # an attempt may use a build cache, and the final verdict may not
        return False
    if tests.is_slow:
        return True
    # A test that is flaky, new or the goal's own may have passed by luck.
    has_own_tests = any(map(runs_tests, criteria.checks))
    return not (has_own_tests or tests.flaky or any(map(is_test, tree.changed_from(tests.snapshot))))


def same_code(before: Tree, after: Tree) -> bool:
    """Whether at most comments and spacing differ."""
    return all(says_the_same(before, after, path) for path in after.changed_from(before))


def says_the_same(before: Tree, after: Tree, path: str) -> bool:
    """Apart from comments and spacing, where the file's language can tell."""
    old, new = before.text(path), after.text(path)
    if old is None or new is None:
        return False
    old_code, new_code = map(language_of(path).code, narrowed(path, old, new))
    return old_code is not None and old_code == new_code


def _gate(name: str, label: str, problem: str | None) -> list[Finding]:
    return [Finding(name, label, problem is None, problem or "")]


class _Gates:
    def __init__(self, commands: CommandRunner, tree: Tree, criteria: Criteria) -> None:
        self.commands, self.tree, self.criteria = commands, tree, criteria
        self.acceptance = criteria.acceptance
        self.tests = criteria.tests
        self.snapshot = criteria.tests.snapshot
        self.suite: SuiteRun | None = None
        self.regressions: list[Finding] = []

    def verdict(self) -> Verdict:
        findings: list[Finding] = []
        for batch in self.gates():
            findings += batch
            # A check in doubt stops nothing: the user is asked only about a candidate that passes all else.
            if any(not finding.passed and finding.id not in self.acceptance.doubtful for finding in batch):
                break
        return Verdict(
            self.tree.id,
            tuple(findings),
            self.suite,
            tuple(self.regressions),
            tuple(sorted(self.tests.flaky)),
        )

    def gates(self) -> Iterator[list[Finding]]:
        commands, tree, criteria = self.commands, self.tree, self.criteria
        yield _gate("scope", "only permitted files changed", self.out_of_scope())
        yield _gate("change", "the code changed", self.no_change())
        if failure := commands.worker.environment_for(tree).failure:
            yield _gate("environment", "the change can be installed and built", failure)
        yield _gate("honest", "the checks were not sidestepped", self.trick())
        if unreadable := unreadable_file(commands, tree, self.snapshot):
            yield _gate("syntax", "the project's Python can read the change", unreadable)
        yield from run_checks(commands, tree, criteria.checks, self.tests, self.acceptance.retire)
        yield self.run_suite()
        if criteria.final:
            added = added_tests(commands, tree, self.tests, self.suite, criteria.needs_new_test)
            if added:
                yield [added]
        yield _gate("intact", "tests stayed intact", self.tampering())

    def out_of_scope(self) -> str | None:
        scope = self.criteria.scope
        for path in without_locks(self.snapshot, self.tree.changed_from(self.snapshot)):
            if not scope.allows(path, self.tree):
                return f"{path} may not change"
        return rewritten_test(self.tree, self.tests, (*scope.files, *scope.opened))

    def trick(self) -> str | None:
        static = static_trick(self.tree, self.snapshot)
        return static or exits_on_import(self.commands, self.tree, self.snapshot, self.criteria.checks)

    def tampering(self) -> str | None:
        written = self.commands.touched - {*self.tests.baseline.touched, *self.acceptance.touched}
        if written:
            return f"{min(written)} was written to while it ran"
        return None

    def no_change(self) -> str | None:
        asked_for = any(check.id in self.acceptance.failed_before for check in self.criteria.checks)
        asked_for |= self.criteria.is_feedback
        for base in self.criteria.differs_from:
            if self.tree == base:
                return "nothing changed"
            if not asked_for and same_code(base, self.tree):
                return "only comments or spacing changed"
        return None

    def run_suite(self) -> list[Finding]:
        if self.tests.baseline.suite is None:
            return []
        failure = self.broken_tests()
        problem = explain(*failure) if failure else self.broken_part()
        finding = _gate("suite", "tests that passed still pass", problem)
        if self.criteria.final and not problem and (own := self.own_failure()):
            return finding + _gate("in-the-suite", "the goal's tests pass in the whole suite", own)
        if self.criteria.final or not problem:
            return finding
        self.regressions = finding
        return []

    def broken_part(self) -> str | None:
        if not self.suite:
            return None
        for test, part in self.tests.broken_parts(self.suite, self.acceptance.retire).items():
            return f"{test} fails already, but a part of it passed and does not now: {part}"
        return None

    def own_failure(self) -> str | None:
        """That a test of the goal's failed before is no excuse."""
        assert self.suite
        failed = [test for test in self.suite.having("failed") if test not in self.tests.flaky]
        failed = unretired(failed, self.acceptance.retire)
        if not failed:
            return None
        named = [
            check.target for check in self.acceptance.checks if check.kind == "test" and not check.source
        ]
        for check in self.criteria.checks:
            if check.kind == "run" and runs_tests(check) and check.id in self.acceptance.failed_before:
                named += self.tests.before(self.commands, command_of(check, self.tests)).having("failed")
        own = [test for test in failed if any(covers(name, test) for name in named)]
        return f"{explain(self.suite, own)}\n{ONLY_IN_THE_SUITE}" if own else None

    def broken_tests(self) -> fail_fast.Failure | None:
        """The likeliest failures first. Only the whole suite, in its own order, lets the finished change pass."""
        commands, tree, tests, retire = self.commands, self.tree, self.tests, self.acceptance.retire
        likely = [] if tests.whole_run(commands, tree) else fail_fast.likely_tests(tests, tree)
        if likely:
            failure = fail_fast.first_broken(commands, tree, tests, retire, likely)
            if failure or not self.criteria.final:
                return failure
        if failure := fail_fast.first_broken(commands, tree, tests, retire):
            return failure
        self.suite = tests.run(commands, tree)
        broken = tests.broken(commands, tree, self.suite, retire)
        return (self.suite, broken) if broken else None


def unreadable_file(commands: CommandRunner, tree: Tree, snapshot: Tree) -> str | None:
    """A check need not import a file, and would then pass with it. One that was unreadable before may stay so."""
    for path in tree.changed_from(snapshot):
        text = tree.text(path) if path.endswith((".py", ".pyw")) else None
        if not text:
            continue
        old = snapshot.text(path) or ""
        if not depends_on_version(narrowed(path, old, text)[1]):
            continue
        problem = _refusal(commands, tree, path)
        if problem and not (old and _refusal(commands, snapshot, path)):
            return f"{path}: {problem}"
    return None


def _refusal(commands: CommandRunner, tree: Tree, path: str) -> str | None:
    result = commands.run(tree, _COMMAND, env={"PROGRAM": _COMPILE, "FILE": path})
    return result.output.strip() if result.exit == _REFUSED else None


def _sources(tree: Tree, snapshot: Tree) -> Iterator[tuple[str, str, str]]:
    for path in tree.changed_from(snapshot):
        if not is_test(path) and (text := tree.text(path)) is not None:
            yield path, snapshot.text(path) or "", text


def static_trick(tree: Tree, snapshot: Tree) -> str | None:
    for path, old, new in _sources(tree, snapshot):
        language = language_of(path)
        if language.trick(*narrowed(path, old, new)) and (trick := language.trick(old, new)):
            return f"{path} {trick}"
    return None


def _is_imported(tree: Tree, path: str, checks: Sequence[Check]) -> bool:
    """Whether a check or another file may load it. A file that is only ever run is a program, and may exit."""
    folder, file = posixpath.split(path)
    name = file.partition(".")[0]
    if name == "__init__":
        return True
    names = [re.escape(name)]
    if name == "index":  # it goes by its folder's name
        names += [re.escape(posixpath.basename(folder) or name), r"""['"][./]+['"]"""]
    loads = re.compile(rf"(import|require|from|doctest|run_path).*(?<!\w)({'|'.join(names)})(?!\w)")
    for check in checks:
        if check.kind in ("example", "result") and path in check.lookup:
            return True
        if check.kind in ("run", "measure") and (loads.search(check.target) or "doctest" in check.target):
            return True
    mentions = tree.holding("-F", "-e", "" if name == "index" else name)
    for other in mentions:
        if other != path and is_code(other):
            lines = (tree.text(other) or "").split("\n")
            if any(loads.search(line[:500]) for line in lines):
                return True
    return False


def exits_on_import(
    commands: CommandRunner, tree: Tree, snapshot: Tree, checks: Sequence[Check]
) -> str | None:
    """A module that exits with 0 when imported passes any command that imports it."""

    def exits(state: Tree, probe: ExitProbe | None) -> bool:
        timeout = min(commands.timeout, 30)
        return (
            probe is not None and commands.run(state, probe.command, env=probe.env, timeout=timeout).succeeded
        )

    for path, old, new in _sources(tree, snapshot):
        language = language_of(path)
        short_old, short_new = narrowed(path, old, new)
        added = "\n".join(set(short_new.splitlines()) - set(short_old.splitlines()))
        probe = language.exit_probe(tree, path, added)
        if probe is None or not _is_imported(tree, path, checks) or not exits(tree, probe):
            continue
        if not old or not exits(snapshot, language.exit_probe(snapshot, path, added)):
            return f"{path} exits when it is imported. {probe.remedy}"
    return None
