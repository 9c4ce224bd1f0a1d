"""One version of a Python project, as a process that makes calls. `sides` says what it is asked."""

from __future__ import annotations

import os
import sys

from . import ROOT, own_imports

with own_imports():
    import binascii
    import importlib
    import io
    import json
    import logging
    import pickle
    import random
    import re
    import resource
    import warnings
    from contextlib import suppress
    from opcode import opname
    from time import monotonic, process_time  # the real ones
    from types import FrameType
    from typing import Any

    from .isolation import Isolation
    from .observing import Observer, raised
    from .signatures import signature
    from .values import last_name, scalar

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_MISUSE = (TypeError, AttributeError, NameError)
_LIMITS = (MemoryError, RecursionError, OverflowError, ImportError)
_MOST_BYTES, _MOST_CHARS, _MOST_HARVESTED = 1 << 30, 20_000, 12
_COLLECTIONS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict, "pair": tuple}


class Absent(BaseException):
    """This version has no such function, or cannot make such an argument."""


class Builder:
    """Evaluates a `Value`, in the form that JSON gives it."""

    def __init__(self, moved: dict[str, str]) -> None:
        self._moved = moved
        self.passed: dict[str, object] = {}
        """What the latest call was given."""
        self.latest: object = None
        """That call's node."""

    def find(self, name: str) -> tuple[Any, Any]:
        """Its module or class, and the thing itself."""
        module, _, qualified = name.partition(":")
        module = self._moved.get(f"{module}:{qualified.partition('.')[0]}", module)
        try:
            owner = found = sys.modules.get(module) or importlib.import_module(module)
        except ModuleNotFoundError as error:
            if f"{module}.".startswith(f"{error.name}."):
                raise Absent from error
            raise
        for part in qualified.split("."):
            if not hasattr(found, part):
                raise Absent
            owner, found = found, getattr(found, part)
        return owner, found

    def build(self, node: Any) -> Any:
        kind, data, parts = node
        if kind in _COLLECTIONS:
            return _COLLECTIONS[kind]([self.build(part) for part in parts])
        if kind in ("argument", "guess", "then"):
            return [self.build(part) for part in parts][-1]
        if kind == "import":
            return self.find(f"{data}:__name__") and None
        if kind == "name":
            return self.find(data)[1] if ":" in data else data
        if kind == "call":
            return self._call(node, self.find(data)[1], parts, {})
        if kind in ("method", "after", "attribute"):
            subject, name = self.build(parts[0]), last_name(data)
            if not hasattr(type(subject), name) and not hasattr(subject, name):
                raise Absent
            self.passed, self.latest = {"self": subject}, node
            member = subject if name == "__call__" else getattr(subject, name)
            result = member if kind == "attribute" else self._call(node, member, parts[1:], self.passed)
            return subject if kind == "after" else result
        if kind == "pickled":
            return self._unpickle(data[1])
        return data.encode("latin-1") if kind == "bytes" else data

    def _call(self, node: Any, function: Any, parts: Any, passed: dict[str, object]) -> Any:
        by_place, by_name = [], {}
        for part in parts:
            if part[0] == "keyword":
                value = by_name[part[1]] = self.build(part[2][0])
            else:
                value = self.build(part)
                by_place.append(value)
            is_named = part[0] in ("keyword", "argument") and part[1] != "*"
            passed[part[1] if is_named else f"argument {len(by_place)}"] = value
        self.passed, self.latest = passed, node
        result = function(*by_place, **by_name)
        return _awaited(result) if hasattr(result, "cr_frame") or hasattr(result, "ag_frame") else result

    def _unpickle(self, text: str) -> Any:
        try:
            return pickle.loads(binascii.a2b_base64(text))
        except Exception as error:
            raise Absent from error


def _awaited(pending: Any) -> Any:
    with own_imports():
        import asyncio
        import selectors
        import time

    class Selector(selectors.SelectSelector):
        def select(self, timeout: float | None = None) -> Any:
            time.sleep(timeout or 0)  # which only moves the clocks
            return super().select(None if timeout is None else 0)

    async def items() -> Any:
        return iter([item async for item in pending])

    loop = asyncio.SelectorEventLoop(Selector())
    try:
        return loop.run_until_complete(items() if hasattr(pending, "ag_frame") else pending)
    finally:
        loop.close()


