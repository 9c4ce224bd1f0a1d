"""Scope and cells. The model is asked only for what the goal's words do not settle."""

import re
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.concerns.missing import deliverables_of
from hornet_pipeline.checks.permissions import ask_to_open
from hornet_pipeline.checks.testing.gates import EXPECTED_FAILURE
from hornet_pipeline.coding.session import Session
from hornet_pipeline.coding.suspects import failing_tests, suspects
from hornet_pipeline.errors import Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Deliverable, Plan
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.manifest.examples import check_call
from hornet_pipeline.manifest.goal import RESULT_TYPES, Cell, Goal, Result
from hornet_pipeline.planning import scoping
from hornet_pipeline.planning.freezing import Trial, inherited_checks
from hornet_pipeline.planning.intent.propose import propose
from hornet_pipeline.planning.proposals import Planner, Step
from hornet_pipeline.source.kinds import is_test
from hornet_pipeline.source.scope import Scope, is_glob

SCOPE_TRIES = 2
_SUSPECTS_IN_SCOPE = 3


def make_plan(session: Session) -> Plan:
    goal = session.goal
    intent = propose(session)
    session.checker.protect_under(intent)
    if goal.upgrade:
        from hornet_pipeline.planning.upgrades import plan_upgrade

        return plan_upgrade(session, intent)
    meant = scoping.meant(goal.full_text, session.snapshot, session.checker.protection, intent.leave)
    plan = replace(_stated_files(session, meant), reads=meant.cited, barred=intent.leave, intent=intent)
    files, steps, dropped = plan.files, list[Step](), list[str]()
    is_one_cell = len(set(goal.wording)) == 1 and len(goal.cells) == 1  # as `work` writes it
    if goal.is_feedback and (files or _parent_files(session)):
        pass  # one cell, on what the parent changed
    elif not files and not goal.cells and (suspected := _suspected_files(session, plan.barred)):
        plan = replace(plan, files=suspected, origin="what the failing tests run")
    elif not files and (is_one_cell or _leaves_it_to_the_agent(session, files, meant)):
        plan = replace(plan, files=("**",), origin="the whole project")
    elif not files:
        steps, dropped = _find_scope(session, plan.barred)
        plan = replace(plan, files=files_of(steps), origin="the planner")
    elif _leaves_it_to_the_agent(session, files, meant):
        # Examples are looked up in these files, so they must take in the code, wherever that turns out to be.
        has_examples = any(check.kind == "example" for check in goal.all_checks)
        if plan.can_widen and has_examples and not any(map(is_code, files)):
            plan = replace(plan, files=(*files, "**"))
    elif not goal.cells and _is_worth_splitting(session, files, meant):
        steps = Planner(session, files, plan.can_widen).propose()
        named = files_of(steps)
        if plan.can_widen:
            plan = replace(plan, files=tuple(dict.fromkeys((*files, *_free(session, named, plan.barred)))))
        scope = _scope(session, plan.files)
        steps = _within(session, steps, scope)
        dropped = [path for path in named if scope.could_open(path) and not scope.permits(path)]
    plan = _with_parent_files(session, plan)
    if not goal.cells:
        plan = replace(plan, cells=_cells(session, steps, plan.files))
    return replace(plan, deliverables=_deliverables(session, plan, steps, dropped))


def _suspected_files(session: Session, barred: tuple[str, ...]) -> tuple[str, ...]:
    """Where tests that exist and fail define the goal, the planner is not needed."""
    own = [check for check in session.goal.all_checks if not check.of_project]
    failing = failing_tests(session.checker, own)
    places = suspects(session.checker, session.snapshot, failing) if failing else ()
    free = _free(session, list(dict.fromkeys(place.path for place in places)), barred)
    places = tuple(place for place in places if place.path in free)
    # Without a line that a test ran or crashed in, the code may have yet to be written.
    return tuple(dict.fromkeys(place.path for place in places[:_SUSPECTS_IN_SCOPE] if place.lines))[:2]


