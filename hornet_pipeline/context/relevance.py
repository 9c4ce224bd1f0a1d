"""Which files, and which parts of them, matter to a goal."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath

from hornet_pipeline.languages.base import Definition, Language, Part
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

_WORD = re.compile(r"[^\W\d]\w{2,}")
_CODE_WORD = re.compile(r"`[^`]+`|[\w.]+(?=\()|\b\w+_\w*|\b_\w+|\b[A-Za-z][a-z]+[A-Z]\w*")
_FRAME = re.compile(r'\w\.\w+(?:", line |:)\d')
_USED = re.compile(r"(?<=\.)[^\W\d]\w{2,}|\b[^\W\d]\w{2,}(?=\()")
_TYPE_HEAD = re.compile(r"\b(?:class|struct|interface|trait|enum|module|impl(?: .* for)?) (\w+)")
_COMMON = re.compile(
    "the|and|for|that|this|with|from|not|are|must|should|when|into|only|make|add|fix|keep|returns?|all|any|has|have"
    "|its|was|will|does|change|files?|function|tests?|self|def|none|true|false|import|class|assert|raises|error"
    "|instead|than|then|also|use|new|out|but|now",
    re.IGNORECASE,
)
STRONG = 10
"""The score from which a part counts as named by the goal or the failure."""
_AS_CODE = 3
"""The weight of a word that is written as code."""
_MOST_NAMESAKES, _MOST_FILES_PARSED = 2, 20
_LONGEST_TYPE = 60
"""Lines up to which a type is shown in one piece."""
_LINES_AROUND = 2


@dataclass(frozen=True)
class Focus:
    terms: dict[str, int]
    """Words of the goal and the checks. Those written as code weigh more."""
    lines: Mapping[str, Sequence[int]]
    """What a traceback or a check's output points to, the crashing file and line first. A file may have no line."""
    names: frozenset[str] = frozenset()
    """Words of a test or a failure. Most are beside the point, so only their definitions count."""
    changed: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Lines that the attempt under repair wrote. They must be in view, though the fault may lie elsewhere."""

    @classmethod
    def on(
        cls,
        wording: str,
        failure: str = "",
        tests: str = "",
        lines: Mapping[str, Sequence[int]] | None = None,
    ) -> "Focus":
        terms = {word: 1 for word in _WORD.findall(wording) if not _COMMON.fullmatch(word)}
        terms |= dict.fromkeys(_code_words(wording), _AS_CODE)
        causes = [line for line in failure.split("\n") if line[:1].strip() and not _FRAME.search(line)]
        names = _code_words("\n".join(causes)) + _USED.findall(tests)
        return cls(terms, lines or {}, frozenset(names))


def _code_words(text: str) -> list[str]:
    words = []
    for code in _CODE_WORD.findall(text):
        words += re.findall(r"[^\W\d]\w*", code)
    return words


def ranked(tree: Tree, paths: Iterable[str], focus: Focus, imported: Iterable[str] = ()) -> dict[str, float]:
    """Those that score, best first. A rare word counts for more than a common one.

    `imported` are the files that the goal's tests import.
    """
    origin = tree.at(tree.origin)
    scores: defaultdict[str, float] = defaultdict(float)
    names = tuple(sorted(focus.names, key=lambda name: (-len(name), name))[:40])
    for (term, defines), files in holders(origin, _sought(focus), names).items():
        weight = focus.terms.get(term, 2) * (4 if defines else 1) / math.sqrt(len(files))
        for path in files:
            scores[path] += weight
    for term, weight in focus.terms.items():
        for path in _by_stem(origin).get(term.lower(), ()):
            scores[path] += 4 * weight
    for path in (*focus.lines, *imported):
        scores[path] += 20 if path in focus.lines else 4
    best_first = sorted(scores.keys() & paths, key=lambda path: (-scores[path], path))
    return {path: scores[path] for path in best_first}


def _sought(focus: Focus) -> tuple[str, ...]:
    return tuple(sorted(focus.terms, key=lambda term: (-focus.terms[term], term))[:40])


def defining_files(tree: Tree, focus: Focus) -> list[str]:
    """Where the names that the goal writes as code are defined. A name with many definitions points to none."""
    terms = tuple(term for term in _sought(focus) if focus.terms[term] == _AS_CODE and len(term) > 2)
    holding = holders(tree, terms, ())
    found = []
    for term in terms:
        homes = _source_files(holding.get((term, True), ()))
        users = _source_files(holding.get((term, False), ()))
        if not homes and len(users) <= _MOST_FILES_PARSED:  # no keyword stands before this kind of name
            homes = [path for path in users if _defines(path, tree.text(path) or "", term)]
        if len(homes) <= _MOST_NAMESAKES:
            found += homes
    return found


def _source_files(paths: Iterable[str]) -> list[str]:
    return sorted(path for path in paths if is_code(path) and not is_test(path))


def _defines(path: str, text: str, name: str) -> bool:
    return any(each.name.rpartition(".")[2] == name for each in _definitions(path, text))


@lru_cache(maxsize=2)
def _by_stem(origin: Tree) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in origin.paths:
        found[path.rpartition("/")[2].partition(".")[0].lower()].append(path)
    return found


@lru_cache(maxsize=8)
def holders(tree: Tree, terms: tuple[str, ...], names: tuple[str, ...]) -> dict[tuple[str, bool], set[str]]:
    """The files that hold each word, keyed by the word and by whether they define it there.

    Of `names`, only definitions are looked for.
    """
    if not terms and not names:
        return {}
    found = defaultdict(set)
    pattern = "|".join([f"(def|class|function|func|fn) ({'|'.join(terms + names)})", *terms])
    for line in tree.store.grep(tree.id, "-o", "-w", "-E", "-e", pattern):
        path, _, match = os.fsdecode(line).partition("\0")
        word = match.split()[-1] if match else ""
        defines = " " in match
        found[word, defines].add(path)
    return found


def scored(path: str, text: str, focus: Focus) -> list[tuple[Part, float]]:
    """Best first. What the best parts call or use comes after them."""
    lines = text.split("\n")
    pointed_to = focus.lines.get(path, ())
    parts = _parts_of(path, text, focus.terms.keys() | focus.names, pointed_to)
    # By their lines, which are the same for all the parts of a minified file.
    spans = {(part.first, part.last) for part in parts}
    words_at = {
        (first, last): set(_WORD.findall("\n".join(lines[first - 1 : last]))) for first, last in spans
    }
    words = {part: words_at[part.first, part.last] for part in parts}
    spread: Counter[str] = Counter()
    for found in words.values():
        spread.update(focus.terms.keys() & found)

    scores: dict[Part, float] = {}
    for part in parts:
        score: float = STRONG * _weight(part.name, focus)
        mentions = sum(focus.terms[word] / spread[word] for word in sorted(focus.terms.keys() & words[part]))
        if part.name:
            score += min(mentions, STRONG - 2)
        else:  # A paragraph has no name to go by.
            score += 4 * mentions
        scores[part] = score
    _raise_parts_pointed_to(scores, parts, pointed_to)
    _raise_named_classes(scores, parts, lines, focus)
    _raise_used_parts(scores, words)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def _weight(name: str, focus: Focus) -> int:
    if name == "import":
        return 0
    return max(focus.terms.get(name, 0), int(name in focus.names))


def _raise_parts_pointed_to(scores: dict[Part, float], parts: Sequence[Part], lines: Sequence[int]) -> None:
    """Above all others, and in the order of the lines."""
    top = max(scores.values(), default=0) + 4 * STRONG
    for rank, line in enumerate(reversed(lines)):
        part = part_around(line, parts)
        if part:
            scores[part] = top + rank


def _raise_named_classes(
    scores: dict[Part, float], parts: Sequence[Part], lines: list[str], focus: Focus
) -> None:
    classes = defaultdict(list)
    for part in parts:
        if part.header:
            classes[part.header].append(part)
    for header, members in classes.items():
        declared = _TYPE_HEAD.search(lines[header - 1])
        if not declared or not _weight(declared[1], focus):
            continue
        # A class that is named without any of its methods is wanted whole.
        picked = any(scores[part] >= 3 * STRONG for part in members)
        for part in members:
            if part.name == "__init__" or not picked:
                scores[part] += STRONG


def _raise_used_parts(scores: dict[Part, float], words: dict[Part, set[str]]) -> None:
    """What the named parts call or import ranks just below them."""
    used: set[str] = set()
    for part, score in scores.items():
        if score >= STRONG:
            used |= words[part]
    for part in scores:
        names = words[part] - {"import", "from"} if part.name == "import" else {part.name}
        if scores[part] < STRONG and names & used:
            scores[part] = STRONG - 1


def is_named(path: str, text: str, focus: Focus) -> bool:
    """Whether the goal or the failure names this file, or something in it."""
    if path in focus.lines or PurePosixPath(path).stem in focus.terms:
        return True
    return any(score >= STRONG for _, score in scored(path, text, focus))


@lru_cache(maxsize=16)
def _definitions(path: str, text: str) -> tuple[Definition, ...]:
    return tuple(language_of(path).definitions(text))


def _parts_of(path: str, text: str, names: Container[str], lines: Sequence[int]) -> list[Part]:
    """The language's own parts, and more where those would cut or miss one of `names` or `lines`."""
    language = language_of(path)
    parts = language.parts(text)
    # A model that is asked for whole definitions gets a small class in one piece.
    if not language.merges_definitions or not any(part.name for part in parts):
        parts = _with_long_ones_split(parts, text, names)
        had = {(part.name, part.last) for part in parts}
        wanted = _wanted_definitions(path, text, names, lines)
        parts = [*parts, *(part for part in wanted if (part.name, part.last) not in had)]
    line_count = text.count("\n") + 1
    for line in lines:
        if line <= line_count and part_around(line, parts) is None:  # such as a comment between functions
            parts = [*parts, Part(max(1, line - _LINES_AROUND), min(line_count, line + _LINES_AROUND))]
    return parts


def part_around(line: int, parts: Sequence[Part]) -> Part | None:
    """The smallest definition that holds the line, or else its paragraph."""
    around = [part for part in parts if part.first <= line <= part.last]
    return min(around, key=lambda part: (not part.name, part.last - part.first), default=None)


def _with_long_ones_split(parts: Sequence[Part], text: str, names: Container[str]) -> list[Part]:
    """In a long table or function that is not named itself, the goal's words lead to a paragraph."""
    lines, found = text.split("\n"), []
    for part in parts:
        if part.last - part.first <= _LONGEST_TYPE or part.name in names:
            found.append(part)
            continue
        above = part.first - 1
        for paragraph in Language().parts("\n".join(lines[above : part.last])):
            found.append(Part(above + paragraph.first, above + paragraph.last))
    return found


def _wanted_definitions(path: str, text: str, names: Container[str], lines: Sequence[int]) -> list[Part]:
    found = []
    for definition in _definitions(path, text):
        name, first, last = definition.name.rpartition(".")[2], definition.first, definition.last
        if definition.kind == "type" and last - first > _LONGEST_TYPE:
            last = first + _LONGEST_TYPE if name in names else first
        if name in names or any(first <= line <= last for line in lines):
            found.append(Part(first, last, name))
    return found
