"""What a change does, in a few words, from the definitions that it touches."""

from collections.abc import Iterator
from dataclasses import dataclass

from hornet_pipeline.display import listed
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.kinds import is_prose, is_test
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class ChangeSummary:
    paths: list[str]
    """The code, if any has changed. Else the tests, or else the rest."""
    added: list[str]
    changed: list[str]
    removed: list[str]

    @classmethod
    def of(cls, before: Tree, after: Tree) -> "ChangeSummary":
        every = list(after.changed_from(before))
        code = [path for path in every if is_code(path) and not is_test(path)]
        paths = (
            code or list(filter(is_test, every)) or [path for path in every if not is_prose(path)] or every
        )
        added: list[str] = []
        changed: list[str] = []
        removed: list[str] = []
        for path in paths[:20]:
            old, new = _definitions(before, path), _definitions(after, path)
            added += _outermost([name for name in new if name not in old])
            removed += _outermost([name for name in old if name not in new])
            differing = [name for name in old | new if old.get(name) != new.get(name)]
            owners = {name.rpartition(".")[0] for name in differing}
            changed += [name for name in differing if name in old and name in new and name not in owners]
        if changed:  # a new helper is a means to that
            added = [name for name in added if not name.rpartition(".")[2].startswith("_")]
        if not (added or changed or removed):
            added = [_file_name(path) for path in paths if not before.entry(path)]
            removed = [_file_name(path) for path in paths if not after.entry(path)]
        return cls(paths, added, changed, removed)

    def phrases(self, verb_for_changes: str) -> Iterator[str]:
        """The fullest first."""
        files = [_file_name(path) for path in self.paths]
        verb, names, preposition = verb_for_changes, self.changed, "in"
        if self.added and not (self.changed and verb_for_changes != "Update"):
            verb, names, preposition = "Add", self.added, "to"
        elif self.removed and not self.changed:
            verb, names, preposition = "Remove", self.removed, "from"
        if names and len(files) == 1 and names != files:
            yield f"{verb} {_first_few(names)} {preposition} {files[0]}"
        if names:
            yield f"{verb} {_first_few(names)}"
            yield f"{verb} {_first_few(names, most=1)}"
        yield f"{verb_for_changes} {_first_few(files)}"
        yield f"{verb_for_changes} {_first_few(files, most=1)}"


def _definitions(tree: Tree, path: str) -> dict[str, str]:
    items = language_of(path).contents(path, tree.text(path) or "")
    return {item.full_name: item.text for item in items if item.is_definition}


def _outermost(names: list[str]) -> list[str]:
    return [name for name in names if name.rpartition(".")[0] not in names]


def _file_name(path: str) -> str:
    name = path.rpartition("/")[2]
    return path if name.startswith(("__init__.", "index.", "mod.")) else name


def _first_few(names: list[str], most: int = 3) -> str:
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most} more"
    return listed(names)
