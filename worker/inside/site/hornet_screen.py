"""A pytest plugin that runs the chosen tests once for each version of one file, and starts pytest only once.

It is imported before any of the project's code. Each fork goes on as an ordinary pytest. PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import base64
import contextlib
import json
import os
import signal
import sys
import time


def _fork_for_each_version() -> None:
    request = json.load(sys.stdin)
    file = os.path.join(os.environ["HORNET_ROOT"], request["path"])
    if any(getattr(module, "__file__", None) == file for module in list(sys.modules.values())):
        os._exit(0)  # The project is itself a plugin. The controller then tries one version at a time.
    report = os.open(os.environ["HORNET_REPORT"], os.O_WRONLY | os.O_APPEND)
    sys.dont_write_bytecode = False  # so that only the first fork compiles the tests
    for number, version in enumerate(request["versions"]):
        with open(file, "wb") as written:
            written.write(base64.b64decode(version))
        os.utime(file, (number + 1, number + 1))  # a time of its own outdates the last version's bytecode
        os.write(report, json.dumps({"version": number}).encode() + b"\n")
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            return
        _wait(child, time.monotonic() + request["seconds"])
    os._exit(0)


def _wait(child: int, deadline: float) -> None:
    while not os.waitpid(child, os.WNOHANG)[0]:
        if time.monotonic() > deadline:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child, signal.SIGKILL)
        time.sleep(0.005)


if os.environ.pop("HORNET_SCREEN", None):
    _fork_for_each_version()
