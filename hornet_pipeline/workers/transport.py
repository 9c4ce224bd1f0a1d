"""The seam between the controller and a worker: lines in, lines out."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

from hornet_pipeline.cancellation import Cancellation

TICK_SECONDS = 0.2
"""How often a transport that waits looks at its cancellation."""
MAX_LINE = 64 * 2**20
"""No honest reply is longer. A transport gives up on one that is, while reading it."""


class ConnectionLost(Exception):
    """The line broke. Connecting again may mend it."""


class Transport(Protocol):
    """An open line to worker/boot.py. Its first line is the greeting."""

    def send(self, line: bytes) -> None:
        """Raises ConnectionLost."""

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        """One whole line. Raises ConnectionLost at its end, on a timeout or past MAX_LINE."""

    def close(self) -> None: ...


@dataclass(frozen=True)
class Site:
    """A place where a worker can be started."""

    name: str
    identity: str
    """Changes when the name comes to mean another machine, as a host key's fingerprint does."""
    connect: Callable[[], Transport]
    """Raises Paused when the worker is unreachable, NeedsInspection when it is not the pinned one."""
    local: bool
    """It shares the controller's file system, and ends when the controller does."""
    dedicated: bool
    """The machine is the boundary. Otherwise each command runs in bubblewrap."""
    network: bool
    """Ordinary commands can reach a network, so repeating one may not be harmless."""
    sending: Callable[[], AbstractContextManager[Any]] = nullcontext
    """Held while files go out, so that two goals do not both send what the worker lacks."""
    image: str | None = None
    """It is a container made from this image, and ends when the controller does."""
    connect_with_network: Callable[[], Transport] | None = None
    """For a worker that has a network for a whole connection, or not at all."""
    path: tuple[str, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    """With `path`, what the worker's own tools need in each command's environment."""
