"""Starting `hornet serve` and `hornet mcp` as their users do, and the manual's Python examples."""

import json
import re
import subprocess
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

from support.project import HORNET

MANUAL = Path(__file__).parents[2] / "docs" / "integrations.md"


def python_examples():
    return re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.S)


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

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                if result.is_error:
                    raise ToolFailed(result.content[0].text)
                assert json.loads(result.content[0].text) == result.structured_content
                return result.structured_content

            call.client = client
            yield call
