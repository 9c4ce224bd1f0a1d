"""The branch that gets the commits. It is made from HEAD or added to, and nobody has it checked out."""

import os

from hornet_pipeline.delivery.commits.repository import Repository
from hornet_pipeline.errors import BadInput, Failed

_HEADS = "refs/heads/"
_REBASED = ("rebase-merge/head-name", "rebase-apply/head-name")


class Branch:
    def __init__(self, repository: Repository, name: str) -> None:
        self.repository = repository
        self.name = name
        self.ref = _HEADS + name
        self._require_valid_name()
        self._tip = self._find_tip()
        base = self._tip or repository.commit_named("HEAD")
        if base is None:
            raise BadInput(
                f"{repository.top} has no commit yet to start a branch from. Commit your files first."
            )
        self.base = base
        """The parent of the first new commit."""
        self._require_not_checked_out()

    def advance(self, commit: str, *, runs_hooks: bool = False) -> None:
        """Only from where it was when this was opened."""
        self._require_not_checked_out()
        if self._find_tip() != self._tip:
            raise Failed(f"Nothing was committed: {self.name} has moved meanwhile. Repeat the command.")
        repository = self.repository.with_hooks() if runs_hooks else self.repository
        repository.read("update-ref", "--no-deref", "-m", "hornet commit", self.ref, commit, self._tip or "")

    def _require_valid_name(self) -> None:
        name = self.name
        is_misleading = name in ("HEAD", "@") or name.startswith(("-", "refs/")) or not name.isprintable()
        if is_misleading or self.repository.attempt("check-ref-format", self.ref).returncode:
            raise BadInput(f"{name!r} is not a valid name for a branch. Try one like hornet/fixes.")

    def _find_tip(self) -> str | None:
        listing = self.repository.line("for-each-ref", "--format=%(refname) %(objectname) %(symref)", _HEADS)
        tip = None
        for row in filter(None, listing.split("\n")):
            ref, commit, target = row.split(" ")
            if ref == self.ref and target:
                raise BadInput(f"The branch {self.name} is only another name for {target}. Choose a new one.")
            if ref == self.ref:
                tip = commit
            elif _share_a_file(ref, self.ref):
                other = ref.removeprefix(_HEADS)
                raise BadInput(f"git cannot have a branch {self.name} beside {other}. Choose another name.")
        return tip

    def _require_not_checked_out(self) -> None:
        """Moving such a branch would make its work tree look as if it undid the commits."""
        worktrees = self.repository.line("worktree", "list", "--porcelain")
        for worktree in worktrees.split("\n\n"):
            lines = worktree.split("\n")
            if f"branch {self.ref}" in lines:
                raise BadInput(
                    f"The branch {self.name} is checked out in {lines[0].removeprefix('worktree ')}, "
                    "and Hornet changes no work tree. Name another branch, or use hornet apply."
                )
        common = self.repository.common_folder
        for folder in (common, *common.glob("worktrees/*")):
            for file in (folder / name for name in _REBASED):
                if file.exists() and os.fsdecode(file.read_bytes()).strip() == self.ref:
                    raise BadInput(f"The branch {self.name} is being rebased. Finish that, or name another.")


def _share_a_file(one: str, other: str) -> bool:
    """git keeps a branch in a file of its name, and some systems do not tell capitals from small letters."""
    one, other = f"{one.casefold()}/", f"{other.casefold()}/"
    return one.startswith(other) or other.startswith(one)
