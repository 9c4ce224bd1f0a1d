"""`commit` and `commit --all`: one commit for each goal, of changes that pass their checks on the branch."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.delivery import applied_state
from hornet_pipeline.delivery.commits.change_summary import ChangeSummary
from hornet_pipeline.delivery.commits.convention import Convention
from hornet_pipeline.delivery.commits.message import Evidence, commit_message
from hornet_pipeline.delivery.commits.patches import GitChanges, committed_tree, first_commit_with, is_in
from hornet_pipeline.delivery.commits.repository import (
    Branch,
    HookRefused,
    Repository,
    commit_with_hooks,
    hooks_of,
)
from hornet_pipeline.delivery.commits.staging import Staging
from hornet_pipeline.delivery.merged_checks import DeliveryRequest, MergedChecks
from hornet_pipeline.delivery.merging import Patch, Patches
from hornet_pipeline.delivery.order import places_of
from hornet_pipeline.delivery.private_files import PrivateFiles
from hornet_pipeline.delivery.selection import OUTDATED, Omissions, Selection, completed_by_source
from hornet_pipeline.display import some
from hornet_pipeline.edits.merging import Conflict
from hornet_pipeline.errors import BadInput, Failed, HornetError
from hornet_pipeline.events import with_progress
from hornet_pipeline.evidence.ancestry import BaseChanged, is_outdated, lineage, require_base
from hornet_pipeline.evidence.layout import ACCEPTANCE
from hornet_pipeline.evidence.presence import has_landed, was_reverted
from hornet_pipeline.evidence.root import Busy, Root
from hornet_pipeline.evidence.run import Committed, Run
from hornet_pipeline.manifest.load import load_chain
from hornet_pipeline.report import views
from hornet_pipeline.report.result import Commit
from hornet_pipeline.source.tree import Tree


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
    """The run and those that it builds on and the branch lacks, or nothing."""
    root, result = request.root, CommitResult()
    with request.turn():
        chain = lineage(root.run(run.name))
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
    root.find_all(None)  # so that no lock is made where there is no run
    with request.turn():
        sources = completed_by_source(root, result, request.report)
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
        self.chains = {name: lineage(run) for name, run in runs.items()}
        self.private = PrivateFiles(self.root, runs)
        changed = {path for run in runs.values() for path in run.changed_files}
        self.base = committed_tree(self.staging, self.private.public, changed)
        self.changes = GitChanges(self.root, self.staging, self.base)
        subjects = partial(branch.repository.subjects, branch.base)
        self.convention = Convention(subjects(), cache(subjects))
        self._commits: dict[tuple[str, str], str] = {}
        """By parent and tree, so that no hook runs twice on one commit."""

    def dependents_of(self, run: Run) -> list[Run]:
        """All that were built on its present result, at any remove."""

        def counts(dependent: Run, prerequisite: Run) -> bool:
            return bool(dependent.checkpoint.completion) and dependent.is_built_on(prerequisite)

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
        places = places_of(self.root, self.runs)
        in_order = sorted(self.runs, key=lambda name: len(self.chains[name]))  # after all that they build on
        longest = [each.name for each in self.chains[in_order[-1]]] if in_order else []
        if set(longest) == set(self.runs):  # one result and what it brings: the order that it was built in
            places = {name: place for place, name in enumerate(longest)}
        for name in with_progress(self.request.report, "Changes prepared", in_order):
            run = self.runs[name]
            change = self.changes.of(run)
            ancestors = tuple(each.name for each in self.chains[name][:-1] if each.name not in in_base)
            if change.withheld and not any(
                self.base.entry(path) or change.after.entry(path) for path in change.paths
            ):
                omissions.left_out[name] = (
                    f"It changes only {some(change.withheld)}. What git ignores, looks like a secret, "
                    "or comes from a file that you have not committed is never committed. Use hornet apply."
                )
            elif not ancestors and self.is_on_branch(run):
                in_base.append(name)
            elif obstacle := self.obstacle(run, ancestors):
                omissions.left_out[name] = obstacle
            else:
                patches[name] = Patch(
                    change.before.id, change.after.id, change.paths, ancestors, places[name]
                )
        return Patches(self.base, patches), in_base

    def is_on_branch(self, run: Run) -> bool:
        change = self.changes.of(run)
        if is_in(self.base, change, [self.changes.of(each) for each in self.dependents_of(run)]):
            return True
        # Its lines may have been edited since it came.
        return has_landed(self.root, run, self.branch.base) and not was_reverted(
            self.root, run, self.branch.base
        )

    def obstacle(self, run: Run, ancestors: tuple[str, ...]) -> str | None:
        try:
            require_base(
                self.root, run, [each for each in self.chains[run.name] if each.name in ancestors], run
            )
        except BaseChanged as change:
            return str(change)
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
        groups = self.with_feedback(selection.patches.with_ancestors(selection.chosen))
        for group in with_progress(self.request.report, "Commits made", groups):
            merged = tree
            for name in group:
                with_it = selection.patches.onto(name, merged)
                assert not isinstance(with_it, Conflict)
                merged = with_it
            if merged == tree:
                unchanged += group
                continue
            try:
                tip = self.commit(self.message(group, selection, tree, merged), tip, tree, merged)
            except HookRefused as refusal:
                selection.leave_out(group[:1], str(refusal))
                return False
            withheld = sorted({path for name in group for path in self.changes.of(self.runs[name]).withheld})
            commits.append(Commit(group[0], tip, list(merged.changed_from(tree)), withheld, group[1:]))
            tree = merged
        if commits:
            self.branch.advance(tip, runs_hooks=self.runs_hooks)
        for commit in commits:
            for name in (commit.name, *commit.folded):
                self.record(self.runs[name], commit.commit, self.branch.base)
        self.record_earlier_commits(selection.in_source)
        self.result.commits += commits
        self.result.already_committed += unchanged
        self.result.concerns += selection.concerns()
        return True

    def with_feedback(self, names: list[str]) -> list[list[str]]:
        """Each result, with the feedback on it that comes straight after."""
        groups: list[list[str]] = []
        for name in names:
            saved = self.runs[name].checkpoint
            if groups and saved.goal.is_feedback and saved.parent and saved.parent.name in groups[-1]:
                groups[-1].append(name)
            else:
                groups.append([name])
        return groups

    def message(self, group: list[str], selection: Selection, before: Tree, after: Tree) -> str:
        first, last = self.runs[group[0]], self.runs[group[-1]]
        goal = first.checkpoint.goal
        with suppress(HornetError):  # a new title takes no build
            goal = replace(
                goal, title=load_chain(self.root.locate(goal.manifest), self.root.path, goal.each)[0].title
            )
        acceptance = first.records.read(ACCEPTANCE, Acceptance)
        if last is not first:  # feedback may have retired some
            standing = {check.id for check in applied_state.standing_checks(last)}
            acceptance = replace(
                acceptance, checks=tuple(each for each in acceptance.checks if each.id in standing)
            )
        may_quote = not any(map(self.changes.touches_private, (*selection.ancestors_of(last.name), last)))
        evidence = Evidence(
            acceptance, views.final_verdict(last).suite, selection.concerns_of(last.name), may_quote
        )
        feedback = [self.runs[name].checkpoint.goal for name in group[1:]]
        return commit_message(goal, ChangeSummary.of(before, after), evidence, self.convention, feedback)

    def commit(self, message: str, parent: str, before: Tree, after: Tree) -> str:
        if (parent, after.id) in self._commits:
            return self._commits[parent, after.id]
        repository = self.branch.repository
        tree = self.staging.stage(parent, before, after, self.changes.rules_in(after))
        if self.runs_hooks:
            with TemporaryDirectory(dir=self.scratch, ignore_cleanup_errors=True) as folder:
                commit = commit_with_hooks(repository, Path(folder), tree, parent, message)
        else:
            commit = repository.make_commit(tree, parent, message)
        self._commits[parent, after.id] = commit
        return commit

    def record(self, run: Run, commit: str, base: str) -> None:
        completion = run.checkpoint.completion
        with suppress(Busy), self.root.hold(run):  # it may be being built again
            if run.checkpoint.completion == completion:
                run.save(committed=Committed(self.branch.name, commit, base, run.change_id))

    def record_earlier_commits(self, names: list[str]) -> None:
        """Those that a kill, or an earlier release, has left unrecorded."""
        unrecorded = [self.runs[name] for name in names if not self.runs[name].committed]
        if not unrecorded:
            return
        fork = self.branch.repository.attempt("merge-base", "HEAD", self.branch.base).stdout.decode().strip()
        history = self.root.history(unrecorded[0].checkpoint.goal.source, fork, self.branch.base)
        for run in unrecorded:
            if commit := first_commit_with(history, self.changes.of(run)):
                self.record(run, commit, fork)