def _leaves_it_to_the_agent(session: Session, files: tuple[str, ...], meant: scoping.Meant) -> bool:
    """An agent finds its own way, so a model that can be one is not asked for a plan."""
    strategy = session.settings.strategy
    if strategy != "auto" or session.settings.models.planner:
        return strategy == "agent"
    needs_a_plan = not files or (not session.goal.cells and _is_worth_splitting(session, files, meant))
    return needs_a_plan and session.is_capable()


def _deliverables(
    session: Session, plan: Plan, steps: list[Step], dropped: list[str]
) -> tuple[Deliverable, ...]:
    """The intent's, and the planner's files that nothing else would notice the lack of."""
    tree = session.snapshot
    suite = session.checker.tests.baseline.suite
    found = deliverables_of(plan.intent, tree, plan.files, suite.command if suite else None)
    if "deliver" in session.goal.stated_intent:
        return tuple(found)
    new = [path for path in files_of(steps) if not tree.entry(path) and not is_glob(path)]
    # Small planners list the tests that must pass among the files to change.
    wanted = [path for path in dropped if not (is_test(path) and tree.entry(path))]
    for path in dict.fromkeys((*new, *wanted)):
        if Deliverable("file", path) not in found:
            found.append(Deliverable("file", path, is_planned=True))
    return tuple(found)


def _scope(session: Session, files: tuple[str, ...]) -> Scope:
    return Scope(files, session.snapshot, protection=session.checker.protection)


def _free(session: Session, paths: Sequence[str], barred: tuple[str, ...]) -> list[str]:
    """Those of the planner's files that can join the scope without a question."""
    scope = replace(_scope(session, ()), barred=barred)
    return [
        path
        for path in paths
        if scope.could_open(path) and not scope.is_protected(path) and session.checker.can_write(path)
    ]


def _stated_files(session: Session, meant: scoping.Meant) -> Plan:
    """The files that are known without the planner, if any."""
    goal = session.goal
    declared = files_of(goal.cells)
    if goal.files:
        # A cell's literal path opens a protected file, as the goal's would.
        literal = [path for path in declared if not is_glob(path) and path not in goal.files]
        return Plan((*goal.files, *literal), (), "the manifest")
    if goal.cells and all(cell.files for cell in goal.cells):
        return Plan(declared, (), "the manifest")
    writable = [path for path in meant.files if session.checker.can_write(path)]
    files = tuple(dict.fromkeys((*declared, *writable, *_opened(session, meant.protected))))
    return Plan(files, (), "the goal's words", can_widen=not meant.is_exact)


def files_of(owners: Sequence[Goal | Cell | Step]) -> tuple[str, ...]:
    """In order, and each once."""
    paths: list[str] = []
    for owner in owners:
        paths += owner.files
    return tuple(dict.fromkeys(paths))


def _is_worth_splitting(session: Session, files: tuple[str, ...], meant: scoping.Meant) -> bool:
    scope = _scope(session, files)
    named = scope.named(session.snapshot)
    if session.limits.max_cells == 1 or len(named) < 2:
        return False
    if set(named) <= set(files):
        return True
    # Under a wide glob, a goal that names one file is a goal of one file.
    return len(list(filter(scope.permits, meant.files))) != 1


def _opened(session: Session, protected: Sequence[str]) -> list[str]:
    opened = []
    for path in protected:
        why = f"The goal seems to need a change to {path}, {session.checker.protection.why(path)}."
        if path in _parent_files(session) or ask_to_open(session.run, [path], why):
            opened.append(path)
    return opened


def _find_scope(session: Session, barred: tuple[str, ...]) -> tuple[list[Step], list[str]]:
    """The planner's steps, and the protected files that were taken out of them."""
    scope = _scope(session, ())
    planner = Planner(session)
    for _ in range(SCOPE_TRIES):
        steps = planner.propose()
        named = files_of(steps)
        free = _free(session, named, barred)
        protected = [path for path in named if scope.could_open(path) and scope.is_protected(path)]
        if free and protected:
            session.note(
                f"The planner also named {', '.join(protected)}: protected, so an edit there is a question."
            )
        allowed = free or _opened(session, [path for path in protected if session.snapshot.entry(path)])
        steps = _within(session, steps, _scope(session, tuple(allowed)))
        if steps:
            return steps, [path for path in protected if path not in allowed]
    raise Failed(
        "Neither the goal's words nor the planner say which files to change. List them under `files:`."
    )


