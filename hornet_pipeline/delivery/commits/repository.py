"""The user's git repository, under the user's own configuration."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.source.git import git

_SETTINGS = (
    # The index is a temporary one, whole and in one file.
    "core.splitIndex=false",
    "core.sparseCheckout=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "i18n.commitEncoding=UTF-8",
)


class Repository:
    def __init__(self, source: Path) -> None:
        """`source` is the top of a work tree, or a folder in one."""
        if not source.is_dir():
            raise BadInput(f"The source folder {source} does not exist.")
        self.top = source
        found = self.attempt("rev-parse", "--show-toplevel", "--show-prefix")
        if found.returncode:
            raise BadInput(
                f"{source} is in no git repository that Hornet can use, so there is nothing to commit to. "
                f"To write the change to your files, use hornet apply. git says: {_complaint(found)}"
            )
        top, prefix, _ = os.fsdecode(found.stdout).rsplit("\n", 2)
        self.top = Path(top)
        self.prefix = prefix
        """From the top to the source: empty, or ending in a slash."""

    def attempt(
        self, *arguments: str, feed: Iterable[bytes] = (), variables: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        options = [part for setting in _SETTINGS for part in ("-c", setting)]
        return git(*options, *arguments, cwd=self.top, feed=feed, user_config=True, variables=variables)

    def read(
        self, *arguments: str, feed: Iterable[bytes] = (), variables: Mapping[str, str] | None = None
    ) -> bytes:
        done = self.attempt(*arguments, feed=feed, variables=variables)
        # After a filter that fails, git goes on with the unfiltered file, and only says so.
        if done.returncode or b"error: external filter" in done.stderr:
            raise Failed(
                f"Nothing was committed: git {arguments[0]} failed in {self.top}: {_complaint(done)}"
            )
        return done.stdout

    def line(
        self, *arguments: str, feed: Iterable[bytes] = (), variables: Mapping[str, str] | None = None
    ) -> str:
        return os.fsdecode(self.read(*arguments, feed=feed, variables=variables)).removesuffix("\n")

    def commit_named(self, name: str) -> str | None:
        return (
            self.attempt("rev-parse", "-q", "--verify", f"{name}^{{commit}}").stdout.decode().strip() or None
        )

    def require_identity(self) -> None:
        """git would make one up from the names of the account and the machine."""
        options = () if os.environ.get("EMAIL") else ("-c", "user.useConfigOnly=true")
        for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
            if self.attempt(*options, "var", role).returncode:
                raise BadInput(
                    "git does not know who you are, so nothing was committed. Tell it: "
                    'git config user.name "Your Name" && git config user.email you@example.com'
                )

    def make_commit(self, tree: str, parent: str, message: str) -> str:
        signs = self.attempt("config", "--bool", "commit.gpgSign").stdout == b"true\n"
        options = ("-S",) if signs else ()
        return self.line("commit-tree", *options, "-p", parent, tree, feed=[message.encode(errors="replace")])


def _complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    return done.stderr.decode(errors="replace").strip()[:1000]
