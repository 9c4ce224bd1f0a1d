"""What Hornet can ask of a language. The defaults are for plain text, and a subclass knows better."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import lru_cache, wraps
from typing import ClassVar, Literal, NamedTuple, ParamSpec, TypeVar

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.slips import Slips
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_RELATIVE_PATH = re.compile(r"""['"](\.\.?/[\w./-]+)['"]""")
# Dots that touch a word are JavaScript's spread.
_COMMENT = re.compile(
    r"(?:^\s*+(?![(\[]?\.\.\.\w+(?![\w ]))(?:#|--|;|%|\{?/\*|[*_]*+[(\[]|(?=\.\.\.|…))|//|/\*|<!--|\s#\s).*"
)
LARGE = 100_000
"""Characters."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Definition:
    name: str
    """With its owners, as in `Class.method`."""
    kind: Literal["function", "type", "value"]
    first: int
    """Lines count from 1, and take in decorators and `export`."""
    last: int


class OpenEnd(NamedTuple):
    """Where a condition or a list could go on."""

    line: int
    column: int
    joins: tuple[str, ...]
    """What more would begin with, such as ` or`."""


@dataclass(frozen=True)
class Layout:
    """How a file's code is put together. Lines count from 1."""

    statements: dict[int, int]
    """By the first line of each, its last."""
    open_ends: tuple[OpenEnd, ...]
    branches: dict[int, tuple[int, str]]
    """By the line of an `if`: the line at which another branch would go, and how that would begin."""


ComparedLines = Literal["all", "tail", "none"]
ItemKind = Literal[
    "function", "type", "value", "import", "export", "section", "key", "entry", "target", "rule"
]  # fmt: skip


@dataclass(frozen=True)
class Item:
    """Something that a file holds, and that an edit could lose."""

    name: str
    """Without its owner."""
    kind: ItemKind
    text: str
    """What a search must quote to have quoted all of it."""
    body: str = ""
    """What stays the same when only its name changes."""
    owner: str = ""
    """The full name of what holds it."""
    is_public: bool = True
    is_stub: bool = False
    first: int = 0
    """Lines count from 1. Both are 0 where the parser does not tell."""
    last: int = 0

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def places(self) -> range:
        """Its lines, counted from 0."""
        return range(max(self.first - 1, 0), self.last)

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "type", "value")


class SyntaxProblem(NamedTuple):
    line: int
    message: str


class Invalid(Exception):
    """Lets a parser give up."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.problem = SyntaxProblem(line, message)


@dataclass(frozen=True)
class Part:
    """Lines of a file that a prompt shows together, or not at all."""

    first: int
    last: int
    name: str = ""
    header: int | None = None
    """For a method, the line that opens its class."""


_Span = TypeVar("_Span", Definition, Part)
_MOST_ON_A_LINE = 10


def uncrowded(spans: Iterable[_Span]) -> list[_Span]:
    """Callers read each one's lines, so thousands on one minified line would have it read thousands of times."""
    on_line: Counter[int] = Counter()
    kept = []
    for span in spans:
        on_line[span.first] += 1
        if span.last > span.first or on_line[span.first] <= _MOST_ON_A_LINE:
            kept.append(span)
    return kept


@dataclass(frozen=True)
class ExitProbe:
    """A command that imports a file and then fails on purpose. It succeeds only if the import forces that."""

    command: str
    env: dict[str, str]
    remedy: str


