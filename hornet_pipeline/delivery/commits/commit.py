"""`commit` and `commit --all`: one commit for each goal, of changes that pass their checks on the branch."""

import textwrap
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.concerns import Concern
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.commits.patches import GitChanges, committed_tree, is_in
from hornet_pipeline.delivery.commits.repository import (
    Branch,
    HookRefused,
    Repository,
    commit_with_hooks,
    hooks_of,
)
from hornet_pipeline.delivery.commits.staging import Staging
from hornet_pipeline.delivery.merging import Patch, Patches
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import (
    OUTDATED,
    PARENT_CHANGED,
    DeliveryRequest,
    MergedChecks,
    Omissions,
    Selection,
    completed_by_source,
)
from hornet_pipeline.display import plain, some
from hornet_pipeline.edits.merging import Conflict
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.evidence.ancestry import is_outdated, run_chain
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.report.result import Commit
from hornet_pipeline.source.tree import Tree

_SUBJECT_WIDTH = 72


@dataclass(frozen=True, kw_only=True)
class CommitRequest(DeliveryRequest):
    branch: str
    hooks: str | None
    """`run` or `skip`. None if the user has not chosen."""


@dataclass
class CommitResult(Omissions):
    commits: list[Commit] = field(default_factory=list)
    already_committed: list[str] = field(default_factory=list)


def commit_run(request: CommitRequest, run: Run) -> CommitResult:
    """The run and those of its ancestors that the branch lacks, or nothing."""
    root, result = request.root, CommitResult()
    with root.lock("apply"):
        chain = run_chain(run)
        for member in chain:
            root.require_free(member)
            if not member.checkpoint.completion:
                raise Failed(
                    f"Nothing was committed: {member.name} is not completed ({member.checkpoint.status})."
                )
        _require_choice(request, [run])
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
        _require_choice(request, [next(iter(completed.values())) for completed in sources])
        for completed in sources:
            try:
                _commit_source(request, completed, result, all_or_none=False)
            except (BadInput, Failed) as error:
                if len(sources) == 1:
                    raise
                # Other sources may have their commits.
                result.left_out |= dict.fromkeys(completed, str(error))
    return result


def hooks_for(root: Root, runs: Iterable[Run]) -> dict[Path, list[str]]:
    """The git hooks that commits of these runs would meet, by the top of each repository that has any."""
    found = {}
    for source in {run.checkpoint.goal.source for run in runs}:
        with suppress(BadInput):  # the commit says so, of that source alone
            repository = Repository(root.locate(source))
            if names := hooks_of(repository):
                found[repository.top] = names
    return found


def _require_choice(request: CommitRequest, runs: list[Run]) -> None:
    if request.hooks is None and (found := hooks_for(request.root, runs)):
        top, names = min(found.items())
        raise BadInput(
            f"Nothing was committed: {top} has git hooks ({', '.join(names)}). They would run on the "
            "model's code, outside the worker. Pass --run-hooks or --no-verify, "
            "or put `hooks: run` or `hooks: skip` in your config file."
        )


def _commit_source(
    request: CommitRequest, runs: dict[str, Run], result: CommitResult, all_or_none: bool
) -> None:
    repository = Repository(request.root.locate(next(iter(runs.values())).checkpoint.goal.source))
    branch = Branch(repository, request.branch)
    repository.require_identity()
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        source = _Source(request, runs, branch, Path(scratch), result)
        selection = source.select()
        while not (all_or_none and result.left_out) and not source.write(selection):
            selection.settle()


class _BranchSelection(Selection):
    CONFLICTS = (
        "It does not fit {paths} as committed: it needs edits that are not committed there, "
        "or those lines have changed since. Commit those edits, or build it again."
    )
    FAILS = "On the committed files, without your uncommitted edits, it fails"


