"""What the user has said about a goal besides its manifest, as a request shows it.

That is the goals which it revises, its patch from before a rewording, and hints. A paragraph's text depends
only on its subject and on `room`, so a kept conversation can tell which it holds already. When hints
need the room, whole paragraphs give way.
"""

from hornet_pipeline.coding.assignment import Assignment
from hornet_pipeline.coding.earlier_patch import earlier_patch, is_in_the_code
from hornet_pipeline.coding.hints import goal_wording
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.patches import show_patch
from hornet_pipeline.evidence.layout import JobFolder
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.rendering import render

_LATEST_FEEDBACK = 3
"""Of a long chain, so many revisions are shown besides the goal that it began with."""
_LEAST_DIFF = 200


def guidance(session: Session, assignment: Assignment, job: JobFolder, room: int) -> list[str]:
    """Paragraphs, oldest first, of about `room` characters in all."""
    for_diffs = room // 2
    reworded = _reworded(
        session.run, assignment, job, for_diffs // 2 if session.run.checkpoint.revises else for_diffs
    )
    revised = _revised(session, room // 6, for_diffs - _size(reworded))
    return _with_hints(session, [*revised, *reworded], room)


def guidance_for_roles(session: Session, room: int) -> list[str]:
    """For the planner and the verifier, whose work must not lean on an earlier patch for the same goal."""
    return _with_hints(session, _revised(session, room // 6, room // 2), room)


def _size(paragraphs: list[str]) -> int:
    return sum(map(len, paragraphs))


def _revised(session: Session, for_goals: int, for_diffs: int) -> list[str]:
    """Each revised goal, and its diff. The nearest has the first claim on the room for diffs."""
    chain = session.run.checkpoint.revises
    shown = [*chain[:1], *chain[1:][-_LATEST_FEEDBACK:]]
    paragraphs: list[str] = []
    for revised in reversed(shown):
        most = for_goals // len(shown)
        own = [render("prompts/guidance/revised_goal.j2", revised=revised, most=most)]
        if for_diffs >= _LEAST_DIFF:
            before, after = session.snapshot.at(revised.before), session.snapshot.at(revised.after)
            patch = show_patch(before, after, for_diffs)
            own.append(render("prompts/guidance/revised_diff.j2", revised=revised, patch=patch))
            for_diffs -= len(own[-1])
        paragraphs = own + paragraphs
    return paragraphs


def _reworded(run: Run, assignment: Assignment, job: JobFolder, room: int) -> list[str]:
    earlier = earlier_patch(run, assignment, job)
    if earlier is None or room < _LEAST_DIFF:
        return []
    paragraph = render(
        "prompts/guidance/earlier_patch.j2",
        patch=show_patch(earlier.before, earlier.after, room),
        is_verified=earlier.is_verified,
        is_in_the_code=is_in_the_code(run, assignment.start, earlier),
    )
    return [paragraph]


def _with_hints(session: Session, background: list[str], room: int) -> list[str]:
    hints = _hints(session, room)
    kept = list(background)
    while hints and kept and _size(kept) + _size(hints) > room:
        kept.remove(max(kept, key=len))
    return kept + hints


def _hints(session: Session, room: int) -> list[str]:
    """The newest that fit, and at least one. All stay within reach of READ."""
    wording = goal_wording(session.goal)
    paragraphs: list[str] = []
    for hint in reversed(session.run.hints.taken()):
        is_current = hint.wording == wording
        paragraph = render("prompts/guidance/hint.j2", hint=hint, is_current=is_current, most=room)
        if paragraphs and _size(paragraphs) + len(paragraph) > room:
            return [render("prompts/guidance/older_hints.j2"), *paragraphs]
        paragraphs.insert(0, paragraph)
    return paragraphs
