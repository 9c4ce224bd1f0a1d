"""A request for one hole. It never shows the code in the hole, which a small model would only copy."""

import re
from itertools import islice

from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.testing.suite import file_of
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Attempt, Hole, PromptContext
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.requests.guidance import guidance
from hornet_pipeline.coding.running import clipped
from hornet_pipeline.coding.search.holes import holes_of, in_order
from hornet_pipeline.coding.search.targets import failed_checks, remaining_tests
from hornet_pipeline.coding.suspects import suspects
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import indent_of, join_lines, split_lines
from hornet_pipeline.source.tree import Tree

_MOST_PLACES = 10
_TESTS_SHOWN = 2
_TOKENS = {"line": 64, "block": 128}
_STOPS = {"line": ("\n",), "block": ("\n\n", "\n```"), "body": ("\n```", "\n\n\n")}


def holes_by_place(job: Job, parent: Attempt | None) -> list[list[Hole]]:
    """Empty if no suspect function may change."""
    tree = job.start.at(parent.outcome.tree) if parent else job.start
    if tree.id not in job.holes:
        job.holes[tree.id] = _find_holes(job, parent, tree)
    return job.holes[tree.id]


def _find_holes(job: Job, parent: Attempt | None, tree: Tree) -> list[list[Hole]]:
    clues = "\n".join(f"{check.target}\n{finding.detail}" for check, finding in failed_checks(job))
    if not clues:
        return []
    found: list[list[Hole]] = []
    for place in suspects(job.session.checker, tree, remaining_tests(job, parent), clues):
        may_change = job.scope.allows(place.path, tree) and (
            job.scope.permits(place.path) or not job.scope.is_protected(place.path)
        )
        if may_change and len(found) < _MOST_PLACES and (holes := holes_of(tree, place)):
            found.append(holes)
    return found


def is_repair(job: Job) -> bool:
    """False where the likeliest function has yet to be written, or there is none."""
    for holes in holes_by_place(job, None)[:1]:
        path, name = holes[0].path, holes[0].name
        items = language_of(path).contents(path, job.start.text(path) or "")
        return not any(item.is_stub and item.full_name == name for item in items)
    return False


def compose(job: Job, parent_id: int | None, limit: int) -> Prompt:
    parent = job.attempt_tree[parent_id] if parent_id else None
    tree = job.start.at(parent.outcome.tree) if parent else job.start
    hole = _next_hole(job, parent)
    text = tree.text(hole.path) or ""
    lines = split_lines(text)
    above = lines[hole.function_first - 1 : hole.first - 1]
    below = lines[hole.last : hole.function_last]
    share = min(limit // 8, 800)
    above = [*_owner_line(hole, text), *split_lines(clipped(join_lines(above), limit // 3))]
    gap = f"{indent_of(lines[hole.first - 1])}<MISSING>"
    facts = {
        "goal": clipped(job.cell.task, 2 * share),
        "guidance": guidance(job, share),
        "around": Block(hole.path, _used_code(hole, text, share)),
        "failures": _failures(job, parent, tree, share),
        "hole": hole,
    }
    with_gap = Block(
        hole.path, "\n".join([*above, gap, *split_lines(clipped(join_lines(below), limit // 8))])
    )
    body_tokens = sum(map(len, lines[hole.first - 1 : hole.last])) // 2 + 64
    return Prompt(
        system_and_user("", render("prompts/search.j2", with_gap=with_gap, **facts)),
        context=PromptContext(tree.id, "text", parent_id, (hole.path,), (), hole=hole),
        opening=render("prompts/opening.j2", block=Block(hole.path, "\n".join(above))) + "\n",
        brief=system_and_user("", render("prompts/search.j2", with_gap=None, **facts)),
        stop=_STOPS[hole.kind],
        most_tokens=_TOKENS.get(hole.kind, body_tokens),
    )


def _next_hole(job: Job, parent: Attempt | None) -> Hole:
    parent_id = parent.id if parent else None
    searches = [attempt for attempt in job.attempts if attempt.outcome.strategy == "search"]
    asked = len({attempt.outcome.origin for attempt in searches if attempt.outcome.parent == parent_id})
    places = holes_by_place(job, parent) or holes_by_place(job, None)
    for attempt in searches:
        context = job.exchange(attempt.outcome.origin).context if attempt.passed else None
        if context and context.hole and attempt.outcome.parent == parent_id:
            # A second opinion is sought where the first was found: on the same hole, and on the whole body.
            found = context.hole
            bodies = [
                hole for holes in places for hole in holes if hole.kind == "body" and hole.name == found.name
            ]
            return bodies[0] if bodies and asked % 2 else found
    return next(islice(in_order(places), asked, None))


def _owner_line(hole: Hole, text: str) -> list[str]:
    """The line that opens a method's class."""
    owner, lines = hole.name.rpartition(".")[0], split_lines(text)
    for definition in language_of(hole.path).definitions(text):
        if definition.name == owner and definition.first < hole.function_first <= definition.last:
            opening = lines[definition.first - 1 : hole.function_first - 1]
            return [line for line in opening if owner.rpartition(".")[2] in line][:1]
    return []


def _used_code(hole: Hole, text: str, room: int) -> str:
    """The file's imports and definitions that the function names. Of a long one, its first line."""
    lines = split_lines(text)
    names = set(re.findall(r"\w+", join_lines(lines[hole.function_first - 1 : hole.function_last])))
    parts = []
    for line in lines[: hole.function_first - 1]:
        words = re.findall(r"\w+", line)
        if (
            words[:1] in (["import"], ["from"], ["use"])
            and not indent_of(line)
            and names.intersection(words[1:])
        ):
            parts.append(line)
    for definition in language_of(hole.path).definitions(text):
        is_elsewhere = definition.last < hole.function_first or definition.first > hole.function_last
        owner, _, name = definition.name.rpartition(".")
        if is_elsewhere and name in names and owner in ("", hole.name.rpartition(".")[0]):
            code = "\n".join(lines[definition.first - 1 : definition.last])
            parts.append(code if len(code) <= room // 2 else code.partition("\n")[0])
    kept = []
    for part in parts:
        if len(part) < room:
            kept.append(part)
            room -= len(part) + 1
    return "\n".join(kept)


def _failures(job: Job, parent: Attempt | None, tree: Tree, room: int) -> list[str]:
    """A few failing tests with their code, or else the failing checks. What the model wrote stays hidden."""
    suite = job.criteria.tests.baseline.suite
    shown = []
    for test in remaining_tests(job, parent)[:_TESTS_SHOWN]:
        detail = suite.details.get(test, "") if suite else ""
        errors = [
            line for line in split_lines(summarize(detail)) if re.match(r"E  |\w*(Error|Exception)\b", line)
        ]
        shown.append(
            f"{clipped(_test_code(tree, test), room // 2)}\n{join_lines(errors)[: room // 4]}".strip()
        )
    if not shown:
        for check, _ in failed_checks(job):
            if check.author == "user" and not check.in_goal:
                shown.append(check.label[: room // 4])
    return list(dict.fromkeys(shown))[:8]


def _test_code(tree: Tree, test: str) -> str:
    path, name = file_of(test), test.partition("[")[0].partition("::")[2].replace("::", ".")
    text = tree.text(path) or ""
    for definition in language_of(path).definitions(text):
        if definition.name == name:
            return "\n".join(split_lines(text)[definition.first - 1 : definition.last])
    return test
