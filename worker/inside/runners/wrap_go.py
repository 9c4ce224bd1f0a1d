"""`go test`, run with -json."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from typing import Any

from hornet_wrapping import claim, follow, hand_over, json_object, report, selected_files, show

_MOST_PANICS = 8
_PROGRESS = re.compile(r"=== (RUN|PAUSE|CONT|NAME) |PASS$")
_PACKAGES = re.compile(r"\.$|\./|[^-].*/\.\.\.$")


class Follower:
    """Reports each event, and prints what `go test` would have printed."""

    def __init__(self, arguments: list[str]) -> None:
        self.is_raw = "-json" in arguments or "--json" in arguments
        self.is_verbose = "-v" in arguments or "-v=true" in arguments
        self.printed: dict[tuple[str, str], list[str]] = {}
        self.started: dict[str, set[str]] = {}
        self.panicked: set[str] = set()

    def on_line(self, line: str) -> None:
        event = json_object(line)
        if self.is_raw or "Action" not in event:
            show(line)
        if "Action" not in event:
            return
        package, test = event.get("Package", ""), event.get("Test", "")
        if "Output" in event:
            self.on_output(package, test, event["Output"])
        elif event["Action"] in ("run", "pass", "fail", "skip"):
            self.on_result(package, test, event)

    def on_output(self, package: str, test: str, text: str) -> None:
        if text.startswith(("panic: ", "fatal error: ")) and "test timed out" not in text:
            self.panicked.add(package)
        is_progress = _PROGRESS.match(text)
        if not is_progress:
            self.printed.setdefault((package, test), []).append(text)
        if not self.is_raw and (self.is_verbose or not (test or is_progress)):
            show(text)

    def on_result(self, package: str, test: str, event: dict[str, Any]) -> None:
        if event["Action"] == "run":
            self.started.setdefault(package, set()).add(test.partition("/")[0])
            report({"from": "go", **event})
            return
        # A test that has no result when its package ends has crashed.
        ended = [key for key in self.printed if key[0] == package] if not test else [(package, test)]
        texts = {key[1]: "".join(self.printed.pop(key, [])) for key in ended}
        if event["Action"] == "fail" and not self.is_raw and not self.is_verbose:
            show("".join(text for name, text in texts.items() if name))
        output = "" if event["Action"] == "pass" else "".join(texts.values())[:4000]
        report({"from": "go", **event, "Output": output})


def narrowed(arguments: list[str]) -> list[str]:
    files = selected_files()
    if "./..." not in arguments or not files or any(file.startswith("../") for file in files):
        return arguments
    report({"partial": True})
    at = arguments.index("./...")
    folders = sorted({"./" + os.path.dirname(file) for file in files})
    return [*arguments[:at], *folders, *arguments[at + 1 :]]


def go_on_after_panics(go: str, flags: list[str], follower: Follower) -> None:
    """A panic ends its package's other tests too."""
    for _ in range(_MOST_PANICS):
        if not follower.panicked:
            return
        package = follower.panicked.pop()
        done = follower.started.get(package, set())
        if done and (rest := all_but(done, go, package, flags)):
            follow([go, "test", "-json", package, rest, *flags], follower.on_line, False)


def all_but(done: set[str], go: str, package: str, flags: list[str]) -> str | None:
    """The flag that runs the other tests. -skip came with Go 1.20, so it is only for when -run is taken."""
    if any(word.lstrip("-").startswith("run") for word in flags if word.startswith("-")):
        return f"-skip=^({'|'.join(sorted(done))})$"
    listed = subprocess.run([go, "test", package, "-list=.", *flags], capture_output=True, text=True).stdout
    left = sorted(set(re.findall(r"^(?:Test|Example|Fuzz)\w*$", listed, re.M)) - done)
    return f"-run=^({'|'.join(left)})$" if left else None


def main(go: str, arguments: list[str]) -> int:
    if arguments[:1] != ["test"] or "-c" in arguments:
        hand_over([go, *arguments])
    claim()
    arguments = [word for word in arguments[1:] if not re.fullmatch(r"--?failfast(=true)?", word)]
    follower = Follower(arguments)
    status = follow([go, "test", "-json", *narrowed(arguments)], follower.on_line, False)
    flags = [word for word in arguments if not _PACKAGES.match(word)]
    if status and not any(word.lstrip("-").startswith("skip") for word in flags):
        go_on_after_panics(go, flags, follower)
    return int(status)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
