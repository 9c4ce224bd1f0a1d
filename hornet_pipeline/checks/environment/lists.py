"""Lists of dependencies: what one declares, and how two trees differ in that."""

import ast
import codecs
import configparser
import json
import posixpath
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import tomli_w
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from hornet_pipeline.source.text import stored
from hornet_pipeline.source.tree import Tree

BUILD = "build-system"
"""The group of what only a build needs."""
NPM_GROUPS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
CONSTRAINT = "constraint"
"""The group of a list that another names with `-c`."""
_INCLUDE = re.compile(r"(-r|-c|--requirement|--constraint)[ =]*(\S+)")
_UTF16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_DATA = {
    "Cargo.toml": (
        *(
            "dependencies",
            "dev-dependencies",
            "build-dependencies",
            "target",
            "package.name",
            "package.version",
        ),
        *("workspace.dependencies", "workspace.package.version"),
    ),
    "package.json": (*NPM_GROUPS, "overrides", "workspaces", "name", "version", "engines", "bin", "license"),
    "pyproject.toml": (
        *(
            "project.dependencies",
            "project.optional-dependencies",
            "dependency-groups",
            "build-system.requires",
        ),
        *("project.name", "project.version", "project.requires-python"),
        *("tool.uv.sources", "tool.uv.dev-dependencies"),
        *("tool.uv.constraint-dependencies", "tool.uv.override-dependencies"),
        *("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group"),
    ),
}
"""The keys that installers and lock files go by. None of them can hold code."""


@dataclass(frozen=True, order=True)
class Dependency:
    name: str
    """For an installer's option, such as an index, the whole line."""
    line: str
    group: str = ""
    """`--extra=NAME` or `--group=NAME`, as uv takes it, for one that is optional."""
    kind: Literal["requirement", "place", "option", "invalid", "other"] = "other"
    """To pip. A `place` is a path or an address. `other` lines are not for pip."""
    hashes: str = ""

    @property
    def is_requirement(self) -> bool:
        return self.kind == "requirement"


@dataclass(frozen=True)
class ListChange:
    path: str
    before: frozenset[Dependency]
    after: frozenset[Dependency]

    @property
    def is_for_npm(self) -> bool:
        return posixpath.basename(self.path) == "package.json"

    @property
    def added(self) -> list[Dependency]:
        """Those with another version too, but not one that has only moved to another group."""
        known = {each.line for each in self.before}
        return sorted(each for each in self.after if each.line not in known)

    def of_versions(self) -> "ListChange":
        """Without the packages that come or go."""
        names = {each.name for each in self.before} & {each.name for each in self.after}
        before, after = (
            frozenset(each for each in side if each.name in names) for side in (self.before, self.after)
        )
        return ListChange(self.path, before, after)

    @property
    def takes_away(self) -> bool:
        """A package, or the version that it had."""
        return bool({each.line for each in self.before} - {each.line for each in self.after})

    @property
    def removed(self) -> list[str]:
        return sorted({each.name for each in self.before} - {each.name for each in self.after})


def list_changes(before: Tree, after: Tree, paths: Iterable[str]) -> list[ListChange]:
    """Among these lists, those that ask for other packages. One that cannot be read asks for nothing new."""
    changes = []
    for path in filter(is_understood, paths):
        old, new = declared(before, path), declared(after, path)
        if new is None:
            continue
        if old is None or not before.entry(path):  # a new project has to name some tool to build it
            new = [each for each in new if each.group != BUILD]
        change = ListChange(path, frozenset(old or ()), frozenset(new))
        if change.added or change.removed:
            changes.append(change)
    return changes


def is_understood(path: str) -> bool:
    """Whether Hornet can tell which packages this list asks for."""
    return path.endswith(("package.json", "pyproject.toml", "setup.py", "setup.cfg", ".txt", ".in"))


def can_be_locked(path: str) -> bool:
    return is_understood(path) or posixpath.basename(path) in _DATA


