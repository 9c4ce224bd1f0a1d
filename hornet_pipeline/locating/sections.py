"""The parts of a file that can be places."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Section:
    path: str
    name: str
    first: int
    last: int
    is_function: bool
    code: str = field(compare=False)

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0].rpartition(".")[2]

    @property
    def bare_name(self) -> str:
        return self.name.rpartition(".")[2]

    def holds(self, lines: Iterable[int]) -> set[int]:
        """Those of the lines that lie in it."""
        return {line for line in lines if self.first <= line <= self.last}


def sections_of(tree: Tree, path: str, failed_at: Collection[int], changed: Collection[int]) -> list[Section]:
    """Every function, each value that failed or was changed, and each other line that failed."""
    text = tree.text(path) or ""
    lines = split_lines(text)
    sections = []
    for found in language_of(path).definitions(text):
        code = "\n".join(lines[found.first - 1 : found.last])
        section = Section(path, found.name, found.first, found.last, found.kind == "function", code)
        if section.is_function or (found.kind == "value" and section.holds([*failed_at, *changed])):
            sections.append(section)
    for line in sorted(failed_at):
        if 0 < line <= len(lines) and not any(section.holds([line]) for section in sections):
            sections.append(Section(path, "", line, line, False, lines[line - 1]))
    return sections
