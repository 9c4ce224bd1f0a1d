"""The user's git repository, under the user's own configuration; its hooks; and the branch that gets the commits."""

import copy
import os
import shlex
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.source.git import git

_SETTINGS = {
    # The index is a temporary one, whole and in one file.
    "core.splitIndex": "false",
    "core.sparseCheckout": "false",
    "core.ignoreStat": "false",
    "core.safecrlf": "false",
    "i18n.commitEncoding": "UTF-8",
}
_HEADS = "refs/heads/"
_REBASED = ("rebase-merge/head-name", "rebase-apply/head-name")
_RUN_BY_COMMIT = (
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
)
_DEPENDENCIES = (".venv", "node_modules")


class Repository:
    """Only the copy that `with_hooks` gives runs hooks."""

    def __init__(self, source: Path) -> None:
        """`source` is the top of a work tree, or a folder in one."""
        if not source.is_dir():
            raise BadInput(f"The source folder {source} does not exist.")
        self._folder = source
        self._settings = dict(_SETTINGS)
        self._variables: dict[str, str] = {}
        found = self.attempt("rev-parse", "--show-toplevel", "--show-prefix")
        if found.returncode:
            raise BadInput(
                f"{source} is in no git repository that Hornet can use, so there is nothing to commit to. "
                f"To write the change to your files, use hornet apply. git says: {complaint(found)}"
            )
        top, prefix, _ = os.fsdecode(found.stdout).rsplit("\n", 2)
        self.top = self._folder = Path(top)
        self.prefix = prefix
        """From the top to the source: empty, or ending in a slash."""
        self.git_folder = self.top / self.line("rev-parse", "--git-dir")
        self.common_folder = self.top / self.line("rev-parse", "--git-common-dir")
        self.hooks_folder = self.top / self.line("rev-parse", "--git-path", "hooks")
        self._settings["core.hooksPath"] = os.devnull

    def with_variables(self, **variables: str) -> "Repository":
        other = copy.copy(self)
        other._variables = self._variables | variables
        return other

    def with_hooks(self) -> "Repository":
        """The user's own, never those that a change has edited."""
        other = self.with_variables(LC_ALL=os.environ.get("LC_ALL", ""))
        other._settings = self._settings | {"core.hooksPath": str(self.hooks_folder)}
        return other

    def with_work_tree(self, folder: Path, git_folder: Path | None = None) -> "Repository":
        other = self.with_variables(GIT_DIR=str(git_folder or self.git_folder), GIT_WORK_TREE=str(folder))
        other._folder = folder
        other._settings = self._settings | self._bound_to_the_top
        return other

    @cached_property
    def _bound_to_the_top(self) -> dict[str, str]:
        """Filters and files of rules may be named from the top of the user's work tree, and stay the user's."""
        settings = {}
        for name, path in self.configured(r"^core\.(excludes|attributes)file$", "--type=path").items():
            settings[name] = str(self.top / path)
        start = f"cd {shlex.quote(self.top.as_posix())} && export GIT_WORK_TREE=. && "
        for name, command in self.configured(r"^filter\..*\.(clean|smudge|process)$").items():
            settings[name] = (start if name.endswith("process") else start.replace("%", "%%")) + command
        return settings

    def configured(self, pattern: str, *options: str) -> dict[str, str]:
        """The settings whose names match, and that are not empty."""
        listed = os.fsdecode(self.attempt("config", "-z", *options, "--get-regexp", pattern).stdout)
        found = dict(row.partition("\n")[::2] for row in listed.split("\0"))
        return {name: value for name, value in found.items() if value}

    def attempt(self, *arguments: str, feed: Iterable[bytes] = ()) -> subprocess.CompletedProcess[bytes]:
        options = [part for name, value in self._settings.items() for part in ("-c", f"{name}={value}")]
        return git(
            *options, *arguments, cwd=self._folder, feed=feed, user_config=True, variables=self._variables
        )

    def read(self, *arguments: str, feed: Iterable[bytes] = ()) -> bytes:
        done = self.attempt(*arguments, feed=feed)
        # After a filter that fails, git goes on with the unfiltered file, and only says so.
        if done.returncode or b"error: external filter" in done.stderr:
            raise Failed(f"Nothing was committed: git {arguments[0]} failed in {self.top}: {complaint(done)}")
        return done.stdout

    def line(self, *arguments: str, feed: Iterable[bytes] = ()) -> str:
        return os.fsdecode(self.read(*arguments, feed=feed)).removesuffix("\n")

    def require_identity(self) -> None:
        """git would make one up from the names of the account and the machine."""
        options = () if os.environ.get("EMAIL") else ("-c", "user.useConfigOnly=true")
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if self.attempt(*options, "var", role).returncode:
                raise BadInput(
                    "git does not know who you are, so nothing was committed. Tell it: "
                    'git config user.name "Your Name" && git config user.email you@example.com'
                )

    def subjects(self, commit: str, path: str | None = None) -> list[str]:
        """Of the latest commits up to that one, or of those that changed a file of the source."""
        paths = () if path is None else (self.prefix + path,)
        options = ("-50", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s")
        listed = self.attempt("--literal-pathspecs", "log", *options, commit, "--", *paths).stdout
        return [line.strip() for line in listed.decode(errors="replace").split("\n")]

    def make_commit(self, tree: str, parent: str, message: str) -> str:
        signs = self.attempt("config", "--bool", "commit.gpgSign").stdout == b"true\n"
        options = ("-S",) if signs else ()
        return self.line("commit-tree", *options, "-p", parent, tree, feed=[message.encode(errors="replace")])


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()[-1000:]


class Branch:
    def __init__(self, repository: Repository, name: str) -> None:
        self.repository = repository
        self.name = name
        self.ref = _HEADS + name
        self._require_valid_name()
        self._tip = self._find_tip()
        base = (
            self._tip
            or repository.attempt("rev-parse", "-q", "--verify", "HEAD^{commit}").stdout.decode().strip()
        )
        if not base:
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


class HookRefused(Exception):
    """The message is the reason to leave the result out."""


def hooks_of(repository: Repository) -> list[str]:
    """They run the user's programs on the model's code, outside the worker."""
    configured = repository.configured(r"^hook\..*\.event$").values()
    found = []
    for name in _RUN_BY_COMMIT:
        file = repository.hooks_folder / name
        if name in configured or (file.is_file() and os.access(file, os.X_OK)):
            found.append(name)
    return found


def commit_with_hooks(repository: Repository, folder: Path, tree: str, parent: str, message: str) -> str:
    """By `git commit`, in a work tree at `folder` whose HEAD is detached. Raises HookRefused."""
    # Inside the user's own, so that settings which depend on that path hold.
    with TemporaryDirectory(prefix="hornet-", dir=repository.common_folder) as name:
        git_folder = Path(name)
        (git_folder / "commondir").write_text("..\n")
        (git_folder / "HEAD").write_text(f"{parent}\n")
        (git_folder / "message").write_bytes(message.encode(errors="replace"))
        (folder / ".git").write_bytes(b"gitdir: " + os.fsencode(git_folder) + b"\n")
        checkout = repository.with_work_tree(folder, git_folder)
        checkout.read("read-tree", "--reset", "-u", tree)
        _lend_dependencies(repository, folder)
        options = ("--quiet", "--allow-empty", "--cleanup=whitespace", f"--file={git_folder / 'message'}")
        done = checkout.with_hooks().attempt("-c", "maintenance.auto=false", "commit", *options)
        if done.returncode:
            raise HookRefused(f"git commit refuses it, with your hooks:\n{complaint(done)}".rstrip())
        commit, its_tree, its_parent = checkout.line("rev-parse", "HEAD", "HEAD^{tree}", "HEAD^").split()
    if (its_tree, its_parent) != (tree, parent):
        raise HookRefused(
            "A hook changed its files, and those have not been checked. "
            "Put that formatter under `format` in the manifest, and build again."
        )
    return commit


def _lend_dependencies(repository: Repository, folder: Path) -> None:
    """Hooks start tools from there. Each is a real folder, so that the same rules ignore it."""
    for path in {prefix + name for prefix in ("", repository.prefix) for name in _DEPENDENCIES}:
        with suppress(OSError):  # there is none, or the system makes no links
            children = list((repository.top / path).iterdir())
            (folder / path).mkdir()
            for child in children:
                (folder / path / child.name).symlink_to(child)
