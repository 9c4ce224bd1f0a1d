"""A manifest after validation. These are saved with each run."""

import hashlib
import re
from dataclasses import asdict, dataclass, field, replace
from typing import Literal

from hornet_pipeline.hashing import ADDED_LATER, fingerprint
from hornet_pipeline.manifest.bounds import Bound
from hornet_pipeline.manifest.intent import Intent

Kind = Literal["example", "run", "test", "file", "result", "measure"]
Values = tuple[tuple[str, str], ...]
"""The variables of a `for_each`, each with its value for one run."""
PROTOCOLS = {"text": "text", "json": "json", "lmstudio-json": "json", "native": "native"}
STRATEGY_NAMES = ("auto", "direct", "search", "agent")
THINKING = ("off", "low", "medium", "high")
RESULT_TYPES = ("files", "str", "int", "float", "bool", "bytes", "list", "tuple", "dict", "set", "None")


@dataclass(frozen=True)
class Check:
    id: str
    kind: Kind
    target: str
    """The example, command line, test or file. For a declared result, its call."""
    contains: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    min_bytes: int = 0
    type: str | None = None
    author: Literal["user", "model"] = "user"
    in_goal: bool = False
    """Taken from the goal's text."""
    amended: bool = False
    """The user changed it, in answer to a question."""
    inherited_from: str | None = None
    lookup: tuple[str, ...] = ()
    """Where an example's bare names are looked up. Set when the checks are frozen."""
    source: str = field(default="", metadata=ADDED_LATER)
    """For a test that the verifier wrote, its file's text. The file is there only while the check runs."""
    of_project: bool = field(default=False, metadata=ADDED_LATER)
    """From `.hornet.yaml`. It must hold, but says nothing of whether this goal is met."""
    bounds: tuple[Bound, ...] = field(default=(), metadata=ADDED_LATER)
    since: str = field(default="", metadata=ADDED_LATER)
    """The tree that a relative bound starts from. It is frozen, or a revision would have to win the gain again."""

    def frozen(self, lookup: tuple[str, ...], snapshot: str) -> "Check":
        return replace(self, lookup=lookup, since=snapshot if self.is_relative else "")

    @property
    def is_relative(self) -> bool:
        """It compares two trees, and so says nothing of one."""
        return any(bound.is_relative for bound in self.bounds)

    @property
    def is_hidden(self) -> bool:
        """What the model wrote is not shown to the coder. A command that the goal names gives nothing away."""
        return self.author == "model" and not self.in_goal

    @property
    def label(self) -> str:
        if self.kind == "example":
            return self.target
        if self.kind == "result":
            return f"{self.target} is of type {self.type}"
        terms = [f"contains {text!r}" for text in self.contains] + [f"lacks {text!r}" for text in self.lacks]
        terms += [f"has {self.min_bytes} bytes or more"] if self.min_bytes else []
        return ", ".join([f"{self.kind}: {self.target}", *terms, *map(str, self.bounds)])


def derived_id(kind: str, target: str, *terms: object) -> str:
    """Readable, and the same wherever the check stands, so that `retire` can name it."""
    words = "-".join(re.findall(r"[a-z0-9]+", target.lower()))[:24].strip("-") or kind
    return f"{words}-{hashlib.sha256(ascii((kind, target, *filter(None, terms))).encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Result:
    type: str = "files"
    of: str | None = None


@dataclass(frozen=True)
class Cell:
    id: str
    task: str
    files: tuple[str, ...] = ()
    """Empty means the goal's."""
    reads: tuple[str, ...] = ()
    result: Result = field(default_factory=Result)
    checks: tuple[Check, ...] = ()
    turns: int | None = None
    tools: int | None = None

    @property
    def all_checks(self) -> tuple[Check, ...]:
        if self.result.of is None:
            return self.checks
        return (*self.checks, Check(f"{self.id}-result", "result", self.result.of, type=self.result.type))


@dataclass(frozen=True)
class Limits:
    max_cells: int = 8
    max_turns: int = 30
    max_tools: int = 40
    cell_turns: int = 10
    cell_tools: int = 16
    context_chars: int = 16000
    max_tokens: int = 2048
    timeout: int = 120
    check_timeout: int = 300
    test_timeout: int = field(default=0, metadata=ADDED_LATER)


STRATEGY_LIMITS = {
    # A smaller window on the server lowers the last two.
    "agent": Limits(
        max_turns=150, max_tools=400, cell_turns=80, cell_tools=240, context_chars=100_000, max_tokens=8192
    ),
    "search": Limits(max_turns=160, cell_turns=120),
}
"""The defaults, where they are not those of `direct`."""
MAY_BE_ZERO = ("test_timeout", "max_tools", "cell_tools", "tools", "min_bytes")


