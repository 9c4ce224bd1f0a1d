"""How a repository words its commits' subjects, as its recent ones show."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["fix", "feature", "test", "docs", "refactor", "speed", "build"]
_TAGS: dict[Kind, tuple[str, ...]] = {
    "fix": ("fix", "bug", "bugfix"),
    "feature": ("feat", "enh", "feature"),
    "test": ("test", "tst", "tests"),
    "docs": ("docs", "doc"),
    "refactor": ("refactor", "ref", "maint", "mnt", "cln"),
    "speed": ("perf",),
    "build": ("build", "bld", "deps", "chore"),
}
"""The first of each is that of Conventional Commits."""
_ALL_TAGS = {"ci", "style", "revert", "sty", "rel", *(tag for tags in _TAGS.values() for tag in tags)}
_PREFIX = re.compile(r"(?:\[(?P<bracketed>[\w./ -]+)\]|(?P<tag>[\w./-]+)(?:\((?P<scope>[^)]+)\))?!?:) +")
_TICKET = re.compile(r"[A-Za-z]*-?\d+")
_IRREGULAR = {
    "make": "made",
    "write": "wrote",
    "build": "built",
    "keep": "kept",
    "speed": "sped",
    "give": "gave",
}
_IRREGULAR |= {verb: verb for verb in ("set", "let", "put", "read", "split")}
_IRREGULAR |= {
    verb: f"{verb}{verb[-1]}ed" for verb in ("drop", "stop", "strip", "skip", "wrap", "log", "pin")
}


@dataclass(frozen=True)
class _Subject:
    tag: str
    scope: str
    is_bracketed: bool
    text: str

    @classmethod
    def of(cls, line: str) -> "_Subject":
        found = _PREFIX.match(line)
        if not found:
            return cls("", "", False, line)
        tag = found["tag"] or found["bracketed"]
        tag = "" if _TICKET.fullmatch(tag) else tag  # no ticket's number can be made up
        return cls(tag, found["scope"] or "", bool(found["bracketed"]), line[found.end() :] or line)


class Convention:
    """A habit counts if over half of the subjects have it."""

    def __init__(self, subjects: Sequence[str], subjects_of: Callable[[str], Sequence[str]]) -> None:
        """`subjects_of` gives those of the commits that changed a file."""
        self._subjects = [_Subject.of(line) for line in subjects if line]
        self._subjects_of = subjects_of

    @property
    def verbs(self) -> set[str]:
        """The first words of at least two."""
        counts = Counter(subject.text.split()[0].lower() for subject in self._subjects)
        return {word for word, times in counts.items() if times > 1 and word.isalpha()}

    def word(self, text: str, kind: Kind, path: str) -> str:
        """`text` starts with a verb in the imperative. `path` is the file that the change is mostly about."""
        verb, space, rest = text.removesuffix(".").partition(" ")
        prefix = self.prefix(kind, path)
        if verb.lower() == "fix" and prefix.lower().startswith(("fix", "[fix")):  # not "fix: fix"
            verb = "correct"
        if self._is_usual(lambda subject: subject.text.split()[0].endswith("ed")):
            verb = _past(verb.lower())
        is_lower = self._is_usual(lambda subject: subject.text[0].islower())
        verb = (verb[:1].lower() if is_lower else verb[:1].upper()) + verb[1:]
        stop = "." if self._is_usual(lambda subject: subject.text.endswith(".")) else ""
        return f"{prefix}{verb}{space}{rest}{stop}"

    def _is_usual(self, holds: Callable[[_Subject], object]) -> bool:
        return 2 * sum(bool(holds(subject)) for subject in self._subjects) > len(self._subjects)

    def prefix(self, kind: Kind, path: str) -> str:
        if not self._is_usual(lambda subject: subject.tag):
            return ""
        of_the_file = [_Subject.of(line) for line in self._subjects_of(path) if line]
        if self._is_usual(lambda subject: subject.tag.lower() in _ALL_TAGS):
            tag = _commonest([each.tag for each in self._subjects if each.tag.lower() in _TAGS[kind]])
            if not tag:
                is_upper = self._is_usual(lambda subject: subject.tag.isupper())
                tag = _TAGS[kind][0].upper() if is_upper else _TAGS[kind][0]
            scope = _commonest([each.scope for each in of_the_file])
            if scope and self._is_usual(lambda subject: subject.scope):
                tag = f"{tag}({scope})"
        else:  # it names a part of the project
            tag = _commonest([each.tag for each in of_the_file]) or _part_of(path)
        return f"[{tag}] " if self._is_usual(lambda subject: subject.is_bracketed) else f"{tag}: "


def has_prefix(subject: str) -> bool:
    return bool(_PREFIX.match(subject))


def _commonest(words: list[str]) -> str:
    return next((word for word, _ in Counter(words).most_common() if word), "")


def _part_of(path: str) -> str:
    *folders, file = path.split("/")
    stem = file.lstrip(".").partition(".")[0]
    return (folders[-1] if folders and stem in ("__init__", "index", "mod") else stem)[:24]


def _past(verb: str) -> str:
    if verb in _IRREGULAR or verb.endswith("ed") or not verb.isascii():
        return _IRREGULAR.get(verb, verb)
    return re.sub(r"(?<![aeiou])y$", "i", verb).removesuffix("e") + "ed"
