"""Values that a command printed. They come from the project, so they may name only what a glob could."""

import os
import posixpath
import re
from collections.abc import Callable, Collection
from functools import cached_property
from pathlib import Path

from hornet_pipeline.manifest.misses import SourceFiles
from hornet_pipeline.manifest.reader import Document
from hornet_pipeline.manifest.templating.each import mentions, texts_under
from hornet_pipeline.manifest.templating.variables import is_template
from hornet_pipeline.source import snapshot
from hornet_pipeline.source.scope import is_plain

_PATH_KEYS = ("files", "reads", "include")


class PathGuard:
    """For the entries of `files`, `reads` and `include` that are made from such values."""

    def __init__(self, written: Document, names: Collection[str], source: Callable[[], Path]) -> None:
        self._find_source = source
        self._literal: set[str] = set()
        self._wildcards: dict[int, int] = {}
        """For each line with such an entry, how many the manifest itself puts there."""
        for where, text in texts_under(written.data, _PATH_KEYS):
            if is_template(text) and any(mentions(text, name) for name in names):
                own = _wildcards_in(re.sub(r"\{[{%].*?[}%]\}", "", text, flags=re.S))
                line = written.line(where)
                self._wildcards[line] = max(own, self._wildcards.get(line, 0))
            else:
                self._literal.add(text)

    def check(self, rendered: Document) -> None:
        for where, entry in texts_under(rendered.data, _PATH_KEYS):
            wildcards = self._wildcards.get(rendered.line(where))
            if wildcards is None or entry in self._literal:
                continue
            if problem := self._problem(entry, wildcards):
                rendered.note(
                    where, f"would be {entry!r}, which {problem}. Make for_each's command leave it out"
                )
        rendered.raise_mistakes()

    def _problem(self, entry: str, own_wildcards: int) -> str | None:
        path = posixpath.normpath(entry.strip().replace("\\", "/"))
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
