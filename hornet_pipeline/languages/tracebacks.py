"""Reading stack traces and the `path:line` messages of tools, and finding their lines in the project.

The paths and numbers may be those of another machine, an installed copy or another version.
"""

import posixpath
import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.tree import Tree

ASSERTION, PANIC = "AssertionError", "panic"

# A path starts at a word's start, so that a long line is read in linear time. A drive or a URL's scheme is left off.
_PATH = r"""(?<![^\s"'`(,:<>|=])(?P<path>[^\s"'`(),:<>|=]{1,300}\.\w{1,10})"""
_LINE = r"(?P<line>\d{1,9})"
_SOURCE = r"""(?:\n[ \t]*(?P<source>(?!File "|[\w.]*(?:Error|Exception)\b|E {3}|\S+:\d)\S.*))?"""
_STACK_FRAMES = [
    re.compile(pattern, re.M)
    for pattern in (
        # Python, pytest and IPython
        rf'File "(?P<path>[^"\n]{{1,400}})", line {_LINE}(?:, in (?P<function>\S+))?{_SOURCE}',
        rf"{_PATH}:{_LINE}: in (?P<function>\S+){_SOURCE}",
        rf"{_PATH}:{_LINE}(?:, in (?P<function>[\w.]+)|: \w*(?:Error|Exception)$|: $)",
        # Java
        rf"\bat (?:[\w.@-]*/){{0,2}}(?P<package>(?:\w+\.)*)(?P<function>[\w$]+\.[\w$<>]+)"
        rf"\((?P<path>\w+\.(?:java|kt|scala|groovy)):{_LINE}\)",
        # Node
        rf"\bat (?:async |new )?(?P<function>[^\s()]+)(?: \[as \S+\])? "
        rf"\((?P<path>[^\n?]{{1,300}}?\.\w+)(?:\?[^\s:]*)?:{_LINE}:\d+\)",
        # Go
        rf"^[ \t]*(?P<function>\S{{1,300}})\([^()\n]*\)\n\s+(?P<path>\S[^\n]{{0,300}}\.go):{_LINE}",
        # Rust
        rf"\b\d+: +(?:0x\w+ - )?(?P<function>\S[^\n]{{0,300}})\n\s+at (?P<path>[^\n]{{1,300}}\.rs):{_LINE}",
        # Ruby
        rf"{_PATH}:{_LINE}:in [`'](?:[^'\n]* in )?(?P<function>[^'\n]+)'",
        # PHP names the function that a line calls, and not the one that holds it.
        rf"#\d+ (?P<path>[^\n(]{{1,300}}\.php)\({_LINE}\): ",
        # C and C++: gdb, the sanitizers, and Valgrind
        rf"#\d+ +(?:0x\w+ in )?(?P<function>[\w:~]+)(?:<[^\n]{{0,200}}?>)? ?(?:\([^\n]{{0,300}}?\))?(?: const)?"
        rf" (?:at )?(?P<path>[^\s()]{{1,300}}\.\w+):{_LINE}",
        rf"\b(?:at|by) 0x\w+: (?P<function>[\w:~]+)[^\n]{{0,200}}? \((?P<path>[\w./-]+):{_LINE}\)",
        # C#
        rf"\bat (?P<function>[^\s(]+)\([^()\n]*\) in (?P<path>[^\n]{{1,300}}?):line {_LINE}",
    )
]
_MESSAGE = re.compile(rf'{_PATH}(?::\[?|:line |\(| on line |"?, line | line ){_LINE}\b')
_LINE_UNDER_A_PATH = re.compile(rf"\s+{_LINE}:\d+\s")
_NO_NAME = re.compile(r"func\d+|h[0-9a-f]{16}|\d+|Object|closure|lambda|anonymous|module|init|clinit")
_NUMBERED = re.compile(r":\d+$")
_LIBRARY_FRAME = re.compile(r'\s*(File ")?(/|\.\./|<frozen|\S*site-packages/)\S*(", line |:)\d+(, |: )in ')
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")

