"""From a validated document's fields to a Goal."""

import os
import posixpath
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from hornet_pipeline.manifest import examples, schema
from hornet_pipeline.manifest.bounds import BOUND_KEYS, Bound
from hornet_pipeline.manifest.goal import (
    PROTOCOLS,
    Cell,
    Check,
    Goal,
    Limits,
    Models,
    Result,
    Service,
    Upgrade,
    Values,
    derived_id,
    words,
)
from hornet_pipeline.manifest.intent import INTENT_KEYS, Intent
from hornet_pipeline.manifest.reader import Document, Where
from hornet_pipeline.source.scope import is_plain, matches
from hornet_pipeline.source.snapshot import work_tree

_ENDS_IN_FILTER = re.compile(r"(?<![|\\])\|\s*(tee|tail|head|cat|sort|uniq|wc)\b[^|&;)'\"`\n]{0,200}\Z")
_LONGEST_VALUE = 30_000


def portable(path: Path, root: Path) -> str:
    """Relative to the root if the two would move together."""
    top = work_tree(root) or root
    return Path(os.path.relpath(path, root)).as_posix() if path.is_relative_to(top) else str(path)


def stem_from(text: str) -> str:
    """A file's stem from a goal's first words."""
    return "-".join(re.findall(r"[^\W_]+", text.lower())[:5])[:48].strip("-") or "goal"


def run_name(stem: str) -> str:
    stem = schema.as_name(stem)
    return stem if re.fullmatch(schema.NAME, stem) else stem_from(stem)


def slashed(path: str) -> str:
    return posixpath.normpath(path.strip().replace("\\", "/"))


