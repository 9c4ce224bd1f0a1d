"""A folder for the sandbox's PATH, with an entry that starts each of the user's programs or says why it cannot."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from hornet_pipeline.errors import Paused
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.workers.tools.installations import user_base
from hornet_pipeline.workers.tools.programs import Program


def write(programs: Sequence[Program], parent: Path) -> Path:
    """The folder is named by what it holds, so the same programs give the same path."""
    links = {each.name: str(each.file.resolve()) for each in programs if each.file and not each.is_script}
    scripts = {each.name: _script(each) for each in programs if each.name not in links}
    folder = parent / fingerprint(links, scripts)[:16]
    try:
        if not folder.is_dir():
            _make(folder, links, scripts)
    except OSError as error:
        if not os.path.isdir(folder):  # or else another goal was quicker
            raise Paused(f"The sandbox cannot go on: {error}") from None
    return folder


def _make(folder: Path, links: dict[str, str], scripts: dict[str, str]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        for name, target in links.items():
            (draft / name).symlink_to(target)
        for name, text in scripts.items():
            (draft / name).write_bytes(os.fsencode(text))
            (draft / name).chmod(0o755)
        draft.rename(folder)


def _script(program: Program) -> str:
    """A script finds its neighbours by the path that it was started with, so a link would not do."""
    lines = ["#!/bin/sh"]
    if program.file:
        file = shlex.quote(str(program.file))
        if program.file.parent == user_base() / "bin":
            lines.append(f"export PYTHONUSERBASE={shlex.quote(str(user_base()))}")
        if program.name == "poetry":  # it would look for its environments in the sandbox's empty home
            lines.append('[ "$1" = run ] && exec /hornet/inside/fallback/poetry "$@"')
        lines.append(f'[ -x {file} ] && exec {file} "$@"')
    for said in filter(None, (f"sh: {program.name}: not found", program.problem)):
        lines.append(f"printf '%s\\n' {shlex.quote(said)} >&2")
    return "\n".join([*lines, "exit 127\n"])
