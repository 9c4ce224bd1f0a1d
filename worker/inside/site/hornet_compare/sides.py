"""The processes that hold the old and the new version, and what is said to them: a line of JSON each way.

{"load": [module]}   gives {"lines"}, those that ran on import
{"describe": name}   gives what `signatures.signature` does, or null
{"run": [call], "seed", "seconds", "within"}   gives an `Outcome` for each call, and then {"end": status}.
                     Each call gets `seconds`, none starts after `within`, and no state outlasts the order

A line is known by its number plus its file's `start`.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from .values import Value

_SERVE = "import sys; from hornet_compare.python_side import main; main(*sys.argv[1:])"


class SideEnded(Exception):
    pass


class Outcome(NamedTuple):
    state: str
    """returned; raised, by the project's own `raise`; crashed; misused, as by a value of the wrong type;
    exhausted, of memory or stack; hangs; absent, if this version lacks the function; unfit, if it has effects."""
    seen: dict[str, str]
    """`result`, `output`, and the paths of arguments and fields, each with its text."""
    lines: Sequence[int] = ()
    steps: Sequence[int] = ()
    """Numbers that tell one way through the watched code from another. Negative within and from changed lines."""
    values: Sequence[Any] = ()
    """Some that the changed lines saw."""
    seconds: float = 0
    is_whole: bool = True
    """False if it ended before the last call, while the arguments were being made."""
    code: str = ""
    """The call, where it is not to be shown as Python."""
    made: str = ""
    """The result's class, if that is the project's."""


class Side:
    program: Sequence[str] = (sys.executable, "-c", _SERVE)

    def __init__(self, folder: str, version: str, root: str, hash_seed: int = 0) -> None:
        self._process = subprocess.Popen(
            [*self.program, folder, version, root],
            cwd=folder,
            env={**os.environ, "PYTHONHASHSEED": str(hash_seed)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def send(self, order: dict[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(order) + "\n")
        self._process.stdin.flush()

    def receive(self) -> Any:
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise SideEnded
        return json.loads(line)

    def outcomes(self, count: int) -> list[Outcome]:
        """Fewer, if time ran out or a call ended the process."""
        found = []
        while "end" not in (reply := self.receive()):
            found.append(Outcome(**reply))
        if reply["end"] and len(found) < count:
            state = "hangs" if reply["end"] == signal.SIGPROF else "crashed"
            found.append(Outcome(state, {"result": "ends the process"}))
        return found

    def close(self) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)


def run(
    sides: Sequence[Side], calls: Sequence[Value], seconds: float, within: float, seed: int = 0
) -> list[tuple[Outcome, ...]]:
    """For each call that all of them made, the outcome on each. They work at the same time."""
    for side in sides:
        side.send({"run": calls, "seed": seed, "seconds": seconds, "within": within})
    return list(zip(*[side.outcomes(len(calls)) for side in sides], strict=False))
