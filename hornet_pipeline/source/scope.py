"""What the model may change."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial

from hornet_pipeline.source.kinds import (
    configures_runner,
    configures_tool,
    is_dependency,
    is_expected_output,
    is_lock,
    is_secret,
    is_test,
)
from hornet_pipeline.source.text import indent_of, split_lines
from hornet_pipeline.source.tree import Tree

_NEVER = frozenset({"", ".", "..", ".git", ".hornet"})
_STARTS_A_PROJECT = ("pyproject.toml", "package.json")
_GENERATED = re.compile(
    r"(?<![`'\"])@generated\b|^\W*(this (file|code) (is|was|has been) )?auto(matically)?.?generated\b"
    r"|\A(?=[\s\S]*generated)[\s\S]*\b(do not|don.t) (edit|modify)\b",
    re.I | re.M,
)
_IMPORT = re.compile(r"^\s*(import|from|use|using)\b|\brequire\(")
_TEST_CODE = re.compile(
    r"\b(def|func|fn|function|void) [Tt]est|^\s*(test|it|describe)\b"
    r"|@Test\b|#\[test\]|\[(Fact|Test\w*)\]|\bassert|\.assert",
    re.M,
)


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


def loosely_spelt(path: str) -> str:
    """The same for two spellings that differ only in case, spaces or the form of their letters."""
    return "".join(unicodedata.normalize("NFKC", path).casefold().split())


def is_plain(path: str) -> bool:
    """Relative, normalised, and clear of git's and Hornet's own folders on any file system."""
    parts = {part.lower().rstrip(". ") for part in path.split("/")}
    return not parts & _NEVER and not re.search(r"[\\\x00-\x1f]|^\w:", path)


@dataclass(frozen=True)
class Protection:
    """The files that judge the work, and those that a tool generates. Only the user can open one."""

    snapshot: Tree
    judges: frozenset[str] = frozenset()
    """Those that this goal's own commands start or compare against."""
    has_suite: bool = True

    def covers(self, path: str) -> bool:
        if self.snapshot.entry(path) is None:
            if not self.has_suite and path.rpartition("/")[2] in _STARTS_A_PROJECT:
                return False
        elif is_test(path) or is_expected_output(path) or path in self.judges or self.is_generated(path):
            return True
        return configures_runner(path) or configures_tool(path) or is_lock(path)

    def why(self, path: str) -> str:
        """Ends a sentence about a protected file."""
        if self.is_generated(path) or is_lock(path):
            return "which is generated, so that an edit there would be overwritten"
        return "which is protected because it judges the work"

    def is_generated(self, path: str) -> bool:
        """Its first lines say so."""
        if path not in _speaking_of_generation(self.snapshot):
            return False
        head = (self.snapshot.text(path) or "")[:2000].split("\n")[:10]
        return bool(_GENERATED.search("\n".join(head)))


@lru_cache(maxsize=4)
def _speaking_of_generation(tree: Tree) -> frozenset[str]:
    """One search spares reading every file."""
    return frozenset(tree.holding("-i", "-F", "-e", "generated"))


@dataclass(frozen=True)
class Scope:
    files: tuple[str, ...]
    snapshot: Tree
    within: "Scope | None" = None
    """A cell's scope lies within its goal's."""
    protection: Protection | None = None
    """None protects what a file's name marks as a judge."""
    can_widen: bool = False
    """The files were guessed, so an edit to another is taken too."""
    barred: tuple[str, ...] = ()
    """The intent's `leave`. Neither `files` nor an answer opens one."""
    opened: tuple[str, ...] = ()
    """Files for which the user has answered `allow`."""
    raised: tuple[tuple[str, str], ...] = ()
    """Lists in which Hornet has raised a version, each with its blob. That does not open them to the model."""

    def permits(self, path: str) -> bool:
        """Whether any edit of this file is in scope."""
        if matches(self.barred, path):
            return False
        if path in self.opened:
            return True
        if not is_plain(path) or (self.within and not self.within.permits(path)):
            return False
        if path in self.files:
            return True
        return matches(self.files, path) and self.could_open(path) and not self.is_protected(path)

    def allows(self, path: str, tree: Tree) -> bool:
        """Whether the file may be as that tree has it, if need be by widening the scope."""
        entry = tree.entry(path)
        if self.can_join(path) or (entry and (path, entry.blob) in self.raised):
            return True
        if not self.can_widen or not self.could_open(path):
            return False
        old, new = self.snapshot.text(path), tree.text(path)
        is_test_code = is_test(path) and not configures_runner(path) and bool(_TEST_CODE.search(old or ""))
        return is_test_code and old is not None and new is not None and only_adds(old, new)

    def could_open(self, path: str) -> bool:
        """False for what neither a wider scope nor an answer opens."""
        return is_plain(path) and not (
            is_secret(path, b"") or is_dependency(path) or matches(self.barred, path)
        )

    def is_protected(self, path: str) -> bool:
        return (self.protection or Protection(self.snapshot)).covers(path)

    def why_protected(self, path: str) -> str:
        return (self.protection or Protection(self.snapshot)).why(path)

    def can_join(self, path: str) -> bool:
        """Whether it is permitted, or would be taken in with no question."""
        return self.permits(path) or (
            self.can_widen and self.could_open(path) and not self.is_protected(path)
        )

    def narrowed(self, files: tuple[str, ...], *, can_widen: bool) -> "Scope":
        return replace(self, files=files, within=self, can_widen=self.can_widen and can_widen)

    def named(self, tree: Tree) -> tuple[str, ...]:
        """The permitted files that exist, and those that are named and may be made."""
        found: list[str] = []
        for pattern in (*self.files, *self.opened):
            if tree.entry(pattern):
                found.append(pattern)
            else:
                inside = matching(tree, pattern)
                found += inside if inside or is_glob(pattern) else [pattern]
        return tuple(path for path in dict.fromkeys(found) if self.permits(path) and tree.can_hold(path))

    @property
    def only_tests(self) -> bool:
        return all(is_test(pattern) or is_test(f"{pattern}/") for pattern in self.files)


def only_adds(old: str, new: str) -> bool:
    """Every old line is still there and in order, and no new one stands inside an old block.

    An import may take in more names.
    """
    old_lines = [line for line in split_lines(old) if line.strip()]
    at, added = 0, list[str]()
    for line in split_lines(new):
        if at < len(old_lines) and (line == old_lines[at] or _extends_import(old_lines[at], line)):
            if added and not _stands_apart(added, old_lines[at - 1] if at else ""):
                return False
            at, added = at + 1, []
        elif line.strip():
            added.append(line)
    return at == len(old_lines)


def _extends_import(old: str, new: str) -> bool:
    are_imports = _IMPORT.search(old) and _IMPORT.search(new)
    return bool(are_imports) and set(re.findall(r"\w+", old)) <= set(re.findall(r"\w+", new))


def _stands_apart(added: list[str], above: str) -> bool:
    """False for lines that can change what an old test does: a `return` in it, or a mark on it."""
    if added[-1].lstrip().startswith(("@", "#[", "[")):
        return False
    code = [line for line in added if not line.lstrip().startswith(("# ", "//"))]
    if not code or not indent_of(code[0]) or _TEST_CODE.search(code[0]):
        return True
    # More names in an import that spans several lines.
    return above.endswith((",", "(", '"')) and all(
        re.fullmatch(r"""\s*["\w./-]+,?""", line) for line in added
    )
