"""A call and its arguments, as a tree that can be varied, sent as JSON, and shown as code."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple


class Value(NamedTuple):
    """By kind, with what `data` and `parts` hold:

    none, bool, int, float, str    the value
    bytes                          the value, as Latin-1 text
    list, tuple, set, frozenset    -, the items
    dict                           -, a `pair` of key and value for each item
    import                         a module
    name                           `module:name`
    call                           `module:name`, the arguments
    method                         `module:Class.method`, the object and then the arguments
    attribute                      `module:Class.property`, the object
    after                          as `method`, but it stands for the object once the call has been made
    then                           -, calls that are made in turn. It stands for the last
    argument, keyword              the parameter's name, the value
    guess                          -, a value whose type nothing vouches for
    pickled                        what to show, and the pickle in base64
    """

    kind: str
    data: Any = None
    parts: tuple[Value, ...] = ()

    def with_part(self, index: int, *new: Value) -> Value:
        """With none, one or several parts in place of that one."""
        return Value(self.kind, self.data, (*self.parts[:index], *new, *self.parts[index + 1 :]))

    def with_parts(self, parts: Any) -> Value:
        return Value(self.kind, self.data, tuple(parts))


Path = tuple[int, ...]
TEXTS = ("str", "bytes")
NUMBERS = ("int", "float")
COLLECTIONS = ("list", "tuple", "set", "frozenset", "dict")
CALLS = ("call", "method", "after")
ARGUMENTS = ("argument", "keyword")
NONE = Value("none")


def from_json(node: Any) -> Value:
    kind, data, parts = node
    return Value(kind, tuple(data) if isinstance(data, list) else data, tuple(map(from_json, parts)))


def scalar(value: object) -> Value | None:
    if value is None:
        return NONE
    if type(value) is bytes:
        return Value("bytes", value.decode("latin-1"))
    if type(value) in (bool, int, float, str):
        return Value(type(value).__name__, value)
    return None


def walk(value: Value, path: Path = ()) -> Iterator[tuple[Path, Value]]:
    yield path, value
    for index, part in enumerate(value.parts):
        yield from walk(part, (*path, index))


def replaced(value: Value, path: Path, new: Value) -> Value:
    if not path:
        return new
    return value.with_part(path[0], replaced(value.parts[path[0]], path[1:], new))


def size(value: Value) -> int:
    """About how much there is to read."""
    if value.kind in TEXTS:
        return 2 + len(value.data)
    if value.kind in NUMBERS:
        return 1 + len(str(value.data)) + bool(value.data)
    return (10 if value.kind == "pickled" else 3) + sum(map(size, value.parts))


def entry_of(call: Value) -> str:
    """The name of what is called last."""
    return entry_of(call.parts[-1]) if call.kind == "then" else str(call.data)


def last_name(name: str) -> str:
    return name.rpartition(":")[2].rpartition(".")[2]


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def setting(field: str, subject: Value, value: Value) -> Value:
    """`field` is `module:Class.name`, or `:.name`."""
    owner, _, name = field.rpartition(".")
    return Value(
        "method", f"{owner}.__setattr__", (subject, Value("name", name), Value("argument", name, (value,)))
    )


def as_code(call: Value) -> str:
    """On one line. An object with a history gets a variable."""
    statements: list[str] = []
    variables: list[str] = []

    def listed(parts: tuple[Value, ...]) -> str:
        return ", ".join(map(code, parts))

    def code(value: Value) -> str:
        kind, data, parts = value
        if kind == "import":
            return f"import {data}"
        if kind in ("name", "call"):
            name = str(data.partition(":")[2])
            return name if kind == "name" else f"{name}({listed(parts)})"
        if kind in ("method", "attribute"):
            return use(code(parts[0]), value)
        if kind == "after":
            subject = code(parts[0])
            if subject not in variables:
                variables.append(f"x{len(variables) + 1}" if variables else "x")
                statements.append(f"{variables[-1]} = {subject}")
                subject = variables[-1]
            statements.append(use(subject, value))
            return subject
        if kind == "then":
            for part in parts[:-1]:
                statements.append(code(part))
            return code(parts[-1])
        if kind == "keyword":
            return f"{data}={code(parts[0])}"
        if kind in ("argument", "guess"):
            return code(parts[0])
        if kind == "pair":
            return f"{code(parts[0])}: {code(parts[1])}"
        if kind in COLLECTIONS:
            return bracketed(kind, [code(part) for part in parts])
        if kind == "pickled":
            return str(data[0])
        return repr(data.encode("latin-1") if kind == "bytes" else data)

    def use(subject: str, value: Value) -> str:
        name, arguments = last_name(value.data), value.parts[1:]
        if value.kind == "attribute":
            return f"{subject}.{name}"
        if name == "__setattr__" and len(arguments) == 2:
            return f"{subject}.{arguments[0].data} = {code(arguments[1])}"
        return f"{subject}{'' if name == '__call__' else f'.{name}'}({listed(arguments)})"

    last = code(call)
    return "; ".join([*statements, last])


def bracketed(kind: str, items: list[str]) -> str:
    text = ", ".join(items)
    if kind == "list":
        return f"[{text}]"
    if kind == "tuple":
        return f"({text},)" if len(items) == 1 else f"({text})"
    if kind == "dict" or (kind == "set" and items):
        return f"{{{text}}}"
    return f"{kind}({{{text}}})" if items else f"{kind}()"
