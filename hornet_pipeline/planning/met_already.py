"""`skip_if_passing`: finding that a goal is met before the planner is paid to plan it."""

from dataclasses import replace

from hornet_pipeline.checks.testing.gates import EXPECTED_FAILURE
from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.manifest.goal import Cell
from hornet_pipeline.planning import scoping
from hornet_pipeline.planning.freezing import Trial, inherited_checks
from hornet_pipeline.planning.intent.propose import propose
from hornet_pipeline.planning.planner import files_of, make_plan


def is_tried_before_planning(session: Session) -> bool:
    """A goal of one file is planned with no request, so freezing its checks is soon enough."""
    files = session.goal.files
    is_one_file = len(files) == 1 and session.snapshot.entry(files[0]) is not None
    return session.goal.may_be_skipped and not is_one_file


def plan_unless_met(session: Session, subject: str) -> Plan:
    """`subject` is a fingerprint of what a plan depends on. One that was paid for outlives this trial."""
    plan = _plan_without_model(session)
    own = [replace(check, lookup=plan.files) for check in session.goal.all_checks]
    findings = Trial(session).run([*own, *inherited_checks(session)]).values()
    if all(each.passed and EXPECTED_FAILURE not in each.excused.values() for each in findings):
        return plan
    name = layout.made_plan(session.goal.topic, subject)
    made = session.records.find(name, Plan)
    if made is None:
        made = make_plan(session)
        session.records.add(name, made)
    return made


def _plan_without_model(session: Session) -> Plan:
    goal = session.goal
    intent = propose(session, may_ask=False)
    session.checker.protect_under(intent)
    if files := files_of([goal, *goal.cells]):
        plan = Plan(files, (), "the manifest")
    else:
        meant = scoping.meant(goal.full_text, session.snapshot, session.checker.protection, intent.leave)
        named = tuple(filter(session.checker.can_write, meant.files))
        plan = Plan(named or ("**",), (), "the goal's words", can_widen=not meant.is_exact)
    plan = replace(plan, barred=intent.leave, intent=intent)
    if goal.cells:
        return plan
    return replace(plan, cells=(Cell("goal", goal.text, plan.files),))
