"""`commit` and `commit --all`: one commit for each goal, of changes that pass their checks on the branch."""

import textwrap
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.delivery import applied_state, visibility
from hornet_pipeline.delivery.combining import Patch, Patches
from hornet_pipeline.delivery.commits.branch import Branch
from hornet_pipeline.delivery.commits.patches import GitChange, committed_tree, git_change, is_in
from hornet_pipeline.delivery.commits.repository import Repository
from hornet_pipeline.delivery.commits.staging import Staging
from hornet_pipeline.delivery.merged_checks import MergedChecks
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import (
    OUTDATED,
    PARENT_CHANGED,
    Omissions,
    Selection,
    completed_by_source,
)
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.escaping import plain
from hornet_pipeline.events import Reporter
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.memo import Memo
from hornet_pipeline.source.merge import Conflict
from hornet_pipeline.wording import some

_SUBJECT_WIDTH = 72


@dataclass(frozen=True)
class CommitRequest:
    root: Root
    branch: str
    choices: Choices
    report: Reporter
    strict: bool


@dataclass(frozen=True)
class Commit:
    name: str
    commit: str
    files: tuple[str, ...]
    withheld: tuple[str, ...]


@dataclass
class CommitResult(Omissions):
    commits: list[Commit] = field(default_factory=list)
    already_committed: list[str] = field(default_factory=list)


def commit_run(request: CommitRequest, run: Run) -> CommitResult:
    """The run and those of its ancestors that the branch lacks, or nothing."""
    root, result = request.root, CommitResult()
    with root.lock("apply"):
        chain = run_chain(root, run)
        for member in chain:
            root.require_free(member)
            if not member.checkpoint.completion:
                raise Failed(
                    f"Nothing was committed: {member.name} is not completed ({member.checkpoint.status})."
                )
        _commit_source(request, {member.name: member for member in chain}, result, all_or_none=True)
    if result.left_out:
        name, reason = next(iter(result.left_out.items()))
        raise Failed(f"Nothing was committed, because of {name}. {reason}")
    return result


def commit_all(request: CommitRequest) -> CommitResult:
    root, result = request.root, CommitResult()
    runs = root.find_all(None)
    with root.lock("apply"):
        sources = completed_by_source(root, runs, result)
        for completed in sources:
            try:
                _commit_source(request, completed, result, all_or_none=False)
            except (BadInput, Failed) as error:
                if len(sources) == 1:
                    raise
                result.left_out |= dict.fromkeys(
                    completed, str(error)
                )  # other sources may have their commits
    return result


def _commit_source(
    request: CommitRequest, runs: dict[str, Run], result: CommitResult, all_or_none: bool
) -> None:
    goal = next(iter(runs.values())).checkpoint.goal
    repository = Repository(request.root.locate(goal.source))
    branch = Branch(repository, request.branch)
    repository.require_identity()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        source = _Source(request, runs, Staging(repository, branch.base, Path(scratch)), result)
        selection = source.select()
        if not (all_or_none and result.left_out):
            source.write(selection, branch)


class _BranchSelection(Selection):
    CONFLICTS = (
        "It does not fit {paths} as committed: it needs edits that are not committed there, "
        "or those lines have changed since. Commit those edits, or build it again."
    )
    FAILS = "On the committed files, without your uncommitted edits, it fails"


