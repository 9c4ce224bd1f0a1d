"""When a file counts as large, and reading one only once."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import ParamSpec, TypeVar

LARGE = 100_000
"""Characters."""

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def remembered(most: int) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """Keeps the `most` latest results for large texts, so that small ones cannot push them out.

    Callers share a result, and must not change it.
    """

    def decorate(read: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        cached: Callable[..., _Result] = lru_cache(maxsize=most)(read)

        @wraps(read)
        def read_once(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            if any(isinstance(each, str) and len(each) >= LARGE for each in arguments):
                return cached(*arguments, **keywords)
            return read(*arguments, **keywords)

        return read_once

    return decorate
