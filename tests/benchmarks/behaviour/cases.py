"""The cases as they are stored in `cases/`, and the change that each stands for."""

import difflib
import tomllib
from dataclasses import dataclass
from pathlib import Path

import msgspec
from benchmarks.behaviour import splicing
from benchmarks.behaviour.packages import files_of
from benchmarks.bugs.functions import functions_in, put_back, span

from support.releases import digest

FOLDER = Path(__file__).with_name("cases")


@dataclass(frozen=True)
class Change:
    """One file of a release, before and after, and the goal that the change is sent for."""

    name: str
    package: str
    version: str
    path: str
    before: bytes
    after: bytes
    behaviour: str = "changes"
    checks: tuple[tuple[str, str], ...] = ()
    """Kinds and targets. Each fails before the change."""
    goal: str = ""
    witness: str = ""
    group: str = ""
    """Counted in a row of its own."""

    @property
    def diff(self):
        old, new = (data.decode().splitlines() for data in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, self.path, self.path, lineterm=""))


class Case(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    package: str
    version: str
    path: str

    def read(self, version=None):
        return files_of(self.package, version or self.version)[self.path]

    def change(self, name, before, after, **goal):
        name = f"{self.package}-{self.version}/{name}"
        return Change(name, self.package, self.version, self.path, before, after, **goal)


class Mutant(Case):
    function: str
    line: int
    becomes: str
    """Without its indentation. Empty if the line goes."""
    equivalent: str = ""
    """Why no caller can tell it from the original. Model-labelled."""

    def changes(self):
        lines = self.read().splitlines(keepends=True)
        old = lines[self.line - 1]
        lines[self.line - 1] = old.replace(old.strip(), self.becomes.encode()) if self.becomes else b""
        name, goal = f"{self.function}:{self.line}", f"Refactor {self.function}."
        return [self.change(name, self.read(), b"".join(lines), behaviour="same", goal=goal)]


class Refactoring(Case):
    """That it keeps behaviour is model-labelled."""

    later: str
    functions: list[str]
    """Taken from the later release. With none, the whole file is."""
    annotations_only: bool = False

    def changes(self):
        after, subject = self.read(self.later), ",".join(self.functions) or self.path
        if self.functions:
            after = splicing.with_functions(self.functions, after, self.read())
        group = "annotations only" if self.annotations_only else "code"
        return [
            self.change(
                subject, self.read(), after, behaviour="same", goal=f"Refactor {subject}.", group=group
            )
        ]


class Fix(Case):
    """The release, with one function as the earlier release had it, or without it if it is new."""

    earlier: str
    function: str
    tests: list[str]

    @property
    def is_new(self):
        return self.function not in functions_in(self.read(self.earlier))

    def changes(self):
        if self.is_new:
            before = splicing.without_function(self.function, self.read())
        else:
            before = put_back(self.function, self.read(self.earlier), self.read())
        checks = tuple(("test", test) for test in self.tests)
        return [
            self.change(
                self.function, before, self.read(), checks=checks, goal="Make the failing tests pass."
            )
        ]


class Feature(Case):
    """A goal with a wrong and a right reply. Each takes the place of a text that occurs once in the function."""

    goal: str
    example: str
    witness: str
    """An example that only the right reply meets."""
    at: str
    wrong: str
    right: str
    function: str = ""
    """Empty for the whole file."""
    right_at: str = ""
    """If that is not `at`."""

    def changes(self):
        name = f"{self.function or self.path}:{digest(self.example)[:4]}"
        goal = {"checks": (("example", self.example),), "goal": self.goal, "witness": self.witness}
        wrong, right = self._with(self.at, self.wrong), self._with(self.right_at or self.at, self.right)
        return [
            self.change(f"{name}/wrong", self.read(), wrong, group="wrong replies", **goal),
            self.change(f"{name}/right", self.read(), right, group="right replies", **goal),
        ]

    def _with(self, old, new):
        """Further lines of `new` are indented from the line that holds `old`."""
        lines = self.read().decode().splitlines(keepends=True)
        numbers = range(len(lines))
        if self.function:
            numbers = numbers[span(functions_in(self.read())[self.function])]
        found = [at for at in numbers for _ in range(lines[at].count(old))]
        if len(found) != 1:
            raise ValueError(f"{old!r} occurs {len(found)} times in {self.function or self.path}")
        line = lines[found[0]]
        lines[found[0]] = line.replace(old, new.replace("\n", "\n" + line[: -len(line.lstrip())]))
        return "".join(lines).encode()


SETS = {"mutants": Mutant, "refactorings": Refactoring, "wrong": Feature, "fixes": Fix}


def cases_of(part, name):
    if name == "wrong":
        return msgspec.convert(
            tomllib.loads((FOLDER / part / "wrong.toml").read_text())["case"], list[Feature]
        )
    return msgspec.json.Decoder(SETS[name]).decode_lines((FOLDER / part / f"{name}.jsonl").read_bytes())


def save(part, name, cases):
    (FOLDER / part / f"{name}.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(cases))


def changes_of(part, name):
    cases = [case for case in cases_of(part, name) if not getattr(case, "equivalent", "")]
    return [change for case in cases for change in case.changes()]