_BY_SUFFIX = r"(?:\w+\.){0,9}(?:[A-Z]\w{0,80})?(?:Error|Exception)"
_BY_SHAPE = r"(?:\w+\.){1,9}[A-Z]\w*|[A-Z][a-z]+[A-Z]\w*"
_ERROR = re.compile(
    rf"(?<![\w.])(?P<name>{_BY_SUFFIX})(?: \[\w+\])?: (?P<message>\S.*)"
    rf"|^(?:E +|[ \t]*)(?P<alone>{_BY_SUFFIX}|{_BY_SHAPE})(?:: (?P<words>.*))?$"
    r"|^E +(?P<failed>(?:assert |Failed: ).*)"
    r"|(?:panicked at \S+\s+|^panic: |ERROR: \w+Sanitizer: |received signal )(?P<panic>.*)"
    r"|(?<=': )(?P<said>.{1,300}) \((?P<ruby>[\w:]{0,80}Error)\)$",
    re.M,
)
_BANNER = re.compile(r"Traceback \(most recent call last\):")
_OWN_WORDS = re.compile(r"[.'\")] (?=[A-Z][a-z]+ )| (?=(do not|don.t|leave|only|without) )")

_PYTHON_PACKAGES = re.compile(r".*\b(?:site|dist)-packages/")
_NODE_PACKAGE = re.compile(r"(?:.*/)?node_modules/(?P<name>(?:@[^/]+/)?[^/]+)/(?P<path>.*)")
_INSTALLED = re.compile(
    r"(^|/)(gems|vendor|pkg/mod|go[^/]*/src|\.cargo|rustc|lib(64)?/(python|ruby)[\d.]*|Lib)/"
)


@dataclass(frozen=True)
class Frame:
    path: str
    """As printed, with forward slashes, or in a `Traceback` the project's own. Java's starts at the class path."""
    line: int
    function: str = ""
    owner: str = ""
    """The class, module or package that is printed before the function."""
    source: str = ""
    """The line's text, where the trace quotes it."""
    is_call: bool = False
    """It is part of a stack trace, and no message of its own."""
    is_on_class_path: bool = False
    span: tuple[int, int] = (0, 0)
    """In the text, from its start to the end of its line number."""


@dataclass(frozen=True)
class Raised:
    name: str
    """Without its module."""
    message: str = ""

    def __str__(self) -> str:
        return f"{self.name}: {self.message}".removesuffix(": ")


@dataclass(frozen=True)
class Traceback:
    frames: tuple[Frame, ...]
    """Those in the project, the innermost first."""
    error: Raised
    errors: tuple[Raised, ...]
    """With those that it was raised from, or that it quotes."""


def read_traceback(text: str, tree: Tree) -> Traceback | None:
    """None unless the text has both a frame, in any file, and an error."""
    text = without_colour(text)
    printed, errors = _trace_frames(text), list(_ERROR.finditer(text))
    if not printed or not errors:
        return None
    frames = []
    for frame in innermost_first(printed, text):
        if path := find_file(frame, tree):
            frames.append(replace(frame, path=path))
    last = errors[0]
    if _prints_innermost_last(printed[-1]):
        below = [error for error in errors if error.start() >= printed[-1].span[1]]
        last = below[0] if below else errors[-1]
    return Traceback(tuple(frames), _raised(last), tuple(map(_raised, errors)))


def frames_in(text: str) -> list[Frame]:
    """In any file, and in the order of printing."""
    found = list(_listed_under_paths(text))
    for pattern in (*_STACK_FRAMES, _MESSAGE):
        found += [_frame(match, is_call=pattern is not _MESSAGE) for match in pattern.finditer(text)]
        text = pattern.sub(lambda match: " " * len(match[0]), text)  # each is read once
    return sorted(found, key=lambda frame: frame.span)


def errors_in(text: str) -> list[Raised]:
    return [_raised(error) for error in _ERROR.finditer(text)]


def innermost_first(frames: Iterable[Frame], text: str) -> list[Frame]:
    """Frames of this text, each line once. Messages keep their order, and the last cause is where it began."""
    causes = [found.start() for found in re.finditer("Caused by:", text)]

    def order(frame: Frame) -> tuple[int, int]:
        start = frame.span[0]
        return -bisect(causes, start), -start if frame.is_call and _prints_innermost_last(frame) else start

    return _merged(sorted(frames, key=order))


