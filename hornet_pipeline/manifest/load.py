"""From a manifest file to a Goal, listing every mistake at once."""

import os
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import defaults, reader, schema
from hornet_pipeline.manifest.fields import Fields, run_name, slashed
from hornet_pipeline.manifest.goal import Goal, Values
from hornet_pipeline.manifest.reader import Document
from hornet_pipeline.manifest.schema import validate
from hornet_pipeline.manifest.templating import for_each
from hornet_pipeline.manifest.templating.for_each import PathGuard
from hornet_pipeline.manifest.templating.variables import is_template, substitute
from hornet_pipeline.source.snapshot import work_tree

RunCommand = Callable[[Goal, str], list[str]]
"""Gives the lines that a `for_each` command prints, in that goal's worker."""
INHERITED = ("source", "suite", "python", "setup", "include", "worker", "env", "format", "services")
_SURROUNDINGS = (*INHERITED, "name", "parent", "vars", "limits")
MAX_CHAIN = 100
Written = tuple[Goal, Collection[str]]
"""A goal as its own file has it, and the keys that the file sets."""


def _follow(first: Written, root: Path, read: Callable[[Path, Values], Written]) -> list[Goal]:
    """The goal and its ancestors, nearest first, each with what it inherits, and under that the defaults."""
    line = [first]
    while parent := line[-1][0].parent:
        manifests = [goal.manifest for goal, _ in line]
        if parent in manifests:
            raise BadInput(
                f"The parents form a cycle: {' -> '.join([*manifests, parent])}. Remove a `parent`."
            )
        if len(line) == MAX_CHAIN:
            raise BadInput(f"{manifests[0]}: a chain holds {MAX_CHAIN} goals. Apply it, and start a new one.")
        line.append(read(Path(os.path.normpath(root / parent)), line[-1][0].parent_for))
    oldest, keys = line.pop()
    goals = [with_defaults(oldest, root, keys)]
    for goal, keys in reversed(line):
        for ancestor in goals:
            if ancestor.name.lower() == goal.name.lower():
                raise BadInput(
                    f"{goal.manifest} and its ancestor {ancestor.manifest} are both named {goal.name}. "
                    "Give the revision another `name`."
                )
        goals.insert(0, with_defaults(_inherit(goal, keys, goals[0]), root, {*keys, *INHERITED}))
    return goals


def _inherit(goal: Goal, keys: Collection[str], parent: Goal) -> Goal:
    if "source" in keys and goal.source != parent.source:
        raise BadInput(
            f"{goal.manifest}: a revision has its parent's source, {parent.source}, not {goal.source}. "
            "Remove `source`."
        )
    unset = {key: getattr(parent, key) for key in INHERITED if key not in keys}
    return replace(goal, **unset, model=goal.model.over(parent.model))


def display(path: Path) -> str:
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


def load(path: Path, root: Path, text: str | None = None) -> Goal:
    """The manifest's first goal. `text` stands in for the file, so that it can be judged before it is saved.

    No command is run. Where `for_each` needs one, the goal has only what says where that would run.
    """
    document = _document(path, text)
    if for_each.commands_in(for_each.declared(document)):
        return _surroundings(path, root, document)
    return next(load_all(path, root, text))


def load_all(
    path: Path, root: Path, text: str | None = None, run: RunCommand | None = None
) -> Iterator[Goal]:
    """One goal, or with `for_each` one for each value."""
    document = _document(path, text)
    choices = for_each.declared(document)
    source = partial(_source_of, path, document)
    guard = PathGuard(document, for_each.commands_in(choices), source)

    def printed(line: str) -> list[str]:
        assert run, "only `load` does without a worker"
        return run(_surroundings(path, root, document), line)

    for values in for_each.combinations(document, choices, source, path, printed):
        yield _follow(_written(root, path, values, document, guard), root, partial(_written, root))[0]


def load_chain(path: Path, root: Path, values: Values = ()) -> list[Goal]:
    """The manifest's goal for these values, and its ancestors, nearest first."""
    return _follow(_written(root, path, values), root, partial(_written, root))


def _surroundings(path: Path, root: Path, document: Document) -> Goal:
    """The source, worker and environment that all the runs of a manifest share, as a goal with no files."""

    def shared(path: Path, document: Document) -> Written:
        choices = for_each.declared(document)
        if isinstance(document.data, dict):
            for_each.without_variables(document, choices, _SURROUNDINGS)
            document.data["goal"] = "List the values of for_each."
            if choices or "vars" in document.data:
                _render(document, {}, (), path.stem)
        return _validated(document, path, root, ())

    _source_of(path, document)
    first = shared(path, _copy(document))
    return _follow(first, root, lambda parent, _: shared(parent, _document(parent)))[0]


