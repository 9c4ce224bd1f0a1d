"""Turning the objects that a running test passes into `Value`s.

An object of the project is captured as the calls that made it. Its fields would not do: the other version may
keep other ones, and varying them would make objects that no program can.
"""

from __future__ import annotations

import ast
import io
import sys
from binascii import b2a_base64
from collections.abc import Callable
from enum import Enum
from types import FrameType, FunctionType, GeneratorType, ModuleType
from typing import Any

from . import own_imports
from .values import TEXTS, Value, scalar, setting, size

MOST_SIZE = 3000
_MOST_ITEMS, _MOST_DEPTH, _MOST_PICKLED, _MOST_OBJECTS, _MOST_STEPS = 100, 8, 20_000, 20_000, 16
_COLLECTIONS = (list, tuple, set, frozenset)
_LIST_ITERATORS: tuple[type, ...] = (type(iter([])), type(iter(())), type(iter(range(0))), type(iter("")))


class Uncapturable(Exception):
    pass


class History:
    """How an object came to be as it is."""

    def __init__(self, subject: object, value: Value, is_relevant: bool) -> None:
        self.subject = subject  # kept alive, so that no other object gets its id
        self.value = value
        self.is_relevant = is_relevant
        """Watched code had a part in it."""
        self.steps = 0
        self.fields = _public_fields(subject)

    def add(self, step: Value) -> None:
        if self.steps < _MOST_STEPS and size(step) < MOST_SIZE:
            self.value = step._replace(kind="after")
            self.steps += 1


def _public_fields(subject: object) -> dict[str, object]:
    try:
        fields = object.__getattribute__(subject, "__dict__")
    except AttributeError:
        return {}
    return {name: value for name, value in fields.items() if not str(name).startswith("_")}


