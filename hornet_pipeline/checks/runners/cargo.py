"""`cargo test`."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from hornet_pipeline.checks.runners.base import Line, Namesakes, Results, TestRunner, project_file, shaped
from hornet_pipeline.source.tree import Tree

_SUMMARY = re.compile(r"^test result: \w+\. \d+ passed", re.M)
_TEST = re.compile(r"^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. (ok|FAILED|ignored)", re.M)
_OUTCOMES = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_PROGRAM = re.compile(r"^ +(?:Running (?:unittests )?(.+?)(?: \((.+)\))?|Doc-tests .+)$", re.M)
_STARTED = re.compile(
    r"^test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ok$|FAILED|ignored)?", re.M
)
_DETAIL = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^failures:$|\Z)", re.M)
_FAILURES = re.compile(r"^failures:\n((?:    .+\n)+)\ntest result: ", re.M)
_TIME = re.compile(r"^test result: .* finished in (\d+\.?\d*)s", re.M)
_COLOUR = re.compile(r"\x1b(\[[0-9;]*m|\(B)")


@dataclass(frozen=True)
class _Message:
    text: str | None = None
    program: str = ""
    source: str = ""


class Cargo(TestRunner):
    name = "cargo"
    builds_all = True
    usual_command = "cargo test --offline"
    marker = "Cargo.toml"
    noise = (
        r"\s+(Compiling|Finished|Running|Doc-tests) ",
        r"running \d+ tests?$",
        r"test .* \.\.\. ok$",
        r"note: run with `RUST_B",
    )
    framework = "cargo test, as an integration test"
    suffixes = (".rs",)
    project_files = ("Cargo.toml",)
    failure_start = r"^---- .* ----$"

    def read_report(self, lines: Sequence[Line], tree: Tree, found: Results) -> None:
        messages = list(shaped(lines, _Message))
        sources = {posixpath.basename(each.program): each.source for each in messages if each.program}
        text = _COLOUR.sub("", "".join(f"{each.text}\n" for each in messages if each.text is not None))
        programs = list(_PROGRAM.finditer(text))
        ends = [program.start() for program in programs[1:]] + [len(text)]
        for program, end in zip(programs, ends, strict=False):
            # With --verbose, Cargo prints the program's command line.
            name = posixpath.basename((program[2] or program[1] or "").strip("`").partition(" ")[0])
            root = project_file(sources.get(name) or program[1] or "", tree)
            self._read_program(text[program.end() : end], root, tree, found)

    def _read_program(self, output: str, root: str | None, tree: Tree, found: Results) -> None:
        """`root` is the top file of the program's crate. Doctests have none."""
        started = _STARTED.findall(output)
        details = dict(_DETAIL.findall(output))
        failed = {line.strip() for listed in _FAILURES.findall(output) for line in listed.splitlines()}
        has_ended = bool(_SUMMARY.search(output))
        seconds = sum(map(float, _TIME.findall(output))) / max(len(started), 1)
        names = Namesakes()
        # They end in any order, and doctests of one item differ only in their lines.
        for name, word in sorted(started, key=lambda test: (len(test[0]), test[0])):
            # What a test prints can come between its name and its result.
            outcome = _OUTCOMES.get(word, "passed" if has_ended and name not in failed else "failed")
            home = _file_of_module(name, root, tree) if root else self.name
            test = names.unique(f"{home}::{re.sub(r' [(]line [0-9]+[)]$', '', name)}")
            found.add(test, outcome, details.get(name, "").strip(), seconds)
        has_crashed = not has_ended and re.search("^error: test failed", output, re.M)
        if root and has_crashed:
            found.add(root, "failed", output[-2000:])
        elif root and not started and not has_ended:  # a program with a harness of its own
            found.add(root, "passed")

    def read_output(self, output: str) -> list[tuple[str, str]] | None:
        if not _SUMMARY.search(output):
            return None
        return [(f"{self.name}::{test}", _OUTCOMES[word]) for test, word in _TEST.findall(output)]

    def new_test_path(self, stem: str, subject: str, example: str | None, tree: Tree) -> str:
        crate = posixpath.dirname(subject)
        while crate and not tree.entry(f"{crate}/Cargo.toml"):
            crate = posixpath.dirname(crate)
        return posixpath.join(crate, "tests", f"{stem}.rs")

    def command_for(self, file: str, tree: Tree) -> str | None:
        path = PurePosixPath(file)
        manifest = f"--manifest-path={path.parent.parent / 'Cargo.toml'}"
        return shlex.join(["cargo", "test", "--offline", manifest, "--test", path.stem])


def _file_of_module(test: str, root: str, tree: Tree) -> str:
    """`parser::tests::empty` is in parser.rs if there is one, and otherwise in the crate's top file."""
    file, folder = root, posixpath.dirname(root)
    for module in test.split("::")[:-1]:
        folder = posixpath.join(folder, module)
        file = next(filter(tree.entry, (f"{folder}.rs", f"{folder}/mod.rs")), file)
    return file
