"""doctor and init."""

import os
import shlex
import sys
from contextlib import closing, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import cast

import click

from hornet_pipeline import durable
from hornet_pipeline.api.settings import Settings, choices_from
from hornet_pipeline.checks.file_and_run import check_file
from hornet_pipeline.cli.options import building_options
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.engine.batches.loading import first_goal
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.doctor import Diagnosis, diagnose, diagnose_project, usual_goal
from hornet_pipeline.engine.model_probe import try_model
from hornet_pipeline.errors import BadInput, Failed, HornetError
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.manifest.goal import Check, Goal
from hornet_pipeline.manifest.load import display, load
from hornet_pipeline.manifest.settings import Choices, api_key, from_config, resolve
from hornet_pipeline.manifest.writer import save_mounts, save_server
from hornet_pipeline.model.connection import HttpConnection
from hornet_pipeline.model.faults import Fault
from hornet_pipeline.model.servers import USUAL_PORTS, Server, discover, identify
from hornet_pipeline.rendering import shipped
from hornet_pipeline.workers.local import SANDBOX
from hornet_pipeline.workers.tools import compilers

_MARKS = {True: ("ok", "green"), False: ("FAIL", "red"), None: ("-", None)}
_OVERRIDES = ("HORNET_BASE_URL", "HORNET_MODEL")
GREETING = b"Hello from Hornet.\n"
CONTRACT = Check("hello", "file", "hello.txt", contains=("Hello from Hornet",), min_bytes=10)


@command
@click.argument("goal", metavar="[GOAL.yaml]", required=False, type=click.Path())
@click.option("--use", metavar="URL", help="Try this server and --model, and save them if they answer.")
@click.option(
    "--port",
    "ports",
    type=click.IntRange(1, 65535),
    multiple=True,
    metavar="N",
    help="Look for a model server on this loopback port, and not on the usual ones. May be repeated.",
)
@click.option(
    "--save-mounts", "saves_mounts", is_flag=True, help="Save the mounts that this project's compilers need."
)
@building_options
def doctor(
    terminal: Terminal, goal: str | None, use: str | None, ports: tuple[int, ...], saves_mounts: bool
) -> None:
    """Check that a build could run here, and find model servers."""
    root = terminal.root
    choices = choices_from(cast(Settings, terminal.settings), terminal.cwd)
    subject = load(terminal.path(goal), root) if goal else usual_goal(root)
    if use is not None:
        choices = replace(choices, base_url=use)
    mounts = _offer_mounts(terminal, subject, choices, saves_mounts)
    found = []
    if goal:
        request = BuildRequest(Root(root), choices, terminal.report)
        try:
            subject = first_goal(request, terminal.path(goal)) or subject
        except HornetError as error:  # the other probes may find why
            found.append(_shown(terminal, Diagnosis("for_each", False, str(error))))
    settings = resolve(subject, choices)
    if use:  # the config's model is the last server's
        settings = replace(settings, chosen=replace(settings.chosen, model=choices.model))
    for diagnosis in diagnose_project(root, subject, settings, terminal.report):
        found.append(_shown(terminal, diagnosis))
    servers, listing = _find_servers(choices.base_url, ports)
    _shown(terminal, Diagnosis("servers", True if servers else None, listing))
    model = diagnose("model", lambda: try_model(settings, terminal.report))
    found.append(_shown(terminal, model))

    saved = None
    if use and model.ok:
        saved = _save_server(terminal, use, choices.model)
    elif use:
        terminal.show("Nothing was saved.")
    failures = [f"{diagnosis.name}: {diagnosis.detail}" for diagnosis in found if diagnosis.ok is False]
    reason = "\n".join(failures) or None
    data = {
        "status": "failed" if reason else "ok",
        "reason": reason,
        "checks": [asdict(diagnosis) for diagnosis in found],
        "servers": [{"kind": server.kind, "url": server.url, "models": server.models} for server in servers],
        "mounts": mounts,
        "saved": saved,
    }
    if reason:
        terminal.finish(data, "A build could not run.", code=1)
    terminal.finish(data, "A build could run.")


def _save_server(terminal: Terminal, url: str, model: str | None) -> str:
    saved = save_server(url, model)
    terminal.show(f"Saved in {saved}.")
    for name, value in zip(_OVERRIDES, (url, model), strict=True):
        if os.environ.get(name) not in (None, "", value):
            terminal.show(f"{name} is set, and beats the saved choice. Unset it.", fg="yellow")
    return str(saved)


def _shown(terminal: Terminal, diagnosis: Diagnosis) -> Diagnosis:
    mark, colour = _MARKS[diagnosis.ok]
    detail = diagnosis.detail.replace("\n", "\n" + " " * 17)
    terminal.show(f"{mark:<5} {diagnosis.name:<10} {detail}", fg=colour)
    return diagnosis


def _find_servers(named: str | None, ports: tuple[int, ...]) -> tuple[list[Server], str]:
    """A user who names a server is not looking for others, unless they also name ports."""
    if named and not ports:
        servers = _server_at(named)
        return servers, _listing(servers) or "The server that you named lists no models. No other was tried."
    ports = ports or USUAL_PORTS
    servers = discover(dict.fromkeys(ports))
    nothing = f"None on loopback port {', '.join(map(str, ports))}. For another, pass --port or --use URL."
    return servers, _listing(servers) or nothing


def _server_at(url: str) -> list[Server]:
    # Any failure is reported by the request that follows.
    with suppress(Fault, HornetError), closing(HttpConnection(url, api_key(), timeout=10)) as connection:
        server = identify(connection)
        if server.models:
            return [server]
    return []


def _listing(servers: list[Server]) -> str:
    lines = []
    for server in servers:
        labels = ", ".join(model.label for model in server.served)
        lines.append(f"{server.kind} at {server.url}: {labels or 'no models'}")
    for server in servers:
        if server.local:
            model = shlex.quote(server.local[0].name)
            lines.append(f"To choose one: hornet doctor --use {server.url} --model {model}")
            break
    return "\n".join(lines)


def _offer_mounts(terminal: Terminal, goal: Goal, choices: Choices, save: bool) -> dict[str, object]:
    """Offers to save the mounts that the project's compilers need. Returns what --json says of it."""
    chosen = resolve(goal, choices).chosen
    is_sandbox = sys.platform == "linux" and not chosen.worker_config and chosen.worker in (None, SANDBOX)
    needed: list[Path] = []
    for compiler in compilers.used_by(Root(terminal.root).locate(goal.source)) if is_sandbox else ():
        if folders := compilers.ungranted(compiler, from_config().mounts):
            terminal.show(
                f"For {compiler.name}, the sandbox needs to read these. Your credentials are not among them."
            )
            terminal.show("\n".join(f"  {folder}" for folder in folders))
            needed += folders
    saved = None
    if needed and (save or _agrees(terminal)):
        saved = str(save_mounts(needed))
        terminal.show(f"Saved the mounts in {saved}.")
    elif needed:
        terminal.show("To save them for every build: hornet doctor --save-mounts")
    elif save:
        terminal.show("No mounts are missing, so nothing was saved.")
    return {"needed": [str(path) for path in needed], "saved": saved}


def _agrees(terminal: Terminal) -> bool:
    if terminal.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    return terminal.agrees("Save them in your config file, for every build?")


@command
@click.argument("folder", metavar="DIR", type=click.Path())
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
