"""A request for one hole. Its prompt never shows the code in the hole, which a small model would only copy."""

from dataclasses import replace
from functools import partial

from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.attempts import Hole, PromptContext
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.requests.guidance import guidance
from hornet_pipeline.coding.running import clipped
from hornet_pipeline.coding.search.places import next_hole, tree_of
from hornet_pipeline.coding.search.scans import dictation
from hornet_pipeline.coding.search.shown import failures, lead_up, surroundings
from hornet_pipeline.coding.search.variants import MOST_STATEMENTS, statement_ends
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import indent_of, join_lines, split_lines

_TOKENS = {"line": 64, "block": 128}
_STOPS = {"line": ("\n",), "block": ("\n\n", "\n```"), "body": ("\n```", "\n\n\n")}


def compose(job: Job, parent_id: int | None, limit: int) -> Prompt:
    """What holds for every hole comes first, so that the server reads it once."""
    parent = job.attempt_tree[parent_id] if parent_id else None
    tree, hole = tree_of(job, parent), next_hole(job, parent)
    text = tree.text(hole.path) or ""
    lines = split_lines(text)
    share = min(limit // 8, 600)
    above = [*surroundings(hole, text, share // 2), *split_lines(clipped(lead_up(hole, lines), limit // 3))]
    below = split_lines(clipped(join_lines(lines[hole.last : hole.function_last]), limit // 8))
    gap = f"{indent_of(''.join(lines[hole.first - 1 : hole.first]))}<MISSING>"
    facts = {
        "goal": clipped(job.cell.task, 3 * share),
        "guidance": guidance(job, share),
        "failures": failures(job, parent, tree, share),
        "hole": hole,
    }
    with_gap = Block(hole.path, "\n".join([*above, gap, *below]))
    started = Block(hole.path, "\n".join(above))
    prompt = Prompt(
        system_and_user("", render("prompts/search.j2", with_gap=with_gap, **facts)),
        context=PromptContext(tree.id, "text", parent_id, (hole.path,), (), hole=hole),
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
    return prompt


def _stops(hole: Hole, lines: list[str]) -> tuple[str, ...]:
    """Several samples cannot be stopped one by one from here, and would go on to write the next method."""
    if hole.kind == "scan":
        return ()
    indent = indent_of(lines[hole.function_first - 1])
    head = lines[hole.function_first - 1].split()[0]
    return _STOPS[hole.kind] if hole.kind == "line" else (*_STOPS[hole.kind], f"\n{indent}{head} ")


def _has_written_enough(opening: str, hole: Hole, old: list[str], reply: str) -> bool:
    """Whether a block has left its depth, has come back to the old code, or holds all that would be tried."""
    *drawn, unfinished = (hole.start + reply.removeprefix(opening)).split("\n")
    if not drawn or not unfinished.strip():
        return False
    ends = statement_ends([*drawn, unfinished])
    is_old = len(ends) > 1 and drawn[ends[-2] - 1] in old
    return len(ends) > MOST_STATEMENTS or ends[-1] <= len(drawn) or is_old
