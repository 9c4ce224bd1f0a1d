"""Which new files are no part of a project: what its .gitignore files name, and what tools leave behind."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from hornet_pipeline.source.snapshot import CACHES, NEVER_WALKED
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

Standing = Literal["kept", "ignored", "cache"]
IgnoreRule = tuple[str, str, Standing]
"""A folder, a regular expression for paths inside it, and what a match is. The last match holds."""

_LEFTOVERS = ("*.orig", "*.rej", "*.bak", "*.log")
_CACHES = (*NEVER_WALKED, *CACHES, ".git", "*.egg-info", "*.pyc", ".coverage", ".coverage.*")


def ignore_rules(tree: Tree) -> tuple[IgnoreRule, ...]:
    rules = []
    for path in sorted(tree.ending((".gitignore",)), key=lambda path: path.count("/")):
        rules += _rules(path.removesuffix(".gitignore"), split_lines(tree.text(path) or ""), "ignored")
    return (*rules, *_rules("", _LEFTOVERS, "ignored"), *_rules("", _CACHES, "cache"))


def _rules(folder: str, lines: Sequence[str], standing: Standing) -> list[IgnoreRule]:
    from pathspec import GitIgnoreSpec

    rules: list[IgnoreRule] = []
    for line in lines:
        with suppress(ValueError):  # git too passes over a line that is no pattern
            for pattern in GitIgnoreSpec.from_lines([line]).patterns:
                if pattern.regex and pattern.include is not None:
                    rules.append((folder, pattern.regex.pattern, standing if pattern.include else "kept"))
    return rules
