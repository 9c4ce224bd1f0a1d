"""Which tests a name in a manifest stands for.

A test's id is its file, then the groups that hold it, then its own name, with `::` between them. Where the file
is not known, the runner's name takes its place.
"""

import re
from collections.abc import Iterable, Sequence

from hornet_pipeline.checks.runners.table import RUNNERS, runner_named

RUNNER_NAMES = frozenset(runner.name for runner in RUNNERS)
_JAVA_PACKAGE = re.compile(r"^([a-z_]\w*\.)+(?=[A-Z])")


def file_of(test: str) -> str:
    return test.partition("::")[0]


def function_of(test: str) -> str:
    """Its own name, without its groups or its case."""
    return test.partition("[")[0].rpartition("::")[2]


def starts_with_runner(name: str) -> bool:
    """As in `node::adds two`, which leaves the file open."""
    return "::" in name and file_of(name) in RUNNER_NAMES


def covers(name: str, test: str) -> bool:
    """Whether a test, group, file or folder, as a manifest names it, includes this test."""
    if name in (".", test) or test.startswith((f"{name}::", f"{name}/", f"{name}[")):
        return True
    home, _, wanted = name.partition("::")
    file, _, full_name = test.partition("::")
    if not wanted or not full_name:
        return False
    if home == file:
        if file.endswith(".py"):  # pytest's own rule
            return False
    elif home not in RUNNER_NAMES or not _may_run(home, file):
        return False
    # Outer groups may be left out.
    text = f"::{full_name.replace(' > ', '::')}::"
    return any(f"::{form}{end}" in text for form in _forms(wanted) for end in ("::", "/", "["))


def _may_run(runner: str, file: str) -> bool:
    suffixes = runner_named(runner).suffixes
    return not suffixes or file in RUNNER_NAMES or file.endswith(suffixes)


def _forms(name: str) -> set[str]:
    """As it is written, and with what Vitest's and Maven's own notations mean."""
    as_java = re.sub(r"(?<=\w)[#$](?=\w)", "::", _JAVA_PACKAGE.sub("", name))
    return {name.replace(" > ", "::"), as_java}


def unretired(tests: Iterable[str], retire: Sequence[str]) -> list[str]:
    return [test for test in tests if not any(covers(name, test) for name in retire)]
