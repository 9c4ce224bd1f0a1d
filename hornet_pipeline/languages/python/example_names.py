"""Finding what the names in an example refer to, without running anything."""

import ast
import builtins
import posixpath
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from hornet_pipeline.languages.base import LARGE
from hornet_pipeline.languages.python.scopes import DefinitionNode, bound, imported
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.manifest.examples import free_names
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import is_glob, matches
from hornet_pipeline.source.tree import Tree


@dataclass(frozen=True)
class Binding:
    """Tells the worker's probe what to import for a name."""

    name: str
    module: str
    folder: str = "."
    attribute: str | None = None
    leaf: bool = True
    """The name stands for the module itself, and not for its top package."""
    path: str | None = None


class Unbound(Exception):
    def __init__(self, name: str, message: str, ambiguous: bool = False) -> None:
        super().__init__(message)
        self.name, self.ambiguous = name, ambiguous


def module_of(tree: Tree, path: str) -> tuple[str, str]:
    """The folder to import a file from, and its dotted name there."""
    folder = posixpath.dirname(path)
    while folder and tree.entry(f"{folder}/__init__.py"):
        folder = posixpath.dirname(folder)
    is_in_no_package = folder != "src" and folder == posixpath.dirname(path)
    if is_in_no_package and re.search(r"^\s*from \.", tree.text(path) or "", re.M):
        folder = "src" if path.startswith("src/") else ""  # a namespace package
    name = path.removeprefix(f"{folder}/").removesuffix(".py").removesuffix("/__init__")
    return folder or ".", name.replace("/", ".")


def _mentioning(tree: Tree, name: str, patterns: tuple[str, ...]) -> list[str]:
    """The Python files among `patterns` in which the name occurs."""
    if all(tree.entry(pattern) or (pattern.endswith(".py") and not is_glob(pattern)) for pattern in patterns):
        return [path for path in patterns if path.endswith(".py") and name in (tree.text(path) or "")]
    origin = tree.at(tree.origin)
    changed = tree.changed_from(origin)
    found = set(_holding(origin, name)) - set(changed)
    for path in changed:
        if name in (tree.text(path) or ""):
            found.add(path)
    return sorted(
        path for path in found if path.endswith(".py") and matches(patterns, path) and not is_test(path)
    )


@lru_cache(maxsize=256)
def _holding(origin: Tree, name: str) -> tuple[str, ...]:
    """Searched once for all candidates, so that an attempt costs what it changed."""
    return tuple(origin.holding("-F", "-w", "-e", name))


def _statements(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield node
        if isinstance(node, ast.If | ast.Try):
            yield from _statements(node.body + node.orelse)


def _how_bound(text: str, name: str) -> str | None:
    seems_defined = re.search(rf"^(async def|def|class) {re.escape(name)}\b", text, re.M)
    if seems_defined and len(text) >= LARGE:  # too costly to parse for this
        return "defined"
    module = parse_python(text)
    if module is None:  # the import will say what is wrong with it
        return "defined" if seems_defined else None
    how = None
    for node in _statements(module.body):
        if isinstance(node, DefinitionNode | ast.Assign | ast.AnnAssign) and name in bound(node):
            return "defined"
        if name in imported(node):
            how = "imported"
    return how


def _attribute(tree: Tree, name: str, lookup: tuple[str, ...]) -> Binding | None:
    defined, importers = [], []
    for path in _mentioning(tree, name, lookup):
        how = _how_bound(tree.text(path) or "", name)
        if how == "defined" and path not in defined:
            defined.append(path)
        elif how == "imported":
            importers.append(path)
    if len(defined) > 1:
        raise Unbound(name, f"{name} is defined in both {defined[0]} and {defined[1]}", ambiguous=True)
    paths = defined or importers
    if not paths:
        return None
    folder, module = module_of(tree, paths[0])
    return Binding(name, module, folder, attribute=name, path=paths[0])


def _module(tree: Tree, name: str, chain: list[str], lookup: tuple[str, ...]) -> Binding | None:
    for depth in range(len(chain), -1, -1):
        stem = "/".join([name, *chain[:depth]])
        for folder in ("", "src/"):
            for path in (f"{folder}{stem}.py", f"{folder}{stem}/__init__.py"):
                if tree.entry(path):
                    return Binding(name, stem.replace("/", "."), folder or ".", leaf=False, path=path)
    for path in tree.ending((f"/{name}.py", f"/{name}/__init__.py")):
        if matches(lookup, path):
            folder, module = module_of(tree, path)
            return Binding(name, module, folder, path=path)
    return None


def bind(tree: Tree, call: str, lookup: tuple[str, ...]) -> list[Binding]:
    """Raises Unbound. The project's own names come before Python's."""
    names = free_names(call)
    bindings = []
    for name, chain in names.items():
        found = None
        if chain:
            found = _module(tree, name, chain, lookup)
        found = found or _attribute(tree, name, lookup)
        if found:
            bindings.append(found)
        elif chain and name in sys.stdlib_module_names:
            bindings.append(Binding(name, name))
        elif not hasattr(builtins, name):
            raise Unbound(name, f"{name} is not defined in {', '.join(lookup)}")
    if not any(binding.path for binding in bindings):
        # Otherwise `abs(-1) == 1` would hold for a goal that asks for an `abs` of the project's own.
        name = next(iter(names), call)
        raise Unbound(name, f"{name} is not defined in {', '.join(lookup)}")
    return bindings


def provides(path: str, text: str, name: str) -> bool:
    """Whether an example's first name is this module, or a function in it."""
    return path.endswith(f"{name}.py") or f"def {name}(" in text
