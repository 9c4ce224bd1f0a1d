"""What the model may change."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from hornet_pipeline.source.kinds import configures_runner, is_dependency, is_secret, is_test
from hornet_pipeline.source.tree import Tree

_NEVER = frozenset({"", ".", "..", ".git", ".hornet"})


def is_glob(pattern: str) -> bool:
    return bool(re.search(r"[*?\[]", pattern))


@cache
def _regex(pattern: str) -> re.Pattern[str]:
    from pathspec import GitIgnoreSpec

    # Anchored, as in a shell: `*.py` is the top folder's files, `**/*.py` all of them.
    regex: re.Pattern[str] = GitIgnoreSpec.from_lines([f"/{pattern}"]).patterns[0].regex  # type: ignore[assignment]
    return regex


def matches(patterns: Iterable[str], path: str) -> bool:
    """A folder stands for all that is in it."""
    return any(
        path == pattern
        or path.startswith(f"{pattern}/")
        or (is_glob(pattern) and _regex(pattern).search(path))
        for pattern in patterns
    )


def matching(tree: Tree, pattern: str) -> list[str]:
    """The files that a glob or folder stands for."""
    return tree.moved(_matching(tree.at(tree.origin), pattern), partial(matches, (pattern,)))


@lru_cache(maxsize=32)
def _matching(origin: Tree, pattern: str) -> list[str]:
    folder = re.split(r"[*?\[]", f"{pattern}/")[0].rpartition("/")[0]
    return [path for path in (origin.under(folder) if folder else origin.paths) if matches((pattern,), path)]


def is_plain(path: str) -> bool:
    """Relative, normalised, and clear of git's and Hornet's own folders on any file system."""
    parts = {part.lower().rstrip(". ") for part in path.split("/")}
    return not parts & _NEVER and not re.search(r"[\\\x00-\x1f]|^\w:", path)


def is_protected(path: str, snapshot: Tree) -> bool:
    return configures_runner(path) or (is_test(path) and snapshot.entry(path) is not None)


@dataclass(frozen=True)
class Scope:
    files: tuple[str, ...]
    snapshot: Tree
    within: "Scope | None" = None
    """A cell's scope lies within its goal's."""

    def permits(self, path: str) -> bool:
        if not is_plain(path) or (self.within and not self.within.permits(path)):
            return False
        if path in self.files:
            return True
        barred = is_protected(path, self.snapshot) or is_secret(path, b"") or is_dependency(path)
        return matches(self.files, path) and not barred

    def named(self, tree: Tree) -> tuple[str, ...]:
        """The permitted files that exist, and those that are named and may be made."""
        found: list[str] = []
        for pattern in self.files:
            if tree.entry(pattern):
                found.append(pattern)
            else:
                inside = matching(tree, pattern)
                found += inside if inside or is_glob(pattern) else [pattern]
        return tuple(path for path in dict.fromkeys(found) if self.permits(path) and tree.can_hold(path))

    @property
    def only_tests(self) -> bool:
        return all(is_test(pattern) or is_test(f"{pattern}/") for pattern in self.files)
