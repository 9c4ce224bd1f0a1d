"""`for_each`: the values that a manifest has a run for, and the names of those runs."""

import hashlib
import itertools
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from hornet_pipeline.manifest import schema
from hornet_pipeline.manifest.goal import Values
from hornet_pipeline.manifest.reader import Document, Where
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_plain, matches

MAX_RUNS = 10_000
Choices = dict[str, str | list[str]]
"""For each variable, a glob or a list."""
_NAME_CHARS = 80
_COMMANDS = ("run", "suite", "setup")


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
        else:
            choices[name] = choice
    document.raise_mistakes()
    return choices


def _mistake_in(name: str, choice: Any, variables: object) -> str | None:
    if not name.isidentifier():
        return "cannot name a variable. Use letters, digits and _"
    if isinstance(variables, dict) and name in variables:
        return "is in vars too. Remove one"
    items = choice if isinstance(choice, list) else [choice]
    if not items or not all(isinstance(item, str) and item.strip() for item in items):
        return "needs a glob, or a list of one or more texts"
    if isinstance(choice, str) and not is_plain(_glob(choice).removesuffix("/")):
        return "must be a glob inside the source folder, relative to it"
    return None


def _glob(written: str) -> str:
    return written.strip().replace("\\", "/").removeprefix("./")


def allows(choice: str | list[str], value: str) -> bool:
    if isinstance(choice, list):
        return value in choice
    pattern = choice.removesuffix("/")
    # As in a shell, and unlike `files`, a folder that matches does not stand for what is in it.
    return matches([pattern], value) and ("**" in pattern or value.count("/") == pattern.count("/"))


def combinations(document: Document, choices: Choices, source: Callable[[], Path], own: Path) -> list[Values]:
    """In a stable order. A glob sees the files that a snapshot would hold, less the manifest itself."""
    columns = []
    for name, choice in choices.items():
        found = list(dict.fromkeys(choice)) if isinstance(choice, list) else _found(source(), choice, own)
        if not found:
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
    """A file's name comes from the project, and must not become part of a command's syntax."""
    for name, value in values:
        if isinstance(choices[name], list) or re.fullmatch(r"\w[\w@%+=:,./-]*|\.[\w./-]+", value):
            continue
        for where, line in _commands(document.data, ()):
            if _uses_unquoted(line, name):
                document.note(where, f"would put {value!r} into a command. Write {{{{ {name} | quote }}}}")
    document.raise_mistakes()


def _uses_unquoted(line: str, name: str) -> bool:
    for expression in re.findall(r"\{\{(.*?)\}\}", line, re.S):
        if mentions(expression, name) and not re.search(r"\|\s*quote\W*$", expression):
            return True
    return False


def _commands(value: Any, where: Where) -> Iterator[tuple[Where, str]]:
    """Each shell command in a manifest, with its place."""
    is_variable = where[:1] in (("vars",), ("for_each",))
    if isinstance(value, dict) and not is_variable:
        for key, item in value.items():
            yield from _commands(item, (*where, key))
    elif isinstance(value, list) and not is_variable:
        for index, item in enumerate(value):
            yield from _commands(item, (*where, index))
    elif isinstance(value, str) and any(key in where for key in _COMMANDS):
        yield where, value


def mentions(template: str, name: str) -> bool:
    return bool(re.search(rf"\b{name}\b", template))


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
