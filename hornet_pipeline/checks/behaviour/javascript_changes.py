"""Which steps of JavaScript and TypeScript files have changed. Moved code and types are settled here.

The worker is told of steps where it expects lines. They too are numbered in order, from their file's `start`.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from hornet_pipeline.checks.behaviour import javascript_probes
from hornet_pipeline.checks.behaviour.request import (
    FILE_STEP,
    CodeChange,
    File,
    Target,
    constants,
    kept_places,
)
from hornet_pipeline.languages.javascript import JavaScript
from hornet_pipeline.languages.javascript_modules import Definition, Module
from hornet_pipeline.languages.javascript_steps import Step
from hornet_pipeline.languages.splicing.nodes import first_line, text_of_node
from hornet_pipeline.languages.syntax_keys import descendants
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.tree import Tree

SUFFIXES = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_OF_THE_FILE = ("__dirname", "__filename", "exports", "import", "module", "require")
_MOST_TESTS, _MOST_WRITTEN_CALLS = 30, 300


@dataclass
class JavaScriptChange(CodeChange):
    """It has no `entries`. The worker finds them among what the loaded files export."""

    tracing: dict[str, dict[str, str]] = field(default_factory=lambda: {"old": {}, "new": {}})
    """By version and path, the text to run."""
    recording: dict[str, str] = field(default_factory=dict)
    """By path, the text for the tests to run."""
    parameters: dict[int, list[dict[str, object]]] = field(default_factory=dict)
    """Of the new functions that may lead to a target, by their steps."""


class _File:
    def __init__(self, version: Literal["old", "new"], tree: Tree, path: str, start: int) -> None:
        self.version, self.path, self.start = version, path, start
        language, source = language_of(path), tree.read(path)
        assert isinstance(language, JavaScript)
        if source is None or (root := language.grammar.parse(source.decode())).has_error:
            raise ValueError(path)
        self.source, self.module = source, Module(root)
        steps = [step for definition in self.module.definitions for step in definition.steps]
        self.numbers = {step: number for number, step in enumerate(steps, start + 1)}
        self.named: dict[str, list[Definition]] = {}
        for definition in self.module.definitions:
            self.named.setdefault(definition.name, []).append(definition)

    def steps(self, name: str) -> list[Step]:
        return [step for definition in self.named.get(name, ()) for step in definition.steps]

    def keys(self, name: str) -> list[object]:
        return [(self.module.is_strict, step.place, step.key) for step in self.steps(name)]

    def readers(self, name: str) -> list[Step]:
        """The steps of functions that read it, or a value that was made from it."""
        names = [name]
        for each in names:
            for definition in self.module.definitions:
                is_made = any(each in step.words for step in definition.steps if not step.is_in_function)
                if is_made and definition.name not in names:
                    names.append(definition.name)
        return [step for step in self.numbers if step.is_in_function and step.words.intersection(names)]

    def in_order(self) -> list[Definition]:
        """Those that do something when the file is loaded, and those that they need by then, unless hoisted."""
        needed = [each for each in self.module.definitions if not each.is_inert]
        for definition in needed:
            for word in {word for step in definition.steps for word in step.words}:
                needed += [each for each in self.named.get(word, ()) if each not in needed]
        needed = [each for each in needed if not each.steps[0].node.type.endswith("function_declaration")]
        return [each for each in self.module.definitions if each in needed]


def code_change(before: Tree, after: Tree, paths: list[str]) -> JavaScriptChange | None:
    """None if a file does not parse."""
    files = []
    try:
        for index, path in enumerate(paths, 1):
            files += [_File("old", before, path, index * FILE_STEP)] if before.entry(path) else []
            files += [_File("new", after, path, index * FILE_STEP)] if after.entry(path) else []
    except (ValueError, RecursionError):
        return None
    return _Differ(files, after).change()


class _Differ:
    def __init__(self, files: list[_File], after: Tree) -> None:
        self._files, self._after = sorted(files, key=lambda file: file.version), after
        self._change = JavaScriptChange()
        self._changed: set[Step] = set()
        self._homes: dict[tuple[_File, str], _File] = {}
        """Where the other version defines a name that has moved."""
        gone = {name: file for file, name in self._unmatched("old")}
        for file, name in self._unmatched("new"):
            if home := gone.pop(name, None):
                self._homes |= {(file, name): home, (home, name): file}
                self._change.old.moved[f"{file.path}:{name.removeprefix('exports.')}"] = home.path

    def _other(self, file: _File) -> _File | None:
        return next((each for each in self._files if each.path == file.path and each is not file), None)

    def _unmatched(self, version: str) -> Iterator[tuple[_File, str]]:
        for file in self._files:
            other = self._other(file)
            for name in file.named:
                if file.version == version and name and not (other and name in other.named):
                    yield file, name

    def change(self) -> JavaScriptChange:
        change = self._change
        for file in self._files:
            for name in file.named:
                self._compare_definition(file, name)
            self._compare_order(file)
            self._compare_exports(file)
        if not change.targets and all(map(self._loads_as_before, self._files)):
            return change
        leading = self._leading_to_changes()
        near, far = [], []
        for file in self._files:
            getattr(change, file.version).files.append(File(file.path, file.path, file.start))
            change.tracing[file.version][file.path] = javascript_probes.tracing(file.source, file.numbers)
            numbers = {step: number for step, number in file.numbers.items() if step in leading}
            near += [literal for step in numbers if step in self._changed for literal in step.literals]
            far += [literal for step in numbers for literal in step.literals]
            if file.version == "new":
                change.imports.append(file.path)
                change.recording[file.path] = javascript_probes.recording(file.source, numbers)
                for step in (step for step in numbers if step.kind == "function"):
                    change.parameters[numbers[step]] = list(javascript_probes.parameters(step.node))
        change.targets = list(dict.fromkeys(change.targets))
        change.near_constants, change.far_constants = constants(near), constants(far)
        return change

    def _loads_as_before(self, file: _File) -> bool:
        other, module = self._other(file), file.module
        if other is None or list(other.module.imports.items()) != list(module.imports.items()):
            return False
        return other.module.exports.keys() == module.exports.keys()

    def _add(self, file: _File, line: int, steps: list[Step], first: Step | None = None) -> None:
        numbers = tuple(file.numbers[step] for step in steps)
        self._change.targets.append(
            Target(file.path, line, file.version, numbers, file.numbers[first] if first else 0)
        )
        self._changed.update(steps)

    def _add_step(self, file: _File, definition: Definition, step: Step) -> None:
        """What runs when the file is loaded is compared through the functions that use it."""
        self._changed.add(step)
        if step.is_in_function:
            steps = [step]
        else:
            steps = definition.steps[1:2] if definition.is_function else file.readers(definition.name)
        self._add(file, first_line(step.node), steps, definition.steps[0])

    def _compare_definition(self, file: _File, name: str) -> None:
        twin = self._homes.get((file, name)) or self._other(file)
        others = twin.keys(name) if twin else []
        if file.version == "old" and not others and all(each.is_inert for each in file.named[name]):
            return  # its users have changed, or `_compare_exports` misses it
        kept = kept_places(file.keys(name), others)
        steps = [(definition, step) for definition in file.named[name] for step in definition.steps]
        for at, (definition, step) in enumerate(steps):
            if not (twin and at in kept and self._reads_the_same(step, file, twin)):
                self._add_step(file, definition, step)

    def _reads_the_same(self, step: Step, file: _File, twin: _File) -> bool:
        return all(self._meaning(file, word) == self._meaning(twin, word) for word in step.words)

    def _compare_order(self, file: _File) -> None:
        other = self._other(file)
        ours, theirs = file.in_order(), other.in_order() if other else []
        kept = kept_places(
            *([each.name or each.steps[0].key for each in listed] for listed in (ours, theirs))
        )
        for at, definition in enumerate(ours):
            has_left = file.version == "old" and not (other and definition.name in other.named)
            if at not in kept and not (definition.is_inert and has_left):
                self._add_step(file, definition, definition.steps[0])

    def _compare_exports(self, file: _File) -> None:
        other = self._other(file)
        for name, (local, line) in file.module.exports.items():
            if other and name in other.module.exports:
                if self._meaning(file, local) != self._meaning(other, other.module.exports[name][0]):
                    self._add(file, line, [step for step in file.steps(local)[:2] if step.kind == "function"])
            elif file.version == "old" and self._is_missed(file, name, local):
                self._add(file, line, [])

    def _is_missed(self, old: _File, name: str, local: str) -> bool:
        """Of a name that its file exports no more. It may move, if every file that names it has changed."""
        home = self._homes.get((old, local))
        if home is None or name not in home.module.exports or name in ("*", "default"):
            return True
        users = set(self._after.holding("-F", "-w", "-e", name)) - {file.path for file in self._files}
        return any(path.endswith(SUFFIXES) and not is_test(path) for path in users)

    def _meaning(self, file: _File, name: str, depth: int = 0) -> object:
        """Equal in two versions if the name stands for the same. A definition's own changes are found elsewhere."""
        if name in file.named:
            return (self._homes.get((file, name), file) if file.version == "new" else file).path, name
        if name not in file.module.imports:
            return file.path if name in _OF_THE_FILE else None
        source, exported = file.module.imports[name]
        if not source.startswith("."):
            return source.removeprefix("node:"), exported
        source = posixpath.normpath(posixpath.join(posixpath.dirname(file.path), source))
        homes = [it for it in self._files if it.version == file.version and _stem(it.path) == _stem(source)]
        if len(homes) == 1 and depth < len(self._files):
            local, _ = homes[0].module.exports.get(exported, ("", 0))
            # What is imported may be a copy, so a variable is not the same from another file.
            if local and all(each.is_constant for each in homes[0].named.get(local, ())):
                return self._meaning(homes[0], local, depth + 1)
            if exported == "*":
                return source, sorted(homes[0].module.exports)
        return f"/{source}", exported

    def _leading_to_changes(self) -> set[Step]:
        """The steps of the changed definitions, and of those that may use them."""
        found, words, count = set(self._changed), set[str](), -1
        while count != (count := len(found) + len(words)):
            for file in self._files:
                for name in file.named:
                    steps = file.steps(name)
                    if any(step in found or step.words & words for step in steps):
                        twin = self._homes.get((file, name)) or self._other(file)
                        found.update(steps, twin.steps(name) if twin else ())
                        words |= {name, f".{name.rpartition('.')[2]}"}
        return found


