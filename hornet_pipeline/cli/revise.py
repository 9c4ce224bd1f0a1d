"""revise."""

from dataclasses import replace
from pathlib import Path

import click

from hornet_pipeline.cli.build import finish
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.drafting import Draft, draft_options, judge
from hornet_pipeline.cli.options import building_options, open_root, run_argument, strict_option
from hornet_pipeline.engine import building, revisions
from hornet_pipeline.engine.build_request import BuildRequest, validate_goal
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import Note
from hornet_pipeline.evidence.root import Root, only_run
from hornet_pipeline.manifest.goal import Values
from hornet_pipeline.manifest.load import display, load, load_chain
from hornet_pipeline.manifest.saving import save_manifest
from hornet_pipeline.manifest.settings import Choices


@click.command()
@run_argument
@click.option(
    "--feedback", metavar="TEXT", help="What to change about the result. It needs no files or checks."
)
@click.option("--retire", metavar="ID", multiple=True, help="An inherited check, or a test, that may break.")
@strict_option
@command
@draft_options
@building_options
def revise(
    terminal: Terminal,
    run: str | None,
    feedback: str | None,
    retire: tuple[str, ...],
    draft: Draft,
    choices: Choices,
) -> None:
    """Write a follow-up manifest beside a run's own, and build it."""
    draft = _with_feedback(draft, feedback)
    root = open_root(terminal)
    manifest, values, remembered = _parent(terminal, root, run)
    folder, source = manifest.parent, root.locate(load_chain(manifest, root.path, values)[0].source)
    stem, text = draft.written(
        terminal,
        folder,
        source,
        parent=manifest.name,
        parent_for=dict(values),
        retire=retire,
        feedback=bool(feedback) or None,
    )
    goal = judge(folder, stem, text, root.path)
    request = BuildRequest(root, choices.over(remembered), terminal.report)
    validate_goal(request, goal)
    revisions.check_retire(root, goal)
    path = save_manifest(folder, stem, text, root.path)
    terminal.report(Note(f"The manifest is {display(path)}."))
    finish(terminal, root, building.build(request, load(path, root.path)))


def _with_feedback(draft: Draft, feedback: str | None) -> Draft:
    """The feedback is the revision's goal."""
    has_goal = "goal" in draft.variables
    if feedback is None:
        if not has_goal and draft.template == "revision":
            raise BadInput("Say what to change. Pass --goal TEXT or --feedback TEXT.")
        return draft
    if has_goal:
        raise BadInput("Give --goal or --feedback, not both.")
    if not feedback.strip():
        raise BadInput("--feedback is empty. Say what to change about the result.")
    return replace(draft, variables=draft.variables | {"goal": feedback})


def _parent(terminal: Terminal, root: Root, given: str | None) -> tuple[Path, Values, Choices]:
    """Its manifest, its values there, and what was chosen on its command line."""
    path = terminal.path(given) if given else None
    try:
        runs = root.find_all(given, path)
    except BadInput:
        if path and path.is_file():  # a manifest that is yet to be built
            return path, (), Choices()
        raise
    run = only_run(runs, given)
    manifest = root.locate(run.checkpoint.goal.manifest)
    if not manifest.is_file():
        raise BadInput(
            f"A revision needs its parent's manifest, and {display(manifest)} is gone. Put it back."
        )
    return manifest, run.checkpoint.goal.each, run.checkpoint.choices
