"""A request for one hole. Its prompt never shows the code in the hole, which a small model would only copy.

Reading a prompt takes a small machine longer than writing the reply, so it shows little.
"""

import re
import textwrap
from dataclasses import replace
from functools import partial
from string import ascii_lowercase

from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.testing.names import file_of
from hornet_pipeline.checks.testing.newly_collected import family_of
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, Hole, PromptContext
from hornet_pipeline.coding.guidance import guidance
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.coding.search.holes import statement_end
from hornet_pipeline.coding.search.scans import dictation
from hornet_pipeline.coding.search.targets import Targets
from hornet_pipeline.coding.search.versions import MOST_STATEMENTS, statement_ends
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import Gap, system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import indent_of, join_lines, split_lines
from hornet_pipeline.source.tree import Tree

_TOKENS = {"line": 64, "wider": 32, "guard": 56, "block": 96}
_BLOCK_ENDS, _BODY_ENDS = ("\n\n", "\n```"), ("\n```", "\n\n\n")
_HEAD_CHARS = 400
_MOST_CHECKS = 8
_IMPORT_WORDS = {"import", "from", "use", "as"}
_ERROR = re.compile(r"E   \S|\w*(Error|Exception)\b")


def compose(
    session: Session, job: Job, targets: Targets, parent: Attempt | None, hole: Hole, limit: int
) -> Prompt:
    """What holds for every hole comes first, so that the server reads it once."""
    tree = job.tree_of(parent)
    text = tree.text(hole.path) or ""
    lines = split_lines(text)
    share = min(limit // 8, 600)
    above = [*_surroundings(hole, text, share // 2), *split_lines(clipped(_lead_up(hole, lines), limit // 3))]
    failing = failures(targets, parent, tree, share)
    comment = "# " if language_of(hole.path).runs_examples else "// "
    if hole.kind == "guard" and (case := _missed_case(hole, failing)):
        above.append(indent_of(hole.start) + comment + case)
    below = split_lines(clipped(join_lines(lines[hole.last : hole.function_last]), limit // 8))
    missing = f"{indent_of(''.join(lines[hole.first - 1 : hole.first]))}<MISSING>"
    facts = {
        "goal": clipped(job.assignment.cell.task, 3 * share),
        "guidance": guidance(session, job, share),
        "failures": failing,
        "hole": hole,
    }
    with_gap = Block(hole.path, "\n".join([*above, missing, *below]))
    started = Block(hole.path, "\n".join(above))
    prompt = Prompt(
        system_and_user("", render("prompts/search.j2", with_gap=with_gap, **facts)),
        context=PromptContext(tree.id, "text", parent.id if parent else None, (hole.path,), (), hole=hole),
        opening=render("prompts/opening.j2", block=started) + "\n" + hole.start,
        brief=system_and_user("", render("prompts/search.j2", with_gap=None, **facts)),
        stop=_stops(hole, lines),
        most_tokens=_TOKENS.get(hole.kind, sum(map(len, lines[hole.first - 1 : hole.last])) // 3 + 48),
        is_draw=True,
    )
    if hole.kind == "scan":
        dictated = dictation(lines, hole)
        return replace(prompt, dictation=dictated, most_tokens=len(dictated.encode()) + 1, is_greedy=True)
    if hole.follows_scan:
        enough = partial(
            _has_written_enough, prompt.opening, hole, lines[hole.first - 1 : hole.function_last]
        )
        return replace(prompt, is_greedy=True, enough=enough)
    if hole.is_gap and session.profile().can.fills_gaps:
        wanted = textwrap.indent("\n".join(["These must pass:", *failing]), comment)
        after = "\n" + join_lines(below)
        return replace(prompt, gap=Gap("\n".join([wanted, "", *above, hole.start]), after))
    return prompt


def _missed_case(hole: Hole, failing: list[str]) -> str:
    """A small model heeds a comment right above its code far more than the prompt. It is not kept."""
    if hole.case:
        return f"Also handle {hole.case}"
    errors = [line for text in failing for line in split_lines(text) if _ERROR.match(line)]
    return f"Fix for {errors[0].removeprefix('E ').strip()}" if errors else ""


def _stops(hole: Hole, lines: list[str]) -> tuple[str, ...]:
    """Several samples cannot be stopped one by one from here, and would go on to write the next method."""
    if hole.kind == "scan":
        return ()
    if hole.kind in ("line", "wider"):
        return ("\n",)
    if hole.kind == "guard":  # whatever follows its first branch
        return (*_BLOCK_ENDS, *(f"\n{indent_of(hole.start)}{letter}" for letter in f"{ascii_lowercase}}}#"))
    head = lines[hole.function_first - 1]
    next_function = f"\n{indent_of(head)}{head.split()[0]} "
    return (*(_BODY_ENDS if hole.kind == "body" else _BLOCK_ENDS), next_function)


def _has_written_enough(opening: str, hole: Hole, old: list[str], reply: str) -> bool:
    """Whether a block has left its depth, has come back to the old code, or holds all that would be tried."""
    *drawn, unfinished = (hole.start + reply.removeprefix(opening)).split("\n")
    if not drawn or not unfinished.strip():
        return False
    ends = statement_ends([*drawn, unfinished])
    is_old = len(ends) > 1 and drawn[ends[-2] - 1] in old
    return len(ends) > MOST_STATEMENTS or ends[-1] <= len(drawn) or is_old


def _lead_up(hole: Hole, lines: list[str]) -> str:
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


def _surroundings(hole: Hole, text: str, room: int) -> list[str]:
    """The imports and definitions that the function's body names, and the line that opens its class."""
    lines = split_lines(text)
    body = lines[hole.function_first - 1 + len(_head(hole, lines)) : hole.function_last]
    names = set(re.findall(r"\w+", join_lines(body))) - _IMPORT_WORDS
    own_class = hole.name.rpartition(".")[0]
    outside, opening, members = list[str](), list[str](), list[str]()
    statements = language_of(hole.path).layout(text).statements
    for number, line in enumerate(lines[: hole.function_first - 1], 1):
        words = re.findall(r"\w+", line)
        is_import = number in statements and words and words[0] in _IMPORT_WORDS and not indent_of(line)
        if is_import and names.intersection(words):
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


def failures(targets: Targets, parent: Attempt | None, tree: Tree, room: int) -> list[str]:
    """Failing tests with their code, or else the failing checks. What the model wrote stays hidden."""
    suite = targets.baseline.suite
    shown: dict[str, str] = {}
    for test in targets.failing_tests(parent):
        if sum(map(len, shown.values())) > room // 4:
            break
        if family_of(test) not in shown:
            detail = suite.details.get(test, "") if suite else ""
            errors = [line for line in split_lines(summarize(detail)) if _ERROR.match(line)]
            code = _test_code(tree, test, detail, room // 2)
            shown[family_of(test)] = f"{code}\n{join_lines(errors)[: room // 4]}".strip()
    if shown:
        return list(shown.values())
    checks = [check for check, _ in targets.failed_checks if check.author == "user" and not check.in_goal]
    return list(dict.fromkeys(check.label[: room // 4] for check in checks))[:_MOST_CHECKS]


def _test_code(tree: Tree, test: str, detail: str, room: int) -> str:
    """Its name, and the lines up to the one that failed. In JavaScript, only the failure says where a test is."""
    path, name = file_of(test), family_of(test).partition("::")[2].replace("::", ".")
    text = tree.text(path) or ""
    lines = split_lines(text)
    own = next((each for each in language_of(path).definitions(text) if each.name == name), None)
    top, bottom = (own.first, own.last) if own else (1, len(lines))
    numbers = map(int, re.findall(rf"{re.escape(path)}:(\d+)", detail))
    first = next((at for at in numbers if top <= at <= bottom), own.last if own else None)
    if first is None:
        return test
    last = min(statement_end(lines, first - 1), bottom)
    while first > top and len(join_lines(lines[first - 2 : last])) <= room:
        first -= 1
    code = textwrap.dedent("\n".join(lines[first - 1 : last]))[: 2 * room]
    return f"{test.rpartition('::')[2][:80]}\n{code}"
