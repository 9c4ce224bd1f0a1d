"""A lease's sandbox and model, behind the same seams as local ones."""

from collections.abc import Callable
from dataclasses import asdict
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.model.exchange import Profile, Reply, Request
from hornet_pipeline.workers.transport import Site

if TYPE_CHECKING:
    from hornet_pipeline.cluster.lease import Lease

T = TypeVar("T")
CLUSTER = "Dask cluster"


class _Line:
    """What is sent travels with the request for its reply."""

    def __init__(self, lease: "Lease") -> None:
        self._lease = lease
        self._unsent: list[str] = []
        lease.call({"op": "connect"}, type(None))

    def send(self, line: bytes) -> None:
        self._unsent.append(line.decode())

    def receive(self, timeout: float, cancellation: Cancellation | None = None) -> bytes:
        """The lease looks at the cancellation itself."""
        lines, self._unsent = self._unsent, []
        return self._lease.call({"op": "exchange", "lines": lines, "timeout": timeout}, str).encode()

    def close(self) -> None:
        """The sandbox ends with the lease, or at the next connection."""


def site(lease: "Lease") -> Site:
    return Site(
        CLUSTER,
        CLUSTER,
        lambda: _Line(lease),
        local=False,
        dedicated=False,
        network=False,
        sending=lambda: lease.cluster.sending.setdefault(lease.worker(), Lock()),
    )


class RemoteModel:
    """`base_url` is for a worker that has no server of its own. No key is sent."""

    def __init__(self, lease: "Lease", base_url: str | None, options: dict[str, Any]) -> None:
        self._lease = lease
        self._settings: dict[str, Any] = {"base_url": base_url, "options": options, "asked_window": 0}

    def window(self, name: str | None) -> int | None:
        kind: Any = int | None
        found: int | None = self._describe("window", name, kind)
        return found

    def ask_for_window(self, tokens: int) -> None:
        """It goes with every call, so it holds on another worker too."""
        self._settings["asked_window"] = max(self._settings["asked_window"], tokens)

    def profile(self, name: str | None, afresh: bool = False) -> Profile:
        """Only `doctor` probes afresh, and it does not use a cluster."""
        return self._describe("profile", name, Profile)

    def complete(self, request: Request, enough: Callable[[str], bool] | None = None) -> Reply:
        asked = {"op": "complete", "request": asdict(request), "may_stop": enough is not None}
        return self._lease.call(asked | self._settings, Reply, enough)

    def close(self) -> None:
        """It ends with the lease."""

    def _describe(self, question: str, name: str | None, kind: type[T]) -> T:
        return self._lease.call({"op": "describe", "question": question, "name": name} | self._settings, kind)
