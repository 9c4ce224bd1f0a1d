"""What the goals of one command have in common."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from hornet_pipeline.cluster.seat import Seat
    from hornet_pipeline.model.embedded import Host

T = TypeVar("T")
_REMEMBERED = 128


class Memo:
    """A value is made by the first thread that wants it, while the others wait."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._slots: OrderedDict[Hashable, tuple[Lock, list[Any]]] = OrderedDict()

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            making, made = self._slots.setdefault(key, (Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > _REMEMBERED:
                self._slots.popitem(last=False)
        with making:
            if not made:
                made.append(make())
        value: T = made[0]
        return value


@dataclass(frozen=True)
class Shared:
    """The default is for a goal on its own."""

    memo: Memo | None = None
    """With one, goals share snapshots and baselines, and hand their folders on the worker on."""
    host: "Host | None" = None
    seat: "Seat | None" = None
    """This goal's place on a cluster."""

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        return self.memo.once(key, make) if self.memo else make()

    def once_a_machine(self, key: Hashable, make: Callable[[], T]) -> T:
        """For what depends on the machine's environment."""
        return self.once((key, self.seat and self.seat.worker()), make)


ALONE = Shared()
