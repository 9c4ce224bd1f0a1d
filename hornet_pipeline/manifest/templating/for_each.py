"""`for_each`: the values that a manifest has a run for, and the names of those runs."""

import copy
import hashlib
import itertools
import math
import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from hornet_pipeline.manifest import schema
from hornet_pipeline.manifest.fields import slashed
from hornet_pipeline.manifest.goal import Values
from hornet_pipeline.manifest.path_typos import SourceFiles
from hornet_pipeline.manifest.reader import COMMAND_KEYS, Document, Mapping, Where
from hornet_pipeline.manifest.templating.variables import is_template
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_plain, matches

MAX_RUNS = 10_000
_NAME_CHARS = 80
_VALUE_CHARS = 1000
_PATH_KEYS = ("files", "reads", "include")


@dataclass(frozen=True)
class Command:
    """Each line that it prints is a value."""

    line: str


class NoValues(Exception):
    """A command gave no usable values. The message goes on from its variable's name."""


Choice = str | list[str] | Command
"""A text is a glob."""
Choices = dict[str, Choice]


def declared(document: Document) -> Choices:
    """Empty for a manifest of one run."""
    if not isinstance(document.data, dict):
        return {}
    given = document.data.get("for_each")
    if given is None:
        return {}
    if not isinstance(given, dict) or not given:
        document.note(("for_each",), 'takes a name and a glob or a list, as in: {module: "src/*.py"}')
        document.raise_mistakes()
    choices: Choices = {}
    for name, choice in given.items():
        mistake = _mistake_in(name, choice, document.data.get("vars"))
        if mistake:
            document.note(("for_each", name), mistake)
        elif isinstance(choice, str):
            choices[name] = _glob(choice)
        elif isinstance(choice, dict):
            choices[name] = Command(choice["run"].strip())
        else:
            choices[name] = choice
    document.raise_mistakes()
    return choices


def _mistake_in(name: str, choice: Any, variables: object) -> str | None:
    if not name.isidentifier():
        return "cannot name a variable. Use letters, digits and _"
    if isinstance(variables, dict) and name in variables:
        return "is in vars too. Remove one"
    if isinstance(choice, dict):
        line = choice.get("run")
        if len(choice) == 1 and isinstance(line, str) and line.strip() and "\0" not in line:
            return None
        return 'needs a glob, a list, or one command, as in: {run: "grep -rl TODO src"}'
    items = choice if isinstance(choice, list) else [choice]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        return "needs a glob, or a list of one or more texts"
    if isinstance(choice, str) and not is_plain(_glob(choice).removesuffix("/")):
        return "must be a glob inside the source folder, relative to it"
    return None


def _glob(written: str) -> str:
    return written.strip().replace("\\", "/").removeprefix("./")


def commands_in(choices: Choices) -> list[str]:
    """The variables whose values a command prints."""
    return [name for name, choice in choices.items() if isinstance(choice, Command)]


def allows(choice: Choice, value: str) -> bool:
    if isinstance(choice, Command):
        return True  # a value leaves the output once its goal is applied, and its run stays good
    if isinstance(choice, list):
        return value in choice
    pattern = choice.removesuffix("/")
    # As in a shell, and unlike `files`, a folder that matches does not stand for what is in it.
    return matches([pattern], value) and ("**" in pattern or value.count("/") == pattern.count("/"))


def combinations(
    document: Document,
    choices: Choices,
    source: Callable[[], Path],
    own: Path,
    run: Callable[[str], list[str]],
) -> list[Values]:
    """In a stable order. A glob sees the files that a snapshot would hold, less the manifest itself.

    `run` gives the lines that a command prints.
    """
    columns = []
    for name, choice in choices.items():
        if isinstance(choice, Command):
            found = _printed(document, name, choice, run)
        elif isinstance(choice, list):
            found = list(dict.fromkeys(choice))
        else:
            found = _found(source(), choice, own)
        if not found and isinstance(choice, str):
            document.note(
                ("for_each", name),
                f"matches nothing in {source()}: {choice}. Ignored files do not count, "
                "** crosses folders, and a glob for folders ends in /",
            )
        columns.append([(name, value) for value in found])
    count = math.prod(map(len, columns))
    if count > MAX_RUNS:
        document.note(("for_each",), f"makes {count} runs, and the most is {MAX_RUNS}. Narrow it")
    document.raise_mistakes()
    return list(itertools.product(*columns))


def _printed(document: Document, name: str, command: Command, run: Callable[[str], list[str]]) -> list[str]:
    try:
        lines = run(command.line)
    except NoValues as cause:
        document.note(("for_each", name), str(cause))
        return []
    for line in lines:
        if len(line) > _VALUE_CHARS or re.search(r"[\x00-\x08\x0a-\x1f\x7f]", line):
            document.note(
                ("for_each", name),
                f"got a line that is too long or has control characters: {line[:80]!r}. "
                "Print one value on each line, without colours",
            )
            return []
    return list(dict.fromkeys(line.removeprefix("./") or "." for line in lines))


def _found(source: Path, pattern: str, own: Path) -> list[str]:
    files = snapshot.listing(source)
    if pattern.endswith("/"):
        folders: set[str] = set()
        for file in files:
            folders.update(map(str, PurePosixPath(file).parents[:-1]))
        return sorted(folder for folder in folders if allows(pattern, folder))
    found = []
    for file in files:
        if allows(pattern, file) and source / file != own and snapshot.is_ordinary(source, file):
            found.append(file)
    return sorted(found)


