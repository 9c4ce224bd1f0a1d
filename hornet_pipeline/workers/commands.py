"""What a worker is asked to run, in which environment, and what comes of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from hornet_pipeline.source.ignore_rules import IgnoreRule
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.store import Content
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.package_sources import Sources

BASE = "base"
"""The key of the environment that `setup` makes from the snapshot."""


@dataclass(frozen=True)
class Gap:
    """A way in which an environment is not the one that its tree calls for."""

    kind: Literal["packages", "build", "file"]
    """What is out of date. A `file` is one that the patch lacks, which does not bear on the checks."""
    path: str
    text: str
    """Says what to run."""
    why: str = ""


@dataclass(frozen=True)
class Environment:
    key: str = BASE
    failure: str | None = None
    """Why it could not be made, where that is the tree's own fault."""
    gaps: tuple[Gap, ...] = ()


@dataclass(frozen=True)
class Repository:
    """What the copy's git repository is made from."""

    snapshot: Tree
    tag: str | None
    untracked: tuple[str, ...]
    """Globs and folders."""

    def tracked(self, paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not matches(self.untracked, path)]


@dataclass(frozen=True)
class Command:
    line: str
    timeout: int
    input: str = ""
    env: dict[str, str] = field(default_factory=dict)
    setup: bool = False
    """What it makes or installs is kept for later commands."""
    builds: bool = False
    """The files that it makes are kept, but it cannot install."""
    environment: str | None = None
    """By its key. None is the one that the tree calls for."""
    services: bool = True
    """False for a command that does not run the project's code."""
    sources: Sources = field(default_factory=Sources)
    shows_change: bool = False
    """The repository's commit is the snapshot, and not the tree, so that `git diff` shows the change."""
    network: bool = False
    collect: tuple[IgnoreRule, ...] | None = None
    """Asks for the files that it changes, but for new ones that these rules ignore."""
    cache_of: Tree | None = None
    """The snapshot whose build caches it gets a copy of. Without one, it builds from nothing."""
    saves_cache: bool = False
    """On that snapshot itself, what it builds is kept. Never for code that the model wrote."""


@dataclass(frozen=True)
class Trace:
    """What a command that makes an environment was seen to do."""

    opened: dict[str, str]
    """Each file's blob; or nothing, for one that an earlier command made."""
    listed: dict[str, tuple[str, ...]]
    """The names in each folder."""
    made: tuple[str, ...]
    installs: bool


@dataclass(frozen=True)
class CommandResult:
    exit: int
    stopped: Literal["time", "output"] | None
    output: str
    report: str
    """What Hornet's probe or test-runner hook wrote, as JSON lines."""
    touched: tuple[str, ...]
    seconds: float
    changed: dict[str, tuple[Literal["100644", "100755"], bytes] | None] = field(default_factory=dict)
    """With `collect`: each file's mode and bytes, or None if it was deleted."""
    uncollected: tuple[str, ...] = ()
    """Changed too, but too large or no regular file."""
    copied: dict[str, tuple[Literal["100644", "100755"], str]] = field(default_factory=dict)
    """Changed too, to what the project had at another path: each file's mode, and that path."""
    ignored: tuple[str, ...] = ()
    """New files that are no part of the project, and no tool's cache."""
    trace: Trace | None = None

    def contents(self, tree: Tree) -> dict[str, Content | None]:
        """What is changed or copied. `tree` is what the command ran on."""
        found = {path: entry and Content(*entry) for path, entry in self.changed.items()}
        for path, (mode, source) in self.copied.items():
            original = tree.content(source)
            assert original
            found[path] = Content(mode, original.data)
        return found

    @property
    def succeeded(self) -> bool:
        return self.exit == 0 and not self.stopped
