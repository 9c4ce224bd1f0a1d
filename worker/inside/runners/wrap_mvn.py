"""Maven. Surefire writes JUnit XML of its own accord; a module that fails must not stop those that need it."""

from __future__ import annotations

import os
import re
import sys

from hornet_wrapping import claim, follow, report, selected_files, show

_STOPS_EARLY = re.compile(r"-ff$|--fail-fast$|-Dsurefire\.skipAfterFailureCount=")
_IGNORES_FAILURES = re.compile(r"-fn$|--fail-never$|-Dmaven\.test\.failure\.ignore")
_IGNORED_FAILURE = re.compile(
    r"ERROR\S* (There (are|were) test failures|There was a timeout|Tests run: |.*SurefireBooterForkException)"
)


def selection(arguments: list[str]) -> list[str]:
    classes = [os.path.splitext(os.path.basename(file))[0] for file in selected_files()]
    # Failsafe runs the integration tests, and -Dtest would hand them to Surefire.
    if not classes or any(re.search("^IT|IT(Case)?$", name) for name in classes):
        return []
    if any(word.startswith("-Dtest=") for word in arguments):
        return []
    report({"partial": True})
    return [f"-Dtest={','.join(classes)}", "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false"]


def main(maven: str, arguments: list[str]) -> int:
    claim()
    added = selection(arguments)
    failures = []
    must_fail = not any(_IGNORES_FAILURES.match(word) for word in arguments)
    if must_fail:
        added += ["-Dmaven.test.failure.ignore=true", "--fail-at-end"]

    def on_line(line: str) -> None:
        if _IGNORED_FAILURE.search(line):
            failures.append(line)
        show(line.replace("BUILD SUCCESS", "BUILD FAILURE") if failures and must_fail else line)

    status = follow([maven, *added, *(word for word in arguments if not _STOPS_EARLY.match(word))], on_line)
    return int(status or (must_fail and bool(failures)))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
