"""What a job must ask the user before it can go on: the model's questions, and checks that may be wrong."""

import re
from collections import Counter
from collections.abc import Sequence

from hornet_pipeline.checks.acceptance import Acceptance
from hornet_pipeline.checks.amendments import dispute_key
from hornet_pipeline.checks.examples import example_of
from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.checks.permissions import answers_by_path, ask_to_open
from hornet_pipeline.coding import notes
from hornet_pipeline.coding.attempts import QUESTION_TOOLS, Attempt, AttemptTree
from hornet_pipeline.coding.job import Job
from hornet_pipeline.edits.recorded import ToolUse
from hornet_pipeline.edits.reply_paths import tidy
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.evidence.user_input import Question, Questions, waiting_for
from hornet_pipeline.manifest.goal import Check, words
from hornet_pipeline.source.tree import Tree

_ASKS_TO_EDIT = re.compile(
    r"\b(may|can|could|allow|permi|need to)\w*\b.*\b(edit|chang|modif|updat|touch)", re.I
)


def ask_the_models_questions(run: Run, job: Job) -> None:
    """Stops the run until each has an answer, except those that only ask for a file."""
    for use in _questions_in(job):
        answered = answers_by_path(run)
        named = _named_files(use, job.start)
        unasked = [path for path in named if path not in answered and job.assignment.needs_permission(path)]
        if unasked:
            ask_to_open(run, unasked, request_text(unasked, use.argument))
        elif use.tool == "ASK" and answered.keys().isdisjoint(named):
            run.questions.ask(notes.ASKED + words(use.argument), use.argument)


def file_permissions(run: Run, job: Job) -> dict[str, bool]:
    """Whether the model may change each file that it or the user has raised."""
    permissions = answers_by_path(run)
    for use in _questions_in(job):
        if use.tool == "REQUEST":
            for path in _named_files(use, job.start):
                permissions[path] = job.assignment.may_change(path)
    return permissions


def request_text(paths: Sequence[str], why: str) -> str:
    verb = "are" if paths[1:] else "is"
    return f"The model asks to change {', '.join(paths)}, which {verb} protected or out of scope. It says: {why[:500]}"


def _questions_in(job: Job) -> list[ToolUse]:
    uses = [result.use for attempt in job.attempts for result in attempt.outcome.tool_results]
    return [use for use in uses if use.tool in QUESTION_TOOLS]


def _named_files(use: ToolUse, tree: Tree) -> list[str]:
    """Those that the question asks leave to change."""
    if use.tool == "REQUEST":  # a colon and a reason may follow the path
        name, colon, _ = use.argument.partition(":")
        return [tidy(name if colon else next(iter(name.split()), ""))]
    if not _ASKS_TO_EDIT.search(use.argument):
        return []
    return [word for word in dict.fromkeys(re.findall(r"[\w./-]*\w", use.argument)) if tree.entry(word)]


def ask_about_disputed_checks(questions: Questions, tree: AttemptTree, acceptance: Acceptance) -> None:
    """Stops the run if a candidate passes all but checks in doubt, and nothing suggests that it is at fault."""
    near_misses: list[Attempt] = []
    branches_agreeing: Counter[str] = Counter()
    for branch in tree.branches():
        found = [attempt for attempt in branch if attempt.fails_only(acceptance.doubtful)]
        near_misses += found
        branches_agreeing.update({dispute_key(finding) for attempt in found for finding in attempt.failures})
    # An agent has one branch. It gives its second opinion by failing in the same way again, or by giving up.
    turns = tree.agent_turns()
    misses = [turn for turn in turns if turn.fails_only(acceptance.doubtful)]
    insisting = misses if turns and turns[-1].outcome.kind == "gave_up" else misses[1:]
    for turn in insisting:
        branches_agreeing.update(dispute_key(finding) for finding in turn.failures)
    if not near_misses:
        return
    checks = {check.id: check for check in acceptance.checks}
    asked = {question.key for question in questions.all()}

    def is_disputed(finding: Finding) -> bool:
        check, key = checks[finding.id], dispute_key(finding)
        if check.author == "user" or key in asked:
            return True
        has_other_value = bool(finding.observed) or check.kind != "example"
        return has_other_value and branches_agreeing[key] >= 2

    for attempt in near_misses:
        if all(is_disputed(finding) for finding in attempt.failures):
            raise waiting_for(
                [_question(questions, checks[finding.id], finding) for finding in attempt.failures]
            )


def _question(questions: Questions, check: Check, finding: Finding) -> Question:
    if check.author == "user":
        text = (
            f"Your goal says `{check.target}`, which already held before any change, so it may describe the bug. "
            f"A candidate passes everything else, but {finding.detail}. "
            "Answer keep if it must hold, or drop if it described the bug."
        )
        return questions.save(dispute_key(finding), text, ("keep", "drop"))
    text = f"The model wrote the check `{check.label}`. Independent candidates pass everything else, but "
    if finding.observed:
        text += f"agree that `{example_of(check).call} {finding.observed}`. "
        text += (
            "Answer keep if the check is right, change if the candidates are, or drop to remove the check."
        )
        return questions.save(dispute_key(finding), text, ("keep", "change", "drop"))
    text += f"fail it:\n{finding.detail}\nAnswer keep if the check is right, or drop to remove it."
    return questions.save(dispute_key(finding), text, ("keep", "drop"))
