"""Which statements of Python files have changed in what they do. Moved code and types are settled here."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from hornet_pipeline.checks.behaviour.request import (
    FILE_STEP,
    CodeChange,
    File,
    Target,
    Version,
    constants,
    kept_places,
)
from hornet_pipeline.languages.python.example_names import module_of
from hornet_pipeline.languages.python.runtime_code import RuntimeCode, Statement
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.tree import Tree

_MOST_CALLERS = 40


@dataclass(frozen=True, eq=False)
class _Module:
    version: Literal["old", "new"]
    file: File
    code: RuntimeCode

    def target(self, statement: Statement, lines: Iterable[int], first: int = 0, value: str = "") -> Target:
        start = self.file.start
        numbers = tuple(start + line for line in lines)
        return Target(self.file.path, statement.line, self.version, numbers, start + first, value)

    def defines(self, name: str) -> bool:
        return name in self.code.functions or name in self.code.bindings

    @cached_property
    def top_names(self) -> set[str]:
        return {name.partition(".")[0] for name in (*self.code.functions, *self.code.bindings)} - {""}

    def readers(self, name: str) -> list[tuple[str, Statement]]:
        """The functions' statements that may use it. All of a class's own use the class."""
        owner, _, last = name.rpartition(".")
        wanted = [f".{last}" if owner else name, f"{name.removesuffix('.__slots__')}."]
        if last in ("__init__", "__new__", "__call__"):
            wanted.append(owner)
        return [reader for each in wanted for reader in self._readers.get(each, ())]

    @cached_property
    def _readers(self) -> dict[str, list[tuple[str, Statement]]]:
        """By what they read, and by their class as `Class.`."""
        found = defaultdict(list)
        for function, statements in self.code.functions.items():
            for statement in statements:
                for name in (*statement.reads, f"{function.rpartition('.')[0]}."):
                    found[name].append((function, statement))
        found.pop(".", None)
        return found


def code_change(before: Tree, after: Tree, paths: list[str]) -> CodeChange | None:
    """None if a file does not parse."""
    change = CodeChange()
    sides: dict[str, dict[str, _Module]] = {"old": {}, "new": {}}
    for index, path in enumerate(paths, 1):
        for version, tree in (("old", before), ("new", after)):
            if not tree.entry(path):
                continue
            folder, name = module_of(tree, path)
            package = name if path.endswith("__init__.py") else name.rpartition(".")[0]
            text = tree.text(path)
            code = None if text is None else RuntimeCode.parse(text, package)
            if code is None:
                return None
            file = File(path, name, index * FILE_STEP)
            sides[version][path] = _Module("old" if tree is before else "new", file, code)
            change.folders += [folder] * (folder not in change.folders)
    _Differ(change, sides["old"], sides["new"], before).find()
    return change


class _Differ:
    def __init__(
        self, change: CodeChange, old: dict[str, _Module], new: dict[str, _Module], before: Tree
    ) -> None:
        self._change, self._old, self._new, self._before = change, old, new, before
        self._twins: dict[tuple[_Module, str], _Module] = {}
        """Where the other version defines a module's top-level name."""
        self._watched: dict[tuple[_Module, str], None] = {}
        self._stubs: dict[str, set[str]] = {}
        self._near: list[object] = []
        self._far: list[object] = []

    def find(self) -> None:
        change = self._change
        change.old.files, change.new.files = (
            [each.file for each in side.values()] for side in (self._old, self._new)
        )
        change.imports = [self._new[path].file.module for path in self._new if path in self._old]
        self._pair_names()
        for module in (*self._new.values(), *self._old.values()):
            for name in module.code.functions:
                self._compare_function(module, name)
            self._compare_names(module)
        neighbours = self._neighbours()
        self._watch_callers()
        self._watched |= dict.fromkeys(neighbours)
        for module, name in self._watched:
            module.file.watched += [(span.start, span.stop - 1) for span in module.code.spans[name]]
            self._far += self._literals(module, module.code.functions[name])
            twin = self._twin(module, name)
            if (
                module.version == "new"
                and twin
                and name in twin.code.functions
                and not self._is_stub(twin, name)
            ):
                change.entries.append(f"{module.file.module}:{name}")
        for target in change.targets:
            version: Version = getattr(change, target.version)
            for file in version.files:
                file.changed += [
                    line - file.start for line in target.lines if 0 < line - file.start < FILE_STEP
                ]
        change.targets = list(dict.fromkeys(change.targets))
        change.near_constants, change.far_constants = constants(self._near), constants(self._far)

    def _pair_names(self) -> None:
        gone = {}
        for path, old in self._old.items():
            for name in sorted(old.top_names):
                if path in self._new and name in self._new[path].top_names:
                    self._twins |= {(old, name): self._new[path], (self._new[path], name): old}
                else:
                    gone[name] = old
        for new in self._new.values():
            for name in sorted(new.top_names):
                if (new, name) not in self._twins and (home := gone.pop(name, None)):
                    self._twins |= {(home, name): new, (new, name): home}
                    self._change.old.moved[f"{new.file.module}:{name}"] = home.file.module
                    self._change.new.moved[f"{home.file.module}:{name}"] = new.file.module

    def _twin(self, module: _Module, name: str) -> _Module | None:
        others = self._old if module.version == "new" else self._new
        return self._twins.get((module, name.partition(".")[0])) or others.get(module.file.path)

    def _is_stub(self, old: _Module, name: str) -> bool:
        if len(old.code.functions[name]) > 2:
            return False
        path = old.file.path
        if path not in self._stubs:
            items = language_of(path).contents(path, self._before.text(path) or "")
            self._stubs[path] = {item.full_name for item in items if item.is_stub}
        return name in self._stubs[path]

    def _compare_function(self, module: _Module, name: str) -> None:
        twin, statements = self._twin(module, name), module.code.functions[name]
        others = twin.code.functions.get(name) if twin else None
        if module.version == "old" and others is None and not _may_be_inherited(module, name):
            return  # its callers have changed, and that it is gone is another rule's matter
        keys, other_keys = [each.key for each in statements], [each.key for each in others or ()]
        if keys == other_keys:
            return
        first = module.code.spans[name][0].start
        self._watched[module, name] = None
        if module.version == "old" and self._is_stub(module, name):
            self._change.stubs += [module.file.start + line for line in module.code.spans[name][0][1:]]
            return
        kept = kept_places(keys, other_keys)
        changed = [statement for at, statement in enumerate(statements) if at not in kept]
        self._change.targets += [module.target(statement, statement.lines, first) for statement in changed]
        self._near += self._literals(module, changed)
        if twin and others is None and module.version == "new" and _may_be_inherited(module, name):
            self._change.entries.append(f"{module.file.module}:{name}")

    def _compare_names(self, module: _Module) -> None:
        """A name that stands for something else is compared through any line that reads it."""
        code = module.code
        for name in dict.fromkeys([*code.bindings, *code.imports]):
            readers = [
                each for each in module.readers(name) if self._has_other_meaning(module, name, each[0])
            ]
            statements = code.bindings.get(name, [])
            if readers:
                lines = [line for _, statement in readers for line in statement.lines]
                self._change.targets.append(module.target((statements or [readers[0][1]])[0], lines))
                self._watched |= {(module, function): None for function, _ in readers}
                self._near += self._literals(module, statements)
            elif statements and not module.readers(name):
                self._compare_unread(module, name, statements)

    def _has_other_meaning(self, module: _Module, name: str, reader: str) -> bool:
        twin = self._twin(module, reader)
        if twin is None or reader not in twin.code.functions:
            return False
        ours, theirs = self._meaning(module, name), self._meaning(twin, name)
        if theirs is None:  # lines that are new with it are targets already
            return "." in name or any(name in each.reads for each in twin.code.functions[reader])
        return ours != theirs and module.version == "new"

    def _compare_unread(self, module: _Module, name: str, statements: list[Statement]) -> None:
        twin = self._twin(module, name)
        if not name:
            known = {each.key for other in self._others(module) for each in other.code.bindings.get("", ())}
            self._change.targets += [module.target(each, ()) for each in statements if each.key not in known]
            return
        theirs = self._meaning(twin, name) if twin else None
        if name == "__all__" or theirs == self._meaning(module, name) or (theirs is None and "." not in name):
            return
        if theirs is None or _is_private(name):  # a field that its class or another module may act on
            self._change.targets.append(module.target(statements[0], statements[0].lines))
            self._change.entries.append(f"{module.file.module}:{name.rpartition('.')[0] or name}")
        elif module.version == "new":
            self._change.targets.append(
                module.target(statements[0], (), value=f"{module.file.module}:{name}")
            )

    def _others(self, module: _Module) -> Iterable[_Module]:
        return (self._old if module.version == "new" else self._new).values()

    def _meaning(self, module: _Module, name: str, inside: tuple[str, ...] = ()) -> object:
        """Equal in two versions if the name stands for the same. A function's own changes are found elsewhere."""
        code = module.code
        if name in code.imports and not module.defines(name):
            source, _, inner = code.imports[name].partition(":")
            for home in (self._new if module.version == "new" else self._old).values():
                is_there = home.file.module == source and (home.defines(inner) or inner in home.code.imports)
                if is_there and name not in inside:
                    return self._meaning(
                        home, inner, (*inside, name) if inner in home.code.imports else inside
                    )
            return code.imports[name]
        statements = code.bindings.get(name, [])
        if name in code.functions:
            return name, [each.key for each in (*statements, *(code.functions[name] if inside else ()))]
        if not statements or name in inside or len(inside) > 3:
            return name if statements else None
        reads = sorted({each for statement in statements for each in statement.reads})
        return [each.key for each in statements], [
            self._meaning(module, each, (*inside, name)) for each in reads
        ]

    def _literals(self, module: _Module, statements: list[Statement]) -> list[object]:
        """With those of the constants that they name."""
        names = {name for statement in statements for name in statement.reads}
        named = [
            statement
            for name, bound in module.code.bindings.items()
            if name in names or f".{name.rpartition('.')[2]}" in names
            for statement in bound
        ]
        return [literal for statement in (*statements, *named) for literal in statement.literals]

    def _watch_callers(self) -> None:
        """In both versions, and those that call them in turn."""
        pending = list(self._watched)
        most = len(pending) + 2 * _MOST_CALLERS
        for module, name in pending:
            self._watched[module, name] = None
            twin = self._twin(module, name)
            found = [(twin, name)] if twin and name in twin.code.functions else []
            for other in (self._new if module.version == "new" else self._old).values():
                found += [(other, function) for function, _ in other.readers(name)]
            if _is_private(name) and not module.readers(name):  # it may be looked up by its name
                owner = name.rpartition(".")[0]
                found += [
                    (module, other)
                    for other in module.code.functions
                    if other.startswith(owner) and not _is_private(other)
                ]
            pending += [each for each in dict.fromkeys(found) if each not in pending][: most - len(pending)]

    def _neighbours(self) -> list[tuple[_Module, str]]:
        """Functions that share a variable of the module with a changed one, and so may change what it does."""
        found = []
        for module, name in self._watched:
            reads = {each for statement in module.code.functions[name] for each in statement.reads}
            for shared in sorted((reads & module.code.bindings.keys()) - module.code.classes):
                is_constant = shared.isupper() and any(each.literals for each in module.code.bindings[shared])
                if not is_constant:
                    found += [(module, function) for function, _ in module.readers(shared)][:4]
        return found


def _is_private(name: str) -> bool:
    return name.rpartition(".")[2].startswith("_") and not name.endswith("__")


def _may_be_inherited(module: _Module, name: str) -> bool:
    """Whether a method is still called when its class lacks it."""
    owner = name.rpartition(".")[0]
    has_bases = any("bases=" in header.key for header in module.code.bindings.get(owner, ()))
    return bool(owner) and (name.endswith("__") or has_bases)
