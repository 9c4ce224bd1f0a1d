"""`on_stop`: the command in the user's config file that is told when a build ends."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

from hornet_pipeline.errors import HornetError
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.manifest.settings import read_config
from hornet_pipeline.report.result import Result

_SECONDS = 60


def notify(root: Path, result: Result, report: Reporter) -> None:
    """It is the user's own command, so it runs outside any worker. Its failure changes no result."""
    try:
        command = read_config().get("on_stop")
        if command:
            _run(command, root, result, report)
    except subprocess.TimeoutExpired:
        report(Note(f"on_stop was ended after {_SECONDS} s."))
    except (HornetError, OSError) as error:
        report(Note(f"on_stop could not run: {error}"))


def _run(command: str, root: Path, result: Result, report: Reporter) -> None:
    # A file, not a pipe, which a program that it leaves running would hold open.
    with TemporaryFile() as output:
        code = subprocess.run(
            command,
            shell=True,
            cwd=root,
            input=f"{json.dumps(result.as_json())}\n".encode(),
            stdout=output,
            stderr=output,
            timeout=_SECONDS,
        ).returncode
        output.seek(0)
        said = output.read(2000).decode(errors="replace").strip()
    if code:
        report(Note(f"on_stop exited with {code}. {said}".strip()))
    elif said:
        report(Note(f"on_stop: {said}"))
