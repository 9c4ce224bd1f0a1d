"""The functions and methods of an imported module, by the names that a caller uses."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from .values import is_private, last_name


class Definition(NamedTuple):
    name: str
    kind: str
    """function, method, classmethod, property, setter or closure. A static method is a function."""
    function: Any


def is_public(name: str) -> bool:
    """What a private module defines is public only if a package above it offers it."""
    module, _, qualified = name.partition(":")
    if any(map(is_private, qualified.split("."))):
        return False
    parts, top = module.split("."), qualified.partition(".")[0]
    for count, part in enumerate(parts):
        if count and is_private(part):
            return any(top in vars(sys.modules[".".join(parts[: end + 1])]) for end in range(count))
    return True


def kind_of(member: object) -> str:
    """Of what a class holds."""
    if isinstance(member, staticmethod):
        return "function"
    if isinstance(member, classmethod):
        return "classmethod"
    return "method" if callable(member) else "property"


def definitions_in(fields: Mapping[str, Any], module: str) -> dict[CodeType, Definition]:
    found: dict[CodeType, Definition] = {}
    for definition in _definitions(fields, f"{module}:", fields.get("__name__")):
        code = definition.function.__code__
        if code not in found or code.co_name == last_name(definition.name):
            found[code] = definition
    return found


def _definitions(fields: Mapping[str, Any], prefix: str, module: object) -> Iterator[Definition]:
    in_class = not prefix.endswith(":")
    for name, member in list(fields.items()):
        if isinstance(member, type):
            if member.__module__ == module and member.__qualname__ == f"{prefix}{name}".partition(":")[2]:
                yield from _definitions(vars(member), f"{prefix}{name}.", module)
        elif (function := _innermost(member)) and "<" not in function.__qualname__:
            kind = kind_of(member) if in_class else "function"
            yield Definition(f"{prefix}{name}", "method" if name == "__new__" else kind, function)
            if isinstance(member, property) and (setter := _innermost(member.fset)):
                yield Definition(f"{prefix}{name}", "setter", setter)


def _innermost(member: Any) -> FunctionType | None:
    """Below any decorators."""
    for _ in range(8):
        fields = getattr(member, "__dict__", {}) if callable(member) or hasattr(member, "__get__") else {}
        if isinstance(member, staticmethod | classmethod):
            member = member.__func__
        elif isinstance(member, property):
            member = member.fget
        elif inner := fields.get("__wrapped__") or fields.get("func"):
            member = inner
        else:
            break
    return member if isinstance(member, FunctionType) else None
