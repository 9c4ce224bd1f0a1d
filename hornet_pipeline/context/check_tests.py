"""The tests that a goal's checks run, whose own source says which names matter."""

import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.context.relevance import Focus
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

_MOST_TESTS = 4
_FAILED_TEST = re.compile(r"^(?:FAILED )?(\S+\.py::[\w:]+)", re.M)


def tests_to_pass(tree: Tree, checks: Sequence[Check], output: str) -> dict[str, Focus]:
    """For each test file, a focus on its tests that matter. `output` is how the checks failed."""
    names: dict[str, list[str]] = {}
    for test in list(dict.fromkeys(_tests(checks, output)))[:_MOST_TESTS]:
        path, _, name = test.partition("::")
        text = tree.text(path)
        if not text:
            continue
        functions = names.setdefault(path, [])
        if name:
            functions.append(name.partition("[")[0].rpartition("::")[2])
        else:
            functions += re.findall(r"def (test\w*)", text)[:_MOST_TESTS]
    return {path: Focus(dict.fromkeys(found, 3), {}) for path, found in names.items()}


def _tests(checks: Sequence[Check], output: str) -> Iterator[str]:
    """The tests that checks name, and those that a command among the checks was seen to fail in."""
    for check in checks:
        if check.kind == "test" and "::" in check.target:
            yield check.target
    yield from _FAILED_TEST.findall(output)
    for check in checks:
        if check.kind not in ("test", "run"):
            continue
        for word in check.target.split():
            if is_test(word) and f"{word}::" not in output:
                yield word