def require_quoting(document: Document, choices: Choices, values: Values) -> None:
    """A file's name or a printed line comes from the project, and must not become part of a command's syntax."""
    for name, value in values:
        if isinstance(choices[name], list) or re.fullmatch(r"\w[\w@%+=:,./-]*|\.[\w./-]+", value):
            continue
        for where, line in _texts_under(document.data, COMMAND_KEYS):
            if _uses_unquoted(line, name):
                document.note(where, f"would put {value!r} into a command. Write {{{{ {name} | quote }}}}")
    document.raise_mistakes()


def _uses_unquoted(line: str, name: str) -> bool:
    for expression in re.findall(r"\{\{(.*?)\}\}", line, re.S):
        if mentions(expression, name) and not re.search(r"\|\s*quote\W*$", expression):
            return True
    return False


def _texts_under(value: Any, keys: Collection[str], where: Where = ()) -> Iterator[tuple[Where, str]]:
    """Each text that a manifest has under one of these keys, with its place."""
    if where in (("vars",), ("for_each",)):
        return
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _texts_under(item, keys, (*where, key))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _texts_under(item, keys, (*where, index))
    elif isinstance(value, str) and any(key in where for key in keys):
        yield where, value


def mentions(template: str, name: str) -> bool:
    return bool(re.search(rf"\b{name}\b", template))


def without_variables(document: Document, choices: Choices, keys: Collection[str]) -> None:
    """Cuts a manifest down to these keys, and to what is the same there for all its runs."""

    def is_shared(value: Any) -> bool:
        return not (is_template(value) and any(mentions(value, name) for name in choices))

    kept = Mapping()
    kept.lines = document.data.lines
    for key, value in document.data.items():
        if key not in keys or not is_shared(value):
            continue
        kept[key] = copy.copy(value)
        if isinstance(value, list):
            kept[key][:] = filter(is_shared, value)
        elif isinstance(value, dict):
            for name in value:
                if not is_shared(value[name]):
                    del kept[key][name]
    document.data = kept


def run_name(base: str, values: Values) -> str:
    """It depends on no other match. A hash is added where two values could be spelt alike."""
    texts = [value for _, value in values]
    name = f"{base}-{'+'.join(texts)}"
    is_faithful = all(re.fullmatch(r"[a-z0-9_./]+", text) for text in texts)
    if is_faithful:
        return usable(name)
    return _hashed(name, texts)


def usable(name: str) -> str:
    spelt = schema.as_name(name).replace("/", "-")
    if re.fullmatch(schema.NAME, spelt):
        return str(spelt)
    return _hashed(name, [name])


def _hashed(name: str, texts: list[str]) -> str:
    digest = hashlib.sha256(ascii([schema.as_name(text) for text in texts]).encode()).hexdigest()[:6]
    spelt = "-".join(re.findall(r"\w[\w.]*", schema.as_name(name)))
    room = _NAME_CHARS - 7
    if len(spelt) > room:
        spelt = f"{spelt[:20]}-{spelt[21 - room :]}"
    return f"{spelt or 'goal'}-{digest}"


class PathGuard:
    """For the entries of `files`, `reads` and `include` that are made from such values."""

    def __init__(self, written: Document, names: Collection[str], source: Callable[[], Path]) -> None:
        self._find_source = source
        self._literal: set[str] = set()
        self._wildcards: dict[int, int] = {}
        """For each line with such an entry, how many the manifest itself puts there."""
        for where, text in _texts_under(written.data, _PATH_KEYS):
            if is_template(text) and any(mentions(text, name) for name in names):
                own = _wildcards_in(re.sub(r"\{[{%].*?[}%]\}", "", text, flags=re.S))
                line = written.line(where)
                self._wildcards[line] = max(own, self._wildcards.get(line, 0))
            else:
                self._literal.add(text)

    def check(self, rendered: Document) -> None:
        for where, entry in _texts_under(rendered.data, _PATH_KEYS):
            wildcards = self._wildcards.get(rendered.line(where))
            if wildcards is None or entry in self._literal:
                continue
            if problem := self._problem(entry, wildcards):
                rendered.note(
                    where, f"would be {entry!r}, which {problem}. Make for_each's command leave it out"
                )
        rendered.raise_mistakes()

    def _problem(self, entry: str, own_wildcards: int) -> str | None:
        path = slashed(entry)
        file = self._source / path
        if not is_plain(path) or not Path(os.path.realpath(file)).is_relative_to(self._source):
            return "is no path inside the source folder"
        if not os.path.lexists(file):
            return "is a glob, and no file's name" if _wildcards_in(path) > own_wildcards else None
        if path not in self._listed or not (file.is_dir() or snapshot.is_ordinary(self._source, path)):
            return "is ignored, secret, large or a link"
        return None

    @cached_property
    def _source(self) -> Path:
        return self._find_source().resolve()

    @cached_property
    def _listed(self) -> set[str]:
        return SourceFiles(self._source).paths


def _wildcards_in(text: str) -> int:
    return len(re.findall(r"[*?\[]", text))
