"""Scope and cells. The model is asked only for what the goal's words do not settle."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import msgspec

from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.relevance import Focus, ranked
from hornet_pipeline.errors import Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.examples import check_call
from hornet_pipeline.manifest.goal import RESULT_TYPES, Cell, Result
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.planning import scoping
from hornet_pipeline.rendering import render, shipped
from hornet_pipeline.source.kinds import is_secret
from hornet_pipeline.source.scope import Scope, is_glob, is_plain, is_protected

OUTLINE_FILES, OUTLINE_CHARS = 30, 3000
SCOPE_TRIES = 2


class _Step(msgspec.Struct):
    task: str
    files: list[str]
    reads: list[str] = []
    result: Result = Result()
    limits: dict[str, int] = {}


class _Proposal(msgspec.Struct):
    cells: list[_Step]


def make_plan(session: Session) -> Plan:
    goal = session.goal
    declared = tuple(dict.fromkeys(path for cell in goal.cells for path in cell.files))
    files, origin = goal.files, "the manifest"
    if files:
        # A cell's literal path opens a protected file, as the goal's would.
        files += tuple(path for path in declared if not is_glob(path) and path not in files)
    elif goal.cells and all(cell.files for cell in goal.cells):
        files = declared
    else:
        meant = scoping.meant("\n\n".join([goal.text, *(cell.task for cell in goal.cells)]), session.snapshot)
        files = tuple(dict.fromkeys((*declared, *meant.files, *_opened(session, meant.protected))))
        origin = "the goal's words"
    steps: list[_Step] = []
    if not files and len(set(goal.wording)) == 1 and len(goal.cells) == 1:  # as `work` writes it: no planner
        files, origin = ("**",), "the whole project"
    elif not files:
        steps = _find_scope(session)
        files, origin = tuple(dict.fromkeys(path for step in steps for path in step.files)), "the planner"
    elif not goal.cells and _is_worth_splitting(session, files):
        steps = _within(session, _propose(session, files, 1), Scope(files, session.snapshot))
    return Plan(files, () if goal.cells else _cells(session, steps, files), origin)


def _is_worth_splitting(session: Session, files: tuple[str, ...]) -> bool:
    scope = Scope(files, session.snapshot)
    named = scope.named(session.snapshot)
    if session.limits.max_cells == 1 or len(named) < 2:
        return False
    # Under a wide glob, a goal that names one file is a goal of one file.
    is_wide = not set(named) <= set(files)
    return (
        not is_wide
        or len(list(filter(scope.permits, scoping.meant(session.goal.text, session.snapshot).files))) != 1
    )


def _opened(session: Session, protected: Sequence[str]) -> list[str]:
    def allowed(path: str) -> bool:
        text = (
            f"The goal seems to need a change to {path}, which is protected because it judges the work. "
            "Answer allow to let the model change it, or deny."
        )
        return session.run.questions.ask(f"open:{session.topic}:{path}", text, ("allow", "deny")) == "allow"

    return list(filter(allowed, protected))


def _find_scope(session: Session) -> list[_Step]:
    tree = session.snapshot
    for number in range(1, SCOPE_TRIES + 1):
        steps = _propose(session, (), number)
        paths = [path for step in steps for path in step.files if is_plain(path) and not is_secret(path, b"")]
        free = [path for path in paths if not is_protected(path, tree) and tree.can_hold(path)]
        protected = [path for path in dict.fromkeys(paths) if is_protected(path, tree) and tree.entry(path)]
        if free and protected:
            session.note(f"The planner also named {', '.join(protected)}: protected, so left out.")
        if steps := _within(session, steps, Scope(tuple(free or _opened(session, protected)), tree)):
            return steps
    raise Failed(
        "Neither the goal's words nor the planner say which files to change. List them under `files:`."
    )


def _within(session: Session, steps: list[_Step], scope: Scope) -> list[_Step]:
    for step in steps:
        step.files = [
            path
            for path in dict.fromkeys(step.files)
            if scope.permits(path) and session.snapshot.can_hold(path)
        ]
    return [step for index, step in enumerate(steps) if step.files and step not in steps[:index]]


def _cells(session: Session, steps: list[_Step], files: tuple[str, ...]) -> tuple[Cell, ...]:
    if not 1 < len(steps) <= session.limits.max_cells or not all(step.task.strip() for step in steps):
        return (Cell("goal", session.goal.text, files),)
    cells: list[Cell] = []
    for number, step in enumerate(steps, 1):
        before = [path for cell in cells for path in cell.files]
        reads = [
            path for path in (*filter(session.snapshot.entry, step.reads), *before) if path not in step.files
        ]
        stem = re.sub(r"[^a-z0-9]+", "-", step.files[0].rpartition("/")[2].partition(".")[0].lower())[:30]
        # A plan may lower a cell's limits, and never raise them.
        turns, tools = (
            step.limits[unit] if 0 < step.limits.get(unit, 0) < most else None
            for unit, most in (("turns", session.limits.cell_turns), ("tools", session.limits.cell_tools))
        )
        name, task = f"{number}-{stem}".strip("-"), step.task.strip()[:600]
        cells.append(
            Cell(
                name,
                task,
                tuple(step.files),
                tuple(dict.fromkeys(reads)),
                _typed(step.result),
                (),
                turns,
                tools,
            )
        )
    return tuple(cells)


def _typed(result: Result) -> Result:
    try:
        check_call(result.of or "")
    except ValueError:
        return Result()
    return result if result.type in RESULT_TYPES[1:] else Result()


def _propose(session: Session, files: tuple[str, ...], number: int) -> list[_Step]:
    turn = Turn(
        "planner",
        number,
        "split the goal" if files else "find the files",
        session.settings.model_for("planner"),
        0.2 * number,
    )
    name = layout.role_exchanges("planner", session.topic).at(number)
    text = ask(session, name, turn, partial(_prompt, session, files)).reply.text
    try:
        steps = msgspec.json.decode(
            text[text.find("{") : text.rfind("}") + 1].encode(errors="replace"), type=_Proposal
        ).cells
    except (msgspec.MsgspecError, RecursionError):
        session.note("The planner's reply is not a usable plan.")
        return []
    for step in steps:
        step.files = [path.strip().replace("\\", "/").removeprefix("./") for path in step.files]
    return steps


def _prompt(session: Session, files: tuple[str, ...], limit: int) -> Prompt:
    tree, focus = session.snapshot, Focus.on(session.goal.text)
    paths = Scope(files, tree).named(tree) if files else [p for p in tree.paths if not is_protected(p, tree)]
    scores = dict(ranked(tree, paths, focus, frozenset()))
    order = sorted(paths, key=lambda p: (-scores.get(p, 0), not is_code(p)))
    outline = []
    for path in order[:OUTLINE_FILES]:
        names = {part.name for part in language_of(path).parts(tree.text(path) or "")} - {"", "import"}
        listed = sorted(names, key=lambda name: (-focus.terms.get(name, 0), name.startswith("_"), name))[:8]
        outline.append({"path": path, "names": listed, "new": not tree.entry(path)})
    schema: dict[str, Any] = json.loads((shipped("templates") / "prompts" / "plan.schema.json").read_bytes())
    if files and set(paths) == set(files):
        schema["properties"]["cells"]["items"]["properties"]["files"]["items"]["enum"] = list(files)
    system = render(
        "prompts/planner_system.j2", most=min(session.limits.max_cells, len(paths) if files else 8)
    )
    while True:
        user = render("prompts/planner.j2", goal=session.goal.text, outline=outline, fixed=bool(files))
        prompt = Prompt(system_and_user(system, user), schema)
        if len(outline) < 2 or prompt.size <= min(limit, OUTLINE_CHARS + len(session.goal.text)):
            return prompt
        outline.pop()
