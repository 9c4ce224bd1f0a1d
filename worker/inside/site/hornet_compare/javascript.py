"""What comparing JavaScript needs besides the Node processes in `node/`: its entries, and the calls to start from."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from . import ROOT
from .comparing import Trial, Versions
from .exploring import Recorded
from .sides import Side
from .values import Value, from_json, walk

_FOLDER = Path(__file__).with_name("node")
_NODE = ("node", "--no-warnings", "--experimental-vm-modules", "--experimental-import-meta-resolve")
_SAME_TYPE = {"float": "int", "tuple": "list"}
_UNNAMED: dict[str, Any] = {"name": "*", "is_required": False}


class _NodeSide(Side):
    program = (*_NODE, str(_FOLDER / "side.cjs"))
    signatures: dict[str, Any]
    _described: str | None = None

    def send(self, order: dict[str, Any]) -> None:
        """The controller has read the signatures from the syntax tree, so Node is not asked."""
        self._described = order.get("describe")
        if self._described is None:
            super().send(order)

    def receive(self) -> Any:
        return super().receive() if self._described is None else self.signatures.get(self._described)


class JavaScriptVersions(Versions):
    side_class = _NodeSide

    def __init__(self, folder: str, request: dict[str, Any]) -> None:
        super().__init__(folder, request)
        self._signatures: dict[str, Any] = {}
        self._types: dict[tuple[str, str], set[str]] = defaultdict(set)
        """That are declared or were seen, by function and parameter."""

    def first_calls(self, record: Callable[[], list[Recorded]]) -> list[Recorded]:
        """Also fills in the request's `entries`, and the files that are `unloaded`."""
        recorded = self._recorded(record) if self._request["targets"] else []
        names = self._find_entries()
        written = [each for each in self._request["written_calls"] if each[0] in names]
        self.new.send({"evaluate": [code for _, code in written]})
        for (name, _), given in zip(written, self.new.receive(), strict=True):
            if given is not None:
                recorded.append(Recorded(from_json(("call", name, given)), True, False))
        for side in (self.old, self.new):
            side.send({"load": []})  # the explorer expects the answer that was taken here
        return [
            each._replace(call=self._call(names[each.call.data], each.call.parts))
            for each in dict.fromkeys(recorded)
            if each.call.data in names
        ]

    def _recorded(self, record: Callable[[], list[Recorded]]) -> list[Recorded]:
        """The files themselves are replaced, which works with any test runner and compiler."""
        originals = {path: Path(ROOT, path).read_bytes() for path in self._request["recording"]}
        options = os.getenv("NODE_OPTIONS", "")
        os.environ["NODE_OPTIONS"] = f'{options} --require "{_FOLDER}/recording.cjs"'
        try:
            for path, text in self._request["recording"].items():
                Path(ROOT, path).write_bytes(text.encode())
            return record()
        finally:
            os.environ["NODE_OPTIONS"] = options
            for path, data in originals.items():
                Path(ROOT, path).write_bytes(data)

    def _find_entries(self) -> dict[object, str]:
        """Each by its first step, and by the names that a test may use for it."""
        old, new = self.old.receive(), self.new.receive()
        self._request["unloaded"] = old["unloaded"] + new["unloaded"]
        had = {name for name, _, _ in old["exports"]}
        names: dict[object, str] = {}
        for name, step, own_name in sorted(new["exports"], key=lambda each: each[0] in had):
            parameters = self._request["parameters"].get(str(step))
            is_old = name in had or name in self._request["old"]["moved"]
            if is_old and (step is None or parameters is not None):
                kind = "constant" if step is None else "function"
                self._signatures[name] = {"kind": kind, "is_public": True, "parameters": parameters or []}
                names |= dict.fromkeys((step, own_name, name.partition(":")[2]), name) if step else {}
                for each in parameters or ():
                    self._types[name, each["name"]].update(_type(from_json(it)) for it in each["samples"])
        self._request["entries"] = list(self._signatures)
        for side in (self.old, self.new):
            assert isinstance(side, _NodeSide)
            side.signatures = self._signatures
        return names

    def _call(self, name: str, given: Sequence[Value]) -> Value:
        parameters, parts = self._signatures[name]["parameters"], []
        for at, value in enumerate(given):
            parameter = parameters[at] if at < len(parameters) else _UNNAMED
            kind = "argument" if parameter["is_required"] or parameter["name"] == "*" else "keyword"
            parts.append(Value(kind, parameter["name"], (value,)))
            self._types[name, parameter["name"]].add(_type(value))
        return Value("call", name, tuple(parts))

    def is_fair(self, trial: Trial) -> bool:
        """JavaScript makes something of a value of the wrong type, but no caller relies on what."""
        return super().is_fair(trial) and (trial.old.state == "raised" or not self._has_odd_type(trial.call))

    def _has_odd_type(self, call: Value) -> bool:
        if call.kind == "then":
            return any(map(self._has_odd_type, call.parts))
        for argument in call.parts:
            known, value = self._types[call.data, argument.data], argument.parts[0]
            is_guess = any(each.kind == "guess" for _, each in walk(value))
            if known and is_guess and (_type(value) not in known or _type(value) in ("list", "dict")):
                return True
        return False


def _type(value: Value) -> str:
    return _type(value.parts[0]) if value.kind == "guess" else _SAME_TYPE.get(value.kind, value.kind)