class Tracer:
    """Which lines of watched functions run, in which order, and which values the changed ones see."""

    def __init__(self, root: str, files: list[dict[str, Any]]) -> None:
        self._files = {f"{root}/{file['path']}": file for file in files}
        self._tracers: dict[int, tuple[object, Any]] = {}
        self.lines: set[int] = set()
        self.steps: set[int] = set()
        self.values: list[object] = []

    def start(self) -> None:
        self.lines.clear()
        self.steps.clear()
        self.values.clear()
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        if code.co_filename not in self._files:
            return None
        if id(code) not in self._tracers:
            file = self._files[code.co_filename]
            is_watched = any(first <= code.co_firstlineno <= last for first, last in file["watched"])
            is_body = not code.co_flags & 0x02  # of a module or class
            self._tracers[id(code)] = code, self._tracer(file) if is_watched or is_body else None
        return self._tracers[id(code)][1]

    def _tracer(self, file: dict[str, Any]) -> Any:
        lines, steps, start, changed = self.lines, self.steps, file["start"], set(file["changed"])
        previous = offset = 0
        was_changed = False

        def on_event(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal previous, offset, was_changed
            if event == "line":
                line = start + frame.f_lineno
                is_changed = frame.f_trace_opcodes = frame.f_lineno in changed
                if is_changed and line not in lines:
                    self._harvest(frame)
                lines.add(line)
                steps.add((line * 1000 + previous) * (-1 if was_changed and not is_changed else 1))
                previous, offset, was_changed = line % 1000, 0, is_changed
            elif event == "opcode":  # so that the branches within a line count too
                steps.add(-abs(hash((start, previous, offset, frame.f_lasti, frame.f_code.co_stacksize))))
                offset = frame.f_lasti
            elif event == "return":
                previous, was_changed = 0, False
            return on_event

        return on_event

    def _harvest(self, frame: FrameType) -> None:
        for value in list(frame.f_locals.values()):
            if type(value) in (str, bytes, list, tuple, dict):
                self.values.append(len(value))
                if type(value) in (str, bytes) and len(value) < 30:
                    self.values.append(value)
            elif type(value) in (int, float) and abs(value) < 1e15:
                self.values.append(value)


class Side:
    def __init__(self, request: dict[str, Any], version: str, root: str) -> None:
        self._replies = os.dup(1)
        self._root, self._load_seconds = root, request["seconds"]
        self._builder = Builder(request[version]["moved"])
        self._tracer = Tracer(root, request[version]["files"])
        self._isolation = Isolation()
        self._isolation.stop_clocks(request["now"])
        self._output = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True)
        sys.stdin, sys.stdout, sys.stderr = io.StringIO(), self._output, self._output
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        warnings.simplefilter("ignore")
        warnings.showwarning = lambda *_, **__: None
        folders = [os.path.normpath(f"{ROOT}/{folder}") for folder in request["folders"]]
        sys.path[:] = [
            self._own(folder or ROOT) for folder in (*folders, *sys.path, os.environ["HORNET_LENT"])
        ]
        sys.argv[1:] = []
        self._log = io.StringIO()
        if request["is_same"]:  # elsewhere, a new line in the log is no news
            logging.basicConfig(level=logging.DEBUG, format="%(levelname)s %(message)s", stream=self._log)
        os.chdir(ROOT)  # both versions see the same files

    def _own(self, folder: str) -> str:
        return self._root + folder.removeprefix(ROOT) if f"{folder}/".startswith(f"{ROOT}/") else folder

    def reply(self, answer: object) -> None:
        text = json.dumps(answer).replace(self._root, ROOT)
        data = memoryview(f"{text}\n".encode())
        while data:
            data = data[os.write(self._replies, data) :]

    def load(self, modules: list[str]) -> dict[str, Any]:
        self._tracer.start()
        for module in modules:
            with suppress(BaseException), self._isolation.limited(self._load_seconds):
                importlib.import_module(module)
        sys.settrace(None)
        return {"lines": list(self._tracer.lines)}

    def describe(self, name: str) -> dict[str, Any] | None:
        try:
            return signature(name, *self._builder.find(name))
        except BaseException:
            return None

    def run(self, order: dict[str, Any]) -> dict[str, Any]:
        """In a copy of this process, so that what the calls leave behind ends with it."""
        child = os.fork()
        if child == 0:
            try:
                with open("/proc/self/statm") as file:
                    used = int(file.read().split()[0]) * resource.getpagesize()
                resource.setrlimit(resource.RLIMIT_AS, (used + _MOST_BYTES, used + _MOST_BYTES))
                self._isolation.forbid_effects()
                deadline = monotonic() + order["within"]
                for call in order["run"]:
                    if monotonic() < deadline:
                        self.reply(self._outcome(call, order))
            finally:
                os._exit(0)
        return {"end": os.waitpid(child, 0)[1]}

    def _outcome(self, call: Any, order: dict[str, Any]) -> dict[str, Any]:
        observer, tracer, state, made = Observer(), self._tracer, "returned", ""
        for stream in (self._output, self._log):
            stream.seek(0)
            stream.truncate()
        self._builder.passed = {}
        random.seed(order["seed"])
        # So that objects get other addresses, and sets of them another order.
        self._ballast = [bytes(size) for size in range(0, 200, 8) for _ in range(order["seed"] * 7)]
        started = process_time()
        try:
            with self._isolation.limited(order["seconds"]):
                tracer.start()
                try:
                    returned = self._entered(self._builder.build(call), observer)
                    result, made = observer.text(returned, "result"), self._class_of(returned)
                except (Exception, SystemExit) as error:
                    result, state = raised(error), _state_of(error, self._root)
                    if state == "raised":  # the interpreter's own messages tell how the code is written
                        observer.note_error(error, "error")
                printed = self._output.buffer.getvalue().decode(errors="replace")
                for name, value in self._builder.passed.items():
                    if scalar(value) is None and (state == "returned" or not hasattr(value, "__next__")):
                        observer.fields[name] = observer.text(value, name)
        except BaseException as error:
            result, printed, state = "", "", "absent" if isinstance(error, Absent) else "unfit"
        sys.settrace(None)
        if self._isolation.stopped:
            state = "hangs" if self._isolation.stopped == "time" else "unfit"
        seen = {"result": result, "output": repr(printed), **observer.fields}
        seen["the log"] = repr(self._log.getvalue())
        return {
            "state": state,
            "seen": {path: _shortened(_ADDRESS.sub("", text)) for path, text in seen.items()},
            "lines": list(tracer.lines),
            "steps": list(tracer.steps),
            "values": [scalar(value) for value in tracer.values[:_MOST_HARVESTED]],
            "seconds": process_time() - started,
            "is_whole": state in ("returned", "hangs")
            or self._builder.latest is (call[2][-1] if call[0] == "then" else call),
            "made": made,
        }

    def _entered(self, result: Any, observer: Observer) -> object:
        """A function under `contextmanager` does nothing until then."""
        if type(result).__name__ != "_GeneratorContextManager":
            return result
        with result as given:
            for name, value in self._builder.passed.items():
                observer.text(value, f"{name} inside")
        return given

    def _class_of(self, value: object) -> str:
        kind = type(value)
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        return f"{kind.__module__}:{kind.__qualname__}" if file.startswith(self._root) else ""


def _shortened(text: str) -> str:
    if len(text) <= _MOST_CHARS:
        return text
    return f"{text[:_MOST_CHARS]}...{binascii.crc32(text.encode(errors='replace'))}"


def _state_of(error: BaseException, root: str) -> str:
    entry: Any = error.__traceback__
    while entry.tb_next:
        entry = entry.tb_next
    code = entry.tb_frame.f_code
    is_raise = opname[code.co_code[entry.tb_lasti]] in ("RAISE_VARARGS", "RERAISE")
    if isinstance(error, NotImplementedError):
        return "absent"
    if isinstance(error, SystemExit) or (is_raise and code.co_filename.startswith(root)):
        return "raised"
    if isinstance(error, _LIMITS):
        return "exhausted"
    return "misused" if isinstance(error, _MISUSE) else "crashed"


def main(folder: str, version: str, root: str) -> None:
    with open(f"{folder}/request.json") as file:
        side = Side(json.load(file), version, root)
    orders = open(os.dup(0))  # noqa: SIM115
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in orders:
        order = json.loads(line)
        if "load" in order:
            side.reply(side.load(order["load"]))
        elif "describe" in order:
            side.reply(side.describe(order["describe"]))
        else:
            side.reply(side.run(order))
