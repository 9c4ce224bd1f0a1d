"""What a function takes, with samples of each parameter's type where an annotation or a default tells it."""

from __future__ import annotations

import ast
import inspect
from enum import Enum
from typing import Any

from .definitions import is_public, kind_of
from .values import NONE, Value, last_name, scalar

_SAMPLES: dict[str, tuple[object, ...]] = {
    "int": (1, 0, 3),
    "float": (1.5, 0.0),
    "str": ("ab", ""),
    "anystr": ("ab", ""),
    "bytes": (b"ab", b""),
    "bool": (True, False),
}
_LISTS = ("list", "sequence", "iterable", "collection", "mutablesequence")
_DICTS = ("dict", "mapping", "mutablemapping")
_STANDARD = {
    "date": ("datetime:date", 2020, 2, 28),
    "datetime": ("datetime:datetime", 2020, 2, 28, 12, 30, 15),
    "timedelta": ("datetime:timedelta", 1, 30),
    "Decimal": ("decimal:Decimal", "1.50"),
    "Path": ("pathlib:Path", "a/b.txt"),
}
_OPERATORS = (
    "__eq__",
    "__repr__",
    "__call__",
    "__contains__",
    "__delitem__",
    "__getitem__",
    "__setitem__",
    "__iter__",
    "__len__",
)


def signature(name: str, owner: Any, found: Any) -> dict[str, Any]:
    """`owner` is the module or class in which `name` was `found`."""
    kind = "class" if isinstance(found, type) else "function"
    if isinstance(owner, type) and kind != "class" and not isinstance(found, Enum):
        kind = kind_of(inspect.getattr_static(owner, last_name(name)))
    elif not callable(found):
        kind = "constant"
    try:
        parameters = list(inspect.signature(found).parameters.values())[kind == "method" :]
    except (TypeError, ValueError):
        parameters = []
    names = getattr(inspect.getmodule(found), "__dict__", {})
    return {
        "kind": kind.replace("classmethod", "function"),
        "is_public": is_public(name),
        "parameters": [_parameter(each, names) for each in parameters if each.kind != each.VAR_KEYWORD],
        "takes_any_keyword": any(each.kind == each.VAR_KEYWORD for each in parameters),
        "can_be_set": isinstance(found, property) and found.fset is not None,
        "alternatives": _of_class(type(found)) if isinstance(found, Enum) else [],
        "methods": _methods(found) if kind == "class" else [],
        "subclasses": [_name(each) for each in type.__subclasses__(found)[:20]] if kind == "class" else [],
        "bases": [_name(base) for base in found.__mro__] if kind == "class" else [],
    }


def _name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _methods(kind: type) -> list[str]:
    members = {name: member for base in kind.__mro__[-2::-1] for name, member in vars(base).items()}
    names = [
        name
        for name, member in members.items()
        if kind_of(member) == "method" or isinstance(member, property)
    ]
    return [name for name in names if not name.startswith("_") or name in _OPERATORS]


def _parameter(parameter: inspect.Parameter, names: dict[str, Any]) -> dict[str, Any]:
    samples = []
    if parameter.annotation is not parameter.empty:
        text = parameter.annotation
        samples = _of_text(text if isinstance(text, str) else inspect.formatannotation(text), names)
    default = parameter.default
    if isinstance(default, Enum):
        samples += _of_class(type(default))
    elif simple := scalar(default):
        samples.append(simple)
    is_rest = parameter.kind == parameter.VAR_POSITIONAL
    return {
        "name": "*" if is_rest else parameter.name,
        "is_required": default is parameter.empty and not is_rest,
        "by_name": parameter.kind in (parameter.KEYWORD_ONLY, parameter.POSITIONAL_OR_KEYWORD),
        "by_place": parameter.kind != parameter.KEYWORD_ONLY,
        "samples": samples,
    }


def _of_text(annotation: str, names: dict[str, Any]) -> list[Value]:
    try:
        return _of_type(ast.parse(annotation, mode="eval").body, names)
    except SyntaxError:
        return []


def _of_type(node: ast.expr, names: dict[str, Any]) -> list[Value]:
    """From the annotation's text, since its names need not exist when the code runs."""
    if isinstance(node, ast.BinOp):
        return _of_type(node.left, names) + _of_type(node.right, names)
    if isinstance(node, ast.Constant):
        return _of_text(node.value, names) if isinstance(node.value, str) else [NONE] * (node.value is None)
    inner: list[ast.expr] = []
    if isinstance(node, ast.Subscript):
        inner = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
        node = node.value
    name = getattr(node, "id", None) or getattr(node, "attr", "")
    if name == "Literal":
        return [value for each in inner if (value := scalar(getattr(each, "value", ...)))]
    if name.lower() in _SAMPLES:
        return [value for each in _SAMPLES[name.lower()] if (value := scalar(each))]
    if name in _STANDARD:
        callee, *arguments = _STANDARD[name]
        return [Value("call", callee, tuple(filter(None, map(scalar, arguments))))]
    if isinstance(names.get(name), type) and names[name].__module__ not in ("typing", "collections.abc"):
        return _of_class(names[name])
    return _of_generic(name.lower(), [_of_type(each, names) for each in inner])


def _of_generic(name: str, inner: list[list[Value]]) -> list[Value]:
    if name in ("optional", "union"):
        return [value for values in inner for value in values] + [NONE] * (name == "optional")
    unknown = [Value("guess", None, (Value("int", number),)) for number in (1, 0, 3)]
    first, last = (inner and inner[0]) or unknown, (inner and inner[-1]) or unknown
    if name in _DICTS:
        return [Value("dict", None, (Value("pair", None, (first[0], last[0])),))]
    if name == "tuple" and inner and all(inner):
        return [Value("tuple", None, tuple(values[0] for values in inner))]
    if name in (*_LISTS, "tuple", "set", "frozenset"):
        return [Value("list" if name in _LISTS else name, None, tuple(first))]
    if name == "iterator":
        return [Value("call", "builtins:iter", (Value("list", None, tuple(first)),))]
    return []


def _of_class(kind: type) -> list[Value]:
    if issubclass(kind, Enum):
        return [Value("name", f"{_name(kind)}.{member}") for member in kind.__members__]
    return [Value("instance", _name(kind))]
