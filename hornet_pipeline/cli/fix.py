"""fix: from a red suite to patches, with no manifest to write."""

import click

from hornet_pipeline.cli.build import batch_options, build_manifests
from hornet_pipeline.cli.common import Terminal, command
from hornet_pipeline.cli.options import building_options, open_root, strict_option
from hornet_pipeline.engine import fixing
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.events import Note
from hornet_pipeline.manifest.load import display
from hornet_pipeline.manifest.saving import save_manifest
from hornet_pipeline.manifest.settings import Choices


@click.command()
@click.argument("tests", metavar="[TEST]...", nargs=-1)
@click.option("--suite", metavar="COMMAND", help="What runs the project's tests. Default: detected.")
@batch_options
@strict_option
@command
@building_options
def fix(
    terminal: Terminal,
    tests: tuple[str, ...],
    suite: str | None,
    is_dry_run: bool,
    force: tuple[str, ...],
    jobs: int | None,
    cluster: str | None,
    choices: Choices,
) -> None:
    """Run the tests, save a manifest for each cause of failure, and build them."""
    root = open_root(terminal)
    drafts = fixing.drafts(BuildRequest(root, choices, terminal.report), tests, suite)
    if not drafts:
        said = "Those tests pass." if tests else "The tests pass."
        terminal.finish(
            {"status": "completed", "reason": None, "runs": []}, f"{said} There is nothing to fix."
        )
    if is_dry_run:
        runs = [
            {"status": "stale", "reason": None, "name": draft.stem, "yaml": draft.text} for draft in drafts
        ]
        listed = "\n".join(f"# {draft.stem}.yaml\n{draft.text}" for draft in drafts)
        terminal.finish({"status": "stale", "reason": None, "runs": runs}, listed.rstrip("\n"))
    paths = []
    for draft in drafts:
        paths.append(save_manifest(root.path, draft.stem, draft.text, root.path))
        terminal.report(Note(f"The manifest is {display(paths[-1])}."))
    build_manifests(terminal, root, paths, choices, force=force, jobs=jobs, cluster=cluster, is_batch=True)
