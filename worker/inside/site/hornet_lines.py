"""Reports each line of the watched files when it first runs, in any process or thread.

A line is written at once, so nothing is lost to `os._exit`, a kill or a fork.
"""

from __future__ import annotations

import os
import sys
import threading
from json import dumps, loads
from os import close, getcwd, write  # bound now, as a test may patch the modules
from os import open as open_file
from os.path import join, normpath, realpath
from typing import Any


def watch() -> None:
    # Under a name of its own: the probe hides HORNET_REPORT from the processes that it starts.
    report = os.environ.setdefault("HORNET_TRACE_TO", os.environ.get("HORNET_REPORT", ""))
    root, flags = os.environ["HORNET_ROOT"], os.O_WRONLY | os.O_APPEND
    paths = loads(os.environ["HORNET_TRACE"])
    watched = {join(folder, path): path for folder in (root, realpath(root)) for path in paths}
    tracers: dict[str, Any] = {}

    def tracer_for(path: str) -> Any:
        seen = set()

        def on_line(frame: Any, event: str, argument: object) -> Any:
            if event == "line" and frame.f_lineno not in seen:
                seen.add(frame.f_lineno)
                file = open_file(report, flags)
                write(file, b'{"ran": %s, "line": %d}\n' % (name, frame.f_lineno or 0))
                close(file)
            return on_line

        name = dumps(path).encode()
        return on_line

    ours = {file: tracer_for(path) for file, path in watched.items()}

    def on_call(frame: Any, event: str, argument: object) -> Any:
        file = frame.f_code.co_filename
        if file not in tracers:
            is_relative = not file.startswith(("/", "<"))
            tracers[file] = ours.get(normpath(join(getcwd(), file) if is_relative else file))
        return tracers[file]

    threading.settrace(on_call)
    sys.settrace(on_call)
