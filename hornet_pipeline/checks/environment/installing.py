"""The commands that install what changed lists ask for, with pip, uv or npm."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement

from hornet_pipeline.checks.environment.lists import BUILD, CONSTRAINT, Dependency, ListChange, declared
from hornet_pipeline.checks.environment.locks import Lock, is_made_by_a_tool, locks_of
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.package_sources import WHEELS

_INSTALL = 'python -E "$HORNET_INSIDE/install.py"'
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
    return [*found, *_for_npm(tree, [change for change in changes if change.is_for_npm], online)]


def is_for_another_tool(tree: Tree, change: ListChange) -> bool:
    """Such as pnpm, or Poetry with a table of its own."""
    locks = locks_of(tree, [change.path])
    if change.is_for_npm:
        return any(lock.command is None for lock in locks)
    return any(each.kind == "other" and " = " in each.line for each in change.added) and not _uv_lock(locks)


def by_hand(tree: Tree, change: ListChange) -> str:
    """What the user would run to have these packages."""
    if locks := locks_of(tree, [change.path]):
        lock = locks[0]
        return f"pip install -r {shlex.quote(lock.path)}" if lock.name.endswith(".txt") else lock.by_hand
    if is_made_by_a_tool(tree, change.path):
        return f"pip install -r {shlex.quote(change.path)}"
    if change.is_for_npm:
        return "npm install"
    if lines := [each.line for each in change.added if each.kind in ("requirement", "place")]:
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
    wanted, kept, options, hashed = [], [], [], []
    for change in changes:
        added = [
            each for each in change.added if each.kind in ("requirement", "place") and each.group != BUILD
        ]
        for each in added:
            old = [other for other in change.before if other.name == each.name and other.is_requirement]
            # A list may hold what the user has no use for, such as the tools that build the docs.
            is_optional = (bool(old) and not online) or _is_constraint(change, each)
            cap = _lifted_cap(old, each) if old and not online else None
            name = each.name if each.is_requirement else None
            wanted.append({"name": name, "line": each.line, "if_present": is_optional, "above": cap})
            if each.is_requirement and any(other.hashes for other in change.after):
                hashed.append(f"{each.line} {each.hashes}")
        groups = {"", CONSTRAINT, *(each.group for each in added)}
        for each in sorted(change.after):
            if each.is_requirement and each.group in groups and each not in added:
                kept.append({"name": each.name, "line": each.line, "constraint": _as_constraint(each)})
        options += sorted(
            each.line for each in change.after if each.kind == "option" and "hash" not in each.line
        )
    still_listed = sorted({each.name for path in lists for each in declared(tree, path) or ()})
    request: dict[str, object] = {"wanted": wanted, "kept": kept, "options": options, "hashed": hashed}
    request |= {"removed": [name for change in changes for name in change.removed], "listed": still_listed}
    request["wheels"] = sorted({posixpath.dirname(path) or "." for path in tree.ending((".whl",))})
    request["syncs"] = [_sync(change) for change in changes if _uv_lock(locks_of(tree, [change.path]))]
    return Install(f"{_INSTALL} install", json.dumps(request))


def _is_constraint(change: ListChange, dependency: Dependency) -> bool:
    return dependency.group == CONSTRAINT or "constraints" in change.path


def _sync(change: ListChange) -> list[str]:
    """The options of `uv sync` for this member of a workspace."""
    groups = {each.group for each in change.added if each.group.startswith("--")}
    return [f"--project={posixpath.dirname(change.path) or '.'}", *sorted(groups)]


def _as_constraint(dependency: Dependency) -> str:
    requirement = Requirement(dependency.line)
    requirement.extras = set()
    return str(requirement) if requirement.specifier else ""


def _lifted_cap(old: Sequence[Dependency], new: Dependency) -> str | None:
    """The old range, if the new one reaches higher. A fresh install would then not get a version that is in it."""

    def caps(dependency: Dependency) -> set[str]:
        return {str(each) for each in Requirement(dependency.line).specifier if each.operator[0] in "<=~"}

    for each in old:
        is_pinned = any(cap.startswith("==") and "*" not in cap for cap in caps(new))
        if caps(each) - caps(new) and not is_pinned:
            return ",".join(sorted(caps(each)))
    return None


def _for_npm(tree: Tree, changes: Sequence[ListChange], online: bool) -> Iterator[Install]:
    by_folder: dict[str, list[ListChange]] = {}
    for change in changes:
        locks = locks_of(tree, [change.path])
        top = locks[0].folder if locks else _workspace_of(tree, posixpath.dirname(change.path))
        by_folder.setdefault(top, []).append(change)
    # The project's own scripts are setup's to run.
    options = "--ignore-scripts --no-save --no-audit --no-fund"
    for folder, own in by_folder.items():
        added = [each for change in own for each in change.added]
        lines = [f"cd ./{shlex.quote(folder)}", f"npm install {options}"]
        # With no lock, a fresh install takes the newest that a range allows, where this one keeps what fits.
        newest = [each.name for each in added if online or re.search(r"\|\||[>*]", each.line)]
        if newest and not locks_of(tree, [own[0].path]):
            lines.append(f"npm update {options} -- {shlex.join(newest)}")
        if added:  # their scripts make their compiled parts
            lines.append(f"npm rebuild -- {shlex.join(each.name for each in added)}")
        yield Install(" && ".join(lines))


def _workspace_of(tree: Tree, folder: str) -> str:
    return "" if '"workspaces"' in (tree.text("package.json") or "") else folder
