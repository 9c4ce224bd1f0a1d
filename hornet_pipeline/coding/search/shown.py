"""What a search's request shows. Reading it takes a small machine longer than the reply, so it is little."""

import re
import textwrap

from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.testing.revealed import family_of
from hornet_pipeline.checks.testing.suite import file_of
from hornet_pipeline.coding.attempts import Attempt, Hole
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.targets import failed_checks, remaining_tests
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.source.text import indent_of, join_lines, split_lines
from hornet_pipeline.source.tree import Tree

_HEAD_CHARS = 400
_MOST_CHECKS = 8
_IMPORT_WORDS = {"import", "from", "use", "as"}
_ERROR = re.compile(r"E   \S|\w*(Error|Exception)\b")


def lead_up(hole: Hole, lines: list[str]) -> str:
    """The function's head, with the start of a long docstring, and the lines before the hole."""
    head = _head(hole, lines)
    if "" in head:
        kept = head.index("")
        while kept < len(head) - 1 and len(join_lines(head[: kept + 1])) <= _HEAD_CHARS:
            kept += 1
        head = [*head[:kept], head[-1]]
    return join_lines([*head, *lines[hole.shown_from - 1 : hole.first - 1]])


def _head(hole: Hole, lines: list[str]) -> list[str]:
    function = lines[hole.function_first - 1 : hole.function_last]
    return function[: language_of(hole.path).head_lines(join_lines(function))]


def surroundings(hole: Hole, text: str, room: int) -> list[str]:
    """The imports and definitions that the function's body names, and the line that opens its class."""
    lines = split_lines(text)
    body = lines[hole.function_first - 1 + len(_head(hole, lines)) : hole.function_last]
    names = set(re.findall(r"\w+", join_lines(body))) - _IMPORT_WORDS
    own_class = hole.name.rpartition(".")[0]
    outside, opening, members = list[str](), list[str](), list[str]()
    for line in lines[: hole.function_first - 1]:
        words = re.findall(r"\w+", line)
        if words and words[0] in _IMPORT_WORDS and not indent_of(line) and names.intersection(words):
            outside.append(line)
    for definition in language_of(hole.path).definitions(text):
        code = lines[definition.first - 1 : definition.last]
        owner, _, name = definition.name.rpartition(".")
        if definition.first <= hole.function_first <= definition.last:
            if definition.name == own_class:
                opening = [line for line in code if name in line][:1]
        elif name in names and owner in ("", own_class):
            is_short = len(join_lines(code)) <= room // 2
            (members if owner else outside).append("\n".join(code) if is_short else code[0])
    return [*_within(outside, room // 2), *opening, *_within(members, room // 2)]


def _within(parts: list[str], room: int) -> list[str]:
    kept = []
    for part in parts:
        if len(part) < room:
            kept.append(part)
            room -= len(part) + 1
    return [*kept, ""] if kept else []


def failures(job: Job, parent: Attempt | None, tree: Tree, room: int) -> list[str]:
    """Failing tests with their code, or else the failing checks. What the model wrote stays hidden."""
    suite = job.criteria.tests.baseline.suite
    shown: dict[str, str] = {}
    for test in remaining_tests(job, parent):
        if sum(map(len, shown.values())) > room // 4:
            break
        if family_of(test) not in shown:
            detail = suite.details.get(test, "") if suite else ""
            errors = [line for line in split_lines(summarize(detail)) if _ERROR.match(line)]
            code = _test_code(tree, test, detail, room // 2)
            shown[family_of(test)] = f"{code}\n{join_lines(errors)[: room // 4]}".strip()
    if shown:
        return list(shown.values())
    checks = [check for check, _ in failed_checks(job) if check.author == "user" and not check.in_goal]
    return list(dict.fromkeys(check.label[: room // 4] for check in checks))[:_MOST_CHECKS]


def _test_code(tree: Tree, test: str, detail: str, room: int) -> str:
    """Its name, and the lines up to the one that failed."""
    path, name = file_of(test), family_of(test).partition("::")[2].replace("::", ".")
    text = tree.text(path) or ""
    for definition in language_of(path).definitions(text):
        if definition.name != name:
            continue
        numbers = map(int, re.findall(rf"{re.escape(path)}:(\d+)", detail))
        last = next((at for at in numbers if definition.first <= at <= definition.last), definition.last)
        lines = split_lines(text)
        first, last = last, min(statement_end(lines, last - 1), definition.last)
        while first > definition.first and len(join_lines(lines[first - 2 : last])) <= room:
            first -= 1
        code = textwrap.dedent("\n".join(lines[first - 1 : last]))[: 2 * room]
        return f"{test.rpartition('::')[2][:80]}\n{code}"
    return test
