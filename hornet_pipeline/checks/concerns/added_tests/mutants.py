"""Broken copies of the code that new tests are about."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice

from hornet_pipeline.checks.concerns.added_tests.running import NewTests
from hornet_pipeline.checks.strength import TracingRunner
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.mutations import in_turns, mutations
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_dependency, is_test
from hornet_pipeline.source.text import join_lines, split_lines
from hornet_pipeline.source.tree import Tree

MOST_MUTANTS = 8
_MOST_FILES = 30
_MOST_TRACED = 500
_RESULT = re.compile(r"\s*(?:return|raise|throw)\b")


@dataclass(frozen=True)
class Function:
    path: str
    name: str
    lines: range


def nearest_sources(tests: NewTests) -> list[str]:
    """The project's code, starting with the files that the tests mention."""
    texts = [*tests.change.intent.names_to_test, *(f"{file.path} {file.new}" for file in tests.files)]
    words = set(re.findall(r"[^\W_]+", " ".join(texts).lower()))
    folders = {posixpath.dirname(file.path) for file in tests.files}

    def distance(path: str) -> tuple[bool, bool]:
        folder, name = posixpath.split(path)
        stem = (
            posixpath.basename(folder) if name.startswith(("__init__.", "index.")) else name.partition(".")[0]
        )
        return not words.issuperset(re.findall(r"[^\W_]+", stem.lower())), folder not in folders

    paths = tests.change.after.paths
    return sorted(
        (path for path in paths if is_code(path) and not is_test(path) and not is_dependency(path)),
        key=distance,
    )


def functions_named(tree: Tree, paths: list[str], names: Collection[str]) -> list[Function]:
    """Those that can be mutated. A class's name stands for its methods."""
    found = []
    for path in paths[:_MOST_FILES]:
        text = tree.text(path) or ""
        if not isinstance(language_of(path), ParsedLanguage) or not any(name in text for name in names):
            continue
        for definition in language_of(path).definitions(text):
            if definition.kind == "function" and any(part in names for part in definition.name.split(".")):
                found.append(Function(path, definition.name, range(definition.first, definition.last + 1)))
    return found


def lines_run(tests: NewTests, paths: list[str]) -> set[tuple[str, int]]:
    """Empty where the tracer cannot follow."""
    change, commands = tests.change, tests.change.commands
    if not tests.written:
        return set()
    tracing = TracingRunner(
        commands.worker, f"{commands.label}:trace", commands.timeout, change.after, paths[:_MOST_TRACED]
    )
    tests.run(change.after, tracing)
    return tracing.lines


def mutants(tree: Tree, places: list[tuple[str, Collection[int]]]) -> Iterator[tuple[str, str]]:
    """Paths and texts. Every place gets its first mutation before any gets a second."""
    for path, text in in_turns(_mutants_at(tree, path, lines) for path, lines in places):
        if language_of(path).syntax_error(text) is None:
            yield path, text


def _mutants_at(tree: Tree, path: str, wanted: Collection[int]) -> Iterator[tuple[str, str]]:
    text = tree.text(path) or ""
    lines = split_lines(text)

    def rank(number: int) -> tuple[bool, bool, int]:
        """A test is likeliest to notice a result, and least likely to notice what ran at import."""
        line = "".join(lines[number - 1 : number])
        return not _RESULT.match(line), not line[:1].isspace(), -number

    found = list(islice(in_turns(mutations(path, text, sorted(wanted, key=rank))), MOST_MUTANTS + 1))
    subtle = [each for each in found if not each.after.rstrip().endswith("return None")]
    # Even `is not None` notices a result that is taken away. Where all the others can be tried, they decide.
    if subtle and len(found) <= MOST_MUTANTS:
        found = subtle
    for mutation in found:
        yield path, join_lines(mutation.applied_to(lines))
