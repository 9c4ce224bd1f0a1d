"""Where many runs stand, quickly. A result is remembered for as long as none of its files has changed.

The memory is no evidence, and only lists use it: `status RUN`, `apply` and the rest read the records.
"""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

from hornet_pipeline import __version__
from hornet_pipeline.errors import BadInput, HornetError
from hornet_pipeline.evidence.ancestry import lineage
from hornet_pipeline.evidence.layout import CHECKPOINT, VIEWS
from hornet_pipeline.evidence.records import FORMAT_VERSION
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.hashing import sha256
from hornet_pipeline.manifest import defaults
from hornet_pipeline.report import views
from hornet_pipeline.report.result import Result


def states(root: Root, runs: Sequence[Run]) -> list[Result]:
    running = {run.name for run in root.running_runs()}
    found = []
    for run in runs:
        if run.name in running:
            found.append(_state(root, run))
        else:
            found.append(_remembered(root, run) or remember(root, run))
    return found


def remember(root: Root, run: Run) -> Result:
    """A batch calls this as each goal ends, so that the first list of the morning is quick too."""
    run = root.run(run.name)
    own_files = _folder_mark(run.folder)
    try:
        runs = lineage(run)
        goals = [each.checkpoint.goal for each in runs]
    except HornetError:
        return _state(root, run)
    inputs = [str(root.locate(goal.manifest)) for goal in goals]
    inputs.append(str(root.locate(goals[-1].source) / defaults.FILE))
    inputs += [
        str(root.run(name).folder / CHECKPOINT) for each in runs for name in each.checkpoint.prerequisites
    ]
    mark = _mark(own_files, inputs)
    state = _state(root, run)
    # What it brings along would depend on the user's files.
    has_delivered_base = any(each.checkpoint.was_handed_over for each in runs[:-1])
    if state.has_evidence and not state.running and not has_delivered_base:
        memory = {"format_version": FORMAT_VERSION, "mark": mark, "inputs": inputs, "state": state.as_json()}
        file = root.remembered_state(run)
        with suppress(OSError):  # one that is lost or half written costs only time
            file.parent.mkdir(exist_ok=True)
            file.write_text(
                json.dumps(memory | {"was_handed_over": run.checkpoint.was_handed_over}), encoding="ascii"
            )
    return state


def _state(root: Root, run: Run) -> Result:
    """A run of a newer format must not hide the rest."""
    try:
        return views.state(root, run)
    except BadInput as error:
        return views.brief_result(root, run, error.status, str(error))


def _remembered(root: Root, run: Run) -> Result | None:
    try:
        memory = json.loads(root.remembered_state(run).read_bytes())
        if memory["mark"] != _mark(_folder_mark(run.folder), memory["inputs"]):
            return None
        state = Result.from_json(memory["state"])
        if memory["was_handed_over"]:
            state = views.with_presence(root, run, state)
    except (OSError, ValueError, LookupError, TypeError, HornetError):
        return None
    return state


def _mark(own_files: list[object], inputs: list[str]) -> str:
    others = [_file_mark(path) for path in inputs]
    shape = [each.name for each in fields(Result)]
    return sha256(repr((__version__, shape, own_files, others)).encode())


def _folder_mark(folder: Path) -> list[object]:
    marks = []
    for top, _, names in os.walk(folder):
        marks += [_file_mark(os.path.join(top, name)) for name in names if name not in VIEWS]
    return marks


def _file_mark(path: str) -> object:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
