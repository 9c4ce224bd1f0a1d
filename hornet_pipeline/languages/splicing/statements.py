"""Source as a list of statements, each with its bytes and what makes another its namesake."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Self, TypeVar

from hornet_pipeline.languages.indentation import lines_inside_strings
from hornet_pipeline.source.text import indent_of

DefinitionKind = Literal["function", "type", "value"]
Kind = DefinitionKind | Literal["header", "docstring", "import", "labelled", "main", "filler", "other"]


@dataclass(eq=False, kw_only=True)
class Statement:
    kind: Kind
    names: list[str]
    """Several for a declaration such as Go's `const (...)`. For one that defines nothing, its label or text."""
    source: bytes = field(repr=False)
    """All of the text that it came from."""
    top: int
    """The byte at which the comments directly above it begin."""
    start: int
    """With its attributes or decorators."""
    head: int
    """Without them."""
    end: int
    body: int = 0
    """Where the members of a type begin."""
    members: list[Self] = field(default_factory=list)
    variant: str = ""
    """What tells apart namesakes that never replace each other, such as a getter and a setter."""
    parameters: str = ""
    """What tells overloads apart."""
    takes_self: bool = False
    can_be_cut_out: bool = True
    """False where line breaks matter, and it shares a line."""

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def is_definition(self) -> bool:
        return self.kind in ("function", "type", "value")

    @property
    def text(self) -> str:
        return self.source[self.start : self.end].decode()

    @property
    def comments(self) -> str:
        return self.source[self.top : self.start].decode().strip()

    @property
    def indent(self) -> str:
        return indent_at(self.source, self.start)

    @property
    def lead(self) -> int:
        """Where something goes that must stand above it. Comments at the very top stay there."""
        return self.top or self.start

    def moved(self, start: int, end: int, indent: str) -> str:
        """Some of its text at another depth, less the indentation of the first line."""
        given = indent_at(self.source, start)
        fixed = self.lines_of_data(start, end)
        lines = self.source[start:end].decode().split("\n")
        for at, line in enumerate(lines):
            if at and at not in fixed and line.strip():
                lines[at] = indent + line.removeprefix(given)
        return "\n".join(lines)

    def lines_of_data(self, start: int, end: int) -> set[int]:
        """The lines whose indentation is part of a string, counted from that of `start`."""
        return lines_inside_strings(self.source[start:end].decode())


S = TypeVar("S", bound=Statement)


def indent_at(data: bytes, offset: int) -> str:
    return indent_of(data[data.rfind(b"\n", 0, offset) + 1 : offset].decode())


def walk(statements: list[S], owner: str = "") -> Iterator[tuple[str, S]]:
    """Each statement and its members, with the prefix of their full names."""
    for each in statements:
        yield owner, each
        yield from walk(each.members, f"{owner}{each.name}.")


def namesakes(old: list[S], new: list[S]) -> dict[S, S]:
    """For each new statement, the old one that it is a version of."""
    by_name = defaultdict(list)
    for had in old:
        for name in had.names:
            by_name[name, had.variant].append(had)
    pairs: dict[S, S] = {}
    taken: set[S] = set()
    # Exact matches choose first, so that a changed overload gets the one that is left.
    for is_exact in (True, False):
        for given in new:
            if given in pairs:
                continue
            alike = [had for name in given.names for had in by_name[name, given.variant] if had not in taken]
            if is_exact:
                alike = [had for had in alike if _is_same_overload(had, given)]
            elif len(set(alike)) > 1 and given.kind == "function":
                continue
            if alike:
                pairs[given] = alike[0]
                taken.add(alike[0])
    return pairs


def _is_same_overload(old: Statement, new: Statement) -> bool:
    if old.members and new.members:
        return bool({each.name for each in old.members} & {each.name for each in new.members})
    return old.parameters == new.parameters
