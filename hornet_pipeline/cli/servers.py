"""serve and mcp. Their frameworks are imported only when they run."""

import importlib.util
import json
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
@strict_option
@building_options
def mcp(terminal: Terminal) -> None:
    """Serve other agents over MCP, on standard input and output."""
    if importlib.util.find_spec("mcp") is None:
        raise BadInput(
            "`hornet mcp` needs the extra `mcp`. Install Hornet so: pip install 'PATH-TO-THE-CLONE[mcp]'"
        )
    from hornet_pipeline.mcp.server import server_for

    server_for(_silent_project(terminal)).run()
