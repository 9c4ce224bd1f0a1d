"""Builds in processes of their own, which outlive the caller. `job_process.py` is the other end."""

import re
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any

from hornet_pipeline.api import building, new_goals
from hornet_pipeline.api.call import Call
from hornet_pipeline.api.settings import Settings
from hornet_pipeline.engine.build_request import validate_goals
from hornet_pipeline.errors import BadInput, NeedsInspection, Paused
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report.result import Result

_ID = r"job-[0-9]{13}-[0-9a-f]{4}"
_KEPT = 50
"""Jobs that have ended. What they did is in their runs."""


@dataclass(frozen=True)
class JobRequest:
    """A call of a `Project` method."""

    method: str
    arguments: list[Any]
    keywords: dict[str, Any]
    cwd: str
    settings: dict[str, Any]
    runs: list[str]


@dataclass(frozen=True)
class JobEnd:
    result: dict[str, Any]
    exit_code: int


class JobFiles:
    def __init__(self, root: Path, job_id: str) -> None:
        self.records = Records(Root(root).state / "jobs")
        self.request, self.end = f"{job_id}.json", f"{job_id}.end"
        self.lock, self.log = self.records.folder / f"{job_id}.lock", self.records.folder / f"{job_id}.log"


@dataclass(frozen=True)
class Job:
    """A build in the background. Any process can look at it."""

    root: Path
    id: str
    runs: tuple[str, ...]
    """The names of those that it builds. `fix` does not know them beforehand."""

    @property
    def is_running(self) -> bool:
        from filelock import FileLock, Timeout

        files = JobFiles(self.root, self.id)
        if files.records.exists(files.end):
            return False
        try:
            with FileLock(files.lock, timeout=0.02, poll_interval=0.005):  # outlasts another who looks
                return False
        except Timeout:
            return True

    def wait(self, seconds: float | None = None) -> Result | None:
        """Its result, or None if it is still running after that time."""
        started = time.monotonic()
        while self.is_running:
            if seconds is not None and time.monotonic() - started >= seconds:
                return None
            time.sleep(0.1)
        files = JobFiles(self.root, self.id)
        end = files.records.find(files.end, JobEnd)
        if end:
            return Result.from_json(end.result, end.exit_code)
        reason = f"Its process ended with no result; no work is lost. What it printed is in {files.log}"
        return Result.of_error(Paused(reason))


class Background:
    """Each method is like `Project`'s own, but returns once the input is found good and the work has begun."""

    def __init__(
        self, root: Path, settings: Settings, call: Callable[..., AbstractContextManager[Call]]
    ) -> None:
        self._root = root
        self._settings = settings
        self._call = call

    def build(self, *manifests: str | Path, jobs: int | None = None, time_budget: str | None = None) -> Job:
        with self._call(time_budget=time_budget) as call:
            request, goals, _ = building.gather(call, manifests, (), None)
            validate_goals(request, goals, on_cluster=False)
            names = [goal.name for goal in goals]
            return self._start(call, names, "build", *map(str, manifests), jobs=jobs, time_budget=time_budget)

    def resume(self, run: str | None = None) -> Job:
        with self._call() as call:
            found = call.run(run)
            return self._start(call, [found.name], "resume", found.name)

    def autowork(
        self, goal: str, *, files: Sequence[str] = (), checks: Sequence[Mapping[str, object]] = ()
    ) -> Job:
        with self._call() as call:
            saved = new_goals.save_goal(call, goal, files, checks, name=None, one_cell=False)
            return self._start(call, [saved.name], "build", str(call.root.locate(saved.manifest)))

    def revise(self, run: str | None = None, *, feedback: str) -> Job:
        with self._call() as call:
            draft = new_goals.Draft.of("revision", None, (), {}, None)
            _, saved = new_goals.save_revision(call, run, draft, feedback, ())
            return self._start(call, [saved.name], "revise", run, feedback=feedback)

    def fix(self, *tests: str) -> Job:
        with self._call() as call:
            return self._start(call, [], "fix", *tests)

    def jobs(self) -> list[Job]:
        """Those that run and the latest that have ended, oldest first."""
        found = []
        for name in Records(Root(self._root).state / "jobs").names("job-*.json"):
            with suppress(BadInput, NeedsInspection):  # another process has just removed it
                found.append(self.job(name.removesuffix(".json")))
        return found

    def job(self, job_id: str) -> Job:
        files = JobFiles(self._root, job_id)
        if not re.fullmatch(_ID, job_id) or not files.records.exists(files.request):
            raise BadInput(f"There is no job {job_id}.")
        return Job(self._root, job_id, tuple(files.records.read(files.request, JobRequest).runs))

    def _start(self, call: Call, runs: list[str], method: str, *arguments: object, **keywords: object) -> Job:
        for name in runs:
            call.root.require_free(call.root.run(name))
        job = Job(self._root, f"job-{time.time_ns() // 10**6}-{secrets.token_hex(2)}", tuple(runs))
        files = JobFiles(self._root, job.id)
        request = JobRequest(method, list(arguments), keywords, str(call.folder), dict(self._settings), runs)
        with call.root.lock("jobs", wait=60):
            self._remove_old_jobs()
            files.records.add(files.request, request)
            _spawn(job, files)
        return job

    def _remove_old_jobs(self) -> None:
        for job in self.jobs()[:-_KEPT]:
            if not job.is_running:
                for file in JobFiles(self._root, job.id).records.folder.glob(f"{job.id}.*"):
                    file.unlink(missing_ok=True)


def _spawn(job: Job, files: JobFiles) -> None:
    """Returns once the process holds the job's lock."""
    flags = 0
    if sys.platform == "win32":
        # A hidden console, which its children share. With none, each git call would open a window.
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with files.log.open("wb") as log:
        process = subprocess.Popen(
            # -P keeps the project's own modules off the import path.
            [sys.executable, "-P", "-m", "hornet_pipeline.api.job_process", str(job.root), job.id],
            cwd=job.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )
    assert process.stdout
    with process.stdout:
        process.stdout.readline()
    Thread(target=process.wait, daemon=True).start()  # or it would stay a zombie