def _stem(path: str) -> str:
    return re.sub(r"(/index)?(\.[cm]?[jt]sx?)?$", "", path)


def written_calls(tree: Tree, change: JavaScriptChange, calls: Sequence[str]) -> list[tuple[str, str]]:
    """The name and the arguments of these calls, and of those in the tests, which may fail to be recorded."""
    words = set(re.findall(r"[\w$]+", " ".join(change.recording.values())))
    stems = [_stem(path).rpartition("/")[2] for path in change.recording]
    tests = sorted(
        filter(is_test, tree.ending(SUFFIXES)), key=lambda path: not any(it in path for it in stems)
    )
    texts = [("call.js", call) for call in calls] + [
        (path, tree.text(path) or "") for path in tests[:_MOST_TESTS]
    ]
    found = []
    for path, text in texts:
        language = language_of(path)
        assert isinstance(language, JavaScript)
        for node in descendants(language.grammar.parse(text)):
            if node.type == "call_expression" and node.end_byte - node.start_byte < 1000:
                name = text_of_node(node.children[0]).rpartition(".")[2]
                if name in words and not re.search(r"=>|\bfunction\b", text_of_node(node)):
                    found.append((name, text_of_node(node.children[-1])))
    return list(dict.fromkeys(found))[:_MOST_WRITTEN_CALLS]