class _Source:
    """The completed runs of one source folder."""

    def __init__(
        self, request: CommitRequest, runs: dict[str, Run], staging: Staging, result: CommitResult
    ) -> None:
        self.request = request
        self.root = request.root
        self.runs = runs
        self.staging = staging
        self.result = result
        self.chains = {name: run_chain(self.root, run) for name, run in runs.items()}
        goal = next(iter(runs.values())).checkpoint.goal
        self.source = visibility.public_source(self.root, goal, Memo())
        self._changes: dict[str, GitChange] = {}
        changed = {path for run in runs.values() for path in self.change_of(run).paths}
        self.base = committed_tree(staging, self.source, changed)

    def change_of(self, run: Run) -> GitChange:
        if run.name not in self._changes:
            self._changes[run.name] = git_change(self.staging, self.source, run.completion())
        return self._changes[run.name]

    def revisions_of(self, run: Run) -> list[Run]:
        """All that were built on its present result, at any remove."""
        found = [run]
        for ancestor in found:
            for name, parent in self.root.parents.items():
                if parent != ancestor.name or name == run.name:
                    continue
                child = self.root.run(name)
                if child.checkpoint.completion and _is_built_on(child, ancestor):
                    found.append(child)
        return found[1:]

    def select(self) -> Selection:
        patches: dict[str, Patch] = {}
        in_base: list[str] = []
        for name in sorted(self.runs, key=lambda name: len(self.chains[name])):  # parents first
            run = self.runs[name]
            change = self.change_of(run)
            ancestors = tuple(each.name for each in self.chains[name][:-1] if each.name not in in_base)
            revisions = [self.change_of(revision) for revision in self.revisions_of(run)]
            if change.withheld and not change.paths:
                self.result.left_out[name] = (
                    f"It changes only {some(list(change.withheld))}, and files that git ignores "
                    "or that look like secrets are never committed. Use hornet apply."
                )
            elif not ancestors and is_in(self.base, change, revisions):
                in_base.append(name)
            elif obstacle := self.obstacle(run, ancestors):
                self.result.left_out[name] = obstacle
            else:
                patches[name] = Patch(change.before.id, change.after.id, ancestors)
        private = PrivateFiles(self.root, self.chains)
        checks = MergedChecks(
            self.root, self.runs, Patches(self.base, patches), private, self.request.choices
        )
        selection = _BranchSelection(checks, in_base, self.result, self.request.report)
        if self.request.strict:
            selection.leave_out_unproven()
        selection.settle()
        return selection

    def obstacle(self, run: Run, ancestors: tuple[str, ...]) -> str | None:
        chain = self.chains[run.name]
        if len(chain) > 1 and chain[-2].name in ancestors and not _is_built_on(run, chain[-2]):
            return PARENT_CHANGED
        if is_outdated(self.root, run) or applied_state.has_outgrown_result(run):
            return OUTDATED
        for path in self.change_of(run).paths:
            if self.staging.is_in_other_repository(path):
                return f"It changes {path}, which belongs to a submodule or another repository. Use hornet apply."
        return None

    def write(self, selection: Selection, branch: Branch) -> None:
        """The branch moves once, at the end."""
        tree, tip = self.base, branch.base
        commits, unchanged = [], list(selection.in_source)
        for name in selection.patches.with_ancestors(selection.chosen):
            merged = selection.patches.onto(name, tree)
            assert not isinstance(merged, Conflict)
            if merged == tree:
                unchanged.append(name)
                continue
            run = self.runs[name]
            message = commit_message(run.checkpoint.goal)
            tip = branch.repository.make_commit(self.staging.stage(tree, merged), tip, message)
            commits.append(Commit(name, tip, merged.changed_from(tree), self.change_of(run).withheld))
            tree = merged
        if commits:
            branch.advance(tip)
        self.result.commits += commits
        self.result.already_committed += unchanged


def _is_built_on(run: Run, parent: Run) -> bool:
    link = run.checkpoint.parent
    return link is not None and link.completion == parent.checkpoint.completion


def commit_message(goal: Goal) -> str:
    """The goal's first paragraph, cut to a line; then all its words, if that left some out."""
    text = plain(goal.text).strip()
    subject = " ".join(text.partition("\n\n")[0].split())
    if len(subject) > _SUBJECT_WIDTH:
        subject = subject.partition(". ")[0]
    if len(subject) > _SUBJECT_WIDTH:
        if goal.each:  # or the commits of a `for_each` could all read the same
            values = plain(" ".join(value for _, value in goal.each))
            subject = f"{' '.join(values.split())}: {subject}"
        subject = textwrap.wrap(subject, _SUBJECT_WIDTH - 3, break_on_hyphens=False)[0] + "..."
    if subject.split() == text.split():
        return f"{subject.removesuffix('.')}\n"
    return f"{subject}\n\n{text}\n"
