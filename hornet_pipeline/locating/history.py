"""What git says has changed lately. The repository is only read."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.git import git
from hornet_pipeline.source.snapshot import read_content

COMMITS = 3
MOST_FILES = 100
"""A change to more files than this is an import or a reformatting, and points nowhere."""

_HUNK = re.compile(rb"^@@ -\S+ \+(\d+)(?:,(\d+))? @@", re.M)
# Unlike `git diff`, this never writes to the index.
_DIFF = ("diff-index", "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules", "--no-renames")


def recently_changed(source: Path) -> dict[str, set[int]]:
    """By path, the lines that are uncommitted or from the last few commits, as the files stand now.

    A first commit is no change. Without a repository, nothing has changed.
    """
    commits = _git(source, "rev-list", "--first-parent", f"--max-count={COMMITS + 1}", "HEAD", "--").split()
    if not commits:
        return {}
    for commit in map(os.fsdecode, reversed(commits)):
        paths = _code_paths(_git(source, *_DIFF, "--name-only", "-z", "--diff-filter=AM", commit, "--"))
        if len(paths) <= MOST_FILES:
            changed = {path: set(_changed_lines(source, commit, path)) for path in paths}
            return {path: lines for path, lines in (changed | _untracked(source)).items() if lines}
    return {}


def _git(source: Path, *arguments: str) -> bytes:
    result = git("--literal-pathspecs", *arguments, cwd=source, user_config=True)
    return b"" if result.returncode else result.stdout


def _code_paths(listing: bytes) -> list[str]:
    return [path for path in os.fsdecode(listing).split("\0") if is_code(path)]


def _changed_lines(source: Path, commit: str, path: str) -> Iterator[int]:
    """Where lines were only removed, the one before them."""
    patch = _git(source, *_DIFF, "--patch", "--unified=0", "--ignore-space-at-eol", commit, "--", path)
    for start, count in _HUNK.findall(patch):
        first = max(1, int(start))
        yield from range(first, first + max(1, int(count or 1)))


def _untracked(source: Path) -> dict[str, set[int]]:
    paths = _code_paths(_git(source, "ls-files", "-z", "--others", "--exclude-standard"))
    if len(paths) > MOST_FILES:
        return {}
    found = {}
    for path in paths:
        if content := read_content(source / path):
            found[path] = set(range(1, len(content.data.splitlines()) + 1))
    return found
