"""A call that is much like another. A value of another type than was seen or declared is marked as a guess."""

from __future__ import annotations

from random import Random

from .material import Material, class_of, guess
from .values import ARGUMENTS, CALLS, COLLECTIONS, NONE, NUMBERS, TEXTS, Value, replaced, walk

_NUMBERS = (0, 0, 1, 1, -1, 2, 3, 5, 10, 100, 255, 1000)
_PIECES = (*" \n\t.,-_/:=0159aZ\"'\\%#é", *"<>!&|*+?@()[]{};", "\r\n", "  ", "日")
_OTHER_KIND = {"list": "tuple", "tuple": "list", "str": "bytes", "bytes": "str", "set": "list"}
_MOST_CHARS, _MOST_ITEMS, _LARGEST = 300, 30, 10**30


class Varier:
    def __init__(self, material: Material, random: Random) -> None:
        self._material, self._random = material, random

    def varied(self, call: Value) -> Value:
        for _ in range(self._random.choice((1, 1, 1, 2, 2, 3, 4))):
            call = self._once(call)
        return call

    def _once(self, call: Value) -> Value:
        places = [
            (path, value) for path, value in walk(call) if value.kind not in ("pair", "guess", "pickled")
        ]
        # What lies near the surface is likelier to matter than the far past of an object.
        weights = [(0.4 if value.kind in ARGUMENTS else 1) / (2 + len(path)) for path, value in places]
        path, value = self._random.choices(places, weights)[0]
        return replaced(call, path, self._other(value, is_whole=not path))

    def _other(self, value: Value, is_whole: bool) -> Value:
        kind = value.kind
        if kind in (*CALLS, "attribute"):
            return self._call(value, is_whole)
        if kind in ARGUMENTS:
            return value.with_parts([self._replacement(value)])
        if is_whole:
            return value
        if kind == "bool":
            return Value(kind, not value.data)
        if kind in NUMBERS:
            return self._number(value)
        if kind in TEXTS:
            return Value(kind, self._text(value)[:_MOST_CHARS])
        if kind in COLLECTIONS:
            return value.with_parts(self._items(value)[:_MOST_ITEMS])
        if kind == "name":
            return self._material.alternative(value)
        return self._material.any_value() if kind == "none" else value

    def _replacement(self, argument: Value) -> Value:
        value, chance = argument.parts[0], self._random.random()
        if chance < 0.15:
            return guess(NONE)
        if chance < 0.35 and value.kind in _OTHER_KIND and (value.kind != "str" or value.data.isascii()):
            return guess(value._replace(kind=_OTHER_KIND[value.kind]))
        if chance < 0.35 and value.kind == "int":
            return guess(Value("float", value.data + self._random.choice((0.5, -0.5, 0.0))))
        other = self._material.known(("", argument.data))
        if chance < 0.5 or other is None:
            return self._material.any_value()
        return other if other.kind == value.kind and other.kind != "call" else guess(other)

    def _number(self, value: Value) -> Value:
        choice, number = self._random.choice, value.data
        constant = self._material.constant(NUMBERS)
        near = constant.data if constant else 1
        step = 1 if value.kind == "int" else choice((1, 0.5, 0.001))
        number = choice(
            (
                *(near, near, near + step, near - step, -near, near * choice(_NUMBERS), number + near),
                *(number + step, number - step, -number, number * 2, number / 2, number * near),
                *(choice(_NUMBERS), choice(_NUMBERS), choice(_NUMBERS), self._random.randint(-3, 70)),
            )
        )
        if not abs(number) < _LARGEST:
            return value
        return Value(value.kind, int(number) if value.kind == "int" else float(number))

    def _text(self, value: Value) -> str:
        choice, text = self._random.choice, str(value.data)
        constant = self._material.constant(TEXTS if value.kind == "str" else TEXTS[::-1])
        piece = constant.data if constant and self._random.random() < 0.6 else choice(_PIECES)
        if value.kind == "bytes" and self._random.random() < 0.1:
            piece = "\xff"  # in no text encoding
        if self._random.random() < 0.1 and (number := self._material.constant(NUMBERS)):
            piece = str(number.data + choice((0, 1, -1)))
        start = self._random.randint(0, len(text))
        end = min(start + choice((1, 1, 2, 4, 20)), len(text))
        length = self._material.constant(("int",))
        width = min(abs(length.data), _MOST_CHARS) + choice((0, 1, -1)) if length else 1
        text = choice(
            (
                *(piece, piece, text + piece, text + piece, piece + text, piece + text, piece + text + piece),
                *(text[:start] + piece + text[start:], text[:start] + piece + text[end:]) * 2,
                *(text[:start] + text[end:], text[:start], text[start:], text[:end] + text[start:]),
                *("", text.swapcase(), text + text, (text[:1] * width + text)[-width:]),
            )
        )
        return text if value.kind == "str" else text.encode("latin-1", "ignore").decode("latin-1")

    def _items(self, value: Value) -> list[Value]:
        items, choice = list(value.parts), self._random.choice
        if not items:
            item = self._material.any_value()
            return [Value("pair", None, (guess(Value("str", "a")), item)) if value.kind == "dict" else item]
        at, other = self._random.randrange(len(items)), choice(items)
        if value.kind == "dict":
            other = other.with_part(0, self._other(other.parts[0], False))
        elif self._random.random() < 0.7:
            other = self._other(other, False)
        if value.kind != "dict" and self._random.random() < 0.15:
            lookalike = Value("str", str(other.data)) if other.kind in NUMBERS else NONE
            other = choice((guess(NONE), guess(lookalike), self._material.any_value()))
        shuffled = self._random.sample(items, len(items))
        before, after = items[:at], items[at:]
        return choice(
            (
                [],
                [other],
                before,
                after,
                before + after[1:],
                [*before, other, *after],
                [*items, other],
                shuffled,
            )
        )

    def _call(self, call: Value, is_whole: bool) -> Value:
        chance = self._random.random()
        if call.kind == "after" and chance < 0.3:
            return call.parts[0]
        if call.kind != "call" and chance < 0.55:
            return self._with_other_history(call, is_whole)
        if call.kind == "call" and chance < 0.25 and self._is_class(call.data):
            return self._used(call, call.data, "method" if is_whole else "after") or call
        if is_whole and chance > 0.97:
            return Value("then", None, (self._once(call), call))
        return call if call.kind == "attribute" else self._with_other_arguments(call)

    def _is_class(self, name: str) -> bool:
        found = self._material.signature(name)
        return bool(found and found["kind"] == "class")

    def _with_other_history(self, call: Value, is_whole: bool) -> Value:
        subject, owner, chance = call.parts[0], class_of(call.data), self._random.random()
        if not owner:
            return call
        if chance < 0.2:
            return call.with_part(0, self._material.known(("objects", owner)) or subject)
        if call.kind == "method" and chance < 0.5:  # what it leaves behind may show in a later call
            subject = call._replace(kind="after")
            if is_whole and chance < 0.35:
                return self._used(subject, owner, "method") or call
        return call.with_part(0, self._used(subject, owner, "after") or subject)

    def _used(self, subject: Value, owner: str, kind: str) -> Value | None:
        """The object with one of its methods called."""
        call = self._material.known(("calls", owner))
        found = self._material.signature(owner)
        if found and found["methods"] and (call is None or self._random.random() < 0.4):
            word = self._material.constant(("str",))
            name = (
                word.data if word and word.data in found["methods"] else self._random.choice(found["methods"])
            )
            call = self._material.call_of(f"{owner}.{name}", subject)
        if call is None or call.kind in ("call", "name") or call.data.endswith(".__init__"):
            return None
        if call.kind == "attribute":
            return call.with_part(0, subject) if kind == "method" else None
        return call.with_part(0, subject)._replace(kind=kind)

    def _with_other_arguments(self, call: Value) -> Value:
        material, parts = self._material, call.parts
        if call.data == ":__call__" and self._random.random() < 0.5:  # no signature tells what it takes
            return call.with_parts([*parts, material.keyword() or material.any_value()])
        given = {part.data: at for at, part in enumerate(parts) if part.kind in ARGUMENTS}
        unnamed = sum(part.kind not in ARGUMENTS for part in parts) - (call.kind != "call")
        optional = [at for at, part in enumerate(parts) if part.kind == "keyword" or part.data == "*"]
        parameters = material.parameters(call.data)[unnamed:]
        chance = self._random.random()
        if optional and chance < 0.2:
            return call.with_part(self._random.choice(optional))
        if chance < 0.35 and (seen := material.known(("keywords", call.data))) and seen.data not in given:
            return call.with_parts([*parts, seen])
        takes_any = (material.signature(call.data) or {}).get("takes_any_keyword")
        if takes_any and chance > 0.6 and (keyword := material.keyword()) and keyword.data not in given:
            return call.with_parts([*parts, keyword])
        if not parameters:
            return call
        parameter = self._random.choice(parameters)
        name, value = parameter["name"], material.argument(call.data, parameter)
        if name in given and (name != "*" or chance < 0.6):
            return call.with_part(given[name], parts[given[name]].with_parts([value]))
        if name in given:
            return call.with_part(given[name], parts[given[name]], Value("argument", name, (value,)))
        return call.with_parts([*parts, Value("keyword", name, (value,))]) if parameter["by_name"] else call
