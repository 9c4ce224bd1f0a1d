"""Running git's plumbing, untouched by the user's configuration and environment."""

import os
import subprocess
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from hornet_pipeline.errors import BadInput

_USERS_VARIABLES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_CEILING_DIRECTORIES")


def environment(*, user_config: bool = False) -> dict[str, str]:
    # A GIT_DIR or GIT_INDEX_FILE from a hook that called Hornet would point at the user's repository.
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    kept |= {"GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
    if user_config:
        return kept | {name: value for name, value in os.environ.items() if name.startswith(_USERS_VARIABLES)}
    return kept | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}


def git(
    *arguments: str,
    cwd: Path,
    feed: Iterable[bytes] = (),
    user_config: bool = False,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    """`feed` is streamed, so it may be larger than memory; git must not say much before it ends."""
    command = ["git", "-c", "core.fsmonitor=", "-c", "core.quotePath=false", *arguments]
    pipe, env = subprocess.PIPE, environment(user_config=user_config)
    env.update(variables or {})
    with TemporaryFile() as output:
        try:
            process = subprocess.Popen(command, cwd=cwd, env=env, stdin=pipe, stdout=output, stderr=pipe)
        except FileNotFoundError as error:
            if error.filename != "git" and os.name == "posix":
                raise
            raise BadInput("Hornet needs git 2.34 or later, and found none on PATH. Install git.") from None
        with process:
            assert process.stdin
            with suppress(BrokenPipeError):  # git gave up; its own message says why
                process.stdin.writelines(feed)
            errors = process.communicate()[1]
        output.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, output.read(), errors)


def ask_repository(*arguments: str, cwd: Path) -> subprocess.CompletedProcess[bytes] | None:
    """None outside a repository. One that git refuses to read must not pass for a plain folder."""
    done = git(*arguments, cwd=cwd, user_config=True)
    if done.returncode in (0, 1):
        return done
    if b"not a git repository" in done.stderr:
        return None
    raise BadInput(f"git cannot read the repository of {cwd}: {done.stderr.decode(errors='replace').strip()}")