def with_defaults(goal: Goal, root: Path, keys: Collection[str] = ()) -> Goal:
    """The goal with what its source's `.hornet.yaml` gives. `keys` are those that it sets itself."""
    found = _defaults(goal, root)
    return found.under(goal, keys) if found else goal


def written_in(goal: Goal, root: Path, key: str, path: str) -> str:
    """Where the user will find one of the goal's paths, for an error about it."""
    try:
        found = _defaults(goal, root)
    except BadInput:  # a saved goal outlives the file that it came from
        found = None
    return (found and found.place_of(key, path)) or Path(goal.manifest).name


def _defaults(goal: Goal, root: Path) -> defaults.Defaults | None:
    source = Path(os.path.normpath(root / goal.source))
    path = source / defaults.FILE
    if os.path.lexists(path):
        name = display(path)
        return defaults.parse(reader.file_text(path, name), name, path)
    if os.path.lexists(source / defaults.MISSPELT):
        raise BadInput(f"{display(source / defaults.MISSPELT)} would not be read. Rename it {defaults.FILE}")
    return None


_parsed = lru_cache(maxsize=8)(reader.read)


def _document(path: Path, text: str | None = None) -> Document:
    name = display(path)
    if text is None:
        text = reader.file_text(path, name)
    return _copy(_parsed(text, name))


def _copy(document: Document) -> Document:
    return replace(document, mistakes=list(document.mistakes))


def _source_of(path: Path, document: Document) -> Path:
    """Where a glob is matched. It is needed before the manifest can be rendered, so it is no template."""
    for _ in range(MAX_CHAIN):
        data = document.data if isinstance(document.data, dict) else {}
        key = "source" if data.get("source") else "parent"
        given = data.get(key)
        if not isinstance(given, str):
            break
        if is_template(given):
            document.note((key,), "says where for_each looks, so it cannot be a template. Write it out")
            document.raise_mistakes()
        found = (path.parent / slashed(given)).resolve()
        if key == "source":
            if not found.is_dir():
                document.note((key,), f"is not a folder: {found}. Give one relative to this file")
                document.raise_mistakes()
            return found
        path, document = found, _document(found)
    return work_tree(path.parent) or path.parent


def _written(
    root: Path, path: Path, given: Values, parsed: Document | None = None, guard: PathGuard | None = None
) -> Written:
    document = _copy(parsed) if parsed else _document(path)
    choices = for_each.declared(document)
    values = _chosen_values(document, choices, given)
    if isinstance(document.data, dict) and (values or "vars" in document.data):
        _render(document, choices, values, path.stem)
    if guard:
        guard.check(document)
    return _validated(document, path, root, values)


def _validated(document: Document, path: Path, root: Path, values: Values) -> Written:
    data = validate(document, schema.MANIFEST, "goal: Fix the bug in app.py")
    return Fields(document, data).goal(path, root, values), data.keys()


def _chosen_values(document: Document, choices: for_each.Choices, given: Values) -> Values:
    """The given value of each `for_each` variable, which must be one that the manifest has a run for."""
    known = dict(given)
    for name, choice in choices.items():
        if name not in known:
            remedy = f"In its revision, add: parent_for: {{{name}: VALUE}}, or the same for_each"
            document.note(("for_each", name), f"makes several runs, and none is chosen. {remedy}")
        elif not for_each.allows(choice, known[name]):
            document.note(("for_each", name), f"has no run for {known[name]}")
    if choices:
        document.raise_mistakes()
    return tuple((name, known[name]) for name in choices)


def _render(document: Document, choices: for_each.Choices, values: Values, stem: str) -> None:
    """Fills in the document's templates, and names its run after the `for_each` values."""
    variables = document.data.get("vars") or {}
    written_name = document.data.get("name")
    if not isinstance(variables, dict):
        document.note(("vars",), "must be a mapping, written as `key: value`")
        document.raise_mistakes()
    for_each.require_quoting(document, choices, values)
    substitute(document, variables | dict(values))
    if not values:
        return
    base = document.data.get("name") or run_name(stem)
    if not isinstance(base, str):
        return
    if is_template(written_name) and all(for_each.mentions(str(written_name), name) for name in choices):
        document.data["name"] = for_each.usable(base)
    else:
        document.data["name"] = for_each.run_name(base, values)
