"""The commands that install what changed lists ask for, with pip, uv or npm."""

import json
import posixpath
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement

from hornet_pipeline.checks.environment.lists import BUILD, Dependency, ListChange, declared
from hornet_pipeline.checks.environment.locks import Lock, is_made_by_a_tool, locks_of
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.package_sources import WHEELS

_INSTALL = 'python -E "$HORNET_INSIDE/install.py"'
_INDEX_OPTIONS = (
    "-i",
    "-f",
    "--index-url",
    "--extra-index-url",
    "--find-links",
    "--no-index",
    "--trusted-host",
    "--pre",
)
_ALWAYS_FOR_BUILDS = ("setuptools", "wheel", "editables")
"""Backends ask for these only once they run."""


@dataclass(frozen=True)
class Install:
    line: str
    input: str = ""


def installs(tree: Tree, changes: Sequence[ListChange], lists: Sequence[str], online: bool) -> list[Install]:
    """`lists` are all that the tree has."""
    python = [change for change in changes if not change.is_for_npm]
    found = [_for_python(tree, python, lists, online)] if python else []
    return [*found, *_for_npm(tree, [change for change in changes if change.is_for_npm])]


def is_for_another_tool(tree: Tree, change: ListChange) -> bool:
    """Such as pnpm, or Poetry with a table of its own."""
    locks = locks_of(tree, [change.path])
    if change.is_for_npm:
        return any(lock.command is None for lock in locks)
    return " = " in "".join(each.line for each in change.added) and not _uv_lock(locks)


def by_hand(tree: Tree, change: ListChange) -> str:
    """What the user would run to have these packages."""
    for lock in locks_of(tree, [change.path]):
        return f"pip install -r {shlex.quote(lock.path)}" if lock.name.endswith(".txt") else lock.by_hand
    if is_made_by_a_tool(tree, change.path):
        return f"pip install -r {shlex.quote(change.path)}"
    if change.is_for_npm:
        return "npm install"
    if lines := [each.line for each in change.added if each.is_requirement]:
        return shlex.join(["pip", "install", "--upgrade", *lines])
    return (
        shlex.join(["pip", "uninstall", *change.removed]) if not change.added else "the project's installer"
    )


def lookup(change: ListChange, package: str) -> Install:
    """Succeeds if this list's registry has the package, which may come with a range."""
    if change.is_for_npm:
        return Install(shlex.join(["npm", "view", "--", package, "name"]))
    return Install(f"{_INSTALL} lookup", json.dumps({"name": package}))


def build_tools(tree: Tree, lists: Sequence[str]) -> Install:
    """Downloads what pip needs in order to build the project again, later and with no network."""
    lines = [each.line for path in lists for each in declared(tree, path) or () if each.group == BUILD]
    return Install(f"{_INSTALL} download", json.dumps({"lines": [*lines, *_ALWAYS_FOR_BUILDS], "to": WHEELS}))


def _uv_lock(locks: Sequence[Lock]) -> Lock | None:
    return next((lock for lock in locks if lock.name == "uv.lock"), None)


def _for_python(tree: Tree, changes: Sequence[ListChange], lists: Sequence[str], online: bool) -> Install:
    wanted, kept, options = [], [], []
    for change in changes:
        added = [each for each in change.added if each.is_requirement and each.group != BUILD]
        for each in added:
            old = [other for other in change.before if other.name == each.name and other.is_requirement]
            # A list may hold what the user has no use for, such as the tools that build the docs.
            is_optional = bool(old) or "constraints" in change.path
            not_below = None if online else _lifted_cap(old, each)
            wanted.append(
                {"name": each.name, "line": each.line, "if_present": is_optional, "above": not_below}
            )
        groups = {"", *(each.group for each in added)}
        for each in sorted(change.after):
            if each.is_requirement and each.group in groups and each not in added:
                kept += _as_constraint(each)
            elif each.line.startswith(_INDEX_OPTIONS):
                options.append(each.line)
    still_listed = {each.name for path in lists for each in declared(tree, path) or ()}
    request: dict[str, object] = {"wanted": wanted, "constraints": kept, "options": options}
    request["removed"] = [name for change in changes for name in change.removed if name not in still_listed]
    request["wheels"] = sorted({posixpath.dirname(path) or "." for path in tree.ending((".whl",))})
    if lock := _uv_lock(locks_of(tree, [change.path for change in changes])):
        own = [change for change in changes if change.path == posixpath.join(lock.folder, "pyproject.toml")]
        groups = {each.group for change in own for each in change.added} - {"", BUILD}
        request["sync"] = [f"--project={lock.folder or '.'}", *sorted(groups)]
    return Install(f"{_INSTALL} install", json.dumps(request))


def _as_constraint(dependency: Dependency) -> list[str]:
    requirement = Requirement(dependency.line)
    requirement.extras = set()
    return [str(requirement)] if requirement.specifier else []


def _lifted_cap(old: Sequence[Dependency], new: Dependency) -> str | None:
    """The old range, if the new one reaches higher. A fresh install would then not get a version that is in it."""

    def caps(dependency: Dependency) -> set[str]:
        return {str(each) for each in Requirement(dependency.line).specifier if each.operator[0] in "<=~"}

    for each in old:
        is_pinned = any(cap.startswith("==") and "*" not in cap for cap in caps(new))
        if caps(each) - caps(new) and not is_pinned:
            return ",".join(sorted(caps(each)))
    return None


def _for_npm(tree: Tree, changes: Sequence[ListChange]) -> Iterator[Install]:
    names: dict[str, list[str]] = {}
    for change in changes:
        locks = locks_of(tree, [change.path])
        top = locks[0].folder if locks else _workspace_of(tree, posixpath.dirname(change.path))
        names.setdefault(top, []).extend(each.name for each in change.added)
    for folder, added in names.items():
        # The project's own scripts are setup's to run. Those of new packages make their compiled parts.
        line = f"cd ./{shlex.quote(folder)} && npm install --ignore-scripts --no-save --no-audit --no-fund"
        yield Install(f"{line} && npm rebuild -- {shlex.join(added)}" if added else line)


def _workspace_of(tree: Tree, folder: str) -> str:
    return "" if '"workspaces"' in (tree.text("package.json") or "") else folder
