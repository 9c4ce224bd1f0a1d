"""Source as statements, which are put into a file or taken out of it while its other bytes stay."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Generic, Literal, NamedTuple, Self, TypeVar

from hornet_pipeline.errors import Refused
from hornet_pipeline.languages import elision
from hornet_pipeline.languages.indentation import lines_inside_strings
from hornet_pipeline.source.text import indent_of

Splice = tuple[int, int, str]
"""The bytes from start up to end, and what takes their place."""

_REMARK = re.compile(rb"[ \t]*(?://|#).*")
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


class Slot(NamedTuple):
    """Where something new goes among the old statements."""

    neighbour: int
    is_below: bool = True


class Splicer(ABC, Generic[S]):
    """A subclass says what is customary in its languages."""

    def __init__(self, path: str) -> None:
        self.path = path

    def merged(self, old: list[S], new: list[S], *, are_members: bool = False) -> str:
        """`old` is not empty. `are_members` if the block parsed only as the inside of a class."""
        pairs = {} if are_members else namesakes(old, new)
        types = [each for _, each in walk(old) if each.members]
        by_home: dict[S | None, list[S]] = defaultdict(list)
        for given in new:
            holders = _holding(types, {given.name})
            is_member = are_members or self._is_loose_member(given, pairs.get(given), old, holders)
            home = self._home(given, new, holders, types) if is_member and given.is_definition else None
            by_home[home].append(given)
        for given in by_home.get(None, ()):
            if given in pairs and pairs[given] in by_home:  # a type that is given beside its own methods
                raise Refused("which_class", path=self.path, name=by_home[pairs[given]][0].name)
        splices: list[Splice] = []
        for home, group in by_home.items():
            splices += self.splices(home.members if home else old, group)
        return spliced(old[0].source, splices)

    def _is_loose_member(self, given: S, namesake: S | None, old: list[S], holders: list[S]) -> bool:
        # A constructor has the name of its class, and is not its new version.
        if namesake and (given.kind == "type") == (namesake.kind == "type"):
            return bool(holders) and given.takes_self and not namesake.takes_self
        return self.is_member(given, old, holders)

    def _home(self, given: S, new: list[S], homes: list[S], types: list[S]) -> S:
        """The type or namespace for a definition that was given without it. `homes` have one of its name."""
        if len(homes) != 1:  # it goes where the block's other statements do
            homes = _holding(homes or types, {each.name for each in new})
        homes = homes or self.likely_homes(types)
        if len(homes) != 1:
            raise Refused("which_class", path=self.path, name=given.name)
        return homes[0]

    def splices(self, old: list[S], new: list[S]) -> Iterator[Splice]:
        """For the statements of one scope."""
        new = self.wanted(old, new)
        pairs = self.pairs(old, new)
        added: dict[Slot, list[S]] = defaultdict(list)
        for at, given in enumerate(new):
            if given in pairs:
                yield from self.replacement(pairs[given], given)
            elif (splices := self.joined(old, given)) is not None:
                yield from splices
            elif not old:
                raise self.unplaced(given)
            else:
                following = [pairs[each] for each in new[at:] if each in pairs]
                added[self.slot(old, given, following, added)].append(given)
        for slot, group in added.items():
            yield self.insertion(old, slot, group)

    # In place of a namesake

    def replacement(self, old: S, new: S) -> Iterator[Splice]:
        self.require_cuttable(old, new)
        if old.members and new.body and self._is_partial(old, new):
            yield from self._new_head(old, new)
            yield from self.splices(old.members, new.members)
        else:
            yield self.whole_replacement(old, new)

    def whole_replacement(self, old: S, new: S) -> Splice:
        start, given = self.replaced_from(old, new)
        return start, old.end, new.moved(given, new.end, old.indent)

    def _is_partial(self, old: S, new: S) -> bool:
        """Whether a type is given without all of its members."""
        if any(each.kind == "filler" for each in new.members):
            return True
        given = {had: each for each, had in namesakes(old.members, new.members).items()}
        for had in old.members:
            if had not in given and had.kind != "filler":
                return True
            if had.members and self._is_partial(had, given[had]):
                return True
        return self.elides(new)

    def _new_head(self, old: S, new: S) -> Iterator[Splice]:
        """A type given in part keeps its attributes, modifiers and bases, unless it is given others."""
        if new.start < new.head:
            attributes = new.moved(new.start, new.head, old.indent).rstrip()
            yield old.start, old.head, f"{attributes}\n{old.indent}"
        if self.has_other_head(old, new):
            yield old.head, _end_of_head(old), new.moved(new.head, _end_of_head(new), old.indent)

    # Beside what is there

    def insertion(self, old: list[S], slot: Slot, group: list[S]) -> Splice:
        neighbour = old[slot.neighbour]
        indent = old[-1].indent
        self.require_cuttable(*group, *(old[:1] if indent else ()))
        texts = [each.moved(self.added_from(each, neighbour.source), each.end, indent) for each in group]
        text = texts[0]
        for at in range(1, len(group)):
            text += self._line_breaks(group[at - 1], group[at], indent) + texts[at]
        if not slot.is_below:
            return neighbour.lead, neighbour.lead, text + self._line_breaks(group[-1], neighbour, indent)
        end = after_remark(neighbour.source, neighbour.end)
        for below in old[slot.neighbour + 1 : slot.neighbour + 2]:
            if below.source[end : below.top].strip(b" \t") == b"\n":
                text += "\n" * self.blank_lines(group[-1], below, indent)
        return end, end, self._line_breaks(neighbour, group[0], indent) + text

    def _line_breaks(self, above: S, below: S, indent: str) -> str:
        return "\n" * (1 + self.blank_lines(above, below, indent)) + indent

    def require_cuttable(self, *statements: S) -> None:
        for each in statements:
            if not each.can_be_cut_out:
                raise self.unplaced(each)

    def unplaced(self, statement: S) -> Refused:
        return Refused("unplaced", path=self.path, text=statement.text.partition("\n")[0].strip())

    # What is customary

    @abstractmethod
    def is_member(self, given: S, old: list[S], holders: list[S]) -> bool:
        """Whether a definition at the top of the block belongs in a type. `holders` have one of its name."""

    @abstractmethod
    def wanted(self, old: list[S], new: list[S]) -> list[S]:
        """Those of the block's statements that are to land."""

    @abstractmethod
    def pairs(self, old: list[S], new: list[S]) -> dict[S, S]:
        """For each new statement, the old one that it replaces."""

    @abstractmethod
    def replaced_from(self, old: S, new: S) -> tuple[int, int]:
        """Where each starts, without the comments and attributes that stay as they are."""

    @abstractmethod
    def has_other_head(self, old: S, new: S) -> bool:
        """Whether a type that is given in part has new bases or modifiers."""

    @abstractmethod
    def slot(self, old: list[S], given: S, following: list[S], added: dict[Slot, list[S]]) -> Slot:
        """`following` are the old statements that come after it in the block."""

    @abstractmethod
    def likely_homes(self, types: list[S]) -> list[S]:
        """For a new member, where no name points to one of these."""

    def joined(self, old: list[S], given: S) -> Iterable[Splice] | None:
        """For a new statement that does not simply stand between two old ones."""
        return None

    def added_from(self, given: S, file: bytes) -> int:
        """Where a new statement starts, with the comments that it brings."""
        return given.top if has_new_comments(given, file) else given.start

    def elides(self, given: S) -> bool:
        """Whether a comment in it stands for code."""
        return False

    def blank_lines(self, above: S, below: S, indent: str) -> int:
        return 1


