"""The request for checks. A small model gets little code and one form to follow; a capable one, room and tools."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from hornet_pipeline.checks.acceptance import Discarded
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.asking import Prompt
from hornet_pipeline.coding.guidance import guidance_for_roles
from hornet_pipeline.coding.session import Session
from hornet_pipeline.context.excerpt import Block
from hornet_pipeline.context.selection import ContextRequest, gather
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.planning import reproduction
from hornet_pipeline.planning.reproduction import BugReport
from hornet_pipeline.planning.searches import Searches, search_tools
from hornet_pipeline.rendering import render

MOST_LINES = 12
"""That a capable model is asked for."""
_CODE_FOR_LINES, _CODE_FOR_A_TEST, _CODE_WHEN_CAPABLE, _EXAMPLE_CHARS = 4000, 9000, 30_000, 1500
_FEW_FILES = 8
_ABOUT_A_COMMAND = re.compile(
    r"\b(make|get|until|so that) (?!(\S+ ){0,3}tests? )(\S+ ){1,5}(pass|succeed)"  # "make mypy pass"
    r"|\blint",
    re.I,
)


@dataclass(frozen=True)
class Feedback:
    """What was wrong with the last reply."""

    discarded: tuple[Discarded, ...] = ()
    test: reproduction.Tried | None = None
    all_passed: bool = False
    was_empty: bool = False


@dataclass(frozen=True)
class Asked:
    report: BugReport | None
    new_test: reproduction.NewTest | None
    """With one, a test file is wanted, and not lines."""
    feedback: Feedback
    searches: Searches
    may_search: bool


def prompt_for(session: Session, asked: Asked, limit: int) -> Prompt:
    report, new_test, feedback = asked.report, asked.new_test, asked.feedback
    is_capable = session.is_capable("verifier")
    tree, goal, tests = session.snapshot, session.goal, session.checker.tests
    files = session.checker.scope.named(tree)
    if len(files) > _FEW_FILES:  # prose matches a goal's words better than code does, and says less
        files = tuple(filter(is_code, files)) or files
    wording = "\n".join(dict.fromkeys([goal.text, *(cell.task for cell in goal.cells)]))
    failing = [test for test in tests.baseline.already_failing if test not in tests.flaky]
    frames = report.frames if report else ()
    is_python = any(language_of(path).runs_examples for path in (*files, *session.plan.files))
    # A small model writes better asserts when it is offered nothing else. A capable one can choose.
    only_asserts = is_python and not _ABOUT_A_COMMAND.search(wording) and not is_capable
    facts = {
        "only_asserts": only_asserts,
        "most_lines": MOST_LINES if is_capable else 3,
        "may_search": asked.may_search,
        "results": asked.searches.fitted(limit // 3),
        "goal": wording,
        "python": is_python,
        "suite": tests.baseline.suite and tests.baseline.suite.command,
        "failing": [test[:150] for test in failing[: min(8, limit // 1000)]],
        "guidance": guidance_for_roles(session, limit // 4),
        "answers": [(asked[:200], answer[:200]) for asked, answer in notes.answers(session)[-2:]],
        "feedback": feedback,
        "place": new_test,
        "error": report and report.error,
        "crash": frames[0] if frames else None,
    }

    def build(code: Sequence[Block], example: Block | None, last_test: Block | None) -> Prompt:
        system = render("prompts/verifier_system.j2", **facts)
        user = render("prompts/verifier.j2", code=code, example=example, last_test=last_test, **facts)
        return Prompt(system_and_user(system, user), tools=search_tools() if asked.may_search else ())

    bare = build((), None, None)
    last_test = None
    if new_test and feedback.test:
        last_test = Block(new_test.path, feedback.test.check.source.rstrip()[: (limit - bare.size) // 3])
    room = limit - build((), None, last_test).size - 200
    most = _CODE_FOR_A_TEST if new_test else _CODE_FOR_LINES
    room = min(room, _CODE_WHEN_CAPABLE if is_capable else most)
    example = None
    if new_test and new_test.example:
        example = reproduction.example_block(tree, new_test.example, min(_EXAMPLE_CHARS, room // 4))
        room -= example.size if example else 0
    code = reproduction.frame_blocks(tree, frames, room)
    room -= sum(block.size for block in code)
    shown = {block.path for block in (*code, example) if block}
    request = ContextRequest(
        tree,
        [path for path in files if path not in shown],
        (*goal.reads, *session.plan.reads),
        session.outside,
        (),
        wording,
        follows_imports=not goal.parent,
    )
    found = gather(request, room)
    others = [block for block in found.read_only + found.editable if block.path not in shown]
    for blocks in (code + others, code):
        prompt = build(blocks, example, last_test)
        if prompt.size <= limit:
            return prompt
    return bare
