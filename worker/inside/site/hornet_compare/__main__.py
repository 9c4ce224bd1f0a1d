"""Reads a request, compares the two versions, and reports a line of JSON."""

from __future__ import annotations

from . import ROOT, own_imports

with own_imports():
    import base64
    import json
    import os
    import shutil
    import signal
    import subprocess
    import sys
    import tempfile
    import time
    from contextlib import closing, suppress
    from typing import Any

    from .comparing import Versions
    from .exploring import Explorer, Recorded
    from .javascript import JavaScriptVersions
    from .reporting import report
    from .values import from_json

_EXAMPLES = "python -c 'from hornet_compare.examples import main; main()'"


def make_old_tree(folder: str, files: dict[str, str | None], inside: str = "") -> None:
    """Of links to the new tree, but for the files that differ. Those are in base64, or None if they are new."""
    os.mkdir(f"{folder}/{inside}")
    differing = {path.removeprefix(inside).partition("/")[0] for path in files if path.startswith(inside)}
    with suppress(OSError):
        for name in set(os.listdir(f"{ROOT}/{inside}")) - differing - {"__pycache__"}:
            os.symlink(f"{ROOT}/{inside}{name}", f"{folder}/{inside}{name}")
    for name in differing:
        if f"{inside}{name}" not in files:
            make_old_tree(folder, files, f"{inside}{name}/")
        elif (data := files[f"{inside}{name}"]) is not None:
            with open(f"{folder}/{inside}{name}", "wb") as file:
                file.write(base64.b64decode(data))


def record(folder: str, request: dict[str, Any]) -> list[Recorded]:
    """The calls that the commands and the examples make, as far as they get in the time."""
    environment = {
        **os.environ,
        "HORNET_RECORD": folder,
        "PYTEST_PLUGINS": ",".join(
            filter(None, ["hornet_compare.pytest_plugin", os.getenv("PYTEST_PLUGINS")])
        ),
        "PYTEST_ADDOPTS": f"{os.getenv('PYTEST_ADDOPTS', '')} --assert=plain",
    }
    commands = dict(request["commands"])
    if request["examples"] or request["doctests"]:
        commands[_EXAMPLES] = False
    deadline, processes = time.monotonic() + request["recording_seconds"], []
    for command, is_own in commands.items():
        process = subprocess.Popen(
            command,
            shell=True,
            env={**environment, "HORNET_OWN_CALLS": "1" if is_own else ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        processes.append(process)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(deadline - time.monotonic())
    # Where the tests take long to start, they get the time to come to the change.
    patience = deadline + request["patience_seconds"]
    while time.monotonic() < patience and any(process.poll() is None for process in processes):
        if any(each.is_relevant for each in recorded(folder)):
            break
        time.sleep(0.2)
    for process in processes:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    return recorded(folder)


def recorded(folder: str) -> list[Recorded]:
    found = []
    with suppress(FileNotFoundError), open(f"{folder}/calls") as file:
        for line in file:
            with suppress(ValueError):  # the last one may be cut short
                fields = json.loads(line)
                found.append(Recorded(from_json(fields["call"]), fields["is_relevant"], fields["is_own"]))
    return found


def main() -> None:
    started, request = time.monotonic(), {**json.load(sys.stdin), "now": time.time()}
    report_path, folder = os.environ["HORNET_REPORT"], tempfile.mkdtemp()
    os.environ["HORNET_REPORT"] = os.devnull
    make_old_tree(f"{folder}/old", request.pop("old_files"))
    with open(f"{folder}/request.json", "w") as file:
        json.dump(request, file)
    kind = JavaScriptVersions if request["language"] == "javascript" else Versions
    with closing(kind(folder, request)) as versions:
        if isinstance(versions, JavaScriptVersions):
            calls = versions.first_calls(lambda: record(folder, request))
        else:
            calls = record(folder, request) if request["targets"] else []
        explorer = Explorer(versions, request, calls)
        explorer.explore(max(started + request["seconds"] - time.monotonic(), request["seconds"] / 3))
        answer = {**report(explorer), "unloaded": request.get("unloaded", [])}
    with open(report_path, "a") as file:
        file.write(json.dumps(answer) + "\n")
    shutil.rmtree(folder, ignore_errors=True)


main()
