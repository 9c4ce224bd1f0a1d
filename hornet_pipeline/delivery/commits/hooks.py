"""The user's git hooks. They run the user's programs on the model's code, outside the worker."""

import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.delivery.commits.repository import Repository, complaint
from hornet_pipeline.errors import BadInput

_RUN_BY_COMMIT = (
    "pre-commit",
    "prepare-commit-msg",
    "commit-msg",
    "post-commit",
    "post-index-change",
    "reference-transaction",
)
_DEPENDENCIES = (".venv", "node_modules")


class HookRefused(Exception):
    """The message is the reason to leave the result out."""


def hooks_of(repository: Repository) -> list[str]:
    configured = repository.configured(r"^hook\..*\.event$").values()
    found = []
    for name in _RUN_BY_COMMIT:
        file = repository.hooks_folder / name
        if name in configured or (file.is_file() and os.access(file, os.X_OK)):
            found.append(name)
    return found


def require_choice(repository: Repository, choice: str | None) -> None:
    if choice is None and (names := hooks_of(repository)):
        raise BadInput(
            f"Nothing was committed: {repository.top} has git hooks ({', '.join(names)}). They would run on the "
            "model's code, outside the worker. Pass --run-hooks or --no-verify, "
            "or put `hooks: run` or `hooks: skip` in your config file."
        )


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