def spellings(name: str) -> str:
    """A pattern for a package's name, in which `-`, `_` and `.` are the same."""
    return "[-_.]".join(map(re.escape, re.split("[-_.]", name)))


def list_text(tree: Tree, path: str) -> str | None:
    """PowerShell saves `pip freeze >` in UTF-16, and pip reads that."""
    data = tree.read(path) or b""
    return data.decode("utf-16", errors="replace") if data.startswith(_UTF16) else tree.text(path)


def with_list_text(tree: Tree, path: str, text: str) -> Tree:
    old = tree.read(path) or b""
    return tree.with_files(
        {path: text.encode("utf-16") if old.startswith(_UTF16) else stored(path, old, text)}
    )


def declared(tree: Tree, path: str) -> list[Dependency] | None:
    """With what the lists that it takes in declare. None if it cannot be read."""
    found = _own_lines(tree, path)
    if found is None:
        return None
    for other, group in included(tree, path).items():
        found += [replace(each, group=group) for each in _own_lines(tree, other) or ()]
    return found


def included(tree: Tree, path: str) -> dict[str, str]:
    """The lists that this one takes in, at any depth, each with the group that it is for."""
    found: dict[str, str] = {}
    pending = [path]
    while pending:
        owner = pending.pop()
        for name, group in _references(tree, owner):
            other = posixpath.normpath(posixpath.join(posixpath.dirname(owner), name))
            if other != path and other not in found and tree.entry(other):
                found[other] = group or found.get(owner, "")
                pending.append(other)
    return found


