"""Reading `path:line` references from a stack trace, or from a compiler's or a linter's messages."""

import re
from dataclasses import dataclass

from hornet_pipeline.languages.table import language_of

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
_CAUSED_BY = "Caused by:"
_NO_NAME = re.compile(r"func\d+|h[0-9a-f]{16}|\d+|Object|closure|lambda|anonymous|module|init|clinit")


@dataclass(frozen=True)
class Frame:
    path: str
    """As printed, with forward slashes. For Java, from the top of the class path."""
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


def frames_in(text: str) -> list[Frame]:
    """A stack trace's innermost frame comes first. Messages keep their order."""
    frames: list[Frame] = []
    for trace in reversed(text.split(_CAUSED_BY)):  # the last cause is where it began
        inverted, others = [], []
        for frame in (*in_printed_order(trace), *_listed_under_paths(trace)):
            if frame.is_call and language_of(frame.path).innermost_frame_last:
                inverted.append(frame)
            else:
                others.append(frame)
        frames += [*reversed(inverted), *others]
    return frames


def without_stack_frames(text: str) -> str:
    for pattern in _STACK_FRAMES:
        text = pattern.sub(" ", text)
    return text


def without_references(text: str) -> str:
    """Without paths and their line numbers. The names of functions stay."""
    return _MESSAGE.sub(" ", text)


def in_printed_order(text: str) -> list[Frame]:
    found: dict[int, Frame] = {}
    for pattern in (*_STACK_FRAMES, _MESSAGE):
        for match in pattern.finditer(text):
            found[match.start()] = _frame(match, is_call=pattern is not _MESSAGE)
        text = pattern.sub(lambda match: " " * len(match[0]), text)  # each is read once
    return [found[start] for start in sorted(found)]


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


def _listed_under_paths(text: str) -> list[Frame]:
    """ESLint and its like print a path once, and the lines of its messages below it."""
    frames, path = [], ""
    for line in text.split("\n"):
        if line[:1].strip():
            path = line.strip() if re.search(r"\.\w+$", line) else ""
        elif path and (found := _LINE_UNDER_A_PATH.match(line)):
            frames.append(Frame(tidied(path), int(found["line"])))
    return frames


def tidied(path: str) -> str:
    path = re.sub(r"[\\/]+", "/", path).lstrip("[*")
    return path.replace("/./", "/").removeprefix("./")
