"""A tree's packages: asking about new ones, updating lock files, and installing in a copy of the environment."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hornet_pipeline.checks.environment import installing
from hornet_pipeline.checks.environment.lists import (
    Dependency,
    ListChange,
    can_be_locked,
    is_understood,
    list_changes,
    spellings,
    with_lists_of,
)
from hornet_pipeline.checks.environment.locks import Lock, list_of, lock_above, locks_of
from hornet_pipeline.checks.environment.making import Made, Maker, UsersTrees, why_failed
from hornet_pipeline.evidence.user_input import Questions
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.source.kinds import is_lock
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import Gap
from hornet_pipeline.workers.package_sources import state_of

_FROM_ELSEWHERE = re.compile(r"""\b[\w+]+://[^\s"']+|(?<=.@)(?!file:|link:|workspace:)[\w-]+[:/]\S+""")
_MOST_LOOKUPS = 5
_NEVER_INSTALLED = re.compile(
    r"(^|/)(Pipfile|environment\.ya?ml|Gemfile|composer\.json|\.python-version|\.nvmrc)$"
)
"""By Hornet. Cargo, Go, Maven and Gradle see to their own lists whenever they run."""


@dataclass(frozen=True)
class Locked:
    tree: Tree
    """A trusted tree, with a candidate's lists, and locks that match them."""
    failures: dict[Lock, str]


