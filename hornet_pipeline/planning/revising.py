"""The scope of a revision that lists no files."""

from dataclasses import replace

from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.source.kinds import is_test


def parent_files(session: Session) -> list[str]:
    """Those that the revised goals changed, and that are still there."""
    paths: list[str] = []
    for revised in reversed(session.run.checkpoint.revises):
        paths += filter(session.snapshot.entry, revised.open_files)
    return list(dict.fromkeys(paths))


def plan_inputs(session: Session) -> dict[str, object]:
    """Empty where the parent has no say in the plan."""
    revises = session.run.checkpoint.revises
    if session.goal.files or not revises:
        return {}
    return {"the parent's files": (parent_files(session), session.goal.is_feedback)}


def with_parent_files(session: Session, plan: Plan) -> Plan:
    """They join any scope that is a guess. What the parent had to leave alone, its feedback must too."""
    if not plan.can_widen:
        return plan
    if plan.files and all(map(is_test, plan.files)) and not session.goal.is_feedback:
        return plan  # it stays a goal to add tests, whose scope widens if the code must change too
    barred = list(plan.barred)
    if session.goal.is_feedback:
        for revised in session.run.checkpoint.revises:
            barred += [path for path in revised.barred if path not in (*plan.files, *parent_files(session))]
    joining = [path for path in parent_files(session) if path not in (*plan.files, *barred)]
    origin = plan.origin
    if joining:
        origin = f"the parent and {origin}" if plan.files else "the parent"
    return replace(plan, files=(*joining, *plan.files), origin=origin, barred=tuple(dict.fromkeys(barred)))