def _holding(types: list[S], names: set[str]) -> list[S]:
    return [each for each in types if any(had.name in names for had in each.members)]


def _end_of_head(statement: Statement) -> int:
    return statement.head + len(statement.source[statement.head : statement.body].rstrip())


def has_new_comments(given: Statement, file: bytes) -> bool:
    """Above it. One that stands for omitted code does not count."""
    comments = given.comments
    return comments.encode() not in file and not any(map(elision.hints_at_elision, comments.split("\n")))


def after_remark(data: bytes, offset: int) -> int:
    """The offset, or the end of a comment that follows it on its line."""
    remark = _REMARK.match(data, offset)
    return remark.end() if remark else offset


def spliced(data: bytes, splices: Iterable[Splice]) -> str:
    result, done = b"", 0
    for start, end, replacement in sorted(splices, key=lambda splice: splice[:2]):
        result += data[done:start] + replacement.encode()
        done = max(done, end)
    return (result + data[done:]).decode()


def without(statements: list[S], name: str, filler: str = "") -> str | None:
    """The file without a definition and its overloads. None if it has no such thing, or several.

    `filler` takes the place of a type's last member, where a body may not be empty.
    """
    found = defaultdict(list)
    for owner, each in walk(statements):
        is_single = each.is_definition and len(each.names) == 1 and each.can_be_cut_out
        if is_single and f".{owner}{each.name}".endswith(f".{name}"):
            found[owner + each.name].append(each)
    if name not in found and len(found) != 1:
        return None
    leaving = found.get(name) or next(iter(found.values()))
    data = statements[0].source
    trailing: list[S] = []
    for scope in (statements, *(each.members for _, each in walk(statements))):
        if filler and scope == leaving and scope is not statements:
            return spliced(data, [(scope[0].top, scope[-1].end, filler)])
        trailing += takewhile(leaving.__contains__, reversed(scope))
    for each in reversed(leaving):
        # Comments at the very top may be the file's own.
        above, below = data[: each.top or each.start], data[each.end :].removeprefix(b",")
        is_last = each in trailing and not _REMARK.match(below)
        keeps_gap_below = is_last or _has_wider_gap(above, below)
        data = above.rstrip() + below if keeps_gap_below else above + below.lstrip()
    return data.decode() if data.strip() else ""


def _has_wider_gap(above: bytes, below: bytes) -> bool:
    """Whether more blank lines start `below` than end `above`, where that is not the start of a file or a block."""
    if not above.strip() or above.rstrip().endswith((b":", b"{")):
        return False
    return below[: -len(below.lstrip())].count(b"\n") > above[len(above.rstrip()) :].count(b"\n")
