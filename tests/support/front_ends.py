"""Starting `hornet serve` and `hornet mcp` as their users do, and the manual's Python examples."""

import json
import os
import re
import subprocess
import threading
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import hornet_pipeline
from support.project import HORNET

MANUAL = Path(__file__).parents[2] / "docs" / "integrations.md"


def python_examples():
    return re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)


def in_this_process(project, monkeypatch):
    """The project through the Python API, in the environment that its commands have.

    Background jobs run in threads, which saves starting Python for each.
    """
    monkeypatch.setattr("hornet_pipeline.api.background._spawn", _start_in_a_thread)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)  # no test cuts the power
    for name in os.environ.keys() - project.env.keys():
        if not name.startswith("PYTEST_"):
            monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return hornet_pipeline.Project(project.folder)


def _start_in_a_thread(job, files):
    from hornet_pipeline.api import job_process

    started = threading.Event()
    threading.Thread(target=job_process.run, args=(job.root, job.id, started.set)).start()
    assert started.wait(120)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(project, hornet=HORNET, env=None):
    """Yields the address that it prints."""
    command = [*hornet, "serve", "--no-open"]
    with subprocess.Popen(
        command, cwd=project.folder, env=env or project.env, stdout=subprocess.PIPE
    ) as process:
        try:
            yield process.stdout.readline().decode().strip()
        finally:
            process.kill()


@contextmanager
def serving_in_a_thread(api):
    """The page alone, without the start of `hornet serve`. Yields its address."""
    from werkzeug.serving import make_server

    from hornet_pipeline.web.app import create_app

    with make_server("127.0.0.1", 0, None, threaded=True) as server:
        server.app = create_app(api, "secret", server.port)
        thread = threading.Thread(target=server.serve_forever, args=(0.05,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.port}/?token=secret"
        finally:
            server.shutdown()
            thread.join()


class ToolFailed(Exception):
    pass


@asynccontextmanager
async def connected(project, hornet=HORNET, env=None):
    """Yields a function that calls a tool through the SDK's own client."""
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client

    program = StdioServerParameters(
        command=hornet[0], args=[*hornet[1:], "mcp"], cwd=project.folder, env=env or project.env
    )
    with project.folder.with_name("mcp.log").open("a") as log:
        async with Client(stdio_client(program, errlog=log)) as client:
            yield _caller(client)


@asynccontextmanager
async def connected_in_this_process(api):
    from mcp import Client

    from hornet_pipeline.mcp.server import server_for

    async with Client(server_for(api)) as client:
        yield _caller(client)


def _caller(client):
    async def call(tool, **arguments):
        result = await client.call_tool(tool, arguments)
        if result.is_error:
            raise ToolFailed(result.content[0].text)
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    call.client = client
    return call
