"""What a goal permits and asks for besides its checks. Every rule reads this, and none reads the goal's words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Literal

from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.source.scope import matches

LINES = ":*"
"""After a path in `may_remove`: any lines that have no name of their own."""
SPEEDUP = "speedup"
_KINDS = ("test", "changelog", "docs", "docstring", SPEEDUP)
"""The entries of `deliver` that are no paths."""


class Form(StrEnum):
    """A change of form, which is undone or refused unless `allow` has it."""

    LINE_ENDS = "line_ends"
    FILE_MODE = "file_mode"
    INDENTATION = "indentation"
    TO_ASYNC = "to_async"
    TO_SYNC = "to_sync"


ALLOW_KINDS = tuple(kind.value for kind in (*ConcernKind, *Form))


@dataclass(frozen=True)
class Intent:
    may_remove: tuple[str, ...] = ()
    """Each is `NAME`, `PATH`, `PATH::NAME` or `PATH:*`. Both parts may be globs."""
    leave: tuple[str, ...] = ()
    deliver: tuple[str, ...] = ()
    """Each is `test`, `changelog`, `docs`, `docstring`, `speedup`, `test:NAME`, `NAME()` or a path."""
    allow: tuple[str, ...] = ()
    """Each is `KIND`, `KIND:PATH` or `hard_coded:VALUE`."""
    behaviour: Literal["same", "changes"] = "changes"

    def file_may_go(self, path: str) -> bool:
        """With all that it holds."""
        return matches(self.may_remove, path)

    def lines_may_go(self, path: str) -> bool:
        files = [entry.removesuffix(LINES) for entry in self.may_remove if entry.endswith(LINES)]
        return matches(files, path) or self.file_may_go(path)

    def removable_names(self, path: str) -> list[str]:
        names = []
        for entry in self.may_remove:
            file, separator, name = entry.partition("::")
            if not separator:
                names.append(entry)
            elif matches((file,), path):
                names.append(name)
        return names

    def is_named_in(self, line: str, path: str) -> bool:
        """Whether this line of the file holds a name that may go."""
        names = map(re.escape, self.removable_names(path))
        return any(re.search(rf"(?<!\w){name}(?!\w)", line, re.I) for name in names)

    def allows(self, kind: ConcernKind | Form, path: str | None) -> bool:
        if kind in self.allow:
            return True
        return path is not None and matches(self.allowed(kind), path)

    def allowed(self, kind: ConcernKind | Form) -> list[str]:
        """The paths or values for which this kind is allowed."""
        return _after(f"{kind}:", self.allow)

    def unaccepted(self, concerns: Iterable[Concern]) -> list[Concern]:
        return [concern for concern in concerns if not self.allows(concern.kind, concern.path)]

    @property
    def asks_for_speed(self) -> bool:
        return SPEEDUP in self.deliver

    @property
    def new_functions(self) -> list[str]:
        return [entry.removesuffix("()") for entry in self.deliver if entry.endswith("()")]

    @property
    def names_to_test(self) -> list[str]:
        return _after("test:", self.deliver)

    @property
    def paths_to_change(self) -> list[str]:
        paths = []
        for entry in self.deliver:
            is_kind = entry in _KINDS or entry.startswith("test:")
            if not is_kind and not entry.endswith("()"):
                paths.append(entry)
        return paths


INTENT_KEYS = tuple(field.name for field in fields(Intent))


def _after(prefix: str, entries: tuple[str, ...]) -> list[str]:
    return [entry.removeprefix(prefix) for entry in entries if entry.startswith(prefix)]
