"""autowork, work, fix, new and revise, which write a manifest; and schema, for those who write their own."""

import json
import shlex
from typing import Any

import click
from click.shell_completion import CompletionItem

from hornet_pipeline import Result
from hornet_pipeline.api.new_goals import Draft, load_unsaved
from hornet_pipeline.cli.build import batch_options, finish
from hornet_pipeline.cli.options import building_options, run_argument, strict_option, time_option, together
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import reader, templates
from hornet_pipeline.manifest.json_schema import json_schema
from hornet_pipeline.manifest.load import display
from hornet_pipeline.manifest.writer import save_manifest

_goal_options = together(
    click.option("--goal", metavar="TEXT", help="The goal, in plain words."),
    click.option("--goal-file", metavar="FILE", help="A text file that holds the goal."),
    click.option("--file", "files", metavar="PATH", multiple=True, help="A file that may change."),
    time_option,
    strict_option,
    building_options,
)


@command
@_goal_options
def autowork(terminal: Terminal, **options: Any) -> None:
    """Save a goal in plain words as a manifest, and build it."""
    _save_and_build(terminal, one_cell=False, **options)


@command
@_goal_options
def work(terminal: Terminal, **options: Any) -> None:
    """As autowork, but in one cell and with no planner."""
    _save_and_build(terminal, one_cell=True, **options)


def _save_and_build(terminal: Terminal, goal: str | None, goal_file: str | None, **options: Any) -> None:
    if (goal is None) == (goal_file is None):
        raise BadInput('Give either --goal "what should be true" or --goal-file FILE.')
    project, text, name = terminal.project, goal or "", None
    if goal_file:
        path = terminal.path(goal_file)
        text, name = reader.file_text(path, goal_file), path.stem
    if not text.strip():
        raise BadInput(f"{goal_file or '--goal'} is empty. Say what should be true afterwards.")
    finish(terminal, lambda: project.autowork(text, name=name, **options))


@command
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option("--suite", metavar="COMMAND", help="What runs the project's tests. Default: detected.")
@batch_options
@strict_option
@building_options
def fix(
    terminal: Terminal, tests: tuple[str, ...], suite: str | None, is_dry_run: bool, **options: Any
) -> None:
    """Run the tests, save a manifest for each cause of failure, and build them."""
    all_pass = f"{'Those' if tests else 'The'} tests pass. There is nothing to fix."
    if is_dry_run:
        forecast = terminal.project.dry_run_fix(*tests, suite=suite)
        listed = "\n".join(f"# {run.name}.yaml\n{run.yaml}" for run in forecast.runs)
        terminal.finish(forecast.as_json(), listed.rstrip("\n") or all_pass)

    def build() -> Result:
        result = terminal.project.fix(*tests, suite=suite, **options)
        if not result.runs:
            terminal.show(all_pass)
        return result

    finish(terminal, build)


def _variables(pairs: tuple[str, ...]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name.isidentifier():
            raise BadInput(f"--var {pair} is not NAME=VALUE, as in --var 'example=double(2) == 4'.")
        values.setdefault(name, []).append(value)
    return values


def _template_names(ctx: click.Context, param: click.Parameter, start: str) -> list[CompletionItem]:
    names = [CompletionItem(name) for name in templates.shipped_templates() if name.startswith(start)]
    return names or [CompletionItem(start, type="file")]


_draft_options = together(
    click.option("--goal", metavar="TEXT", help="The goal, in plain words."),
    click.option(
        "--file", "files", type=click.Path(readable=False), multiple=True, help="A file that may change."
    ),
    click.option(
        "--template",
        metavar="NAME|FILE",
        default="revision",
        shell_complete=_template_names,
        help="fix, feature, add-tests, refactor, upgrade, or a manifest with variables. Default: the goal as given.",
    ),
    click.option(
        "--var", "pairs", metavar="NAME=VALUE", multiple=True, help="A variable. Repeat one for a list."
    ),
    click.option(
        "--name", metavar="NAME", help="Names the manifest and its run. Default: the goal's first words."
    ),
)


@command
@_draft_options
def new(terminal: Terminal, pairs: tuple[str, ...], **options: Any) -> None:
    """Write a manifest from a template."""
    root = terminal.root
    draft = Draft.of(variables=_variables(pairs), **options)
    stem, text = draft.written(terminal.cwd, root, root, source=".")
    load_unsaved(root, stem, text, root)
    path = save_manifest(root, stem, text, root)
    where = ["--root", str(root), "build", path.name] if terminal.root_option else ["build", display(path)]
    terminal.finish(
        {"status": "saved", "reason": None, "manifest": display(path), "yaml": text},
        f"{text}\nSaved as {display(path)}.\nNext: {shlex.join(['hornet', *where])}",
    )


@command
@run_argument
@click.option(
    "--feedback", metavar="TEXT", help="What to change about the result. It needs no files or checks."
)
@click.option("--retire", metavar="ID", multiple=True, help="An inherited check, or a test, that may break.")
@time_option
@strict_option
@_draft_options
@building_options
def revise(terminal: Terminal, run: str | None, pairs: tuple[str, ...], **options: Any) -> None:
    """Write a follow-up manifest beside a run's own, and build it."""
    project = terminal.project
    finish(terminal, lambda: project.revise(run, variables=_variables(pairs), **options))


@command
def schema(terminal: Terminal) -> None:
    """Print the manifest's JSON Schema, for editors."""
    data = json_schema()
    terminal.finish(data, json.dumps(data, indent=2))
