"""`services.py COMMAND`: starts the goal's services, waits until each is ready, and runs the command.

It prints nothing before its verdict, which the worker waits for. The worker ends the services with the command.
"""

import json
import os
import subprocess
import sys
import tempfile
import time

READY = b"\0hornet: the services are ready\n"
PATIENCE = 60
"""Seconds, for all of them."""
NOT_READY = 125


def start(run: str, ready: str, deadline: float) -> None:
    with tempfile.TemporaryFile("a+b") as log:
        service = subprocess.Popen(["/bin/sh", "-c", run], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        pause = 0.01
        while True:
            is_ready, answer = ask(ready, deadline)
            if is_ready:
                return
            if service.poll():  # with 0, it has left a daemon behind
                why = f"exited with {service.returncode}"
                break
            if time.monotonic() > deadline:
                why = f"was not ready within {PATIENCE} s. `{ready}` said: {answer[-300:] or 'nothing'}"
                break
            time.sleep(pause)
            pause = min(pause * 1.5, 0.2)
        log.seek(0)
        print(log.read()[-4000:].decode(errors="replace").strip())
    print(f"The service `{run}` {why}.")
    sys.exit(NOT_READY)


def ask(ready: str, deadline: float) -> "tuple[bool, str]":
    with tempfile.TemporaryFile() as said:
        try:
            seconds = max(deadline - time.monotonic(), 1)
            code = subprocess.call(
                ["/bin/sh", "-c", ready], stdin=subprocess.DEVNULL, stdout=said, stderr=said, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            code = 1
        said.seek(0)
        return code == 0, said.read().decode(errors="replace").strip()


def main() -> None:
    deadline = time.monotonic() + PATIENCE
    for run, ready in json.loads(os.environ.pop("HORNET_SERVICES")):
        start(run, ready, deadline)
    os.write(1, READY)
    code = subprocess.call(["/bin/sh", "-c", sys.argv[1]])
    sys.exit(128 - code if code < 0 else code)


if __name__ == "__main__":
    main()
