"""The process of one background job: python -m hornet_pipeline.api.job_process ROOT ID"""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from hornet_pipeline.api.background import JobEnd, JobFiles, JobRequest
from hornet_pipeline.api.project import Project
from hornet_pipeline.errors import HornetError
from hornet_pipeline.report.result import Result


def run(root: Path, job_id: str, on_start: Callable[[], None]) -> None:
    files = JobFiles(root, job_id)
    with FileLock(files.lock):
        on_start()
        request = files.records.read(files.request, JobRequest)
        try:
            project = Project(root, cwd=request.cwd, **request.settings)
            result: Result = getattr(project, request.method)(*request.arguments, **request.keywords)
        except HornetError as error:
            project = Project(root)
            result = Result.of_error(error)
        files.records.add(files.end, JobEnd(result.as_json(), result.exit_code))
    project.notify(result)


def _tell_parent() -> None:
    print("started", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more


if __name__ == "__main__":
    run(Path(sys.argv[1]), sys.argv[2], _tell_parent)
