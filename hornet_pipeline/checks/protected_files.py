"""The files that judge a goal through its commands: scripts that they start, and what they compare against."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise

from hornet_pipeline.checks.runners.node import npm_scripts
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_SEPARATOR = re.compile(r"[\n;|&()`]+")
_INTERPRETER = re.compile(
    r"(python[\d.]*|node|deno|bun|tsx|ts-node|(ba|z|da)?sh|source|\.|ruby|php|perl|java|go)"
)
_PREFIX = re.compile(r"\w+=.*|uv|poetry|npx|env|exec|time|timeout|run|if|then|do|!|\d+")
_COMPARES = ("diff", "cmp", "comm")
_NAMED_AS_JUDGE = re.compile(
    r"(?<![a-z])(check(s|er)?|verify|test|lint|validate|assert|judge|grade|smoke|ci)(?![a-z])", re.I
)


def judges_of(
    checks: Iterable[Check], suite: str | None, tree: Tree, subjects: Sequence[str]
) -> frozenset[str]:
    """`subjects` are the files that the goal is about. A check may run one without its being a judge."""
    found: set[str] = set()
    commands = [
        (check.target, bool(check.contains or check.lacks), check.kind == "measure")
        for check in checks
        if check.kind in ("run", "measure")
    ]
    if suite:
        commands.append((suite, False, False))
    seen: set[tuple[str, bool]] = set()
    for command, reads_output, measures in commands:  # the list grows as scripts lead to further commands
        if (command, measures) in seen:
            continue
        seen.add((command, measures))
        for words in _simple_commands(command):
            for path in _compared(words, tree):
                if not matches(subjects, path):
                    found.add(path)
            script = _started(words, tree)
            is_examined = reads_output or "|" in command or ">" in command
            # A script that measures could print any number, so no wording of a goal makes it the subject.
            is_judge = measures or _NAMED_AS_JUDGE.search(script or "")
            if script and (is_judge or not (is_examined or matches(subjects, script))):
                found.add(script)
                if not is_code(script) or script.endswith(".sh"):
                    commands += [(line, False, measures) for line in split_lines(tree.text(script) or "")]
            commands += [(line, False, measures) for line in _delegated(words, tree)]
    return frozenset(found)


def paths_given_to(command: str, tree: Tree) -> list[str]:
    """The words that may be files, folders or globs, also in the scripts of `make` and `npm`."""
    found = []
    commands = [command]
    for line in commands:  # the list grows
        for words in _simple_commands(line):
            commands += [each for each in _delegated(words, tree) if each not in commands]
            if words[0] == "node":  # it adds the ending itself
                words = [
                    *words,
                    *(f"{word}{ending}" for word in words[1:] for ending in (".js", "/index.js")),
                ]
            found += [posixpath.normpath(word) for word in words if "." in word or "/" in word]
    return found


def _simple_commands(command: str) -> Iterator[list[str]]:
    for part in _SEPARATOR.split(command):
        words = [word.strip("\"'") for word in part.split()]
        words = list(dropwhile(_PREFIX.fullmatch, words))
        if words:
            yield words


def _existing(word: str, tree: Tree) -> str | None:
    path = posixpath.normpath(word)
    return path if tree.entry(path) else None


def _started(words: list[str], tree: Tree) -> str | None:
    if not _INTERPRETER.fullmatch(posixpath.basename(words[0])):
        return _existing(words[0], tree)
    for before, word in pairwise(words):
        if before == "-m":
            return _existing(word.replace(".", "/") + ".py", tree)
        if not word.startswith("-") and word != "run":
            return _existing(word, tree)
    return None


def _compared(words: list[str], tree: Tree) -> list[str]:
    if words[0] not in _COMPARES:
        return []
    return [path for word in words[1:] if (path := _existing(word, tree))]


def _delegated(words: list[str], tree: Tree) -> list[str]:
    """The commands behind `make` and `npm`."""
    if words[0] == "make":
        makefile = tree.text("Makefile") or tree.text("makefile") or ""
        return [line.lstrip("\t@-") for line in split_lines(makefile) if line.startswith("\t")]
    if words[0] not in ("npm", "yarn", "pnpm"):
        return []
    scripts = npm_scripts(tree)
    return [scripts[word] for word in words[1:] if word in scripts]
