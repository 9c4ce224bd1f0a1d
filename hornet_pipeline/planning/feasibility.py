"""Checks that no permitted change could make pass. Finding them first saves the whole budget."""

import re

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.testing.names import covers, starts_with_runner
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import Scope


def why_hopeless(check: Check, finding: Finding, scope: Scope) -> str | None:
    """`finding` is the check's result on the untouched source."""
    if finding.passed or check.source:
        return None
    tree = scope.snapshot
    path, _, name = check.target.partition("::")
    if check.kind == "file" and not scope.can_join(check.target):
        return f"{check.target} is not among the files that may change"
    if check.kind == "test" and starts_with_runner(check.target):
        return _why_unwritten(check, finding, scope)
    if check.kind == "test" and not scope.permits(path):
        if not any(covers(path, known) for known in (*tree.paths, *scope.files)):
            return None if scope.permits(f"{path}/test_new.py") else f"there is no {path}"
        # A method may be inherited and parameters generated, so only the first name must be in the file.
        outermost = name.partition("::")[0].partition("[")[0]
        text = tree.text(path)
        is_absent = set(finding.unpassed.values()) == {"never reached"}
        if is_absent and text and not _may_define(path, text, outermost):
            return f"{path} has no {outermost}"
    if finding.undefined:
        files = scope.named(tree)
        if files and not any(language_of(file).runs_examples for file in files):
            return "examples are Python calls, and no Python file may change"
    return None


def _may_define(path: str, text: str, name: str) -> bool:
    if path.endswith(".py"):
        return name in text or "import *" in text
    return any(word in f"{path} {text}" for word in re.findall(r"\w+", name))  # a title may be computed


def _why_unwritten(check: Check, finding: Finding, scope: Scope) -> str | None:
    """For a test that is named without its file."""
    tree, name = scope.snapshot, check.target.partition("::")[2]
    if finding.unpassed != {check.target: "never reached"} or scope.can_widen:
        return None
    if any(is_test(file) or file.endswith(".rs") or not tree.entry(file) for file in scope.files):
        return None
    if any(_may_define(path, tree.text(path) or "", name) for path in tree.paths if is_test(path)):
        return None
    return f"no test is named {name}, and no test file may change"
