"""Cutting a failure down to its assertion and frames, and recognising a missing dependency."""

import re
from itertools import groupby

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.runners.table import RUNNERS
from hornet_pipeline.languages.tracebacks import without_colour, without_library_frames
from hornet_pipeline.source.tree import Tree

_RULE = r"[\s^~=_.|-]*$"
_NOISE = re.compile("|".join([_RULE, *(pattern for runner in RUNNERS for pattern in runner.noise)]))
_CAUSE = re.compile(r"^E  |error|assert|panic|not ok|fail|expected|✖", re.IGNORECASE)
_LOCATION = re.compile(r"\w\.\w{1,10}[:(]\d+.*|^[ \t]+\d+:\d+ .*", re.M)
_MESSAGE = re.compile(r"\s*(--> )?\S+\.\w+:\d+:\d+")
_LINE_OR_ADDRESS = re.compile(r"(?:\bline |(?<=\w):)\d+|\b0x[0-9a-f]+")
_PASSING_DETAIL = re.compile(rf"{_LINE_OR_ADDRESS.pattern}|\b[\d.]+ ?m?s\b")
_HEADING = re.compile(r"([_=])\1{3,} .* \1+$|(FAIL|ERROR): \w+ \(")
_WARNING = re.compile(r"\b(warning|note)\b", re.IGNORECASE)
_QUOTED_SOURCE = re.compile(r"\s*\d+ [|+]( |$)")
_CHARS_A_MESSAGE, _MOST_HEADING_CHARS = 250, 300
_MISSING_MODULE = re.compile(r"No module named '?(\w+)|Cannot find (?:module|package) '([\w@][^']*)'")
_MISSING_PROGRAM = re.compile(
    r"^(?:/bin/sh|sh|bash|make|/usr/bin/env): (?:(?:line )?\d+: )?\W?(\w[\w.+-]*)\W?: "
    r"(?:(?:command )?not found|No such file or directory)$",
    re.M,
)


def summarize(output: str, limit: int = 700) -> str:
    """At most `limit` characters of the lines that say what went wrong, and where."""
    lines = _without_repeated_failures(_without_noise(output))
    if len("\n".join(lines)) > limit:
        lines = _without_repeats(_without_quoted_source(lines))
    text = "\n".join(lines)
    if len(text) <= limit:
        return text
    room = max(1, limit - len("\n..."))
    # Python puts the cause last; most other runners put it before pages of summary.
    start = _start_of_cause(lines)
    if start is None or re.match(r"\w+(Error|Exception)\b", lines[-1]):
        return "...\n" + text[-room:].partition("\n")[2]
    rest = "\n".join(lines[start:])
    if len(rest) <= room:
        return f"...\n{rest}"
    return rest[:room].rpartition("\n")[0] + "\n..."


def error_lines(output: str) -> list[str]:
    """What went wrong, without the line numbers and addresses that differ between two runs of one failure."""
    return [_LINE_OR_ADDRESS.sub("", line) for line in _without_noise(output) if _CAUSE.search(line)]


def same_failure(one: Finding, other: Finding) -> bool:
    """Apart from line numbers, addresses and times."""
    return _PASSING_DETAIL.sub("", one.detail) == _PASSING_DETAIL.sub("", other.detail)


def with_more_output(finding: Finding, limit: int) -> str:
    """The finding's detail in at most `limit` characters. It grows only for a command that lists many messages."""
    brief = summarize(finding.output)
    if not brief or not finding.detail.endswith(brief):
        return finding.detail[:limit]
    heading = finding.detail.removesuffix(brief)
    if len(heading) > _MOST_HEADING_CHARS:
        heading = heading[:_MOST_HEADING_CHARS] + "...\n"
    useful = 700 + _CHARS_A_MESSAGE * len(set(_LOCATION.findall(finding.output)))
    return (heading + summarize(finding.output, min(useful, limit - len(heading))))[:limit]


def _without_noise(output: str) -> list[str]:
    lines = without_library_frames(without_colour(output).splitlines())
    return [line.rstrip()[:200] for line in lines if not _NOISE.match(line)]


def _without_repeated_failures(lines: list[str]) -> list[str]:
    """Of the tests that fail in the very same words, all but the first keep only their heading."""
    sections: list[list[str]] = [[]]
    for line in lines:
        if _HEADING.match(line):
            sections.append([re.sub(r"([_=])\1{3,}", r"\1\1\1", line)])
        else:
            sections[-1].append(line)
    kept, seen = sections[0], set()
    for heading, *body in sections[1:]:
        kept += [f"{heading} (as above)"] if tuple(body) in seen and body else [heading, *body]
        seen.add(tuple(body))
    return kept


def _without_quoted_source(lines: list[str]) -> list[str]:
    """A compiler or a linter quotes the code around each message and its fix, which the reader has or can get."""
    kept, in_quote = [], False
    for line in lines:
        is_quoted = bool(_QUOTED_SOURCE.match(line)) or (in_quote and line.lstrip().startswith("- "))
        in_quote = is_quoted or line.startswith("help: ")
        if not is_quoted:
            kept.append(line)
    return kept


def _without_repeats(lines: list[str]) -> list[str]:
    kept = []
    for line, run in groupby(lines):
        count = len(list(run))
        kept += [line] * count if count < 3 else [line, f"({count - 1} more like that)"]
    return kept


def _start_of_cause(lines: list[str]) -> int | None:
    for index, line in enumerate(lines):
        if line.startswith("E  "):  # pytest's mark, below the frame that it belongs to
            return max(0, index - 4)
    for index, line in enumerate(lines):
        if _CAUSE.search(line):
            return index
        # A linter need not say "error" before its last line. Its message may stand above the place.
        first = max(0, index - 1) if line.lstrip().startswith("-->") else index
        if _MESSAGE.match(line) and not _WARNING.search(f"{lines[first]} {line}"):
            return first
    return None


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


def missing_program(output: str) -> str | None:
    if found := _MISSING_PROGRAM.search(output):
        return found[1]
    return "cargo" if "rustup could not choose" in output else None