@dataclass(frozen=True)
class Models:
    name: str | None = None
    protocol: str | None = None
    planner: str | None = None
    verifier: str | None = None
    fallback: str | None = None
    reviewer: str | None = None

    def over(self, weaker: "Models") -> "Models":
        return replace(weaker, **{role: name for role, name in asdict(self).items() if name})


@dataclass(frozen=True)
class Service:
    run: str
    ready: str
    """A command that succeeds once the service can be used."""


@dataclass(frozen=True)
class Upgrade:
    package: str
    to: str
    """A version, or a range as the package's list would have it."""


@dataclass(frozen=True)
class Goal:
    """Paths of manifests and of the source are relative to the root where they can be, so a project can move."""

    name: str
    text: str
    manifest: str
    source: str
    files: tuple[str, ...] = ()
    reads: tuple[str, ...] = ()
    suite: str | None = None
    """None: detect it. "none": there is none."""
    checks: tuple[Check, ...] = ()
    cells: tuple[Cell, ...] = ()
    limits: Limits = field(default_factory=Limits)
    model: Models = field(default_factory=Models)
    worker: str | None = None
    python: str | None = None
    setup: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    parent: str | None = None
    retire: tuple[str, ...] = ()
    each: Values = ()
    parent_for: Values = ()
    """Chooses among the runs of a parent that has `for_each`."""
    strategy: str | None = None
    written_limits: tuple[str, ...] = ()
    """The names of those that the manifest sets."""
    is_feedback: bool = False
    """Its text is a remark on the parent's result, which no check need be able to show."""
    env: Values = field(default=(), metadata=ADDED_LATER)
    """Variables for every command."""
    format: tuple[str, ...] = field(default=(), metadata=ADDED_LATER)
    skip_if_passing: bool = field(default=False, metadata=ADDED_LATER)
    intent: Intent = field(default=Intent(), metadata=ADDED_LATER)
    """As far as the manifest states it."""
    stated_intent: tuple[str, ...] = field(default=(), metadata=ADDED_LATER)
    """The keys that it states. The others are proposed from the goal's words."""
    services: tuple[Service, ...] = field(default=(), metadata=ADDED_LATER)
    upgrade: tuple[Upgrade, ...] = field(default=(), metadata=ADDED_LATER)
    needs: tuple[str, ...] = field(default=(), metadata=ADDED_LATER)
    """Manifests."""
    order: str = field(default="", metadata=ADDED_LATER)
    """With `imports`, a run of a `for_each` needs those of the modules that its own imports."""
    needed_runs: tuple[str, ...] = field(default=(), metadata=ADDED_LATER)
    """What `needs` and `order` come to, by name. A build fills it in."""
    title: str = field(default="", metadata=ADDED_LATER)

    @property
    def all_checks(self) -> tuple[Check, ...]:
        return (*self.checks, *(check for cell in self.cells for check in cell.all_checks))

    @property
    def may_be_skipped(self) -> bool:
        """It takes a check that was written for this goal. An example in its text may be quoting the bug."""
        if not self.skip_if_passing or self.upgrade:
            return False
        return any(not (each.of_project or each.in_goal or each.kind == "result") for each in self.all_checks)

    @property
    def wording(self) -> tuple[str, ...]:
        """The goal's and the tasks' words. Where they break into lines is no part of them."""
        return tuple(words(text) for text in (self.text, *(cell.task for cell in self.cells)))

    @property
    def topic(self) -> str:
        """Names the planner's and the verifier's work, and answers on scope, which depend on nothing else."""
        return fingerprint(words(self.text), self.files)[:12]

    @property
    def full_text(self) -> str:
        """The goal's text and its cells' tasks."""
        return "\n\n".join(dict.fromkeys([self.text, *(cell.task for cell in self.cells)]))

    @property
    def requirements(self) -> dict[str, object]:
        """All that decides whether the goal is met. Limits and model settings do not."""
        cells = [(cell.id, cell.files, cell.reads, cell.all_checks) for cell in self.cells]
        names = (
            "source",
            "files",
            "reads",
            "suite",
            "checks",
            "python",
            "setup",
            "include",
            "parent",
            "retire",
        )
        chosen: dict[str, object] = {"parent_for": self.parent_for} if self.parent_for else {}
        if self.is_feedback:
            chosen["feedback"] = True
        for name in ("env", "format", "skip_if_passing", "services", "upgrade", "needs", "order"):
            if getattr(self, name):
                chosen[name] = getattr(self, name)
        if self.stated_intent:
            chosen["intent"] = (self.intent, self.stated_intent)
        return {"wording": self.wording, "cells": cells, **chosen} | {n: getattr(self, n) for n in names}


def words(text: str) -> str:
    return " ".join(text.split())