def find_file(frame: Frame, tree: Tree) -> str | None:
    """None for another project's file, and where several of this one's fit equally well."""
    if tree.entry(frame.path):
        return frame.path
    if package := _NODE_PACKAGE.match(frame.path):
        if not re.search(rf'"name"\s*:\s*"{re.escape(package["name"])}"', tree.text("package.json") or ""):
            return None
        frame = replace(frame, path=package["path"])
    ranks = {}
    for path in _namesakes(frame.path.rpartition("/")[2], tree):
        if _may_be(frame, path, tree):
            ranks[path] = _shared_parts(frame.path, path), _is_borne_out(frame, path, tree)
    best = [path for path in ranks if ranks[path] == max(ranks.values())]
    if len(best) == 1:
        return best[0]
    if not best and frame.path.endswith(".js") and frame.function:
        return find_file(replace(frame, path=frame.path.removesuffix(".js") + ".ts"), tree)
    return None


def find_line(frame: Frame, path: str, text: str) -> int:
    """The line in this version of the file: by the quoted text, else by the function, else by the number.

    0 if that is past the end.
    """

    quoted = []
    if frame.source:
        quoted = [number for number, line in enumerate(text.split("\n"), 1) if line.strip() == frame.source]
    if frame.line in quoted:
        return frame.line
    inside = _lines_of_function(frame, path, text)
    if numbers := sorted(inside.intersection(quoted) or quoted or inside):
        return min(numbers, key=lambda number: abs(number - frame.line))
    return frame.line if frame.line <= text.count("\n") + 1 else 0


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)


def without_stack_frames(text: str) -> str:
    for pattern in _STACK_FRAMES:
        text = pattern.sub(" ", text)
    return text


def without_references(text: str) -> str:
    """Without paths and their line numbers. The names of functions stay."""
    return _MESSAGE.sub(" ", text)


def without_library_frames(lines: Iterable[str]) -> Iterator[str]:
    """Of Python's output in a worker, where the project's own paths are relative."""
    is_library = False
    for line in lines:
        is_library = bool(_LIBRARY_FRAME.match(line)) or (is_library and line.startswith("    "))
        if not is_library:
            yield line


def without_traceback(text: str) -> str:
    """The words around it. The files and names in a traceback are no orders to change them."""
    if not _trace_frames(text) or not _ERROR.search(text):
        return text
    kept = []
    is_below_frame = False
    for line in text.split("\n"):
        error = _ERROR.search(line)
        starts = [found.start() for found in (error, _BANNER.search(line)) if found]
        starts += [frame.span[0] for frame in _trace_frames(line)]
        if starts:
            kept.append(line[: min(starts)])
            # YAML may have folded the traceback and the words after it into one line.
            if later := _OWN_WORDS.search(line, max(starts)):
                kept.append(f"\n{line[later.end() :]}")
            is_below_frame = not error
        elif not (is_below_frame and line.startswith((" ", "\t", ">"))):
            kept.append(line)
            is_below_frame = False
    return "\n".join(kept)


def tidied(path: str) -> str:
    path = re.sub(r"[\\/]+", "/", path).lstrip("[*")
    return posixpath.normpath(path.removeprefix("file:"))


def _frame(match: re.Match[str], *, is_call: bool) -> Frame:
    fields = match.groupdict("")
    names = _names(fields.get("function", ""))
    return Frame(
        tidied(fields.get("package", "").replace(".", "/") + fields["path"]),
        int(fields["line"]),
        function=names[-1] if names else "",
        owner=names[-2] if len(names) > 1 else "",
        source=fields.get("source", "").strip(),
        is_call=is_call,
        is_on_class_path="package" in fields,
        span=(match.start(), match.end("line")),
    )


def _names(function: str) -> list[str]:
    """The parts of a qualified name, without those that a compiler or a runtime has made up."""
    if re.search(r"<[\w ()]+>$", function):  # such as <module>, <listcomp> or <anonymous>
        return []
    words = re.findall(r"\w+", function.rpartition("/")[2])
    return [word for word in words if not _NO_NAME.fullmatch(word)]


def _listed_under_paths(text: str) -> Iterator[Frame]:
    """ESLint and its like print a path once, and the lines of its messages below it."""
    path, start = "", 0
    for line in text.split("\n"):
        if line[:1].strip():
            path = line.strip() if re.search(r"\.\w+$", line) else ""
        elif path and (found := _LINE_UNDER_A_PATH.match(line)):
            yield Frame(tidied(path), int(found["line"]), span=(start, start + found.end("line")))
        start += len(line) + 1