class Capturer:
    def __init__(self, module_name: Callable[[Any], str | None], is_test: Callable[[Any], bool]) -> None:
        """Both take a module's file. The first gives None for one that is not the project's own code."""
        self._module_name, self._is_test = module_name, is_test
        self._histories: dict[int, History] = {}
        self._globals: dict[int, tuple[object, str]] = {}
        self._indexed: set[str] = set()
        self._module_count = self._texts_met = 0
        self._test_modules: list[ModuleType] = []
        self.met_relevant = False
        """Set when an object is captured that watched code had a part in."""

    def history(self, subject: object) -> History | None:
        return self._histories.get(id(subject))

    def remember(self, subject: object, value: Value, is_relevant: bool) -> None:
        if len(self._histories) >= _MOST_OBJECTS:
            del self._histories[next(iter(self._histories))]
        self._histories[id(subject)] = History(subject, value, is_relevant)

    def settle(self, subject: object) -> None:
        """Its fields are as the project's code has left them."""
        if history := self.history(subject):
            history.fields = _public_fields(subject)

    def name_of(self, definition: Any) -> str | None:
        """For a class or function that the other version can import too."""
        module = sys.modules.get(getattr(definition, "__module__", None) or "")
        name, file = getattr(definition, "__qualname__", "<"), getattr(module, "__file__", None)
        if module is None or "<" in name or self._is_test(file):
            return None
        found: Any = module
        for part in name.split("."):
            found = getattr(found, part, None)
        home = self._module_name(file) or module.__name__
        return f"{home}:{name}" if found is definition and home != "__main__" else None

    def wrapper_in(self, frame: FrameType) -> tuple[str, FunctionType] | None:
        """The decorated function of the project whose outermost wrapper this frame runs, with its name."""
        self._global_name(None)
        code, variables = frame.f_code, frame.f_locals
        for value, name in self._globals.values():
            if type(value) is FunctionType and value.__code__ is code:
                cells = zip(code.co_freevars, value.__closure__ or (), strict=True)
                if all(variables.get(variable) is cell.cell_contents for variable, cell in cells):
                    return self.name_of(value) or name, value
        return None

    def call_of(self, callee: Any, arguments: list[Value]) -> Value:
        if name := self.name_of(callee):
            return Value("call", name, tuple(arguments))
        return Value("method", ":__call__", (self.capture(callee), *arguments))

    def capture(self, subject: Any, depth: int = 0) -> Value:
        """Raises Uncapturable."""
        if simple := scalar(subject):
            return self._text(subject, simple) if simple.kind in TEXTS else simple
        kind = type(subject)
        if depth > _MOST_DEPTH:
            raise Uncapturable
        if kind in _COLLECTIONS or kind is dict:
            return self._collection(subject, depth + 1)
        if isinstance(subject, Enum) and (name := self.name_of(kind)) and subject.name in kind.__members__:
            return Value("name", f"{name}.{subject.name}")
        if callable(subject) and (name := self.name_of(subject)):
            return Value("name", name)
        if name := self._global_name(subject):
            return Value("name", name)
        if history := self.history(subject):
            return self._up_to_date(history, depth + 1)
        return self._constructed(subject, depth + 1) or self._pickled(subject)

    def _text(self, text: object, literal: Value) -> Value:
        """One that the project has made, such as a token, is in turn itself and the call that made it."""
        history = self.history(text)
        self._texts_met += history is not None
        return history.value if history and self._texts_met % 2 else literal

    def _collection(self, subject: Any, depth: int) -> Value:
        if len(subject) > _MOST_ITEMS:
            raise Uncapturable
        if isinstance(subject, dict):
            pairs = [(self.capture(key, depth), self.capture(item, depth)) for key, item in subject.items()]
            return Value("dict", None, tuple(Value("pair", None, pair) for pair in pairs))
        return Value(type(subject).__name__, None, tuple(self.capture(item, depth) for item in subject))

    def _up_to_date(self, history: History, depth: int) -> Value:
        """With the fields that the test itself has set since."""
        self.met_relevant |= history.is_relevant
        earlier, history.fields = history.fields, _public_fields(history.subject)
        for name, field in history.fields.items():
            if name not in earlier or earlier[name] is not field:
                history.add(setting(f":.{name}", history.value, self.capture(field, depth)))
        return history.value

    def _global_name(self, subject: object) -> str | None:
        """A sentinel or a registry must stay the one that the module has."""
        if len(sys.modules) != self._module_count:
            self._module_count = len(sys.modules)
            for name, module in list(sys.modules.items()):
                if name not in self._indexed and type(module) is ModuleType:
                    self._index(name, module)
        return self._globals.get(id(subject), (None, None))[1]

    def _index(self, name: str, module: ModuleType) -> None:
        fields = vars(module)
        if not getattr(fields.get("__spec__"), "_initializing", False):
            self._indexed.add(name)
        if self._is_test(fields.get("__file__")) and module.__name__ == name:
            self._test_modules.append(module)
        elif home := self._module_name(fields.get("__file__")):
            for field, value in list(fields.items()):
                self._globals.setdefault(id(value), (value, f"{home}:{field}"))

    def _constructed(self, subject: Any, depth: int) -> Value | None:
        """As a call of its class, where the object tells what to pass."""
        kind = type(subject)
        if kind in _LIST_ITERATORS:
            _, (items,), *position = subject.__reduce__()
            rest = items[(position and position[0]) or 0 :][:_MOST_ITEMS]
            return Value("call", "builtins:iter", (self.capture(list(rest), depth),))
        if kind is GeneratorType:  # it cannot be read without being used up
            return Value("call", "builtins:iter", (Value("guess", None, (self.capture([0, 1, 2, 3]),)),))
        if kind in (io.StringIO, io.BytesIO):
            return Value("call", f"io:{kind.__name__}", (self.capture(subject.getvalue()),))
        if isinstance(subject, tuple) and hasattr(kind, "_fields"):
            return self.call_of(kind, [self.capture(item, depth) for item in subject])
        if hasattr(kind, "__dataclass_fields__"):
            names = [field.name for field in sys.modules["dataclasses"].fields(subject) if field.init]
            fields = [
                Value("keyword", name, (self.capture(getattr(subject, name), depth),)) for name in names
            ]
            return self.call_of(kind, fields)
        if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
            return self._from_repr(subject, depth)
        return None

    def _from_repr(self, subject: object, depth: int) -> Value | None:
        """Dates, decimals, paths and the like show themselves as the call that makes them."""
        text, name = repr(subject), self.name_of(type(subject))
        if not name or not text.partition("(")[0].endswith(type(subject).__name__):
            return None
        try:
            call: Any = ast.parse(text, mode="eval").body
            parts = [self.capture(ast.literal_eval(argument), depth) for argument in call.args]
            for keyword in call.keywords:
                parts.append(Value("keyword", keyword.arg, (self.capture(ast.literal_eval(keyword.value)),)))
        except (SyntaxError, ValueError, AttributeError):
            return None
        return Value("call", name, tuple(parts))

    def _pickled(self, subject: object) -> Value:
        with own_imports():
            import cloudpickle

        # What a test defines goes along, as the other version does not import the tests.
        while self._test_modules:
            cloudpickle.register_pickle_by_value(self._test_modules.pop())
        data = cloudpickle.dumps(subject)
        if len(data) > _MOST_PICKLED:
            raise Uncapturable
        return Value("pickled", (_label(subject), b2a_base64(data, newline=False).decode()))


def _label(subject: object) -> str:
    if isinstance(subject, FunctionType | type):
        return subject.__name__
    text = repr(subject)
    return text if len(text) < 80 and " at 0x" not in text else f"<{type(subject).__name__}>"
