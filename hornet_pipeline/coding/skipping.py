"""A plan can name a file that needs no change. Its cell is then skipped, and the last cell answers for the goal."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from hornet_pipeline.checks.criteria import Criteria
from hornet_pipeline.checks.verdict import same_code
from hornet_pipeline.coding.attempts import Exchange
from hornet_pipeline.coding.reading import Reading
from hornet_pipeline.refusals import Refusal
from hornet_pipeline.source.tree import Tree

if TYPE_CHECKING:
    from hornet_pipeline.coding.job import Job

_IDLE = ("unchanged", "no_edit")
_NEEDS_NOTHING = re.compile(
    r"\b(no|not any)( \w+){0,2} (change|edit|modification|update|action|work|need)s?\b"
    r"|\bnothing (\w+ ){0,2}to (do|change|be|edit|add|fix|update|rename|modify)\b|\bnothing needs\b"
    r"|(\bnot|n\Wt) (\w+ )?(need|necessary|requir)|\bunnecessary\b|\bunchanged\b|\bas (it )?is\b"
    r"|\balready\b|\bis (fine|correct|up to date)\b|^\W*skip|\"actions\": *\[\s*\]",
    re.I,
)
_MOST_PROSE = 1000
"""A longer reply may be a change, put in words."""
_ABOUT_LAYOUT = re.compile(r"comment|\bdoc|format|indent|spac|style|header|licen[cs]e|todo|typo|spell", re.I)


def with_skipping(job: "Job", exchange: Exchange, sample: int, reading: Reading) -> Reading:
    """A reply that leaves a planned cell as it began comes to the starting tree, or else to a refusal."""
    if not _is_idle(job, reading):
        return reading
    assert exchange.context
    prose = exchange.reply.samples[sample].text.partition("```")[0]
    said_so = len(prose) <= _MOST_PROSE and bool(_NEEDS_NOTHING.search(prose))
    if said_so:
        job.session.checker.do_without(exchange.context.offered)
    if not job.is_planned or job.start.id not in (exchange.context.base, reading.tree.id):
        return reading
    if not job.candidate_with(job.start.id) and (said_so or _is_as_good_as_said(job, reading)):
        job.session.note(f"The model finds nothing to change for cell {job.cell.id}.")
        return Reading(job.start)
    return Reading(reading.tree, refusal=reading.refusal or Refusal("unchanged"))


def criteria_for(job: "Job", tree: Tree) -> Criteria:
    """What a candidate of this job must meet."""
    criteria = replace(job.criteria, deliverables=job.session.checker.deliverables())
    if not job.is_planned:
        if tree == job.start:
            return criteria
        return replace(criteria, differs_from=(job.start, *criteria.differs_from))
    # Its checks were only Hornet's guess at where the work lies. They fall to the last cell in any case.
    if tree == job.start and not criteria.final:
        return replace(criteria, checks=())
    return criteria


def _is_idle(job: "Job", reading: Reading) -> bool:
    if reading.refusal:
        return reading.refusal.kind in _IDLE
    if reading.uses:
        return False
    if _ABOUT_LAYOUT.search(f"{job.session.goal.text}\n{job.cell.task}"):
        return reading.tree == job.start
    return same_code(job.start, reading.tree)


def _is_as_good_as_said(job: "Job", reading: Reading) -> bool:
    """A small model may only chat, or copy the very bug that a check shows. It is told so once."""
    for attempt in job.attempts:
        refusal = attempt.outcome.refusal
        if refusal and refusal.kind in _IDLE:
            return not job.start.lacking(job.own_files)
    if reading.refusal and reading.refusal.kind == "no_edit":
        return False
    failed = job.criteria.acceptance.failed_before
    return job.criteria.final or not any(check.id in failed for check in job.criteria.checks)
