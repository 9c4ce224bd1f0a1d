"""Which new files are no part of a project: what its .gitignore files name, and what tools leave behind."""

from contextlib import suppress

from hornet_pipeline.source.snapshot import CACHES, NEVER_WALKED
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

IgnoreRule = tuple[str, str, bool]
"""A folder, a regular expression for paths inside it, and whether a match is ignored. The last match holds."""

_LEFTOVERS = (".git", "*.egg-info", "*.pyc", ".coverage", ".coverage.*", "*.orig", "*.rej", "*.bak", "*.log")


def ignore_rules(tree: Tree) -> tuple[IgnoreRule, ...]:
    rules = []
    for path in sorted(tree.ending((".gitignore",)), key=lambda path: path.count("/")):
        rules += _rules(path.removesuffix(".gitignore"), split_lines(tree.text(path) or ""))
    return (*rules, *_rules("", [*NEVER_WALKED, *CACHES, *_LEFTOVERS]))


def _rules(folder: str, lines: list[str]) -> list[IgnoreRule]:
    from pathspec import GitIgnoreSpec

    rules = []
    for line in lines:
        with suppress(ValueError):  # git too passes over a line that is no pattern
            for pattern in GitIgnoreSpec.from_lines([line]).patterns:
                if pattern.regex and pattern.include is not None:
                    rules.append((folder, pattern.regex.pattern, pattern.include))
    return rules