class Fields:
    """Goes on past values of the wrong type, which are already noted, to find the mistakes beside them."""

    def __init__(self, document: Document, data: dict[str, Any]) -> None:
        self.note = document.note
        self.raise_mistakes = document.raise_mistakes
        self.data = data
        self.ids: dict[str, str] = {}

    def goal(self, path: Path, root: Path, values: Values) -> Goal:
        data = self.data
        text = self.text(data, "goal") or ""
        if data.get("goal") and isinstance(data["goal"], str) and not text:
            self.note(("goal",), "is empty. Say what should be true afterwards")
        source = self._source(path.parent)
        parent = self._parent(path.parent)
        needs = self._needs(path.parent, root)
        files = self.paths(data, (), "files")
        checks = self.checks(data, ())
        cells = self._cells(files)
        if data.get("examples_in_goal", True):
            checks += self.examples(text, {check.id for check in checks})
        reads = self.paths(data, (), "reads", inside=False)
        include = self.paths(data, (), "include", inside=False)
        parent_for = self._parent_for(parent, values)
        variables = self._env()
        leave = self.paths(data, (), "leave")
        if data.get("upgrade") and cells:
            self.note(("cells",), "cannot go with `upgrade`, which makes a cell for each cause of failure")
        if data.get("order") and len(values) != 1:
            self.note(("order",), "goes with a for_each of one variable, whose values are files")
        self.raise_mistakes()
        model = Models(**data.get("model", {}))
        python = self.text(data, "python")
        suite = self.text(data, "suite")
        if suite and suite.lower() == "none":
            suite = "none"
        return Goal(
            name=data.get("name", run_name(path.stem)),
            text=text,
            manifest=portable(path, root),
            source=portable(source, root),
            files=files,
            reads=reads,
            suite=suite,
            checks=checks,
            cells=cells,
            limits=Limits(**data.get("limits", {})),
            written_limits=tuple(data.get("limits", ())),
            strategy=data.get("strategy"),
            model=replace(model, protocol=PROTOCOLS.get(model.protocol or "")),
            worker=self.text(data, "worker"),
            python=python and python.replace("\\", "/"),
            setup=tuple(command.strip() for command in data.get("setup", ())),
            format=tuple(command.strip() for command in data.get("format", ())),
            services=tuple(
                Service(each["run"].strip(), each["ready"].strip()) for each in data.get("services", ())
            ),
            upgrade=tuple(Upgrade(each["package"], each["to"].strip()) for each in data.get("upgrade", ())),
            skip_if_passing=data.get("skip_if_passing", False),
            include=include,
            env=variables,
            parent=parent and portable((path.parent / slashed(parent)).resolve(), root),
            retire=tuple(name.strip().replace("\\", "/") for name in data.get("retire", ())),
            needs=needs,
            order=data.get("order", ""),
            title=words(self.text(data, "title") or ""),
            each=values,
            parent_for=parent_for,
            is_feedback=data.get("feedback", False),
            intent=self._intent(leave),
            stated_intent=tuple(key for key in INTENT_KEYS if key in data),
        )

    def _intent(self, leave: tuple[str, ...]) -> Intent:
        def entries(key: str) -> tuple[str, ...]:
            """Each may be a name or a path, and so is only tidied as far as suits both."""
            given = (entry.strip().replace("\\", "/") for entry in self.data.get(key, ()))
            return tuple(entry.removeprefix("./").removesuffix("/") for entry in given)

        behaviour = self.data.get("behaviour", "changes")
        return Intent(entries("may_remove"), leave, entries("deliver"), entries("allow"), behaviour)

    def _env(self) -> Values:
        variables = self.table(self.data, "env")
        for name, value in variables.items():
            where = ("env", name)
            if problem := why_unusable(name):
                self.note(where, problem)
            elif value is None:
                self.note(where, f'has no value. Write one, or "". To pass your own, use --env {name}')
            elif not isinstance(value, str):
                self.note(where, "must be text. Quote it if it holds `: ` or starts with { or [")
            elif "\0" in value or len(value) > _LONGEST_VALUE:
                self.note(where, f"must be up to {_LONGEST_VALUE} characters, none of them NUL")
        return tuple(sorted(variables.items()))

    def _source(self, folder: Path) -> Path:
        given = self.text(self.data, "source")
        source = (folder / slashed(given)).resolve() if given else work_tree(folder) or folder
        if not source.is_dir():
            self.note(("source",), f"is not a folder: {source}. Give one relative to this file")
        return source

    def _parent(self, folder: Path) -> str | None:
        parent = self.text(self.data, "parent")
        if parent and not (folder / slashed(parent)).is_file():
            self.note(("parent",), f"does not exist: {parent}. Give a manifest, relative to this file")
        if self.data.get("feedback") is True and not parent:
            self.note(("feedback",), "goes with `parent`, the manifest whose result it is about")
        return parent

    def _needs(self, folder: Path, root: Path) -> tuple[str, ...]:
        needs = []
        for index, given in enumerate(self.data.get("needs", ())):
            if not given or not isinstance(given, str):
                continue
            file = folder / slashed(given)
            if os.path.isfile(file):
                needs.append(portable(file.resolve(), root))
            else:
                self.note(
                    ("needs", index), f"does not exist: {given}. Give a manifest, relative to this file"
                )
        return tuple(dict.fromkeys(needs))

    def _parent_for(self, parent: str | None, values: Values) -> Values:
        """The values that pick one of the parent's runs: this run's own, unless the manifest gives others."""
        chosen = self.table(self.data, "parent_for")
        are_texts = all(isinstance(value, str) for value in chosen.values())
        if chosen and not (parent and are_texts):
            self.note(
                ("parent_for",), "goes with `parent`, and gives each of its for_each variables one value"
            )
        if not parent:
            return ()
        return tuple((dict(values) | chosen).items())

    def _cells(self, goal_files: tuple[str, ...]) -> tuple[Cell, ...]:
        cells = []
        for index, table in self.tables(self.data, "cells"):
            cells.append(self.cell(table, ("cells", index), goal_files))
        seen = set()
        for index, cell in enumerate(cells):
            if cell.id.lower() in seen:
                self.note(("cells", index, "id"), f"repeats {cell.id}. Give each cell its own")
            seen.add(cell.id.lower())
        return tuple(cells)

    def text(self, table: dict[str, Any], key: str) -> str | None:
        return table[key].strip() if isinstance(table.get(key), str) else None

    def table(self, table: dict[str, Any], key: str) -> dict[str, Any]:
        return table[key] if isinstance(table.get(key), dict) else {}

    def tables(self, table: dict[str, Any], key: str) -> list[tuple[int, dict[str, Any]]]:
        return [(index, item) for index, item in enumerate(table.get(key, ())) if isinstance(item, dict)]

    def path(self, given: str, where: Where, inside: bool = True) -> str:
        path = slashed(given)
        if "\0" in path or (inside and path != "." and not is_plain(path)):
            self.note(where, f"must be a path inside the source folder, relative to it, not {given!r}")
        if path == ".":
            return "**"
        # A folder that does not exist yet must not be taken for a new file.
        if "files" in where and given.rstrip().endswith(("/", "\\")):
            return f"{path}/**"
        return path

    def paths(self, table: dict[str, Any], where: Where, key: str, inside: bool = True) -> tuple[str, ...]:
        paths = []
        for index, item in enumerate(table.get(key, ())):
            if item and isinstance(item, str):
                paths.append(self.path(item, (*where, key, index), inside))
        return tuple(dict.fromkeys(paths))

    def cell(self, table: dict[str, Any], where: Where, goal_files: tuple[str, ...]) -> Cell:
        files = self.paths(table, where, "files")
        for index, path in enumerate(files):
            if goal_files and not matches(goal_files, path):
                self.note((*where, "files", index), f"is not within the goal's files: {path}. Add it there")
        result = self.table(table, "result")
        limits = self.table(table, "limits")
        if "type" in result and (result["type"] == "files") == ("of" in result):
            self.note((*where, "result"), "takes `{of: call(), type: T}` or `{type: files}`")
        return Cell(
            id=self.text(table, "id") or f"cell-{int(where[1]) + 1}",
            task=self.text(table, "task") or "",
            files=files,
            reads=self.paths(table, where, "reads", inside=False),
            result=Result(result.get("type", "files"), self.text(result, "of")),
            checks=self.checks(table, where),
            turns=limits.get("turns"),
            tools=limits.get("tools"),
        )

    def checks(self, table: dict[str, Any], where: Where) -> tuple[Check, ...]:
        by_id = {}
        for index, entry in self.tables(table, "checks"):
            check = self.check(entry, (*where, "checks", index))
            if check:
                by_id[check.id] = check
        return tuple(by_id.values())

    def check(self, table: dict[str, Any], where: Where) -> Check | None:
        kinds: list[Any] = [kind for kind in schema.CHECK_KINDS if kind in table]
        if len(kinds) != 1:
            names = ", ".join(schema.CHECK_KINDS)
            self.note(where, f"needs exactly one of: {names}. Start each check with its own `-`")
            return None
        kind = kinds[0]
        target = self.text(table, kind)
        for term in table.keys() & schema.CHECK_TERMS.keys():
            fitting = schema.CHECK_TERMS[term]
            if kind not in fitting:
                self.note((*where, term), f"goes only with {' or '.join(fitting)}. Remove it")
        if target == "":
            self.note((*where, kind), "is empty. Give it a value, or remove it")
        if not target:
            return None
        if kind == "run" and not table.get("contains") and not table.get("lacks"):
            self._require_telling_status(target, (*where, kind))
        if kind == "file":
            target = self._checked_path(target, (*where, kind))
        elif kind == "test":
            path, separator, name = target.partition("::")
            target = self._checked_path(path, (*where, kind)) + separator + name
        terms = tuple(table.get("contains", ())), tuple(table.get("lacks", ())), table.get("min_bytes", 0)
        bounds = self._bounds(table, where) if kind == "measure" else ()
        name = self.text(table, "id") or derived_id(kind, target, *terms, *map(str, bounds))
        check = Check(name, kind, target, *terms, bounds=bounds)
        if self.ids.setdefault(check.id, check.label) != check.label:
            self.note((*where, "id"), f"repeats {check.id}. Give each check its own")
        return check

    def _bounds(self, table: dict[str, Any], where: Where) -> tuple[Bound, ...]:
        given = {key: "".join((self.text(table, key) or "").split()) for key in BOUND_KEYS if key in table}
        if not given:
            self.note(where, f"needs one of: {', '.join(BOUND_KEYS)}, as in `falls_by: 50%`")
        if "falls_by" in given and "rises_by" in given:
            self.note((*where, "rises_by"), "cannot hold with falls_by. Remove one of them")
        with suppress(KeyError, ValueError):  # one is absent, or has been noted
            if float(given["at_least"]) > float(given["at_most"]):
                self.note((*where, "at_least"), "is more than at_most, so no number can pass")
        return tuple(Bound(key, amount) for key, amount in given.items())

    def _require_telling_status(self, command: str, where: Where) -> None:
        last = _ENDS_IN_FILTER.search(command)
        if last and "pipefail" not in command:
            self.note(
                where,
                f"ends in `| {last[1]}`, which succeeds even when the command before it fails. "
                "Remove that, or add `contains`",
            )

    def _checked_path(self, given: str, where: Where) -> str:
        """A check names a path, not a glob, so the whole source is `.`."""
        return self.path(given, where).replace("**", ".")

    def examples(self, text: str, taken: set[str]) -> tuple[Check, ...]:
        try:
            found = {derived_id("example", example): example for example in examples.in_text(text)}
        except ValueError as cause:
            self.note(("goal",), str(cause))
            return ()
        checks = []
        for check_id, example in found.items():
            if check_id not in taken:
                checks.append(Check(check_id, "example", example, in_goal=True))
        return tuple(checks)


def why_unusable(name: str) -> str | None:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        return "is not a variable's name. Use letters, digits and _"
    if name.startswith("HORNET_"):
        return "starts with HORNET_, as only Hornet's own variables may"
    return None
