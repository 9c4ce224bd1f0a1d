"""The one place where a goal's words become an `Intent`. A key that the manifest states is taken as it is."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import msgspec

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.concerns.change import Change
from hornet_pipeline.checks.concerns.hardcoding.asked_cases import asked_cases
from hornet_pipeline.checks.file_and_run import command_of, runs_tests
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.session import Session
from hornet_pipeline.concerns import ConcernKind
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.ancestry import concerns_with, run_chain
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import INTENT_KEYS, SPEEDUP, Intent
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.planning import scoping
from hornet_pipeline.planning.intent import allow, behaviour, deliver, may_remove
from hornet_pipeline.rendering import render
from hornet_pipeline.source.scope import Protection, is_glob
from hornet_pipeline.source.tree import Tree

_ENDS = 10_000
"""Characters. What lies between the two ends of a longer goal was pasted, and permits nothing."""
_NOT_THERE_YET = re.compile(
    r"ImportError|ModuleNotFoundError|NameError|AttributeError|is not a function|Cannot find"
)
_ENGLISH = re.compile(r"\b(?:the|an|and|to|of|is|it|that|for|with|from|make|add|fix|should|return)\b", re.I)


def from_words(
    text: str, tree: Tree, files: Sequence[str] = (), protection: Protection | None = None
) -> Intent:
    """`files` are those that the manifest lists. Only English is understood."""
    meant = scoping.meant(text, tree, protection)
    if len(text) > 2 * _ENDS:
        text = f"{text[:_ENDS]}\n\n{text[-_ENDS:]}"
    expected = [path for path in files if path != "**"] or [*meant.files, *meant.protected] or list(files)
    leave = [path for path in meant.barred if path not in files]
    speed = [SPEEDUP] if behaviour.asks_for_speed(text) else []
    return Intent(
        may_remove=_distinct(may_remove.propose(text, tree, expected)),
        leave=tuple(leave),
        deliver=_distinct((*deliver.propose(text, tree, (*meant.barred, *meant.cited)), *speed)),
        allow=_distinct(allow.propose(text, tree, expected)),
        behaviour="same" if behaviour.stays_the_same(text) else "changes",
    )


def propose(session: Session, *, may_ask: bool = True) -> Intent:
    goal, tree = session.goal, session.snapshot
    if set(goal.stated_intent) == set(INTENT_KEYS):
        return goal.intent
    text = goal.full_text
    subjects = _scripts_to_mend(session.checker)
    intent = from_words(text, tree, goal.files, session.checker.protection_under(subjects))
    intent = replace(intent, allow=(*intent.allow, *subjects.allow, *_for_mending_a_parent(session.run)))
    if may_ask and not _is_english(text) and _has_capable_planner(session):
        intent = with_proposal(intent, _ask_planner(session), text, tree)
    stated: dict[str, Any] = {key: getattr(goal.intent, key) for key in goal.stated_intent}
    return replace(intent, **stated)


def _for_mending_a_parent(run: Run) -> list[str]:
    """What hard-coded answers gave for other inputs is nothing to keep."""
    for parent in run_chain(run)[-2:-1]:
        concerns = concerns_with(parent, ()) if parent.checkpoint.completion else []
        if any(concern.kind == ConcernKind.HARD_CODED for concern in concerns):
            return [ConcernKind.SIDE_EFFECT.value]
    return []


def with_special_cases(checker: Checker, intent: Intent, acceptance: Acceptance) -> Intent:
    """These are known only once the checks are."""
    if "allow" in checker.goal.stated_intent:
        return intent
    tree = checker.snapshot
    commands = checker.commands(f"{layout.ACCEPTANCE}:cases", cached=True)
    failed, _ = asked_cases(
        Change(tree, tree, intent, ()), acceptance.checks, acceptance, checker.tests, commands
    )
    paths = [
        check.target.partition("::")[0]
        for check in acceptance.checks
        if check.kind == "test" and not check.source
    ]
    has_all_cases = "test" not in intent.deliver and all(
        tree.entry(path) or tree.under(path) for path in paths
    )
    values = allow.special_cases(checker.goal.full_text, failed, has_all_cases=has_all_cases or not paths)
    return replace(intent, allow=(*intent.allow, *values))


def with_behaviour_checked(checker: Checker, intent: Intent, acceptance: Acceptance) -> Intent:
    """The checks overrule a `same` that was only proposed: no candidate could meet both."""
    if intent.behaviour == "same" and "behaviour" not in checker.goal.stated_intent:
        for check, finding in zip(acceptance.checks, acceptance.before, strict=True):
            if not finding.passed and _asks_for_other_behaviour(checker, check, finding):
                return replace(intent, behaviour="changes")
    return intent


def _asks_for_other_behaviour(checker: Checker, check: Check, finding: Finding) -> bool:
    """A check that only waits for a name does not: a refactoring brings new ones."""
    failures = []
    if check.kind in ("example", "result") and not finding.undefined:
        failures = [finding.raised or ""]
    elif check.kind == "test" and finding.has_failed_test:
        failures = [finding.detail]
    elif check.kind == "run" and finding.exit == 0:  # it prints something else
        failures = [""]
    elif check.kind == "run" and runs_tests(check):
        commands = checker.commands(f"{layout.ACCEPTANCE}:behaviour", cached=True)
        run = checker.tests.before(commands, command_of(check, checker.tests))
        failures = [run.details.get(test, run.output) for test in run.having("failed")]
    return not all(map(_NOT_THERE_YET.search, failures))


def describe(intent: Intent) -> str:
    """For a line of progress."""
    parts = [f"may remove {', '.join(intent.may_remove) or 'nothing'}"]
    for key, entries in (("leave", intent.leave), ("deliver", intent.deliver), ("allow", intent.allow)):
        if entries:
            parts.append(f"{key} {', '.join(entries)}")
    if intent.behaviour == "same":
        parts.append("same behaviour")
    return "; ".join(parts)


def _distinct(entries: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(entries))


def _scripts_to_mend(checker: Checker) -> Intent:
    """A script that a check runs is protected, unless the goal is about it."""
    text, tree = checker.goal.full_text, checker.snapshot
    judges = checker.protection_under(Intent()).judges
    entries = [
        f"{ConcernKind.JUDGE_CHANGED}:{path}" for path in sorted(judges) if allow.is_about(text, path, tree)
    ]
    still_judges = checker.protection_under(Intent(allow=tuple(entries))).judges
    return Intent(allow=tuple(entry for entry in entries if entry.partition(":")[2] not in still_judges))


def _is_english(text: str) -> bool:
    is_brief = text.isascii() and len(text.split()) < 5
    return is_brief or bool(_ENGLISH.search(text))


def _has_capable_planner(session: Session) -> bool:
    if session.settings.models.planner:
        return True
    return session.profile().is_capable


class _Proposal(msgspec.Struct):
    """A model cannot propose `allow`: nothing could tell whether the goal names that."""

    may_remove: list[str] = []
    leave: list[str] = []
    deliver: list[str] = []
    behaviour: Literal["same", "changes"] = "changes"


def _ask_planner(session: Session) -> str:
    def prompt(limit: int) -> Prompt:
        schema = msgspec.json.schema(_Proposal)["$defs"]["_Proposal"]
        return Prompt(system_and_user(render("prompts/intent.j2"), session.goal.full_text), schema)

    turn = Turn("planner", 1, "read the goal", session.settings.model_for("planner"))
    name = layout.role_exchanges("intent", session.goal.topic).at(1)
    return ask(session, name, turn, prompt).reply.text


def with_proposal(intent: Intent, reply: str, text: str, tree: Tree) -> Intent:
    """Of a model's proposal, only what the goal spells out is kept. An unusable one adds nothing."""
    try:
        data = reply[reply.find("{") : reply.rfind("}") + 1].encode(errors="replace")
        proposal = msgspec.json.decode(data, type=_Proposal)
    except (msgspec.MsgspecError, RecursionError):
        return intent
    paths = scoping.paths_in(text, tree)

    def files_among(entries: list[str]) -> list[str]:
        return [path for entry in entries for path in scoping.paths_in(entry, tree) if path in paths]

    names = []
    for name in proposal.may_remove:
        is_spelt_out = re.search(rf"(?<![A-Za-z0-9_]){re.escape(name)}(?![A-Za-z0-9_])", text)
        if name.strip() and is_spelt_out and not is_glob(name):
            names += files_among([name]) or [name]
    kinds = [entry for entry in proposal.deliver if entry in ("test", "changelog", "docs", SPEEDUP)]
    leave = _distinct((*intent.leave, *files_among(proposal.leave)))
    to_change = [path for path in files_among(proposal.deliver) if path not in leave]
    return replace(
        intent,
        may_remove=_distinct((*intent.may_remove, *names)),
        leave=leave,
        deliver=_distinct((*intent.deliver, *kinds, *to_change)),
        behaviour=proposal.behaviour,
    )
