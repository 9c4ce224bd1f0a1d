"""A failure that stays the same whatever the model changes, and arises outside the project's code, is a question."""

import re
from pathlib import PurePosixPath

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.failures import missing_module, same_failure
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.refusals import refusal_in
from hornet_pipeline.coding.attempts import Attempt
from hornet_pipeline.coding.job import Job
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.languages.tracebacks import ASSERTION, errors_in, find_file, frames_in, innermost_first
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.tree import Tree

_FILE_NAME = re.compile(r"""[\w/-]+\.\w+(?=['"]|$)""", re.M)
_HOLLOW_MODULE = b"""\
def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
"""
"""Any name can be imported from it, and none can be used."""
_REMEDIES = (
    "The worker may lack something that you have. Start a server with `services`, install a program with `setup`, "
    "give a variable with `env`, or show a folder with --mount."
)


class OutsideFailures:
    def __init__(self, checker: Checker, job: Job) -> None:
        self.checker = checker
        self.job = job
        self._looked_at: set[tuple[str, str]] = set()

    def ask_the_user(self) -> None:
        """Returns if there is no such failure, or the user has said to continue."""
        candidates = {attempt.outcome.tree: attempt for attempt in self.job.attempts if attempt.verdict}
        if len(candidates) < 2 or any(attempt.passed for attempt in candidates.values()):
            return
        *_, earlier, latest = candidates.values()
        criteria = self.job.assignment.criteria
        before = {finding.id: finding for finding in earlier.failures}
        checks = {check.id: check for check in criteria.checks}
        for finding in latest.failures:
            if finding.id not in checks or finding.id in criteria.acceptance.doubtful:
                continue
            if finding.id not in before or not same_failure(finding, before[finding.id]):
                continue
            if (finding.id, latest.outcome.tree) not in self._looked_at:
                self._ask_about(checks[finding.id], finding, latest)
                self._looked_at.add((finding.id, latest.outcome.tree))

    def _ask_about(self, check: Check, finding: Finding, latest: Attempt) -> None:
        questions = self.checker.run.questions
        if any(answer == "continue" for _, answer in questions.answered(f"missing:{check.id}:")):
            return
        output, has_network = f"{finding.detail}\n{finding.output}", self.checker.worker.site.network
        cause = refusal_in(output, self.checker.goal, self.checker.snapshot, has_network=has_network)
        cause = cause or self._listed_and_missing(output)
        if not cause:
            tree = self.job.tree_of(latest)
            if not self._arises_outside(check, finding, tree):
                return
            if not self._stays_without_code(check, finding, tree):
                return
            cause = f"{finding.detail}\n{_REMEDIES}"
        problem = f"The check `{check.label}` fails in the same way whatever the model changes: {cause}"
        text = f"{problem}\nMend that and build again. Or answer continue if a change can mend it, or stop."
        key = f"missing:{check.id}:{fingerprint(self.checker.goal.wording)[:8]}"
        questions.ask_to_continue(key, text, f"{problem}\nMend that, then build again.")

    def _listed_and_missing(self, output: str) -> str | None:
        """A package that the project asked for before any change, and that the user has not installed."""
        if self.checker.goal.upgrade:  # a module that the new version lacks is what is to be mended
            return None
        snapshot = self.checker.snapshot
        module = missing_module(output, snapshot, self.checker.goal.files)
        if module is None or not re.search(rf"['\"]{re.escape(module)}['\"]", output):
            return None
        name = re.compile(rf"(?<![\w-]){re.escape(module).replace('_', '[-_]')}(?![\w-])", re.I)
        for path in self.checker.environments.lists:
            if name.search(snapshot.text(path) or ""):
                return (
                    f"{module} is in {path}, and is not installed. Install it in the project's environment."
                )
        return None

    def _arises_outside(self, check: Check, finding: Finding, tree: Tree) -> bool:
        """A library raises it, or a program that says nothing of the project."""
        output, scope = finding.output.strip(), self.job.assignment.criteria.scope
        errors = errors_in(output)
        if not output or any(error.name == ASSERTION for error in errors):
            return False
        if frames := innermost_first([frame for frame in frames_in(output) if frame.is_call], output):
            messages = "\n".join(error.message for error in errors)
            if any(map(scope.can_join, _FILE_NAME.findall(messages))):
                return False  # the model has yet to write that file
            # Compiled code leaves no frame, but its errors carry their module's name.
            has_module = any(re.search(rf"\w\.{error.name}: ", output) for error in errors)
            return has_module or not find_file(frames[0], tree)
        words = set(re.findall(r"[\w-]+", f"{check.target} {output}"))
        for path in (*tree.paths, *scope.files):
            if not words.isdisjoint(PurePosixPath(part).stem for part in path.split("/")):
                return False
        return check.kind == "run"

    def _stays_without_code(self, check: Check, finding: Finding, tree: Tree) -> bool:
        """Tries the check with all that the model may change made useless. A library can fail on a bad value too."""
        criteria = self.job.assignment.criteria
        paths = {*criteria.scope.named(tree), *tree.changed_from(self.checker.snapshot)}
        paths.update(path for path in tree.paths if is_code(path) and not criteria.scope.is_protected(path))
        hollow = tree.with_files({path: _hollow(path) for path in paths if tree.entry(path)})
        commands = self.checker.commands(f"{self.job.folder}/hollow:{check.id}:{tree.id}", cached=True)
        for findings in run_checks(commands, hollow, [check], criteria.tests):
            if findings:
                return not findings[0].passed and same_failure(findings[0], finding)
        return False


def _hollow(path: str) -> bytes | None:
    if path.endswith(".py"):
        return _HOLLOW_MODULE
    return b"" if is_code(path) else None