class Dependencies:
    def __init__(self, maker: Maker, users: UsersTrees, questions: Questions | None) -> None:
        """Without `questions`, any package may come."""
        self._maker = maker
        self._snapshot = maker.snapshot
        self._users = users
        self._questions = questions
        self._locked: dict[str, Locked] = {}

    def with_locks(self, tree: Tree) -> Tree:
        """The candidate, with locks that their own tools have made from the snapshot's, where they can."""
        paths = self._maker.changed_lists(self._snapshot, tree)
        locks = {lock.path: self._snapshot.read(lock.path) for lock in self._outdated_locks(tree, paths)}
        if not locks or self._refusal(tree):
            return tree
        locked = self._lock(tree.with_files(locks))
        failed = {lock.path for lock in locked.failures}
        return tree.with_files({path: locked.tree.read(path) for path in locks if path not in failed})

    def install(self, tree: Tree) -> Made:
        """The environment with the tree's packages, made from none of its code."""
        base = self._maker.base
        if refusal := self._refusal(tree):
            return replace(base, failure=refusal)
        locked = self._lock(tree)
        gaps = [*self._lock_gaps(tree, locked), *self._foreign_gaps(tree)]
        new_to_setup = {change.path for change in self._changes(self._snapshot, tree, locked.tree)}
        own, of_setup = [], []
        for change in self._changes(self._users.installed, tree, locked.tree):
            obstacle = self._why_beyond_hornet(tree, change)
            if self._is_installed_by_setup(change.path):
                if change.path in new_to_setup:
                    of_setup.append(change)
                    # uv also reads this file for its settings, when it installs from another.
                    if change.path.endswith(".toml") and not obstacle:
                        own.append(change)
            elif change.path not in self._maker.changed_lists(self._users.built, tree):
                # The user's own edit. A package that is lacking shows by itself, but an old version does not.
                versions = change.of_versions()
                if versions.added and not obstacle:
                    own.append(versions)
            elif obstacle:
                gaps.append(self._gap(tree, change, obstacle))
            else:
                own.append(change)
        made = self._make(locked, own, of_setup) if own or of_setup else base
        if not made.failure:
            return replace(made, gaps=tuple(gaps))
        if self._maker.online and any(map(self._asks_for_no_such_version, (*own, *of_setup))):
            return replace(base, failure=made.failure)
        return replace(base, gaps=(self._gap(tree, (*own, *of_setup)[0], made.failure),))

    def _asks_for_no_such_version(self, change: ListChange) -> bool:
        """That is the model's to mend. Any other failure to install may be the worker's."""
        for each in change.added[:_MOST_LOOKUPS]:
            if not self._maker.lookup(installing.lookup(change, each.line)):
                return self._maker.lookup(installing.lookup(change, each.name))
        return False

    def _make(self, locked: Locked, own: Sequence[ListChange], of_setup: Sequence[ListChange]) -> Made:
        maker, tree = self._maker, locked.tree
        matching = tree.with_files(dict.fromkeys(lock.path for lock in locked.failures))
        lists = [path for path in maker.lists_in(tree) if is_understood(path)]
        installs = installing.installs(matching, own, lists, maker.online)
        are_for_npm = {change.is_for_npm for change in (*own, *of_setup)}
        copies = [
            (path, place)
            for path, place in maker.worker.users_environments
            if state_of(path) and place.endswith("node_modules") in are_for_npm
        ]
        paths = {*maker.lists_in(tree), *maker.changed_lists(self._snapshot, tree)}
        entries = [(path, tree.entry(path)) for path in sorted(paths)]
        key = fingerprint(
            entries, installs, maker.goal.setup, maker.online, [state_of(path) for path, _ in copies]
        )
        added = dict.fromkeys(each.line for change in (*own, *of_setup) for each in change.added)
        what = f"Installing {', '.join(added)}" if added else "Removing packages"
        return maker.install(key[:24], tree, installs, [place for _, place in copies], what)

    def _changes(self, before: Tree, tree: Tree, locked: Tree) -> list[ListChange]:
        """`locked` has the lists that are compiled from those of `tree`."""
        paths = self._maker.changed_lists(before, tree)
        explained = sorted(lock.path for lock in self._outdated_locks(tree, paths, before))
        changes = list_changes(before, tree, [path for path in paths if path not in explained])
        changes += list_changes(before, locked, explained)
        # A lock that changes alone counts as a package of its list.
        for path in paths:
            owner = list_of(path)
            if path not in explained and owner and is_understood(owner):
                changes.append(ListChange(owner, frozenset(), frozenset({Dependency(path, path)})))
        return changes

    def _outdated_locks(self, tree: Tree, paths: Sequence[str], before: Tree | None = None) -> list[Lock]:
        """Those whose lists say something else in `tree`."""
        before = before or self._snapshot
        lists = list(filter(can_be_locked, paths))
        changed = with_lists_of(before, tree, lists).changed_from(before)
        with_packages = [change.path for change in list_changes(before, tree, lists)]
        # Hornet's tools say for themselves whether a project's new name or version matters to them.
        locks = [lock for lock in locks_of(before, changed) if lock.command]
        return list(dict.fromkeys([*locks, *locks_of(before, with_packages)]))

    def _lock(self, tree: Tree) -> Locked:
        paths = [
            path
            for path in self._maker.changed_lists(self._snapshot, tree)
            if can_be_locked(path) or is_lock(path)
        ]
        locked = given = with_lists_of(self._snapshot, tree, paths)
        if given.id not in self._locked:
            failures = {}
            for lock in self._outdated_locks(tree, paths):
                if lock.command is None:
                    failures[lock] = ""
                    continue
                result = self._maker.lock(locked, f"cd ./{shlex.quote(lock.folder)} && {lock.command}")
                if not result.succeeded or lock.path in result.uncollected:
                    failures[lock] = why_failed(lock.by_hand, result)
                    locked = locked.with_contents({lock.path: self._snapshot.content(lock.path)})
                elif content := result.contents(locked).get(lock.path):
                    locked = locked.with_files({lock.path: content.data})
            self._locked[given.id] = Locked(locked, failures)
            if not failures:  # the candidate gets these locks, and is then judged
                self._locked[locked.id] = self._locked[given.id]
        return self._locked[given.id]

    def _lock_gaps(self, tree: Tree, locked: Locked) -> list[Gap]:
        gaps = []
        for lock in self._outdated_locks(tree, self._maker.changed_lists(self._snapshot, tree)):
            if lock in locked.failures or locked.tree.text(lock.path) != tree.text(lock.path):
                text = f"{lock.path} was not updated to match the change. After `apply`, run: {lock.by_hand}"
                gaps.append(Gap("file", lock.path, f"{text}\n{locked.failures.get(lock, '')}".strip()))
        return gaps

    def _foreign_gaps(self, tree: Tree) -> list[Gap]:
        gaps = []
        for path in filter(_NEVER_INSTALLED.search, self._maker.changed_lists(self._users.built, tree)):
            if not self._is_installed_by_setup(path):
                text = f"{path} changed, and the checks ran without what it now asks for. Install that, and run them."
                gaps.append(Gap("build", path, text))
        return gaps

    def _is_installed_by_setup(self, path: str) -> bool:
        """Many tools read pyproject.toml or package.json, but only an installer reads a list of requirements."""
        if path.endswith(("setup.py", "setup.cfg")):  # setup never runs a candidate's with the network
            return False
        readers = [step for step in self._maker.base.steps if step.has_read(path)]
        return any(step.installs or path.endswith((".txt", ".in")) for step in readers)

    def _why_beyond_hornet(self, tree: Tree, change: ListChange) -> str | None:
        if installing.is_for_another_tool(tree, change):
            return "Hornet installs only with pip, uv and npm."
        if not locks_of(tree, [change.path]) and (lock := lock_above(self._maker.source, change.path)):
            return f"{lock} is outside the source folder. Make its folder the `source`."
        return None

    def _gap(self, tree: Tree, change: ListChange, why: str) -> Gap:
        lines = ", ".join(each.line for each in change.added) or f"no {', '.join(change.removed)}"
        text = (
            f"{change.path} now asks for {lines}, and the checks can only run on the packages from before. "
        )
        text += f"To have them, run: {installing.by_hand(tree, change)}"
        if not self._maker.online and not self._why_beyond_hornet(tree, change):
            text += "\nOr let Hornet install them, in a copy of the environment: pass --setup-network."
        return Gap("packages", change.path, text, why)

    def _refusal(self, tree: Tree) -> str | None:
        """Why the lists will not do. Each package that the goal does not name is a question first."""
        paths = self._maker.changed_lists(self._users.agreed, tree)
        changes = self._changes(self._users.agreed, tree, tree) if paths else []
        for change in changes:
            for each in change.added:
                if each.kind == "invalid":
                    return f"{change.path}: `{each.line}` is not a requirement that pip can read."
        if self._questions is None:
            return None
        # A compiled list holds all that the named packages need in turn.
        compiled = {lock.path for lock in locks_of(self._snapshot, paths)}
        added = [each for change in changes if change.path not in compiled for each in change.added]
        added = [each for each in added if each.kind != "place" or _FROM_ELSEWHERE.search(each.line)]
        goal = self._maker.goal
        named = " ".join([goal.full_text, *(upgrade.package for upgrade in goal.upgrade)])
        unnamed = {_origin(each): each.line for each in added if not _is_named(each, named)}
        answers = self._questions.answers_by_subject("packages:")
        if new := sorted(unnamed.keys() - answers.keys()):
            text = (
                f"The change asks for {', '.join(unnamed[origin] for origin in new)[:1000]}, which the goal does not "
                "name. A package runs its own code when it is installed or imported, and a model can make a name up.\n"
                "Answer allow to go on with that, or deny to have the model do without."
            )
            answers |= dict.fromkeys(
                new, self._questions.ask("packages:" + "\n".join(new), text, ("allow", "deny"))
            )
        if denied := [line for origin, line in unnamed.items() if answers[origin] == "deny"]:
            return f"The user does not allow {', '.join(denied)}. Take that back, and do without."
        return None


def _origin(dependency: Dependency) -> str:
    """What the user must have agreed to: a name in the registry, or the address that stands in for one."""
    address = _FROM_ELSEWHERE.search(dependency.line)
    return address[0] if address else dependency.name


def _is_named(dependency: Dependency, goal: str) -> bool:
    pattern = spellings(_origin(dependency))
    return bool(re.search(rf"(?<![\w/-]){pattern}(?![\w/-]|\.\w)", goal, re.I))
