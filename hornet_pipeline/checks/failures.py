"""Cutting a failure down to its assertion and frames, and recognising a missing dependency."""

import re
from collections.abc import Iterator

from hornet_pipeline.checks.runners.table import RUNNERS
from hornet_pipeline.source.tree import Tree

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_RULE = r"[\s^~=_.-]*$"
_NOISE = re.compile("|".join([_RULE, *(pattern for runner in RUNNERS for pattern in runner.noise)]))
_FOREIGN_FRAME = re.compile(r'\s*(File ")?(/|\.\./|<frozen|\S*site-packages/)\S*(", line |:)\d+(, |: )in ')
_CAUSE = re.compile(r"^E  |error|assert|panic|not ok|fail|expected|✖", re.IGNORECASE)
_MISSING_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([\w@][^']*)'")
_NOT_FOUND = re.compile(
    r"No module named '([\w.]+)'|cannot import name '(\w+)' from (?:[a-z ]+ )?'([\w.]+)'"
    r"|Cannot find module '([^']+)'|[Nn]o such file or directory(?::|, open) '([^']+)'"
)
_MISSING_PROGRAM = re.compile(
    r"^(?:/bin/sh|sh|bash|make|/usr/bin/env): (?:(?:line )?\d+: )?\W?(\w[\w.+-]*)\W?: "
    r"(?:(?:command )?not found|No such file or directory)$",
    re.M,
)


def summarize(output: str, limit: int = 700) -> str:
    lines: list[str] = []
    in_foreign_frame = False
    for line in _COLOUR.sub("", output).splitlines():
        in_foreign_frame = bool(_FOREIGN_FRAME.match(line)) or (in_foreign_frame and line.startswith("    "))
        if not in_foreign_frame and not _NOISE.match(line):
            lines.append(line.rstrip()[:200])
    text = "\n".join(lines)
    if len(text) <= limit:
        return text
    # Python puts the cause last; most other runners put it before pages of summary.
    causes = [index for index, line in enumerate(lines) if _CAUSE.search(line)]
    if not causes or re.match(r"\w+(Error|Exception)\b", lines[-1]):
        return "...\n" + text[-limit:].partition("\n")[2]
    first = next((index for index in causes if lines[index].startswith("E  ")), None)
    start = max(0, causes[0] if first is None else first - 4)
    return "\n".join(lines[start:])[:limit].rpartition("\n")[0] + "\n..."


def missing_module(output: str, tree: Tree, files: tuple[str, ...]) -> str | None:
    """A module that could not be imported, and that the project neither has nor may add."""

    def is_ours(name: str) -> bool:
        for path in (*tree.paths, *files):
            above, found, below = f"/{path}".partition(f"/{name}")
            is_code = path in files or path.endswith((".py", ".js", ".ts"))
            # A package's own yaml.py is not what `import yaml` finds.
            if found and is_code and below[:1] in "./" and not tree.entry(f"{above[1:]}/__init__.py"):
                return True
        return False

    names: dict[str, None] = dict.fromkeys(python or node for python, node in _MISSING_MODULE.findall(output))
    for name in names:
        if not is_ours(name):
            return name
    return None


def missing_plugin(output: str) -> str | None:
    """An option in the project's pytest configuration that no installed plugin provides."""
    found = re.search(r"error: unrecognized arguments: (-[\w-]+).*\n +inifile:", output)
    return found[1] if found else None


def wanted_files(output: str) -> Iterator[str]:
    """Paths that would have satisfied an import or an `open` that failed."""
    for module, name, package, script, file in _NOT_FOUND.findall(output):
        if script or file:
            path = re.sub(r"^(\.\.?/)+", "", script or file)
            yield from (path, f"{path}.js")
        else:
            stem = (module or f"{package}.{name}").replace(".", "/")
            yield from (f"{stem}.py", f"{stem}/__init__.py", f"src/{stem}.py", f"src/{stem}/__init__.py")


def missing_program(output: str) -> str | None:
    if found := _MISSING_PROGRAM.search(output):
        return found[1]
    return "cargo" if "rustup could not choose" in output else None
