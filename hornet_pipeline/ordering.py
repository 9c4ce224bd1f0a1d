"""Putting things after all that they depend on."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def prerequisites_first(starts: Iterable[T], prerequisites: Callable[[T], Iterable[T]]) -> list[T]:
    """These, and all that they lead to. The given order is kept where it can be, and a cycle is cut where it closes."""
    ordered: list[T] = []
    seen: set[T] = set()
    path: list[T] = []
    left = [iter(starts)]
    while left:
        following = next((each for each in left[-1] if each not in seen), None)
        if following is not None:
            seen.add(following)
            path.append(following)
            left.append(iter(prerequisites(following)))
            continue
        left.pop()
        if path:
            ordered.append(path.pop())
    return ordered
