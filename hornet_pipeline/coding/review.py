"""The reviewer: a model that reads the goal and the diff, and nothing else. All that it can do is object."""

import re
from functools import partial

from hornet_pipeline.checks.environment.locks import with_old_locks
from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.attempts import Attempt, Exchange
from hornet_pipeline.coding.budget import roles_lack_turn
from hornet_pipeline.coding.job import Job
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import Concern, ConcernKind
from hornet_pipeline.evidence import layout
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.tree import Tree

_APPROVES = re.compile(
    r"\W*(ok(ay)?|lgtm|approved?|looks (good|fine|right|correct)|no(ne| problems?)\b)", re.I
)
_PROBLEM = re.compile(r"^\W*problems?\W*:[\s*]*(.+)", re.I | re.M)
_MOST_CHARS = 1200


def raises_objection(session: Session, job: Job, attempt: Attempt, limits: Limits) -> bool:
    """Has the finished change reviewed. True if that gives the attempt a concern that it did not have."""
    tree = job.tree_of(attempt)
    name = _record(session, tree)
    if not job.records.exists(name):
        if roles_lack_turn(session, limits):
            session.note("No turn is left for the reviewer.")
            return False
        number = len(job.records.names(layout.role_exchanges("reviewer", session.goal.topic).pattern)) + 1
        turn = Turn("reviewer", number, "review", session.settings.model_for("reviewer"), limits=limits)
        ask(session, name, turn, partial(_prompt, session, tree))
    concern = saved_objection(session, tree)
    if concern is None or concern in attempt.concerns:
        return False
    session.note(concern.text)
    job.add_concern(tree.id, concern)
    return True


def saved_objection(session: Session, tree: Tree) -> Concern | None:
    if not session.records.names(layout.role_exchanges("reviewer", session.goal.topic).pattern):
        return None
    exchange = session.records.find(_record(session, tree), Exchange)
    text = exchange.reply.text.strip() if exchange else ""
    problems = [
        problem for problem in _PROBLEM.findall(text) if not _APPROVES.fullmatch(problem.rstrip(". "))
    ]
    if not problems:
        return None
    return Concern(ConcernKind.REVIEW, f"The reviewer objects: {' '.join(problems)[:_MOST_CHARS]}")


def _record(session: Session, tree: Tree) -> str:
    return layout.review(session.goal.topic, change_id(session, tree, session.goal.wording))


def change_id(session: Session, tree: Tree, judged_by: object) -> str:
    """It goes by the changed lines, so a change that is carried to newer source keeps what was said of it."""
    lines = [line for line in _diff(session, tree).split("\n") if line.startswith(("+", "-"))]
    return fingerprint(judged_by, lines)[:16]


def _diff(session: Session, tree: Tree) -> str:
    written = with_old_locks(session.snapshot, tree)
    return tree.store.patch(session.snapshot.id, written.id).decode(errors="replace")


def _prompt(session: Session, tree: Tree, room: int) -> Prompt:
    """Where the diff is too long, its largest files are cut first."""
    files = re.split(r"^diff --git .*\n(?:(?!--- ).*\n){0,3}", _diff(session, tree), flags=re.M)[1:]
    share = room
    while True:
        parts = [clipped(text, share) for text in files]
        user = render("prompts/reviewer.j2", goal=session.goal.full_text, parts=parts, is_cut=parts != files)
        prompt = Prompt(system_and_user(render("prompts/reviewer_system.j2"), user))
        if prompt.size <= room:
            return prompt
        if share > 200:
            share = share * 2 // 3
        elif len(files) > 1:
            files = files[: len(files) // 2]
        else:
            return prompt