@dataclass(frozen=True)
class Language:
    name: str = "text"
    suffixes: tuple[str, ...] = ()
    fence_tag: str = ""
    """How prompts label its blocks."""

    merges_definitions: ClassVar[bool] = False
    """Prompts invite only some of a file's definitions, and such a block is recognised without a path."""
    compared_lines: ClassVar[ComparedLines] = "all"
    """Where vanished lines are a loss in themselves, because `contents` does not cover them."""
    follows_indentation: ClassVar[bool] = False
    """A reply's tabs or spaces can be changed to the file's without changing what they mean."""
    runs_examples: ClassVar[bool] = False
    """An `example` check can call its code."""
    lists_tests: ClassVar[bool] = False
    """`defined_tests` finds a file's tests."""
    innermost_frame_last: ClassVar[bool] = False
    """In its stack traces."""

    # Reading

    def definitions(self, text: str) -> list[Definition]:
        """In order. What is local to a function is left out, as are all but the first few on one line."""
        return []

    def syntax_error(self, text: str) -> SyntaxProblem | None:
        return None

    def broken_by(self, path: str, before: str, after: str) -> SyntaxProblem | None:
        """The syntax error that an edit brings. `before` is empty for a new file."""
        problem = self.syntax_error(after)
        if problem and before.strip() and self.syntax_error(before):
            return None
        return problem

    def contents(self, path: str, text: str) -> list[Item]:
        """In order, with an owner before what it holds."""
        return []

    def comments(self, text: str) -> dict[int, str]:
        """By line, counted from 0."""
        found = {}
        for number, line in enumerate(split_lines(text)):
            comment = _COMMENT.search(line)
            # Alone on its line, `...` ends a YAML document; `[...]` and `(...)` are code.
            if comment and comment[0].strip(" \t.,;()[]"):
                found[number] = comment[0]
        return found

    def code(self, text: str) -> str | None:
        """A form of the text that comments and spacing do not change, if there is one."""
        return None

    def parts(self, text: str) -> list[Part]:
        """Paragraphs of 12 to 40 lines."""
        lines, found, first = text.split("\n"), [], 1
        for number, line in enumerate(lines, 1):
            length = number - first
            if number == len(lines) or length >= 40 or (length >= 12 and not line.strip()):
                found.append(Part(first, number))
                first = number + 1
        return found

    def imports(self, path: str, text: str) -> Iterator[str]:
        """Paths at which the files that this one imports may lie."""
        for relative in _RELATIVE_PATH.findall(text):
            named = posixpath.normpath(posixpath.join(posixpath.dirname(path), relative))
            yield named
            for ending in (".js", ".ts", ".jsx", ".tsx", "/index.js", "/index.ts"):
                yield named.removesuffix(".js") + ending  # TypeScript names a module by its compiled file

    # Editing. These raise Refused.

    def write(self, path: str, text: str, block: str, *, excerpted: bool, leaving: Set[str]) -> str:
        """The file after a reply's block.

        `leaving` holds the definitions that are meant to go, and `name()` for one that is to get other parameters.
        """
        if excerpted:
            raise Refused("excerpted", path=path)
        return block

    def mended(self, before: str, after: str) -> str:
        """An edited file, with the whitespace that its format insists on."""
        return after

    def remove(self, path: str, text: str, name: str) -> str | None:
        """The file without that definition. None if there is none to remove."""
        return None

    def is_illustration(self, path: str, text: str, block: str, tag: str) -> bool:
        """Whether a block only shows how to use or test this file."""
        return False

    def head_lines(self, function: str) -> int | None:
        """How many lines of this function's text come before its body. None if it is no function, or has one line."""
        lines = split_lines(function)
        for count, line in enumerate(lines[:-1], 1):
            if line.rstrip().endswith("{") or re.match(r"\s*def ", line):
                return count if "(" in function or "def " in line else None
        return None

    def layout(self, text: str) -> Layout:
        return Layout({}, (), {})

    def with_imports(self, tree: Tree, path: str, text: str, names: Set[str]) -> str:
        """`text`, a new version of the file, with an import for each name that the file lacks, if one is found."""
        return text

    def function_head(self, text: str, name: str) -> str | None:
        """The signature and documentation of this function."""
        return None

    def without_head(self, text: str, name: str) -> str:
        """The file, less what a reply that starts with `function_head` holds already."""
        return text

    def is_stub(self, text: str, name: str) -> bool:
        """Whether this function has no code yet."""
        return False

    # Judging

    def trick(self, old: str, new: str) -> str | None:
        """How a change would pass checks without doing the work. It completes a sentence about the file."""
        return None

    def slips(self, text: str) -> Slips:
        return Slips()

    def documented_results(self, function: str) -> dict[str, str]:
        """Calls that its documentation gives as examples, each with the result as a literal."""
        return {}

    def exit_probe(self, tree: Tree, path: str, added: str) -> ExitProbe | None:
        """None unless the `added` lines may end a process that imports the file."""
        return None

    def defined_tests(self, path: str, text: str) -> set[str]:
        """The ids of the tests in a file."""
        return set()

    def functions(self, text: str) -> dict[str, list[str]]:
        """The `code` of every function, by its bare name."""
        return {}


def broken(path: str, text: str, problem: SyntaxProblem) -> Refused:
    quoted = "".join(split_lines(text)[problem.line - 1 : problem.line]).strip()
    return Refused("syntax", path=path, line=problem.line, message=problem.message, text=quoted)


def remembered(most: int) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Keeps the `most` latest results for large texts, so that small ones cannot push them out.

    Callers share a result, and must not change it.
    """

    def decorate(read: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        cached: Callable[..., _Result] = lru_cache(maxsize=most)(read)

        @wraps(read)
        def read_once(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            if any(isinstance(each, str) and len(each) >= LARGE for each in arguments):
                return cached(*arguments, **keywords)
            return read(*arguments, **keywords)

        return read_once

    return decorate