def _within(session: Session, steps: list[Step], scope: Scope) -> list[Step]:
    """The steps cut down to the scope, without those that are then empty or repeated."""
    kept = []
    for step in steps:
        paths = dict.fromkeys(step.files)
        step.files = [path for path in paths if scope.permits(path) and session.snapshot.can_hold(path)]
        if step.files and step not in kept:
            kept.append(step)
    return kept


def _cells(session: Session, steps: list[Step], files: tuple[str, ...]) -> tuple[Cell, ...]:
    if not 1 < len(steps) <= session.limits.max_cells or not all(step.task.strip() for step in steps):
        return (Cell("goal", session.goal.text, files),)
    cells: list[Cell] = []
    for number, step in enumerate(steps, 1):
        cells.append(_cell(session, step, number, files_of(cells)))
    return tuple(cells)


def _cell(session: Session, step: Step, number: int, earlier_files: Sequence[str]) -> Cell:
    existing = filter(session.snapshot.entry, step.reads)
    reads = [path for path in (*existing, *earlier_files) if path not in step.files]
    stem = step.files[0].rpartition("/")[2].partition(".")[0]
    slug = re.sub(r"[^a-z0-9]+", "-", stem.lower())[:30]
    return Cell(
        f"{number}-{slug}".strip("-"),
        step.task.strip()[:600],
        tuple(step.files),
        tuple(dict.fromkeys(reads)),
        _typed(step.result),
        (),
        _lowered(step, "turns", session.limits.cell_turns),
        _lowered(step, "tools", session.limits.cell_tools),
    )


def _lowered(step: Step, unit: str, most: int) -> int | None:
    """A plan may lower a cell's limits, and never raise them."""
    limit = step.limits.get(unit, 0)
    return limit if 0 < limit < most else None


def _typed(result: Result) -> Result:
    try:
        check_call(result.of or "")
    except ValueError:
        return Result()
    return result if result.type in RESULT_TYPES[1:] else Result()


def _parent_files(session: Session) -> list[str]:
    """Those that the revised goals changed, and that are still there."""
    paths: list[str] = []
    for revised in reversed(session.run.checkpoint.revises):
        paths += filter(session.snapshot.entry, revised.open_files)
    return list(dict.fromkeys(paths))


def plan_inputs(session: Session) -> dict[str, object]:
    """What a plan depends on besides the goal's words and files."""
    goal, revises = session.goal, session.run.checkpoint.revises
    if goal.upgrade:
        found_on = session.snapshot.id, session.records.digest(layout.BASELINE), goal.retire
        return {"the upgrade": (goal.upgrade, found_on)}
    if goal.files or not revises:
        return {}
    return {"the parent's files": (_parent_files(session), session.goal.is_feedback)}


def _with_parent_files(session: Session, plan: Plan) -> Plan:
    """They join any scope that is a guess. What the parent had to leave alone, its feedback must too."""
    if not plan.can_widen:
        return plan
    if plan.files and all(map(is_test, plan.files)) and not session.goal.is_feedback:
        return plan  # it stays a goal to add tests, whose scope widens if the code must change too
    barred = list(plan.barred)
    if session.goal.is_feedback:
        for revised in session.run.checkpoint.revises:
            barred += [path for path in revised.barred if path not in (*plan.files, *_parent_files(session))]
    joining = [path for path in _parent_files(session) if path not in (*plan.files, *barred)]
    origin = plan.origin
    if joining:
        origin = f"the parent and {origin}" if plan.files else "the parent"
    return replace(plan, files=(*joining, *plan.files), origin=origin, barred=tuple(dict.fromkeys(barred)))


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
