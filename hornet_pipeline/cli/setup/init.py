"""init."""

import shlex
from pathlib import Path

import click

from hornet_pipeline import durable
from hornet_pipeline.checks.simple import check_file
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.errors import BadInput, Failed
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.load import display, load
from hornet_pipeline.rendering import shipped

GREETING = b"Hello from Hornet.\n"
CONTRACT = Check("hello", "file", "hello.txt", contains=("Hello from Hornet",), min_bytes=10)


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path())
@command
def init(terminal: Terminal, folder: str) -> None:
    """Make a first project, and check the installation."""
    project = terminal.path(folder)
    if project.exists() and (not project.is_dir() or any(project.iterdir())):
        raise BadInput(f"{folder} is not an empty folder, so nothing was written. Name a new one.")
    demo = (path for path in (shipped("manifests") / "calculator").iterdir() if path.is_file())
    files = {path.name: path.read_bytes() for path in sorted(demo)} | {CONTRACT.target: GREETING}
    for name, data in files.items():
        durable.write(project / name, data)
    # Its own root, even below a folder that has one.
    durable.write(project / ".hornet" / ".gitignore", b"*\n")
    load(project / "goal.yaml", project)
    finding = check_file(CONTRACT, (project / CONTRACT.target).read_bytes())
    if not finding.passed:
        raise Failed(f"INSTALLATION CHECK FAILED: {finding.detail}.")
    steps = [] if project == Path.cwd() else [shlex.join(["cd", display(project)])]
    steps.append("hornet build goal.yaml")
    terminal.show(f"Made {display(project)}: {', '.join(files)}\nChecked {finding.label}")
    terminal.show("INSTALLATION CHECK PASSED", fg="green", bold=True)
    facts = {"folder": str(project), "files": list(files), "not_tested": ["model", "worker"], "next": steps}
    terminal.finish(
        {"status": "completed", "reason": None, "message": "INSTALLATION CHECK PASSED"} | facts,
        "This did not test a model or a worker: `hornet doctor` looks at both.\n"
        "Next:\n" + "\n".join(f"  {step}" for step in steps),
    )
