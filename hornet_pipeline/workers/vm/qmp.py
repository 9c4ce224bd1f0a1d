"""QEMU's control channel. Whoever can use it can run programs as the user, so it is kept private.

It is a socket in the VM's private folder. Python has no such sockets on Windows, so there it is a
loopback port that demands a certificate from that folder.
"""

import json
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hornet_pipeline.errors import Failed, Paused

OVER_TLS = sys.platform == "win32"
SOCKET = "qmp.sock"
PATIENCE = 20.0


def prepare(folder: Path) -> list[str]:
    """The options with which a QEMU started in `folder` offers the channel."""
    if OVER_TLS:
        from hornet_pipeline.workers.vm import qmp_tls

        return qmp_tls.prepare(folder)
    return ["-qmp", f"unix:{SOCKET},server=on,wait=off"]


def run_state(folder: Path) -> str | None:
    reply = execute(folder, "query-status")
    return None if reply is None else str(reply["return"]["status"])


def execute(folder: Path, command: str) -> Any:
    """The reply. None when the VM's QEMU is not running, or ends before it has replied."""
    try:
        with _connection(folder) as line, line.makefile("rb") as replies:
            replies.readline()
            for name in ("qmp_capabilities", command):
                # QEMU 7 reads one byte, and overlooks the rest of a TLS record.
                for character in json.dumps({"execute": name}):
                    line.sendall(character.encode())
                reply = next((each for each in map(json.loads, replies) if "event" not in each), None)
                if reply is None:
                    return None
                if "error" in reply:
                    raise Failed(f"QEMU refused {name}: {reply['error']['desc']}")
    except (FileNotFoundError, ConnectionError):
        return None
    except OSError as error:
        raise Paused(f"The QEMU of {folder} does not answer on its control channel ({error}).") from error
    return reply


@contextmanager
def _connection(folder: Path) -> Iterator[socket.socket]:
    if OVER_TLS:
        from hornet_pipeline.workers.vm import qmp_tls

        with qmp_tls.connect(folder, PATIENCE) as line:
            yield line
    else:
        # A socket's address holds about 100 bytes, which the folder's path may exceed.
        with socket.socket(socket.AF_UNIX) as line, TemporaryDirectory() as short:
            link = Path(short, "s")
            link.symlink_to(folder / SOCKET)
            line.settimeout(PATIENCE)
            line.connect(str(link))
            yield line