def _trace_frames(text: str) -> list[Frame]:
    """Words such as "cart.py, line 3" are the user's own."""
    found = []
    for frame in frames_in(text):
        if frame.is_call or (is_code(frame.path) and _NUMBERED.search(text, *frame.span)):
            found.append(frame)
    return found


def _prints_innermost_last(frame: Frame) -> bool:
    """A path such as `<stdin>` is Python's."""
    return frame.path.startswith("<") or language_of(frame.path).innermost_frame_last


def _merged(frames: list[Frame]) -> list[Frame]:
    """Node and Rust print the crashing line twice, and name its function only the second time."""
    merged: dict[tuple[str, int], Frame] = {}
    for frame in frames:
        key = frame.path.rpartition("/")[2], frame.line
        first = merged.get(key)
        if first and not frame.path.endswith(first.path) and not first.path.endswith(frame.path):
            key = frame.path, frame.line
        if key not in merged or frame.function:
            merged[key] = frame
    return list(merged.values())


def _raised(error: re.Match[str]) -> Raised:
    if error["failed"]:
        return Raised(ASSERTION, error["failed"])
    if error["panic"] is not None:
        return Raised(ASSERTION if error["panic"].startswith("assertion") else PANIC, error["panic"].strip())
    if error["ruby"]:
        return Raised(error["ruby"].rpartition(":")[2], error["said"])
    name = error["name"] or error["alone"]
    return Raised(name.rpartition(".")[2], (error["message"] or error["words"] or "").strip())


def _namesakes(name: str, tree: Tree) -> list[str]:
    return tree.moved(_by_name(tree.at(tree.origin)).get(name, ()), lambda path: _ends_with(path, name))


@lru_cache(maxsize=2)
def _by_name(origin: Tree) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in origin.paths:
        found.setdefault(path.rpartition("/")[2], []).append(path)
    return found


def _may_be(frame: Frame, path: str, tree: Tree) -> bool:
    """A library's `utils.py` is not the project's, unless the project is that library."""
    imported = _PYTHON_PACKAGES.sub("", frame.path)
    is_imported = frame.is_on_class_path or imported != frame.path
    if (
        is_imported
        and _ends_with(path, imported)
        and not tree.entry(f"{path.removesuffix(imported)}__init__.py")
    ):
        return True
    if is_imported or _INSTALLED.search(frame.path):
        return _ends_with(frame.path, path) and _is_borne_out(frame, path, tree)
    if _ends_with(path, frame.path):
        return True
    if _ends_with(frame.path, path) and ("/" in path or not frame.function):
        return True
    if _is_borne_out(frame, path, tree):
        return True
    # The quoted line may have changed since. Where the folders agree, the function's name is enough.
    folders_agree = _ends_with(frame.path, path) or _shared_parts(frame.path, path) > 1
    return folders_agree and _is_borne_out(replace(frame, source="", owner=""), path, tree)


def _is_borne_out(frame: Frame, path: str, tree: Tree) -> bool:
    """Whether the file has the line that the frame quotes, or else the names that it gives."""
    if not frame.source and not frame.function:
        return False
    text = tree.text(path) or ""
    if frame.source:
        return frame.source in text
    names = filter(None, (frame.function, frame.owner))
    return all(re.search(rf"\b{name}\b", f"{path} {text}") for name in names)


def _lines_of_function(frame: Frame, path: str, text: str) -> set[int]:
    if not frame.function:
        return set()
    definitions = language_of(path).definitions(text)
    named = [each for each in definitions if each.name.rpartition(".")[2] == frame.function]
    owned = [each for each in named if frame.owner in each.name.split(".")[:-1]]
    lines: set[int] = set()
    for definition in owned or named:
        lines.update(range(definition.first, definition.last + 1))
    return lines


def _ends_with(path: str, ending: str) -> bool:
    return path == ending or path.endswith(f"/{ending}")


def _shared_parts(one: str, other: str) -> int:
    return len(posixpath.commonprefix([one.split("/")[::-1], other.split("/")[::-1]]))
