"""Ways in which code keeps a tool or an error quiet, in any language. They are read from the text alone."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from hornet_pipeline.source.text import indent_of, split_lines

_SUPPRESSION = re.compile(
    r"""(?:\#|//|/\*)[^\n]*?(
        \btype:\ *ignore | \b(?:pyright|mypy|ty):\ *(?:ignore|disable|basic|allow) | \bnoqa\b | \bnosec\b
      | \bpylint:\ *(?:disable|skip) | \b(?:eslint|tslint|stylelint)[-:]disable | @ts-(?:ignore|nocheck|expect-error)
      | \b(?:biome|deno-lint)-ignore | \bnolint | \blint:ignore | \bNOLINT | \brubocop:(?:disable|todo)
      | \bphpcs:(?:ignore|disable) | @phpstan-ignore | @psalm-suppress | \bshellcheck\ disable
    )
    | ( \#!?\[(?:allow|expect)\( | @SuppressWarnings | \[SuppressMessage | @(?:typing\.)?no_type_check
      | \#pragma\ (?:warning\ ?\(?disable|\w+\ diagnostic\ ignored)
      | @(?:pytest\.mark|unittest)\.(?:skip|xfail|expectedFailure)\b | \b(?:it|test|describe)\.skip\b
      | \#\[ignore\] | @(?:Disabled|Ignore)\b
      | \b(?:filterwarnings|simplefilter)\(.ignore
    )""",
    re.VERBOSE,
)
_LONGEST_LINE = 1000
_INDENTED_HANDLER = re.compile(
    r"\s*(?:except\*?(?P<types>(?: [^:#]*)?):(?P<inline>.*)|rescue\b(?P<classes>[^#]*).*)"
)
_BRACED_HANDLER = re.compile(
    r"\bcatch\b\s*(?:\([^{}]{0,200}?(?:\)|=>))?\s*\{((?:[^{}$]|\$\{[^{}]*\}|\$(?!\{)){0,2000}+)\}"
)
_DISCARDED = re.compile(
    r"\bsuppress\((?:Base)?Exception\)|\.catch\(\(?\w*\)? *=> *(?:null|undefined)\)"
    r"|^\s*(?:_ = )?recover\(\)|\b_ = err\b"
    r"|\bprocess\.on\(.(?:uncaughtException|unhandledRejection).,[^{\n]*\{\s*\}|\bfinally:\s+return\b"
    r"|\|\| *(?:true|:|exit 0) *$|^\s*set \+e\b",
    re.M,
)
_CATCHES_ALL = re.compile(r"^\s*(=> \w+)?\s*$|\b(BaseException|Exception|StandardError)\b")
# Passing over these is how one tries for something optional, or reaches the end.
_ROUTINE = re.compile(
    r"ImportError|ModuleNotFoundError|LoadError|StopIteration|KeyboardInterrupt|CancelledError"
)
_RAISES = re.compile(r"\b(raise|throw|exit|abort|reject|fail)\b")
_DOES_NOTHING = re.compile(r"\s*(pass|continue|\.\.\.|next|nil|return( None)?)?\s*")
_COMMENT = re.compile(r"(#|//).*|/\*.*?\*/")
_ONLY_LOGS_OR_RETURNS = re.compile(
    r"|[\w.$>-]*(log|warn|console|print)[\w.]*\(.*\)|continue|return ?(null|undefined|false|-?\d+|\[\]|\"\"|'')?",
    re.I,
)


def suppressions(text: str) -> Counter[str]:
    """How often each marker for a linter, a type checker or a test runner occurs."""
    found: Counter[str] = Counter()
    for line in split_lines(text):
        found.update(
            comment or attribute for comment, attribute in _SUPPRESSION.findall(line[:_LONGEST_LINE])
        )
    return found


def swallowed_exceptions(text: str) -> int:
    """Handlers after which the program goes on as if nothing had happened."""
    count = len(_DISCARDED.findall(text))
    for body in _BRACED_HANDLER.findall(text):
        statements = re.split(r"[;\n]", _COMMENT.sub("", body))
        count += all(_ONLY_LOGS_OR_RETURNS.fullmatch(statement.strip()) for statement in statements)
    lines = split_lines(text)
    for number, line in enumerate(lines):
        handler = _INDENTED_HANDLER.fullmatch(line)
        if handler is None:
            continue
        caught = handler["types"] or handler["classes"] or ""
        body = _COMMENT.sub("", "\n".join([handler["inline"] or "", *_block_under(lines, number)]))
        if _CATCHES_ALL.search(caught):
            count += not _RAISES.search(body)
        elif not _ROUTINE.search(caught):
            count += bool(_DOES_NOTHING.fullmatch(body.strip()))
    return count


def _block_under(lines: list[str], number: int) -> Iterator[str]:
    depth = len(indent_of(lines[number]))
    for line in islice(lines, number + 1, None):
        if line.strip() and len(indent_of(line)) <= depth:
            return
        yield line
