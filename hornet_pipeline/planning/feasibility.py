"""Checks that no permitted change could make pass. Finding them first saves the whole budget."""

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.testing.suite import covers
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.scope import Scope


def why_hopeless(check: Check, finding: Finding, scope: Scope) -> str | None:
    """`finding` is the check's result on the untouched source."""
    if finding.passed or check.source:
        return None
    tree = scope.snapshot
    path, _, name = check.target.partition("::")
    if check.kind == "file" and not _may_change(scope, check.target):
        return f"{check.target} is not among the files that may change"
    if check.kind == "test" and not scope.permits(path):
        if not any(covers(path, known) for known in (*tree.paths, *scope.files)):
            return None if scope.permits(f"{path}/test_new.py") else f"there is no {path}"
        # A method may be inherited and parameters generated, so only the first name must be in the file.
        outermost = name.partition("::")[0].partition("[")[0]
        text = tree.text(path)
        is_absent = set(finding.unpassed.values()) == {"never reached"}
        if is_absent and text and outermost not in text and "import *" not in text:
            return f"{path} has no {outermost}"
    if finding.undefined:
        files = scope.named(tree)
        if files and not any(language_of(file).runs_examples for file in files):
            return "examples are Python calls, and no Python file may change"
    return None


def _may_change(scope: Scope, path: str) -> bool:
    can_join = scope.can_widen and scope.could_open(path) and not scope.is_protected(path)
    return can_join or scope.permits(path)
