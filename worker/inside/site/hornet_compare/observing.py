"""What a caller can see of a value, as text. Private fields and the order of sets are left out."""

from __future__ import annotations

import re
import sys
from collections.abc import Collection, Iterator, Mapping
from enum import Enum
from functools import cache, cached_property
from itertools import islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from .values import bracketed

_MOST_VALUES, _MOST_YIELDED, _MOST_OBJECT_DEPTH, _MOST_DEPTH = 3000, 60, 3, 30
THEN_RAISES, FUNCTION = "then raises", "<function>"
_PLAIN = (type(None), bool, str, bytes)
_OPAQUE = (FunctionType, BuiltinFunctionType, MethodType, ModuleType, re.Pattern)
"""How these are written says little about what they do."""


class Observer:
    def __init__(self) -> None:
        self.fields: dict[str, str] = {}
        """Of the objects that were met, by a path such as `result[0].name`."""
        self._room = _MOST_VALUES
        self._open: list[int] = []

    def text(self, value: Any, path: str, depth: int = 0) -> str:
        """`depth` counts the objects that hold it."""
        kind = type(value)
        if kind in _PLAIN:
            return repr(value)
        if kind is int:
            return repr(value) if value.bit_length() < 10_000 else hex(value)
        if kind is float:  # a sum in another order differs in its last digits
            return repr(float(f"{value:.12g}") + 0.0)
        self._room -= 1
        if self._room < 0 or id(value) in self._open or len(self._open) > _MOST_DEPTH:
            return "..."
        self._open.append(id(value))
        try:
            if kind in (list, tuple, set, frozenset, dict):
                return self._collection(value, kind.__name__, path, depth)
            return self._object(value, path, depth)
        finally:
            self._open.pop()

    def _collection(self, items: Any, kind: str, path: str, depth: int) -> str:
        texts = []
        for index, item in enumerate(islice(items, _MOST_VALUES)):
            if kind == "dict":
                key = self.text(item, path, _MOST_OBJECT_DEPTH)
                texts.append(f"{key}: {self.text(items[item], f'{path}[{key}]', depth)}")
            elif kind in ("list", "tuple"):
                texts.append(self.text(item, f"{path}[{index}]", depth))
            else:
                texts.append(self.text(item, path, _MOST_OBJECT_DEPTH))
        return bracketed(kind, texts if kind in ("list", "tuple") else sorted(texts))

    def _object(self, value: Any, path: str, depth: int) -> str:
        kind: Any = type(value)
        if isinstance(value, Enum):
            return f"{kind.__name__}.{value.name}"
        if isinstance(value, type) and issubclass(value, BaseException):
            return " < ".join(base.__name__ for base in value.__mro__[:-2] if _is_named(base))
        if isinstance(value, type):
            return _name(value)
        if isinstance(value, _OPAQUE) or kind.__module__ in ("typing", "types", "functools"):
            return FUNCTION if callable(value) else "<object>"
        if isinstance(value, BaseException):
            if depth == 0:
                self.note_error(value, path)
            return f"{_name(kind)}(...)"
        if hasattr(value, "getvalue") and kind.__module__ == "_io":
            return f"{kind.__name__}({_attempt(value.getvalue)!r})"
        if isinstance(value, Iterator) and depth == 0:
            return self._yielded(value, path)
        is_standard = kind.__module__.partition(".")[0] in sys.stdlib_module_names
        text = f"<{_name(kind)}>"
        if kind.__repr__ is not object.__repr__ and not isinstance(value, Iterator) and _is_named(kind):
            text = str(_attempt(repr, value)).replace(f"{kind.__module__}.", "")
        if not is_standard and depth < _MOST_OBJECT_DEPTH:
            self._note_fields(value, path, depth + 1)
        return text

    def note_error(self, error: BaseException, path: str) -> None:
        self.fields[f"str({path})"] = repr(_attempt(str, error))
        self._note_fields(error, path, 1)

    def _yielded(self, iterator: Iterator[Any], path: str) -> str:
        texts = []
        try:
            for index, item in enumerate(islice(iterator, _MOST_YIELDED)):
                texts.append(self.text(item, f"{path}[{index}]"))
        except Exception as error:
            if path == "result" and (not texts or isinstance(error, TypeError | AttributeError)):
                raise
            texts.append(f"{THEN_RAISES} {_name(type(error))}")
        return f"iter({bracketed('list', texts)})"

    def _note_fields(self, value: Any, path: str, depth: int) -> None:
        kind: Any = type(value)
        names = [*getattr(value, "__dict__", ()), *_declared(kind, with_properties=depth == 1)]
        for name in names:
            if isinstance(name, str) and not name.startswith("_") and _is_named(kind):
                field = _attempt(getattr, value, name)
                self.fields[f"{path}.{name}"] = self.text(field, f"{path}.{name}", depth)
        if kind.__str__ is not object.__str__:
            self.fields[f"str({path})"] = repr(_attempt(str, value))
        if isinstance(value, Collection) and not isinstance(value, str | bytes):
            pairs = _attempt(value.items) if isinstance(value, Mapping) else value
            items = _attempt(lambda: list(islice(pairs, _MOST_YIELDED)))
            self.fields[f"list({path})"] = self.text(items, f"list({path})", depth)


@cache
def _declared(kind: type, with_properties: bool) -> list[str]:
    kinds: tuple[type, ...] = (type(type.__dict__["__basicsize__"]),)  # that of a slot
    if with_properties:
        kinds += (property, cached_property)
    members = {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}
    return [name for name, member in members.items() if isinstance(member, kinds)]


def _attempt(function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        return error


def _is_named(kind: type) -> bool:
    return not kind.__name__.startswith("_")


def _name(kind: type) -> str:
    """Of the nearest class that is not private."""
    return next(base.__name__ for base in kind.__mro__ if _is_named(base))


def raised(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"exits with {error.code or 0!r}"
    return f"raises {_name(type(error))}"
