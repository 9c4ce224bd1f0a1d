"""What the goals of one command have in common."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

from hornet_pipeline.cancellation import Cancellation

if TYPE_CHECKING:
    from hornet_pipeline.cluster.lease import Lease
    from hornet_pipeline.model.embedded.server import ServerHost


T = TypeVar("T")
_REMEMBERED = 128


class Memo:
    """A value is made by the first thread that wants it, while the others wait."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._slot = lru_cache(_REMEMBERED)(lambda key: (Lock(), list[Any]()))

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            making, made = self._slot(key)
        with making:
            if not made:
                made.append(make())
        value: T = made[0]
        return value


@dataclass(frozen=True)
class Shared:
    """The default is for a goal on its own."""

    memo: Memo | None = None
    """With one, goals share snapshots and baselines."""
    host: "ServerHost | None" = None
    lease: "Lease | None" = None
    """This goal's place on a cluster."""
    cancellation: Cancellation = field(default_factory=Cancellation)
    deadline: float | None = None
    """As `time.time()` counts. With one, the default limits on turns and operations do not apply."""
    turns_a_cell: int | None = None
    """The requests that a cell may make before its goal is set aside."""

    def once_a_machine(self, key: Hashable, make: Callable[[], T]) -> T:
        """Computes something that depends on the machine's environment, unless another goal has."""
        if self.memo is None:
            return make()
        machine = self.lease.worker() if self.lease else None
        return self.memo.once((key, machine), make)


ALONE = Shared()
"""Nothing cancels it: Ctrl-C reaches a goal on its own directly, in the main thread."""
