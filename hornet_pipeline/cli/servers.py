"""serve and mcp. Their frameworks are imported only when they run."""

import importlib.util
import json
import os
import sys
import webbrowser
from threading import Thread

import click

from hornet_pipeline.api.project import Project
from hornet_pipeline.cli.options import building_options, strict_option
from hornet_pipeline.cli.output.terminal import Terminal, command
from hornet_pipeline.errors import BadInput


def _silent_project(terminal: Terminal) -> Project:
    project = Project(terminal.root, cwd=terminal.cwd, **terminal.settings)
    project.questions()  # a root that cannot be used is said here, and not to a client
    return project


@command
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Default: the last, or a free one.")
@click.option("--no-open", is_flag=True, help="Do not open a browser.")
@click.option("--new-token", is_flag=True, help="Make the addresses that were printed earlier useless.")
@strict_option
@building_options
def serve(terminal: Terminal, port: int | None, no_open: bool, new_token: bool) -> None:
    """Review all runs on one live page, on this machine only."""
    from hornet_pipeline.web.app import listen

    address, run = listen(_silent_project(terminal), port, new_token)
    if terminal.json:
        click.echo(json.dumps({"status": "serving", "reason": None, "url": address}))
    terminal.show(address)
    click.echo("Whoever has that address can act as you. Ctrl-C ends the page, and no build.", err=True)
    if not no_open:
        Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    run()


@command
@click.option("--print-config", is_flag=True, help="Print the JSON that makes a client start this server.")
@strict_option
@building_options
def mcp(terminal: Terminal, print_config: bool) -> None:
    """Serve other agents over MCP, on standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise BadInput(
            "`hornet mcp` needs the extra `mcp`. Install Hornet so: pip install 'PATH-TO-THE-CLONE[mcp]'"
        )
    project = _silent_project(terminal)
    if print_config:
        config = _client_config(terminal)
        terminal.finish(config, json.dumps(config, indent=2))
    from hornet_pipeline.mcp.server import server_for

    server_for(project).run()


def _client_config(terminal: Terminal) -> dict[str, object]:
    """A desktop client has a short PATH, on which neither Hornet nor the project's tools may be."""
    flags = []
    for option in mcp.params:
        value = terminal.settings.get(str(option.name))
        if value is True:
            flags.append(option.opts[0])
        elif value is not None and value is not False:
            for item in value if isinstance(value, tuple) else [value]:
                is_path = option.name in ("mounts", "worker_config") or str(item).endswith(".gguf")
                if is_path and terminal.path(item).exists():
                    item = terminal.path(item)
                flags.append(f"{option.opts[0]}={item}")
    # -P keeps the modules of the client's current folder off the import path.
    arguments = ["-P", "-m", "hornet_pipeline", "--root", str(terminal.root), "mcp", *flags]
    server = {"command": sys.executable, "args": arguments, "env": {"PATH": os.environ.get("PATH", "")}}
    return {"mcpServers": {"hornet": server}}
