"""What calls are made of: values from the code and from other calls, and the signatures of what can be called."""

from __future__ import annotations

from collections import defaultdict
from random import Random
from typing import Any

from .observing import FUNCTION
from .patterns import matching_text
from .sides import Side
from .values import (
    ARGUMENTS,
    CALLS,
    NUMBERS,
    TEXTS,
    Value,
    from_json,
    is_private,
    last_name,
    scalar,
    setting,
    walk,
)

_FUNCTIONS = (
    "builtins:abs",
    "builtins:bool",
    "builtins:repr",
    "builtins:len",
    "builtins:dict",
    "operator:sub",
)
_MOST_OF_A_KIND, _MOST_DEPTH = 60, 3
_GUESSES: tuple[Any, ...] = (0, 1, 2, 7, -1, 1.5, "", "a", "ab cd", True, [], [3, 1, 2], ["a", "b"], {"a": 1})


def guess(value: Value) -> Value:
    return value if value.kind == "guess" else Value("guess", None, (value,))


def plain(data: Any) -> Value:
    if isinstance(data, dict):
        return Value("dict", None, tuple(Value("pair", None, (plain(k), plain(v))) for k, v in data.items()))
    return scalar(data) or Value("list", None, tuple(map(plain, data)))


def class_of(member: str) -> str:
    module, _, qualified = member.partition(":")
    return member.rpartition(".")[0] if module and "." in qualified else ""


