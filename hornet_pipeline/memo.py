"""Values that the goals of one command compute once between them."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

Value = TypeVar("Value")
_REMEMBERED = 128


class Memo:
    """A value is made by the first thread that wants it, while the others wait."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._slots: OrderedDict[Hashable, tuple[Lock, list[Any]]] = OrderedDict()

    def once(self, key: Hashable, make: Callable[[], Value]) -> Value:
        with self._lock:
            making, made = self._slots.setdefault(key, (Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > _REMEMBERED:
                self._slots.popitem(last=False)
        with making:
            if not made:
                made.append(make())
        value: Value = made[0]
        return value
