"""Running one command under caps on time and output, and leaving no process behind."""

import contextlib
import ctypes
import json
import os
import re
import select
import signal
import subprocess
import sys
import time
from typing import IO, Any

from . import runner_reports, scripts
from .checkout import remove
from .inside import services
from .launch import Place

KEPT_OUTPUT, MAX_OUTPUT, MAX_REPORT = 64 << 10, 32 << 20, 24 << 20
_PR_SET_CHILD_SUBREAPER = 36
_SANDBOX_ENDS_WITHIN = 0.5
"""Seconds. The kernel ends all that is in a sandbox, a moment after bubblewrap has ended."""
_ENDS_INSIDE_A_NAME = re.compile(rb"[\w./~}\x80-\xff-]\Z")
_ENDS_IN_A_PREFIX = re.compile(rb"(\x1b\[[\d;]*[a-zA-Z]|\\[nrt]|\s-[a-zA-Z])\Z")
"""A colour, an escaped line break, or a compiler's option."""


class ControllerGone(Exception):
    pass


def run_trusted(command: list[str]) -> None:
    """For Hornet's own files only."""
    subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def run(place: Place, request: dict[str, Any], dependencies: list[str], linger: bool) -> dict[str, Any]:
    """With `linger` the command outlives a lost controller, so that its receipt can be fetched later."""
    # Orphans become this process's children, where they can be found, whatever session they moved to.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    report, given = place.folder / "report", place.folder / "input"
    remove(report)
    remove(given)
    given.write_text(request["input"], encoding="utf-8")
    # These two are for the worker. The command never learns what is looked for in its output.
    env = dict(request["env"])
    sought = json.loads(env.pop("HORNET_SOUGHT", "[]"))
    after_failure = env.pop("HORNET_AFTER_FAILURE", "stop" if request["makes"] else None)
    request = request | {"env": env}
    if after_failure:
        request["command"] = scripts.strict(request["command"], go_on=after_failure == "go on")
    request["command"] = runner_reports.watched(request["command"], env)
    started = time.monotonic()
    with report.open("w+b") as reported, given.open("rb") as stdin:
        process = _start(
            place, place.command(request, report, dependencies), place.environment(request, report), stdin
        )
        with process:
            try:
                output, stopped = _read(process, request["timeout"], linger, bool(request["services"]))
            finally:
                process.kill()
                process.wait()
                _end_orphans(patience=_SANDBOX_ENDS_WITHIN if place.sandboxed else 0)
                report.unlink(missing_ok=True)  # it may hold a secret
        text = _shortened(_relative(place.secrets.hidden(output), place.root), sought)
        if (
            place.sandboxed
            and process.returncode == 1
            and text.startswith("bwrap: ")
            and text.count("\n") == 1
        ):
            raise ValueError(f"the sandbox could not be set up ({text.strip()})")
        return {
            "exit": process.returncode,
            "stopped": stopped,
            "output": text,
            "report": place.secrets.hidden_in_report(reported.read(MAX_REPORT)),
            "seconds": round(time.monotonic() - started, 3),
        }


def _start(
    place: Place, command: list[str], env: dict[str, str], stdin: IO[bytes]
) -> "subprocess.Popen[bytes]":
    with open(os.memfd_create("variables"), "w+b") as settings:
        if place.sandboxed:
            # Bubblewrap itself runs outside, where a manifest's LD_PRELOAD must have no say. And anyone
            # can read a command line.
            for name, value in env.items():
                settings.write(os.fsencode(f"--setenv\0{name}\0{value}\0"))
            settings.seek(0)
            command, env = [command[0], "--args", str(settings.fileno()), *command[1:]], {}
        return subprocess.Popen(
            command,
            env=env,
            cwd=place.project,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[settings.fileno()] if place.sandboxed else [],
            start_new_session=True,
        )


def _read(
    process: "subprocess.Popen[bytes]", timeout: float, linger: bool, has_services: bool
) -> "tuple[bytes, str | None]":
    """The output, and the cap that stopped the command, if one did. Its time starts when the services are ready."""
    assert process.stdout
    deadline = time.monotonic() + (2 * services.PATIENCE if has_services else timeout)
    pipe, controller = process.stdout.fileno(), sys.stdin.fileno()
    watched = [pipe] if linger else [pipe, controller]
    output, stopped = bytearray(), None
    while stopped is None:
        ended = process.poll() is not None
        ready = select.select(watched, [], [], 0 if ended else 0.05 if pipe in watched else 0.002)[0]
        if controller in ready:  # it sends nothing while a command runs, so this is the end of the line
            raise ControllerGone
        if pipe in ready:
            chunk = os.read(pipe, 1 << 16)
            if not chunk:
                watched.remove(pipe)
            output += chunk
            if has_services and output.startswith(services.READY):
                del output[: len(services.READY)]
                deadline, has_services = time.monotonic() + timeout, False
        elif ended:
            break
        if len(output) > MAX_OUTPUT:
            stopped = "output"
        elif time.monotonic() > deadline:
            stopped = "time"
    return bytes(output), stopped


def _relative(output: bytes, root: str) -> bytes:
    """Cuts the copy's path where a path starts with it, and not from within a longer path or a URL."""

    prefix = os.fsencode(f"{root}/")
    if prefix not in output:  # many times quicker than the pattern
        return output

    def cut(found: "re.Match[bytes]") -> bytes:
        before = output[max(0, found.start() - 20) : found.start()]
        if _ENDS_INSIDE_A_NAME.search(before) and not _ENDS_IN_A_PREFIX.search(before):
            return found[0]
        return b""

    return re.sub(rb"(?:file://)?" + re.escape(prefix), cut, output)


def _shortened(output: bytes, sought: list[str]) -> str:
    """The start and the end, and between them one place for each sought text that only the middle holds."""
    if len(output) <= 2 * KEPT_OUTPUT:
        return output.decode(errors="replace")
    head, tail = output[:KEPT_OUTPUT], output[-KEPT_OUTPUT:]
    gap = b"\n[%d bytes left out]\n" % (len(output) - 2 * KEPT_OUTPUT)
    parts = [head]
    for text in sought:
        term = text.encode(errors="replace")
        at = output.find(term)
        if at >= 0 and term not in head and term not in tail:
            margin = min(80, KEPT_OUTPUT // 4 // len(sought))
            parts.append(output[max(0, at - margin) : at + len(term) + margin])
    return gap.join([*parts, tail]).decode(errors="replace")


def _end_orphans(patience: float) -> None:
    """Those that have not ended by themselves after `patience` seconds are searched for, and killed."""
    search_from = time.monotonic() + patience
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return
        if time.monotonic() >= search_from:
            _kill_children()
        time.sleep(0.001)


def _kill_children() -> None:
    # Any process can end meanwhile. `glob` would look at each one, and raise if it has.
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError), open(f"/proc/{pid}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                os.kill(int(pid), signal.SIGKILL)
