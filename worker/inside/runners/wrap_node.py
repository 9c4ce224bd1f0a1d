"""`node --test`, with Hornet's reporter beside the usual one."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path

from hornet_wrapping import claim, hand_over, report, selected_files

_REPORTER = (Path(__file__).parent / "node_reporter.mjs").as_uri()
_TAKES_A_VALUE = re.compile(
    r"-[rC]$|--(import|require|(experimental-)?loader|conditions|env-file|disable-warning"
    r"|test-(reporter(-destination)?|(name|skip)-pattern|concurrency|timeout|shard|isolation|coverage-.*))$"
)


def operands(arguments: list[str]) -> list[int]:
    """The places of the arguments that are neither options nor their values."""
    found = []
    for at, word in enumerate(arguments):
        if not word.startswith("-") and not (at and _TAKES_A_VALUE.match(arguments[at - 1])):
            found.append(at)
    return found


def narrowed(arguments: list[str]) -> list[str]:
    """`arguments` are those after --test. A file that they would not have run is not added."""
    places = operands(arguments)
    given = [os.path.normpath(arguments[at]) for at in places]
    files = selected_files()
    for file in files:
        if given and not any(file == path or file.startswith(f"{path}/") for path in given):
            return arguments
    if not files:
        return arguments
    report({"partial": True})
    return [word for at, word in enumerate(arguments) if at not in places] + [f"./{file}" for file in files]


def reporters(arguments: list[str], version: int) -> list[str]:
    """Node pairs reporters with destinations, in order."""
    words = [word.partition("=")[0] for word in (*os.environ.get("NODE_OPTIONS", "").split(), *arguments)]
    flags = [f"--test-reporter={_REPORTER}", "--test-reporter-destination=stdout"]
    if "--test-reporter" not in words:
        flags.append("--test-reporter=" + ("tap" if version < 23 else "spec"))
    if "--test-reporter-destination" not in words:
        flags.append("--test-reporter-destination=stdout")
    return flags


def main(node: str, arguments: list[str]) -> None:
    at = arguments.index("--test")
    before, after = arguments[:at], arguments[at + 1 :]
    # After a script's name, --test is that script's. tsx passes it on.
    is_for_a_script = any(not re.search(r"(^|/)tsx($|/)", before[place]) for place in operands(before))
    found = re.match(rb"v(\d+)", subprocess.run([node, "--version"], capture_output=True).stdout)
    version = int(found[1]) if found else 0
    if is_for_a_script or version < 20:
        hand_over([node, *arguments])
    claim()
    hand_over([node, *before, "--test", *reporters(arguments, version), *narrowed(after)])


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