class Material:
    def __init__(self, request: dict[str, Any], side: Side, random: Random) -> None:
        self._side, self._random = side, random
        self._has_functions = request["language"] == "python"
        self._leaving = request["may_remove"]
        self._signatures: dict[str, Any] = {}
        self._near = [from_json(each) for each in request["near_constants"]]
        self._far = [from_json(each) for each in request["far_constants"]]
        self._values: dict[object, list[Value]] = defaultdict(list)
        """By kind; by parameter, with and without its function; objects and their methods' calls by class."""
        for constants in (self._near, self._far):
            for pattern in constants[:]:
                texts = (
                    {matching_text(pattern.data, random) for _ in range(4)}
                    if pattern.kind in TEXTS
                    else set()
                )
                constants += [pattern._replace(data=text) for text in sorted(texts - {pattern.data})]

    def learn(self, call: Value) -> None:
        for _, value in walk(call):
            if value.kind in (*NUMBERS, *TEXTS, "pickled") or (value.kind == "name" and ":" in value.data):
                self._add(value.kind, value)
            if value.kind in (*CALLS, "attribute"):
                for part in value.parts:
                    if part.kind in ARGUMENTS:
                        self._add((value.data, part.data), part.parts[0])
                        self._add(("", part.data), part.parts[0])
                    if part.kind == "keyword":
                        self._add(("keywords", value.data), part)
            if value.kind in ("method", "after", "attribute") and (owner := class_of(value.data)):
                self._add(("objects", owner), value.parts[0])
                self._add(("calls", owner), value)
            elif value.kind == "call":
                self.learn_object(value.data, value)

    def learn_object(self, kind: str, value: Value) -> None:
        self._add(("objects", kind), value)
        self._add("object", value)

    def harvest(self, values: Any) -> None:
        for value in values:
            self._add("seen", from_json(value))

    def _add(self, key: object, value: Value) -> None:
        values = self._values[key]
        if value in values:
            return
        if len(values) < _MOST_OF_A_KIND:
            values.append(value)
        else:
            values[self._random.randrange(len(values))] = value

    def known(self, key: object) -> Value | None:
        values = self._values.get(key)
        return self._random.choice(values) if values else None

    def constant(self, kinds: tuple[str, ...]) -> Value | None:
        """Likeliest one that the changed lines hold or have seen."""
        sources = [self._near] * 3 + [self._far] * 2 + [self._values["seen"], self._values[kinds[0]]]
        self._random.shuffle(sources)
        for source in sources:
            if fitting := [value for value in source if value.kind in kinds]:
                return self._random.choice(fitting)
        return None

    def signature(self, name: str) -> Any:
        if name not in self._signatures:
            self._side.send({"describe": name})
            self._signatures[name] = self._side.receive()
        return self._signatures[name]

    def parameters(self, name: str) -> list[dict[str, Any]]:
        found = self.signature(name)
        return [each for each in found["parameters"] if each["name"] not in self._leaving] if found else []

    def call_of(self, name: str, subject: Value | None = None, depth: int = 0) -> Value | None:
        """With its required arguments."""
        if name.endswith((".__init__", ".__new__")):
            name = class_of(name)
        found = self.signature(name)
        if not found or depth > _MOST_DEPTH:
            return None
        # A private class's public methods are open to whoever is handed one of its objects.
        is_member = found["kind"] in ("method", "property") and not is_private(last_name(name))
        if not found["is_public"] and not is_member:
            return None
        if found["kind"] == "constant":
            return Value("name", name)
        arguments: list[Value] = []
        for at, parameter in enumerate(found["parameters"]):
            if parameter["is_required"] or (parameter["name"] == "*" and at == len(arguments)):
                kind = "argument" if parameter["by_place"] else "keyword"
                arguments.append(Value(kind, parameter["name"], (self.argument(name, parameter, depth),)))
        if found["kind"] in ("function", "class"):
            return Value("call", name, tuple(arguments))
        subject = subject or self.instance(class_of(name), depth + 1)
        if subject is None:
            return None
        if found.get("can_be_set") and self._random.random() < 0.7:
            return setting(name, subject, self.named(last_name(name)))
        return Value("attribute" if found["kind"] == "property" else "method", name, (subject, *arguments))

    def call_of_a_result(self) -> Value | None:
        """Of a function that a call has given, such as a decorator's."""
        function = self.known(("objects", FUNCTION))
        count = self._random.choice((0, 1, 1, 1, 2, 3))
        arguments = [Value("argument", "*", (self.any_value(),)) for _ in range(count)]
        return function and Value("method", ":__call__", (function, *arguments))

    def instance(self, kind: str, depth: int) -> Value | None:
        """Of that class, or of one that inherits from it."""
        classes = [key[1] for key in list(self._values) if isinstance(key, tuple) and key[0] == "objects"]
        module = kind.partition(".")[0].partition(":")[0]
        related = [each for each in classes if each.startswith(module)]
        heirs = [each for each in related if kind in (self.signature(each) or {}).get("bases", ())]
        made = None
        if not heirs or self._random.random() < 0.25:
            subclasses = (self.signature(kind) or {}).get("subclasses", ())
            made = self.call_of(self._random.choice([kind, kind, *subclasses]), depth=depth)
        return made or (self.known(("objects", self._random.choice(heirs))) if heirs else None)

    def argument(self, function: str, parameter: dict[str, Any], depth: int = 0) -> Value:
        choices = [self._resolved(from_json(each), depth) for each in parameter["samples"]]
        if seen := self.known((function, parameter["name"])):
            choices += [seen] * max(len(choices), 1)
        # A default of None says nothing of the type.
        if any(choice.kind != "none" for choice in choices):
            return self._random.choice(choices)
        return self.named(parameter["name"])

    def named(self, name: str) -> Value:
        """For a parameter of which only the name is known."""
        seen = self.known(("", name))
        return guess(seen) if seen and self._random.random() < 0.8 else self.any_value()

    def keyword(self) -> Value | None:
        """For a function that takes any. The code names those that it looks for."""
        word = self.constant(("str",))
        if word is None or not word.data.isidentifier() or word.data in self._leaving:
            return None
        return Value("keyword", word.data, (self.named(word.data),))

    def alternative(self, name: Value) -> Value:
        found = self.signature(name.data) if ":" in name.data else None
        if found and found.get("alternatives"):
            return from_json(self._random.choice(found["alternatives"]))
        return guess(self.known("name") or name) if found else name

    def any_value(self) -> Value:
        if self._random.random() < 0.25 and (
            seen := self.known(self._random.choice(("object", "name", "pickled")))
        ):
            return guess(seen)
        if self._has_functions and self._random.random() < 0.12:
            return guess(Value("name", self._random.choice(_FUNCTIONS)))
        constant = self.constant((*TEXTS, *NUMBERS)) if self._random.random() < 0.3 else None
        return guess(constant or plain(self._random.choice(_GUESSES)))

    def _resolved(self, sample: Value, depth: int) -> Value:
        if sample.kind == "instance":
            return self.instance(sample.data, depth + 1) or self.any_value()
        return sample.with_parts(self._resolved(part, depth) for part in sample.parts)
