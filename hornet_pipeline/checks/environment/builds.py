"""Which commands must run again for a tree: those that were seen to read what it changes."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hornet_pipeline.source.kinds import is_prose, is_test
from hornet_pipeline.source.scope import matches
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers.commands import Gap, Trace

_COMPILED = (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".pyx", ".pxd", ".pxi", ".rs", ".f90", ".go", ".java")
_COMPILER_SETTINGS = ("Makefile", ".mk", "CMakeLists.txt", ".cmake", "meson.build", "binding.gyp")
_BINARY = (".so", ".pyd", ".dylib", ".node", ".wasm", ".jar", ".class", ".a")
_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte", ".coffee")
_COMPILING_BACKEND = re.compile(
    r"build-backend\s*=\s*.(maturin|mesonpy|scikit_build)|ext-modules|setuptools.rust"
)
_BUNDLER_SETTINGS = re.compile(r"(^|/)(tsconfig[^/]*\.json|\.babelrc|\.swcrc)$")
_OUTPUT_FOLDERS = ("dist", "build", "out")
_Build = tuple[str, list[str]]


@dataclass(frozen=True)
class Step:
    line: str
    trace: Trace | None
    """None if it was not watched, and so may have read anything."""

    @property
    def installs(self) -> bool:
        return self.trace is None or self.trace.installs

    def has_read(self, path: str) -> bool:
        return self.trace is None or path in self.trace.opened

    def changed_inputs(self, tree: Tree, suspects: Iterable[str]) -> list[str]:
        """Those among `suspects` that are not as this command found them."""
        if self.trace is None:
            return list(suspects)
        opened = self.trace.opened
        endings = {posixpath.splitext(path)[1] for path in opened}
        changed = []
        for path in suspects:
            entry = tree.entry(path)
            if path in opened:
                if opened[path] and opened[path] != (entry and entry.blob):
                    changed.append(path)
            elif entry and posixpath.splitext(path)[1] in endings and self._would_find(path):
                changed.append(path)
        return changed

    def _would_find(self, path: str) -> bool:
        """Whether the file, or a folder above it, is new in a folder that the command listed."""
        assert self.trace
        while path:
            path, name = posixpath.split(path)
            if path in self.trace.listed:
                return name not in self.trace.listed[path]
        return False


def to_run_again(steps: Sequence[Step], tree: Tree, suspects: Sequence[str]) -> tuple[list[Step], list[str]]:
    """The steps, and the changed files that they read. One that reads what an earlier one makes follows it."""
    again: list[Step] = []
    inputs: list[str] = []
    for step in steps:
        changed = step.changed_inputs(tree, suspects)
        if changed or any(map(step.has_read, made_by(again))):
            again.append(step)
            inputs += changed
    return again, sorted(set(inputs))


def made_by(steps: Iterable[Step]) -> list[str]:
    return [path for step in steps if step.trace for path in step.trace.made]


def usual_build(tree: Tree, changed: Sequence[str], include: Sequence[str]) -> _Build | Gap | None:
    """For changed files that no setup command reads, though the project has parts that are built from such files.

    The usual command, with those files; or what to say where there is none.
    """
    changed = [path for path in changed if not is_test(path) and not is_prose(path)]
    return _compiling(tree, changed, include) or _bundling(tree, changed, include)


def _compiling(tree: Tree, changed: Sequence[str], include: Sequence[str]) -> _Build | Gap | None:
    compiled = [path for path in changed if path.endswith((*_COMPILED, *_COMPILER_SETTINGS))]
    if not compiled:
        return None
    if re.search(r"ext_modules|rust_extensions|cffi_modules", tree.text("setup.py") or ""):
        return "python setup.py build_ext --inplace --force", compiled
    if tree.entry("binding.gyp") and tree.ending((".node",)):
        return "npm rebuild --ignore-scripts=false", compiled
    if _COMPILING_BACKEND.search(tree.text("pyproject.toml") or "") or _has_binary(tree, include):
        return Gap(
            "build",
            compiled[0],
            f"{compiled[0]} changed, and the checks ran on a part that was compiled before. Build the project and "
            "run its tests, or put the command that builds it, such as `pip install -e .` or `make`, under `setup`.",
        )
    return None


def _bundling(tree: Tree, changed: Sequence[str], include: Sequence[str]) -> _Build | Gap | None:
    sources = [path for path in changed if path.endswith(_SCRIPTS) or _BUNDLER_SETTINGS.search(path)]
    sources = [path for path in sources if not _is_output(path, include)]
    if not sources or not re.search(r'"build"\s*:', tree.text("package.json") or ""):
        return None
    outputs = [path for path in tree.ending((".js", ".mjs", ".cjs")) if _is_output(path, include)]
    gone = {_stem(path): path for path in sources if not tree.entry(path)}
    for output in outputs:
        if source := gone.get(_stem(output)):
            text = (
                f"{source} is gone, and the checks still had {output}. Delete that, build, and run the tests."
            )
            return Gap("build", source, text)
    return ("npm run build", sources) if outputs else None


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _is_output(path: str, include: Sequence[str]) -> bool:
    return matches((*include, *_OUTPUT_FOLDERS), path)


def _has_binary(tree: Tree, include: Sequence[str]) -> bool:
    """Among the files that the user has added to the snapshot, as they are not source."""
    for path in tree.paths if include else ():
        if matches(include, path) and (
            path.endswith(_BINARY) or (tree.read(path) or b"").startswith(b"\x7fELF")
        ):
            return True
    return False