def _references(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    text = list_text(tree, path) or ""
    if path.endswith((".txt", ".in")):
        for found in filter(None, (_INCLUDE.match(line.strip()) for line in text.split("\n"))):
            yield found[2], CONSTRAINT if found[1] in ("-c", "--constraint") else ""
    elif path.endswith("pyproject.toml") and "tool.setuptools" in text:
        with suppress(ValueError, TypeError, AttributeError):
            dynamic = _at(tomllib.loads(text), "tool.setuptools.dynamic")
            groups = {
                f"--extra={name}": value for name, value in _at(dynamic, "optional-dependencies").items()
            }
            for group, value in (groups | {"": _at(dynamic, "dependencies")}).items():
                files = value.get("file", [])
                yield from ((name, group) for name in ([files] if isinstance(files, str) else files))


def _own_lines(tree: Tree, path: str) -> list[Dependency] | None:
    text = list_text(tree, path)
    read = {
        "package.json": _of_package_json,
        "pyproject.toml": _of_pyproject,
        "setup.py": _of_setup_py,
        "setup.cfg": _of_setup_cfg,
    }.get(posixpath.basename(path), _of_requirements)
    try:
        return [] if text is None else list(read(text))
    except (ValueError, TypeError, AttributeError, SyntaxError, RecursionError, configparser.Error):
        return None


def with_lists_of(trusted: Tree, tree: Tree, paths: Iterable[str]) -> Tree:
    """`trusted`, with what these lists and locks say of packages in `tree`, and with none of its code or scripts.

    Only such a tree is in the worker while a command has the network.
    """
    files: dict[str, bytes | None] = {}
    for path in paths:
        name = posixpath.basename(path)
        if name in _DATA and tree.entry(path):
            with suppress(ValueError, TypeError, AttributeError, RecursionError):
                files[path] = _with_data_of(trusted, tree, path)
        elif name not in ("setup.py", "setup.cfg"):
            files[path] = tree.read(path)
    return trusted.with_files({path: data for path, data in files.items() if trusted.can_hold(path)})


def _with_data_of(trusted: Tree, tree: Tree, path: str) -> bytes | None:
    parse = json.loads if path.endswith(".json") else tomllib.loads
    old = trusted.text(path)
    data, wanted = parse(old) if old else {}, parse(tree.text(path) or "")
    for key in _DATA[posixpath.basename(path)]:
        *tables, last = key.split(".")
        value = _at(wanted, key)
        if value == _at(data, key):
            continue
        table = data
        for name in tables:
            table = table.setdefault(name, {})
        if value == {}:
            del table[last]
        else:
            table[last] = value
    if old and data == parse(old):
        return trusted.read(path)
    if data == wanted:
        return tree.read(path)
    return (json.dumps(data, indent=2) + "\n" if path.endswith(".json") else tomli_w.dumps(data)).encode()


def _at(data: Any, key: str) -> Any:
    for name in key.split("."):
        data = data.get(name, {})
    return data


def _requirements(lines: Iterable[object], group: str = "") -> Iterator[Dependency]:
    for line in (each.strip() for each in lines if isinstance(each, str) and each.strip()):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            yield Dependency(line, line, group, "invalid")
        else:
            requirement.name = canonicalize_name(requirement.name)
            yield Dependency(requirement.name, str(requirement), group, "requirement")


def _of_requirements(text: str) -> Iterator[Dependency]:
    for whole in text.replace("\\\n", " ").split("\n"):
        whole = re.sub(r"(^|\s)#.*", "", whole)
        line = re.sub(r"\s--hash[= ]\S+", "", whole).strip()
        if not line or _INCLUDE.match(line):
            continue
        if line.startswith("-") and not line.startswith(("-e", "--editable")):
            yield Dependency(line, line, kind="option")
        elif re.match(r"[-.]|[^\s@;]*(/|\.(whl|zip|tar\.gz)$)", line):
            yield Dependency(line, line, kind="place")
        else:
            hashes = " ".join(re.findall(r"--hash[= ]\S+", whole))
            yield replace(next(_requirements([line])), hashes=hashes)


def _of_pyproject(text: str) -> Iterator[Dependency]:
    data = tomllib.loads(text)
    yield from _requirements(_at(data, "project.dependencies"))
    yield from _requirements(_at(data, "build-system.requires"), BUILD)
    yield from _requirements(_at(data, "tool.uv.dev-dependencies"), "--group=dev")
    for name, lines in _at(data, "project.optional-dependencies").items():
        yield from _requirements(lines, f"--extra={name}")
    for name, lines in _at(data, "dependency-groups").items():
        yield from _requirements(lines, f"--group={name}")
    for key in ("constraint-dependencies", "override-dependencies"):
        for each in _requirements(_at(data, f"tool.uv.{key}")):
            yield Dependency(each.name, each.line)
    tables = [
        _at(data, f"tool.{key}") for key in ("uv.sources", "poetry.dependencies", "poetry.dev-dependencies")
    ]
    tables += [_at(group, "dependencies") for group in _at(data, "tool.poetry.group").values()]
    for table in tables:
        for name, value in table.items():
            yield Dependency(canonicalize_name(name), f"{name} = {json.dumps(value)}")


def _of_setup_cfg(text: str) -> Iterator[Dependency]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#",))
    parser.read_string(text)
    yield from _requirements(parser.get("options", "install_requires", fallback="").split("\n"))
    if parser.has_section("options.extras_require"):
        for name, lines in parser.items("options.extras_require"):
            yield from _requirements(lines.split("\n"), f"--extra={name}")


def _of_setup_py(text: str) -> Iterator[Dependency]:
    """It is code, and is not run: this finds the lists that it gives to a name such as `install_requires`."""
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.keyword):
            name = node.arg or ""
        elif isinstance(node, ast.Assign):
            name = ast.unparse(node.targets[0])
        else:
            continue
        if re.search("req|dep|extras", name, re.I):
            for inner in ast.walk(node.value):
                if isinstance(inner, ast.List | ast.Tuple):
                    texts = [each.value for each in inner.elts if isinstance(each, ast.Constant)]
                    yield from (each for each in _requirements(texts) if each.is_requirement)


def _of_package_json(text: str) -> Iterator[Dependency]:
    data = json.loads(text)
    for group in (*NPM_GROUPS, "overrides"):
        for name, version in data.get(group, {}).items():
            yield Dependency(name, f"{name}@{version}")
