"""What the goals of one command have in common."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.memo import Memo

if TYPE_CHECKING:
    from hornet_pipeline.cluster.seat import Seat
    from hornet_pipeline.model.embedded.server import ServerHost


T = TypeVar("T")


@dataclass(frozen=True)
class Shared:
    """The default is for a goal on its own."""

    memo: Memo | None = None
    """With one, goals share snapshots and baselines."""
    host: "ServerHost | None" = None
    seat: "Seat | None" = None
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
        machine = self.seat.worker() if self.seat else None
        return self.memo.once((key, machine), make)


ALONE = Shared()
"""Nothing cancels it: Ctrl-C reaches a goal on its own directly, in the main thread."""
