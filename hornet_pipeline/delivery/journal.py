"""Writing to the user's source, whole or not at all.

The journal is saved first. Whoever finds it there finishes the writing, or rolls it back.
"""

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from hornet_pipeline import durable
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.durable import Access
from hornet_pipeline.errors import Failed, NeedsInspection, Paused
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import STOPPED, Applied, Run, last_verified
from hornet_pipeline.phases import Phase
from hornet_pipeline.report import views
from hornet_pipeline.source.snapshot import read_content
from hornet_pipeline.source.store import EXECUTABLE
from hornet_pipeline.source.tree import Tree

JOURNAL = "applying.json"


@dataclass(frozen=True)
class Journal:
    source: str
    before: str
    after: str
    runs: dict[str, Applied | None]
    """What each run's checkpoint says once the files are written."""
    written: bool = False
    """From here on, an edit to the files is the user's own affair, and no reason to roll back."""
    access: dict[str, Access] = field(default_factory=dict)
    """Of files and folders that may have to be made again."""


def access_of_deleted(source: Path, before: Tree, after: Tree, among: Iterable[str]) -> dict[str, Access]:
    """Of the files that are about to go, and their folders."""
    found = {}
    for path in among:
        if after.entry(path) or not before.entry(path):
            continue
        for each in (Path(path), *Path(path).parents[:-1]):
            with suppress(OSError):
                found[each.as_posix()] = Access.of(source / each)
    return found


def differing(source: Path, paths: tuple[str, ...], *trees: Tree) -> list[str]:
    """The files that are as none of these trees has them."""

    def is_as_in(path: str, tree: Tree) -> bool:
        found, expected = read_content(source / path), tree.content(path)
        is_direct = (source / path).parent.resolve() == (source.resolve() / path).parent
        return (
            is_direct
            and not (source / path).is_dir()
            and (found and found.data) == (expected and expected.data)
        )

    return [path for path in paths if not any(is_as_in(path, tree) for tree in trees)]


def carry_out(root: Root, journal: Journal) -> None:
    """The caller holds the runs and the `apply` lock."""
    before = root.tree(journal.before)
    after = before.at(journal.after)
    source, paths = root.locate(journal.source), after.changed_from(before)
    if edited := differing(source, paths, before):
        raise Failed(f"Nothing was written: {', '.join(edited)} changed in the meantime.")
    journal = replace(journal, access=journal.access | access_of_deleted(source, before, after, paths))
    Records(root.state).replace(JOURNAL, journal, keep_old=False)
    _finish(root, journal)
    for name in journal.runs:
        views.refresh(root, root.run(name))


def recover(root: Root, report: Reporter) -> None:
    records = Records(root.state)
    if not records.exists(JOURNAL):
        return
    with suppress(Busy), ExitStack() as locks:  # if it is held, its writer is alive
        locks.enter_context(root.lock("apply", wait=10))
        try:
            if journal := records.find(JOURNAL, Journal):
                locks.enter_context(root.hold_all(map(root.run, journal.runs)))
                _finish(root, journal)
                report(Note("Finished an apply that had been interrupted."))
        except Failed as error:
            report(Note(f"Rolled back an apply that had been interrupted. {error}"))
        except NeedsInspection:
            raise NeedsInspection(
                "An apply was interrupted, and what was saved of it is damaged. "
                f"See that your files are as you want them, then delete {root.state / JOURNAL}"
            ) from None


def _finish(root: Root, journal: Journal) -> None:
    if not journal.written:
        _write_or_roll_back(root, journal)
        root.note_apply()
        Records(root.state).replace(JOURNAL, replace(journal, written=True), keep_old=False)
    for name, applied in journal.runs.items():
        with suppress(NeedsInspection):  # a damaged run must not keep the journal in every command's way
            _mark(root.run(name), applied)
    durable.patiently((root.state / JOURNAL).unlink)


def _mark(run: Run, applied: Applied | None) -> None:
    if applied is None and run.checkpoint.completion and applied_state.has_outgrown_result(run):
        run.save(
            applied=None,
            completion=None,
            verified=last_verified(run),
            phase=Phase.SNAPSHOT,
            status=Paused.status,
            reason=STOPPED,
        )
    else:
        run.save(applied=applied)


def _write_or_roll_back(root: Root, journal: Journal) -> None:
    source, before = root.locate(journal.source), root.tree(journal.before)
    after = before.at(journal.after)
    paths = after.changed_from(before)
    for path in paths:
        for draft in (source / path).parent.glob(f".*{durable.DRAFT_SUFFIX}"):
            draft.unlink()
    edited = differing(source, paths, before, after)
    try:
        if edited:
            raise Failed(f"{', '.join(edited)} changed in the meantime, and was left as it is.")
        _write(source, paths, before, after, journal.access)
    except (OSError, Failed, KeyboardInterrupt):
        _write(source, tuple(path for path in paths if path not in edited), after, before, journal.access)
        durable.patiently((root.state / JOURNAL).unlink)
        raise


def _write(source: Path, paths: tuple[str, ...], old: Tree, tree: Tree, former: dict[str, Access]) -> None:
    """A file keeps its owner and permissions, also when it moves. Only a change of the executable bit is taken."""
    renames = tree.renames_from(old)
    due = set(differing(source, paths, tree))
    for path in paths:
        file, content = source / path, tree.content(path)
        earlier = old.entry(renames.get(path, path))
        has_new_mode = bool(content and earlier and content.mode != earlier.mode)
        if path not in due and not has_new_mode:
            continue
        if content:
            _make_folders(source, path, former)
            access = (
                Access.of(file) if file.exists() else former.get(path) or former.get(renames.get(path, ""))
            )
            if access and has_new_mode:
                access = _with_executable_bit(access, content.mode == EXECUTABLE)
            if access:
                durable.write(file, content.data, access.mode, access)
            else:
                mode = 0o755 if content.mode == EXECUTABLE else None
                durable.write(file, content.data, mode, _owner_of_new(file))
            continue
        durable.patiently(file.unlink)
        with suppress(OSError):  # as git does, leave no empty folder behind
            for folder in Path(path).parents[:-1]:
                (source / folder).rmdir()


def _with_executable_bit(access: Access, is_set: bool) -> Access:
    if is_set:  # for all who may read it
        return replace(access, mode=access.mode | (access.mode & 0o444) >> 2)
    return replace(access, mode=access.mode & ~0o111)


def _make_folders(source: Path, path: str, former: dict[str, Access]) -> None:
    for name in reversed(Path(path).parents[:-1]):
        folder, access = source / name, former.get(name.as_posix())
        if folder.is_dir():
            continue
        folder.mkdir()
        owner = access or _owner_of_new(folder)
        if owner:
            durable.give(folder, owner)
        if access:
            folder.chmod(access.mode)


def _owner_of_new(path: Path) -> Access | None:
    """What root makes in a user's folder, that user could not edit."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return Access.of(path.parent) if is_root else None
