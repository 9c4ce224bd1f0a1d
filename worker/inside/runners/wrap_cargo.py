"""`cargo test`. Cargo names each test program's source in JSON; stable Rust reports the tests only as text."""

from __future__ import annotations

import os
import re
import sys

from hornet_wrapping import claim, follow, hand_over, json_object, report, selected_files, show

_CHOOSES_TARGETS = re.compile(
    r"-p|--(package|workspace|all$|all-targets|lib|bin|test|doc|example|bench|manifest)"
)
_TAKES_A_VALUE = ("--config", "--color", "-Z", "-C")


def subcommand_at(arguments: list[str]) -> int:
    for at, word in enumerate(arguments):
        if not word.startswith(("-", "+")) and not (at and arguments[at - 1] in _TAKES_A_VALUE):
            return at
    return len(arguments)


def selected_targets(arguments: list[str]) -> list[str]:
    """Only integration tests of the package in this folder can be told by their files."""
    if any(_CHOOSES_TARGETS.match(word) for word in arguments) or not os.path.exists("Cargo.toml"):
        return []
    with open("Cargo.toml", encoding="utf-8", errors="replace") as manifest:
        if re.search(r"^\[\[test\]\]|^autotests|^default-members", manifest.read(), re.M):
            return []
    flags = []
    for file in selected_files():
        name = re.fullmatch(r"tests/([\w-]+)\.rs", file)
        if not name:
            return []
        flags += ["--test", name[1]]
    return flags


def on_line(line: str) -> None:
    message = json_object(line)
    if message.get("reason") == "compiler-artifact":
        if message.get("executable"):
            report(
                {"from": "cargo", "program": message["executable"], "source": message["target"]["src_path"]}
            )
    elif message.get("reason") not in ("build-script-executed", "build-finished"):
        report({"from": "cargo", "text": line[:2000].rstrip("\n")})
        show(line)


def main(cargo: str, arguments: list[str]) -> int:
    at = subcommand_at(arguments)
    if arguments[at : at + 1] not in (["test"], ["t"]):
        hand_over([cargo, *arguments])
    claim()
    added = selected_targets(arguments)
    if added:
        report({"partial": True})
    if "--no-fail-fast" not in arguments:
        added.append("--no-fail-fast")
    if not any(word.startswith("--message-format") for word in arguments):
        added.append("--message-format=json-render-diagnostics")
    arguments[at + 1 : at + 1] = added
    # A quiet run prints a dot in place of each name.
    arguments = [word for word in arguments if word not in ("-q", "--quiet")]
    os.environ["CARGO_TERM_QUIET"] = "false"
    return int(follow([cargo, *arguments], on_line))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
