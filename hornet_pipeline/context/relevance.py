"""Which files, and which parts of them, matter to a goal."""

import math
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from hornet_pipeline.languages.base import Part
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.tree import Tree

_WORD = re.compile(r"[^\W\d]\w{2,}")
_CODE_WORD = re.compile(r"`[^`]+`|[\w.]+(?=\()|\b\w+_\w*|\b_\w+|\b[A-Za-z][a-z]+[A-Z]\w*")
_FRAME = re.compile(r'([\w./ -]*?[\w-]+\.\w+)(?:", line |:)(\d+)')
_USED = re.compile(r"(?<=\.)[^\W\d]\w{2,}|\b[^\W\d]\w{2,}(?=\()")
_COMMON = re.compile(
    "the|and|for|that|this|with|from|not|are|must|should|when|into|only|make|add|fix|keep|returns?|all|any|has|have"
    "|its|was|will|does|change|files?|function|tests?|self|def|none|true|false|import|class|assert|raises|error"
    "|instead|than|then|also|use|new|out|but|now",
    re.IGNORECASE,
)
STRONG = 10
"""The score from which a part counts as named by the goal or the failure."""


@dataclass(frozen=True)
class Focus:
    terms: dict[str, int]
    """Words of the goal and the checks. Those written as code weigh more."""
    lines: dict[str, set[int]]
    """The failure's frames: in each file, the two nearest to the fault."""
    names: frozenset[str] = frozenset()
    """Words of a test or a failure. Most are beside the point, so only their definitions count."""

    @classmethod
    def on(cls, wording: str, failure: str = "", tests: str = "") -> "Focus":
        terms = {word: 1 for word in _WORD.findall(wording) if not _COMMON.fullmatch(word)}
        terms |= dict.fromkeys(_code_words(wording), 3)
        causes = [line for line in failure.split("\n") if line[:1].strip() and not _FRAME.search(line)]
        names = _code_words("\n".join(causes)) + _USED.findall(tests)
        return cls(terms, _nearest_frames(failure), frozenset(names))


def _nearest_frames(failure: str) -> dict[str, set[int]]:
    frames = defaultdict(list)
    for path, line in _FRAME.findall(failure):
        frames[path.strip().removeprefix("./")].append(int(line[:9]))
    nearest = {}
    for path, numbers in frames.items():
        if language_of(path).innermost_frame_last:
            nearest[path] = set(numbers[-2:])
        else:
            nearest[path] = set(numbers[:2])
    return nearest


def _code_words(text: str) -> list[str]:
    words = []
    for code in _CODE_WORD.findall(text):
        words += re.findall(r"[^\W\d]\w*", code)
    return words


def ranked(tree: Tree, paths: Iterable[str], focus: Focus, imported: Set[str]) -> list[tuple[str, float]]:
    """Those that score, best first. A rare word counts for more than a common one.

    `imported` are the files that the goal's tests import.
    """
    terms = tuple(sorted(focus.terms, key=lambda term: (-focus.terms[term], term))[:40])
    origin = tree.at(tree.origin)
    scores: defaultdict[str, float] = defaultdict(float)
    names = tuple(sorted(focus.names, key=lambda name: (-len(name), name))[:40])
    for (term, defines), holders in _holders(origin, terms, names).items():
        weight = focus.terms.get(term, 2) * (4 if defines else 1) / math.sqrt(len(holders))
        for path in holders:
            scores[path] += weight
    for term, weight in focus.terms.items():
        for path in _by_stem(origin).get(term.lower(), ()):
            scores[path] += 4 * weight
    for path in (*focus.lines, *imported):
        scores[path] += 20 if path in focus.lines else 4
    best_first = sorted(scores.keys() & paths, key=lambda path: (-scores[path], path))
    return [(path, scores[path]) for path in best_first]


@lru_cache(maxsize=2)
def _by_stem(origin: Tree) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in origin.paths:
        found[path.rpartition("/")[2].partition(".")[0].lower()].append(path)
    return found


@lru_cache(maxsize=8)
def _holders(tree: Tree, terms: tuple[str, ...], names: tuple[str, ...]) -> dict[tuple[str, bool], set[str]]:
    """The files that hold each word, keyed by the word and by whether they define it there."""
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
    parts = language_of(path).parts(text)
    words = {part: set(_WORD.findall("\n".join(lines[part.first - 1 : part.last]))) for part in parts}
    spread: Counter[str] = Counter()
    for held in words.values():
        spread.update(held & focus.terms.keys())

    scores: dict[Part, float] = {}
    for part in parts:
        score: float = STRONG * _weight(part.name, focus)
        if any(part.first <= line <= part.last for line in focus.lines.get(path, ())):
            score += 4 * STRONG
        mentions = sum(focus.terms[word] / spread[word] for word in words[part] & spread.keys())
        if part.name:
            score += min(mentions, STRONG - 2)
        else:  # A paragraph has no name to go by.
            score += 4 * mentions
        scores[part] = score
    _raise_named_classes(scores, parts, lines, focus)
    _raise_used_parts(scores, words)
    return sorted(scores.items(), key=lambda pair: -pair[1])


def _weight(name: str, focus: Focus) -> int:
    if name == "import":
        return 0
    return max(focus.terms.get(name, 0), int(name in focus.names))


def _raise_named_classes(
    scores: dict[Part, float], parts: Sequence[Part], lines: list[str], focus: Focus
) -> None:
    classes = defaultdict(list)
    for part in parts:
        if part.header:
            classes[part.header].append(part)
    for header, members in classes.items():
        declared = re.search(r"class (\w+)", lines[header - 1])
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
    for part, held in words.items():
        names = held - {"import", "from"} if part.name == "import" else {part.name}
        if scores[part] < STRONG and names & used:
            scores[part] = STRONG - 1


def is_named(path: str, text: str, focus: Focus) -> bool:
    """Whether the goal or the failure names this file, or something in it."""
    if PurePosixPath(path).stem in focus.terms:
        return True
    return any(score >= STRONG for _, score in scored(path, text, focus))
