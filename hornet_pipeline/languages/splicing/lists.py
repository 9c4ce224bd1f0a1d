"""Lists that a partial block adds to and never shortens: exports, enums, fields, and Go's groups."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hornet_pipeline.languages.splicing.pieces import text_of_node
from hornet_pipeline.languages.splicing.splices import Splice, after_remark, indent_at

if TYPE_CHECKING:
    from tree_sitter import Node


@dataclass(frozen=True)
class Entries:
    sort: str
    """Only lists of one sort can be joined."""
    by_name: dict[str, "Node"]
    separator: str
    """What ends an entry, besides a line break."""


def entries_in(holder: "Node", separator: str = ",", sort: str = "") -> Entries:
    by_name = {}
    for entry in holder.named_children:
        if "comment" in entry.type or entry.type in ("attribute_item", "enum_body_declarations"):
            continue
        names = map(entry.child_by_field_name, ("alias", "key", "name", "declarator"))
        name = next(filter(None, names), entry)
        by_name[text_of_node(name).strip("'\"")] = entry
    return Entries(sort or holder.type, by_name, separator)


def joined(data: bytes, had: Entries, given: Entries) -> Iterator[Splice]:
    """Each given entry takes the place of its namesake, or goes to the end."""
    added = []
    for name, entry in given.by_name.items():
        if name in had.by_name:
            yield had.by_name[name].start_byte, had.by_name[name].end_byte, text_of_node(entry)
        else:
            added.append(text_of_node(entry))
    last = list(had.by_name.values())[-1]
    end = last.end_byte
    if not had.separator:
        end = after_remark(data, end)
    starts_its_line = not data[: last.start_byte].rpartition(b"\n")[2].strip()
    gap = f"{had.separator or ';'} "
    if starts_its_line:
        gap = f"{had.separator}\n{indent_at(data, last.start_byte)}"
    yield end, end, "".join(gap + text for text in added)
