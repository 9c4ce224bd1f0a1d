"""Hornet's sandbox, with what the packages' tests need."""

import json
import subprocess
import sys
import tempfile
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.behaviour import cache
from benchmarks.bugs.sandbox import Sandbox

from hornet_pipeline.checks.commands import report_lines
from support.passed_changes import PassedChanges

NEEDED = "pytest==8.* freezegun lxml mock pytest-lazy-fixtures pytz pyyaml wcwidth==0.2.* whatever"


@dataclass(frozen=True)
class QuickRun:
    passed: int
    failed: dict[str, str]
    """Tests, and files that did not load, each with the end of its message."""
    ended: bool

    @property
    def is_green(self):
        return self.ended and self.passed > 0 and not self.failed


def environment():
    folder = cache.FOLDER / "environment"
    if not (folder / ".installed").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", *NEEDED.split()], check=True)
        (folder / ".installed").touch()
    return folder


@contextmanager
def opened():
    with tempfile.TemporaryDirectory() as scratch:
        made = PassedChanges(Path(scratch), environment())
        with closing(made.worker):
            yield Sandbox(made.store, made.worker)


def quick_runs(box, files, edits, arguments=(), seconds=20):
    """A run of pytest for each of the edits, which are files by path. For sifting cases, and not for judging."""
    texts = [{path: data.decode() for path, data in edit.items()} for edit in edits]
    request = json.dumps({"edits": texts, "arguments": list(arguments), "seconds": seconds})
    env = {"PROGRAM": Path(__file__).with_name("forked_pytest.py").read_text()}
    commands = box.commands(30 + seconds * len(edits))
    result = commands.run(box.tree(files), 'python -c "$PROGRAM"', request, env)
    runs = {line.pop("edit"): line for line in report_lines(result) if "edit" in line}
    assert result.succeeded, result.output
    return [QuickRun(**runs[at]) if at in runs else QuickRun(0, {}, False) for at in range(len(edits))]
