"""Notes the calls that a process makes into the project, with their arguments, a line of JSON for each.

Two kinds are noted: those that come from outside the project's code, and those of public functions that are watched.
"""

from __future__ import annotations

import os
import sys
from collections import Counter
from json import dumps, load  # bound now, as a test may patch the modules
from opcode import opname
from os import write
from types import CodeType, FrameType, FunctionType
from typing import Any

from . import ROOT
from .capturing import MOST_SIZE, Capturer
from .definitions import Definition, definitions_in, is_public
from .values import Value, last_name, scalar, setting, size

_CAPTURED_IN_A_TEST, _ALWAYS_KEPT, _KEPT_IN_A_TEST, _KEPT_OF_OTHERS = 30, 120, 2, 4
"""For each function. Calls that never meet watched code only supply objects and arguments."""
_VARARGS, _VARKEYWORDS, _IS_FUNCTION = 0x04, 0x08, 0x02
_SHORTEST_MADE_TEXT = 16
"""A shorter one is likely a constant."""
_TEST, _ELSEWHERE = "(test)", ""


class Recorder:
    def __init__(self, folder: str) -> None:
        with open(f"{folder}/request.json") as file:
            self.request = load(file)
        self._file = os.open(f"{folder}/calls", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._tests = set(self.request["tests"])
        self._places: dict[Any, str] = {}
        self._modules: dict[str, str | None] = {}
        self._watched = {file["path"]: file for file in self.request["new"]["files"]}
        self._definitions: dict[str, tuple[int, dict[CodeType, Definition]]] = {}
        self._closures: dict[CodeType, FunctionType] = {}
        """Of each function that the project has handed out, the latest."""
        self._capturer = Capturer(self._module_name, lambda file: self.place(file) == _TEST)
        self._outermost: FrameType | None = None
        self._meetings = 0
        """How often watched code has been entered."""
        self._seen: set[Value] = set()
        self._kept: Counter[tuple[str, bool]] = Counter()
        self._in_test: Counter[object] = Counter()
        self._is_own = self._all_are_own = bool(os.environ.get("HORNET_OWN_CALLS"))

    def start(self, is_own: bool = False) -> None:
        """For each test or example. `is_own` says that it is one of the goal's own cases."""
        self._outermost = None
        self._in_test.clear()
        self._is_own = is_own or self._all_are_own
        sys.settrace(self._on_call)

    def place(self, file: Any) -> str:
        """The path of a file of the project's own code."""
        if file not in self._places:
            path = os.path.relpath(file, ROOT) if isinstance(file, str) and file[:1] not in "<" else ".."
            if path.startswith("..") or "site-packages" in path:
                path = _ELSEWHERE
            self._places[file] = _TEST if path in self._tests else path
        return self._places[file]

    def is_own_test(self, path: str, function: str) -> bool:
        for name in self.request["own_tests"]:
            file, _, rest = name.partition("[")[0].partition("::")
            if (path == file or path.startswith(f"{file}/")) and rest.rpartition("::")[2] in ("", function):
                return True
        return False

    def _module_name(self, file: Any) -> str | None:
        path = self.place(file)
        if path in self._watched:  # it may be running as `__main__`
            return str(self._watched[path]["module"])
        if path in (_TEST, _ELSEWHERE):
            return None
        if path not in self._modules:
            names = [name for name, module in list(sys.modules.items()) if _file_of(module) == file]
            self._modules[path] = names[0] if names else None
        return self._modules[path]

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        code = frame.f_code
        path = self._places.get(code.co_filename)
        if path is None:
            path = self.place(code.co_filename)
        if not path:
            return None
        try:
            return self._enter(frame, code, path)
        except Exception:  # whatever an odd object does, the test goes on
            return None

    def _enter(self, frame: FrameType, code: CodeType, path: str) -> Any:
        if path == _TEST and code.co_name != "__init__":
            if code.co_name.startswith("test") and frame.f_lineno == code.co_firstlineno:
                self.start(self.is_own_test(os.path.relpath(code.co_filename, ROOT), code.co_name))
            return None
        line = code.co_firstlineno
        is_watched = path in self._watched and any(
            first <= line <= last for first, last in self._watched[path]["watched"]
        )
        meetings = self._meetings
        self._meetings += is_watched
        is_outermost = self._outermost is None
        if not (is_outermost or is_watched or code.co_name == "__init__"):
            return None
        call = subject = None
        self._capturer.met_relevant = False
        is_start = code.co_flags & _IS_FUNCTION and frame.f_lineno == line
        if is_start and self._in_test[code] < _CAPTURED_IN_A_TEST:
            self._in_test[code] += 1
            definition = self._definition(frame, path)
            if definition is None:  # a decorator's wrapper: the function that it calls has a name
                return None
            if is_outermost or is_public(definition.name):
                call, subject = self._try_capture(frame, definition)
        if not is_outermost and call is None:
            return None
        if is_outermost:
            self._outermost = frame
        frame.f_trace_lines = False
        return self._on_return(call, subject, is_outermost, meetings - self._capturer.met_relevant)

    def _on_return(self, call: Value | None, subject: object, is_outermost: bool, meetings: int) -> Any:
        def on_event(frame: FrameType, event: str, result: object) -> Any:
            if event != "return":
                return on_event
            frame.f_trace = None
            if is_outermost:
                self._outermost = None
            if call is not None:
                is_relevant = self._meetings > meetings
                if is_outermost or is_relevant:
                    self._keep(call, is_relevant)
                if opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN"):
                    self._note_objects(call, subject, result, is_outermost, is_relevant, frame.f_code.co_name)
            if is_outermost:
                self._capturer.settle(subject)
            return None

        return on_event

    def _note_objects(
        self, call: Value, subject: object, result: object, is_outermost: bool, is_relevant: bool, name: str
    ) -> None:
        capturer = self._capturer
        if name == "__init__":
            capturer.remember(subject, call, is_relevant)
            return
        if not is_outermost:
            return
        if call.kind == "method" and (history := capturer.history(subject)):
            history.add(call)
            history.is_relevant |= is_relevant
        if isinstance(result, FunctionType):
            self._closures[result.__code__] = result
        is_ours = self._module_name(_file_of(sys.modules.get(type(result).__module__)))
        is_text = isinstance(result, str | bytes) and len(result) >= _SHORTEST_MADE_TEXT
        if result is not subject and (is_ours or is_text or isinstance(result, FunctionType)):
            capturer.remember(result, call, is_relevant)

    def _definition(self, frame: FrameType, path: str) -> Definition | None:
        code = frame.f_code
        if code in self._closures:
            return Definition(":__call__", "closure", self._closures[code])
        if path == _TEST:
            return Definition(":__init__", "method", None)
        count, found = self._definitions.get(path, (0, {}))
        if count != len(frame.f_globals):  # it may have been half imported
            found = definitions_in(frame.f_globals, self._module_name(code.co_filename) or "")
            self._definitions[path] = len(frame.f_globals), found
        # A wrapper that names its own parameters is called otherwise than the function below it.
        is_wrapper = code not in found and code.co_freevars and code.co_argcount and self._outermost is None
        if is_wrapper and (wrapper := self._capturer.wrapper_in(frame)):
            return Definition(wrapper[0], "function", wrapper[1])
        return found.get(code)

    def _try_capture(self, frame: FrameType, definition: Definition) -> tuple[Value | None, object]:
        try:
            call, subject = self._capture(frame, definition)
        except Exception:
            return None, None
        return (call if size(call) < MOST_SIZE else None), subject

    def _capture(self, frame: FrameType, definition: Definition) -> tuple[Value, object]:
        """The call, and the object that it is made on."""
        capturer, code, (name, kind, function) = self._capturer, frame.f_code, definition
        if kind == "function":
            return Value("call", name, tuple(self._arguments(frame, function, 0))), None
        if kind == "closure":
            parts = (capturer.capture(function), *self._arguments(frame, function, 0))
            return Value("method", name, parts), function
        subject = frame.f_locals[code.co_varnames[0]] if code.co_argcount else _rest(frame)[0]
        arguments = self._arguments(frame, function, 1)
        if code.co_name in ("__init__", "__new__"):
            owner = subject if code.co_name == "__new__" else type(subject)
            if getattr(getattr(owner, code.co_name), "__code__", code) is not code and self._outermost:
                raise LookupError("a subclass has called it")
            return capturer.call_of(owner, arguments), subject
        if kind == "classmethod" and (owner := capturer.name_of(subject)):
            return Value("call", f"{owner}.{last_name(name)}", tuple(arguments)), None
        if owner := capturer.name_of(type(subject)):
            name = f"{owner}.{last_name(name)}"
        if kind == "setter":
            return setting(name, capturer.capture(subject), arguments[0].parts[0]), subject
        kind = "attribute" if kind == "property" else "method"
        return Value(kind, name, (capturer.capture(subject), *arguments)), subject

    def _arguments(self, frame: FrameType, function: Any, skipped: int) -> list[Value]:
        """One that has its default is left out: the other version may have another, or no such parameter."""
        code, given, capture = frame.f_code, frame.f_locals, self._capturer.capture
        names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        defaults = dict(getattr(function, "__kwdefaults__", None) or {})
        positional = names[: code.co_argcount]
        defaults.update(
            zip(positional[::-1], ((function and function.__defaults__) or ())[::-1], strict=False)
        )
        rest = _rest(frame)[max(skipped - code.co_argcount, 0) :]
        by_place, by_name = [], []
        for index, name in list(enumerate(names))[min(skipped, code.co_argcount) :]:
            must_be_placed = rest or name not in defaults or index < code.co_posonlyargcount
            if name in positional and must_be_placed:
                by_place.append(Value("argument", name, (capture(given[name]),)))
            elif name not in defaults or not _is_default(given[name], defaults[name]):
                by_name.append(Value("keyword", name, (capture(given[name]),)))
        by_place += [Value("argument", "*", (capture(item),)) for item in rest]
        if code.co_flags & _VARKEYWORDS:
            others = given[code.co_varnames[len(names) + bool(code.co_flags & _VARARGS)]]
            by_name += [Value("keyword", name, (capture(item),)) for name, item in others.items()]
        return by_place + by_name

    def _keep(self, call: Value, is_relevant: bool) -> None:
        key = (call.data, is_relevant)
        is_own = self._is_own and is_relevant
        if is_relevant:
            has_room = is_own or self._kept[key] < _ALWAYS_KEPT or self._in_test[key] < _KEPT_IN_A_TEST
        else:
            has_room = self._kept[key] < _KEPT_OF_OTHERS
        if has_room and call not in self._seen:
            self._seen.add(call)
            self._kept[key] += 1
            self._in_test[key] += 1
            line = {"call": call, "is_relevant": is_relevant, "is_own": is_own}
            write(self._file, dumps(line).encode() + b"\n")


def _file_of(module: object) -> object:
    return getattr(module, "__dict__", {}).get("__file__")


def _rest(frame: FrameType) -> tuple[object, ...]:
    code = frame.f_code
    if not code.co_flags & _VARARGS:
        return ()
    return tuple(frame.f_locals[code.co_varnames[code.co_argcount + code.co_kwonlyargcount]])


def _is_default(given: object, default: object) -> bool:
    return given is default or (scalar(given) is not None and scalar(given) == scalar(default))


RECORDER = Recorder(os.environ["HORNET_RECORD"])


def watch() -> None:
    """From when the first file of the project runs. Tracing would only slow down a test runner's start."""
    is_waiting = True

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        nonlocal is_waiting
        if is_waiting and event == "exec" and RECORDER.place(getattr(arguments[0], "co_filename", None)):
            is_waiting = False
            RECORDER.start()

    sys.addaudithook(on_event)
