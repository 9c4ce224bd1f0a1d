"""Reading a traceback, pasted into a goal or printed by a test, against the project's files."""

import posixpath
import re
from dataclasses import dataclass

from hornet_pipeline.languages import frames as printed
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.source.tree import Tree

ASSERTION, PANIC = "AssertionError", "panic"

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_NUMBERED = re.compile(r":\d+$")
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
_INSTALLED = re.compile(r".*/(?:site-packages|dist-packages|node_modules)/")
_STANDARD_LIBRARY = re.compile(r"/lib/python\d[\d.]*/|/python[\d.]*/lib/|/rustc/|/\.cargo/registry/", re.I)


@dataclass(frozen=True)
class Frame:
    path: str
    """The project's own name for the file."""
    line: int
    function: str = ""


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
    text = _COLOUR.sub("", text)
    places, errors = _places(text), list(_ERROR.finditer(text))
    if not places or not errors:
        return None
    frames = []
    for place in places:
        if frame := _frame(place, tree):
            frames.append(frame)
    last = errors[0]
    if language_of(_path(places[-1])).innermost_frame_last:
        frames.reverse()
        below = [error for error in errors if error.start() >= places[-1].span[1]]
        last = below[0] if below else errors[-1]
    return Traceback(tuple(dict.fromkeys(frames)), _raised(last), tuple(map(_raised, errors)))


def without_traceback(text: str) -> str:
    """The words around it. The files and names in a traceback are no orders to change them."""
    if not _places(text) or not _ERROR.search(text):
        return text
    kept = []
    is_below_frame = False
    for line in text.split("\n"):
        error = _ERROR.search(line)
        starts = [found.start() for found in (error, _BANNER.search(line)) if found]
        starts += [place.span[0] for place in _places(line)]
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


def _places(text: str) -> list[printed.Frame]:
    """Words such as "cart.py, line 3" are the user's own."""
    found = []
    for place in printed.in_printed_order(text):
        if place.is_call or (is_code(place.path) and _NUMBERED.search(text, *place.span)):
            found.append(place)
    return found


def _path(place: printed.Frame) -> str:
    return "<stdin>.py" if place.path.startswith("<") else place.path.removeprefix("file:")


def _raised(error: re.Match[str]) -> Raised:
    if error["failed"]:
        return Raised(ASSERTION, error["failed"])
    if error["panic"] is not None:
        return Raised(ASSERTION if error["panic"].startswith("assertion") else PANIC, error["panic"].strip())
    if error["ruby"]:
        return Raised(error["ruby"].rpartition(":")[2], error["said"])
    name = error["name"] or error["alone"]
    return Raised(name.rpartition(".")[2], (error["message"] or error["words"] or "").strip())


def _frame(place: printed.Frame, tree: Tree) -> Frame | None:
    written = posixpath.normpath(_path(place))
    path = written if tree.entry(written) else _in_project(written, place.function, tree)
    return Frame(path, place.line, place.function) if path else None


def _in_project(written: str, function: str, tree: Tree) -> str | None:
    """The one file that a path from another machine, or from an installed copy, stands for."""
    installed = _INSTALLED.match(f"/{written}")
    if not installed and _STANDARD_LIBRARY.search(written):
        return None
    parts = written.split("/")
    least = 1
    if installed:
        # The package's name must match too, or any library's utils.py would be taken for the project's.
        parts = f"/{written}"[installed.end() :].split("/")
        if installed[0].endswith("node_modules/") and _is_this_package(parts, tree):
            parts = parts[2:] if parts[0].startswith("@") else parts[1:]
        least = len(parts)
    scores = {}
    for path in tree.ending((parts[-1],)) if parts else ():
        own = path.split("/")
        shared = len(posixpath.commonprefix([own[::-1], parts[::-1]]))
        if shared >= least and (not function or function in (tree.text(path) or "")):
            scores[path] = (shared, shared == len(own))
    best = [path for path in scores if scores[path] == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _is_this_package(parts: list[str], tree: Tree) -> bool:
    name = "/".join(parts[:2]) if parts[0].startswith("@") else parts[0]
    return bool(re.search(rf'"name"\s*:\s*"{re.escape(name)}"', tree.text("package.json") or ""))
