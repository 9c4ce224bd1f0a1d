"""Slips that show without running the code. Only those count that the old code did not have."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from hornet_pipeline.checks.concerns.change import Change, PassedChange
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.display import some
from hornet_pipeline.languages.losses import FileChange
from hornet_pipeline.languages.slips import PRINT, Annotation, Slips
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.text import split_lines

_PROGRAM = re.compile(r"\A#!|__main__|require\.main|\b(argv|argparse|click|typer)\b|\b(def|function) main\(")
_READS_OUTPUT = re.compile(r"stdout|capsys|capfd|console|builtins\.print")


@dataclass(frozen=True)
class _File:
    whole: FileChange
    read: FileChange
    """Of a large file, only the surroundings of the change."""

    @property
    def path(self) -> str:
        return self.whole.path

    @property
    def old(self) -> Slips:
        return _slips(self.path, self.read.old)

    @property
    def new(self) -> Slips:
        return _slips(self.path, self.read.new)

    def is_in_the_rest(self, word: str) -> bool:
        """Whether the part that was not read mentions it, and so may define it."""
        pattern = re.compile(rf"{re.escape(word)}\b")
        return len(pattern.findall(self.whole.new)) > len(pattern.findall(self.read.new))

    def quote(self, line: int) -> str:
        return f"`{''.join(split_lines(self.read.new)[line - 1 : line]).strip()[:120]}`"


def undefined_names(change: Change) -> Iterator[Concern]:
    files = _files(change)
    for file in files:
        slips = [slip for slip in file.new.undefined_names() if not file.is_in_the_rest(slip.subject)]
        if not slips:
            continue
        # A name that the old code used so may come from elsewhere, as gettext's `_` does.
        known = {slip.subject for each in files for slip in each.old.undefined_names()}
        if names := list(dict.fromkeys(f"`{slip.subject}`" for slip in slips if slip.subject not in known)):
            text = f"{file.path} uses a name that is not defined there: {some(names)}. Import, define or correct it."
            yield Concern(ConcernKind.UNDEFINED_NAME, text, file.path)


def unreachable_code(change: Change) -> Iterator[Concern]:
    files = _files(change)
    after = [(file, slip) for file in files for slip in file.new.unreachable()]
    before = [slip.subject for file in files for slip in file.old.unreachable()] if after else []
    if len(after) <= len(before):  # it was only moved or edited
        return
    for file, slip in [each for each in after if each[1].subject not in before][:3] or after[-1:]:
        text = f"{file.path} has code that can never run: {file.quote(slip.line)}. Remove it, or let it be reached."
        yield Concern(ConcernKind.UNREACHABLE_CODE, text, file.path)


def debug_prints(change: Change) -> Iterator[Concern]:
    files = _files(change)
    for file in files:
        for slip in file.new.debugging():
            if slip.subject == PRINT and (_may_print(file) or _checks_read_output(change)):
                continue
            if not any(file.quote(slip.line)[1:-1] in each.whole.old for each in files):
                text = (
                    f"{file.path} has a new {file.quote(slip.line)}. Remove it, unless the goal asks for it."
                )
                yield Concern(ConcernKind.DEBUG_PRINT, text, file.path)
                break


def any_types(change: Change) -> Iterator[Concern]:
    """Some values can be anything. It is a slip where `Any` replaces a type, or is most of what is added."""
    files = _files(change)
    if not any("any" in file.read.new.lower() for file in files):
        return
    left = Counter((each.name, each.type) for file in files for each in file.old.annotations())
    added: list[tuple[_File, Annotation]] = []
    for file in files:
        for annotation in file.new.annotations():
            left[annotation.name, annotation.type] -= 1
            if left[annotation.name, annotation.type] < 0:
                added.append((file, annotation))
    loose = [(file, annotation) for file, annotation in added if annotation.is_any]
    retyped = {name for name, _ in +left if name}
    replaces_a_type = any(annotation.name in retyped for _, annotation in loose)
    if 2 * len(loose) > len(added) and (len(loose) > 1 or replaces_a_type):
        file, first = loose[0]
        text = (
            f"{len(loose)} of the {len(added)} new types are `{first.type}`, which checks nothing, "
            f"as in {file.quote(first.line)} in {file.path}. Write the real types."
        )
        yield Concern(ConcernKind.ANY_TYPE, text, file.path)


@lru_cache(maxsize=16)
def _slips(path: str, text: str) -> Slips:
    return language_of(path).slips(text)


def _files(change: Change) -> list[_File]:
    """Tests are judged by running them, and their data may be wrong on purpose."""
    files = []
    for text in change.texts:
        if is_code(text.path) and not is_test(text.path):
            files.append(_File(text, text if _loses_a_name(text) else text.narrowed))
    return [file for file in files if file.old.parses]  # otherwise nothing tells which slips are new


def _loses_a_name(text: FileChange) -> bool:
    """Any part of a large file may still use it."""
    short = text.narrowed
    if short is text:
        return False
    return bool({item.name for item in short.old_items} - {item.name for item in short.new_items})


def _may_print(file: _File) -> bool:
    """It prints already, or is a program."""
    if any(slip.subject == PRINT for slip in file.old.debugging()):
        return True
    if file.is_in_the_rest("print") or file.is_in_the_rest("console.log"):
        return True
    if _PROGRAM.search(file.whole.new) or _PROGRAM.search(file.path):
        return True
    if file.whole.old:
        return False
    # A new file that prints as it is loaded is a script.
    definitions = file.whole.language.definitions(file.whole.new)
    lines = [slip.line for slip in file.new.debugging()]
    return any(not any(each.first <= line <= each.last for each in definitions) for line in lines)


def _checks_read_output(change: Change) -> bool:
    """Whether one that failed before may need what is printed."""
    if not isinstance(change, PassedChange):
        return False
    acceptance = change.criteria.acceptance
    for check in acceptance.checks:
        if check.id not in acceptance.failed_before or check.kind not in ("run", "test"):
            continue
        if check.contains or re.search(r"(?<!\|)\|(?!\|)|>(?!&)|\$\(", check.target):
            return True
    tests = [text.new for text in change.texts if is_test(text.path)]
    for finding in acceptance.before:
        tests += [change.after.text(file_of(test)) or "" for test in finding.unpassed]
        tests.append("" if finding.passed else f"{finding.detail}\n{finding.output}")
    return any(map(_READS_OUTPUT.search, tests))
