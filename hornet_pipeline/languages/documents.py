"""Documents, which hold sections."""

import re
from collections.abc import Iterator

from hornet_pipeline.languages.base import Item, Language
from hornet_pipeline.source.text import split_lines

_NO_TEXT = re.compile(r"\W*(?:todo|tbd|coming soon|unchanged|same as before)?\W*", re.I)


class Document(Language):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        """The line of each, counted from 0, its level and its words."""
        raise NotImplementedError

    def contents(self, path: str, text: str) -> list[Item]:
        lines = split_lines(text)
        headings = list(self.headings(lines))
        ends = [at for at, _, _ in headings[1:]] + [len(lines)]
        items = []
        above: list[tuple[int, str]] = []
        for index, (start, level, name) in enumerate(headings):
            while above and above[-1][0] >= level:
                above.pop()
            end = ends[index]
            body = "\n".join(line for line in lines[start + 1 : end] if re.search(r"\w", line))
            has_subsections = index + 1 < len(headings) and headings[index + 1][1] > level
            is_stub = len(body) < 40 and bool(_NO_TEXT.fullmatch(body)) and not has_subsections
            owner = above[-1][1] if above else ""
            own_text = "\n".join(lines[start:end])
            items.append(Item(name, "section", own_text, body, owner, True, is_stub, start + 1, end))
            above.append((level, items[-1].full_name))
        return items


class Markdown(Document):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        fence = ""
        for at, line in enumerate(lines):
            marks = re.match(r"\s*(```+|~~~+)", line)
            if fence:
                if marks and marks[1].startswith(fence) and line.strip() == marks[1]:
                    fence = ""
            elif marks and marks[1] not in line[marks.end() :]:
                fence = marks[1]
            elif heading := re.match(r"(#{1,6}) +(\S.*)", line):
                yield at, len(heading[1]), heading[2].rstrip("# ")
            elif _is_underlined(lines, at, "=-") and (not at or not lines[at - 1].strip()):
                yield at, 1 if lines[at + 1].startswith("=") else 2, line.strip()


class RestructuredText(Document):
    def headings(self, lines: list[str]) -> Iterator[tuple[int, int, str]]:
        levels: dict[str, int] = {}
        for at, line in enumerate(lines):
            if _is_underlined(lines, at, "=-~^\"'`#*+"):
                yield at, levels.setdefault(lines[at + 1][0], len(levels)), line.strip()


def _is_underlined(lines: list[str], at: int, marks: str) -> bool:
    below = lines[at + 1].rstrip() if at + 1 < len(lines) else ""
    return (
        len(below) >= 3 and below[0] in marks and len(set(below)) == 1 and bool(re.search(r"\w", lines[at]))
    )