class _Source:
    """The completed runs of one source folder."""

    def __init__(
        self,
        request: CommitRequest,
        runs: dict[str, Run],
        branch: Branch,
        scratch: Path,
        result: CommitResult,
    ) -> None:
        self.request = request
        self.root = request.root
        self.runs = runs
        self.branch = branch
        self.scratch = scratch
        self.staging = Staging(branch.repository, branch.base, scratch)
        self.result = result
        self.runs_hooks = request.hooks == "run" and bool(hooks_of(branch.repository))
        self.chains = {name: run_chain(run) for name, run in runs.items()}
        self.private = PrivateFiles(self.root, runs)
        changed = {path for run in runs.values() for path in applied_state.changed_files(run)}
        self.base = committed_tree(self.staging, self.private.public, changed)
        self.changes = GitChanges(self.root, self.staging, self.base)
        self._commits: dict[tuple[str, str], str] = {}
        """By parent and run, so that no hook runs twice on one commit."""

    def revisions_of(self, run: Run) -> list[Run]:
        """All that were built on its present result, at any remove."""

        def counts(revision: Run, parent: Run) -> bool:
            return bool(revision.checkpoint.completion) and revision.is_built_on(parent)

        return self.root.descendants(run, counts)

    def select(self) -> Selection:
        while True:
            omissions = Omissions()
            patches, in_base = self.patches(omissions)
            checks = MergedChecks(self.request, self.runs, patches, self.private)
            selection = _BranchSelection(checks, in_base, omissions)
            selection.choose()
            if not self.changes.withhold_ignored(checks.tree(selection.chosen)):
                break
        self.result.left_out |= omissions.left_out
        self.result.with_concerns += omissions.with_concerns
        selection.result = self.result
        return selection

    def patches(self, omissions: Omissions) -> tuple[Patches, list[str]]:
        """Those that can be committed, and the runs that the branch has already."""
        patches: dict[str, Patch] = {}
        in_base: list[str] = []
        for name in sorted(self.runs, key=lambda name: len(self.chains[name])):  # parents first
            run = self.runs[name]
            change = self.changes.of(run)
            ancestors = tuple(each.name for each in self.chains[name][:-1] if each.name not in in_base)
            revisions = [self.changes.of(revision) for revision in self.revisions_of(run)]
            if change.withheld and not any(
                self.base.entry(path) or change.after.entry(path) for path in change.paths
            ):
                omissions.left_out[name] = (
                    f"It changes only {some(change.withheld)}. What git ignores, looks like a secret, "
                    "or comes from a file that you have not committed is never committed. Use hornet apply."
                )
            elif not ancestors and is_in(self.base, change, revisions):
                in_base.append(name)
            elif obstacle := self.obstacle(run, ancestors):
                omissions.left_out[name] = obstacle
            else:
                patches[name] = Patch(change.before.id, change.after.id, ancestors)
        return Patches(self.base, patches), in_base

    def obstacle(self, run: Run, ancestors: tuple[str, ...]) -> str | None:
        chain = self.chains[run.name]
        if len(chain) > 1 and chain[-2].name in ancestors and not run.is_built_on(chain[-2]):
            return PARENT_CHANGED
        if is_outdated(self.root, run) or applied_state.has_outgrown_result(run):
            return OUTDATED
        for path in self.changes.of(run).paths:
            if self.staging.is_in_other_repository(path):
                return f"It changes {path}, which belongs to a submodule or another repository. Use hornet apply."
        return None

    def write(self, selection: Selection) -> bool:
        """The branch moves once, at the end. False if a hook has refused a result, which is then left out."""
        tree, tip = self.base, self.branch.base
        commits, unchanged = [], list(selection.in_source)
        for name in selection.patches.with_ancestors(selection.chosen):
            merged = selection.patches.onto(name, tree)
            assert not isinstance(merged, Conflict)
            if merged == tree:
                unchanged.append(name)
                continue
            try:
                tip = self.commit(name, self.message(name, selection), tip, tree, merged)
            except HookRefused as refusal:
                selection.leave_out([name], str(refusal))
                return False
            withheld = self.changes.of(self.runs[name]).withheld
            commits.append(Commit(name, tip, list(merged.changed_from(tree)), withheld))
            tree = merged
        if commits:
            self.branch.advance(tip, runs_hooks=self.runs_hooks)
        self.result.commits += commits
        self.result.already_committed += unchanged
        self.result.concerns += selection.concerns()
        return True

    def message(self, name: str, selection: Selection) -> str:
        run = self.runs[name]
        chain = (*selection.ancestors_of(name), run)
        may_quote = not any(map(self.changes.touches_private, chain))
        return commit_message(run.checkpoint.goal, selection.concerns_of(name), may_quote=may_quote)

    def commit(self, name: str, message: str, parent: str, before: Tree, after: Tree) -> str:
        if (parent, name) in self._commits:
            return self._commits[parent, name]
        repository = self.branch.repository
        tree = self.staging.stage(parent, before, after, self.changes.rules_in(after))
        if self.runs_hooks:
            with TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
                commit = commit_with_hooks(repository, Path(folder), tree, parent, message)
        else:
            commit = repository.make_commit(tree, parent, message)
        self._commits[parent, name] = commit
        return commit


def commit_message(goal: Goal, concerns: Sequence[Concern] = (), *, may_quote: bool = True) -> str:
    """Without `may_quote`, a concern is given by its kind alone: its text may quote a file that is withheld."""
    lines = []
    for concern in concerns:
        text = " ".join(plain(concern.text).split()) if may_quote else "see hornet status"
        lines.append(f"- {concern.kind}: {text}\n")
    if not lines:
        return _of_the_goal(goal)
    return f"{_of_the_goal(goal)}\nConcerns:\n{''.join(dict.fromkeys(lines))}"


def _of_the_goal(goal: Goal) -> str:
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
