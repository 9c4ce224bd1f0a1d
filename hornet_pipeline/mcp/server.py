"""The tools, on the official SDK."""

import inspect
import json
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from hornet_pipeline import HornetError, Project, __version__
from hornet_pipeline.mcp.responses import shortened
from hornet_pipeline.mcp.tools import Tools

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_WORKS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_WRITES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_TOOLS = {
    "start_goal": _WORKS,
    "fix_failing_tests": _WORKS,
    "wait": _READS,
    "status": _READS,
    "diff": _READS,
    "answer": _WORKS,
    "hint": _WORKS,
    "stop": _WORKS,
    "resume": _WORKS,
    "apply": _WRITES,
    "apply_all": _WRITES,
    "commit_all": _WORKS,
}
_INSTRUCTIONS = (
    "Hornet has a slow local model work on a coding goal until its checks pass. "
    "Only `apply` and `apply_all` change source files. Read the concerns and the diff first."
)


class _Server(MCPServer[None]):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would drop an unknown argument in silence, hide Hornet's errors, and indent each result."""
        if name in _TOOLS:
            known = list(inspect.signature(getattr(Tools, name)).parameters)[1:]
            unknown = [key for key in arguments if key not in known]
            if unknown:
                raise ToolError(f"{name} has no argument {unknown[0]}. It takes: {', '.join(known)}")
        try:
            result = await super().call_tool(name, arguments, context)
        except ToolError as error:
            if isinstance(error.__cause__, HornetError):
                raise ToolError(shortened(str(error.__cause__))) from None
            raise
        if isinstance(result, CallToolResult) and result.structured_content:
            text = json.dumps(result.structured_content, ensure_ascii=False, separators=(",", ":"))
            result.content = [TextContent(type="text", text=text)]
        return result


def server_for(project: Project) -> MCPServer[None]:
    server = _Server("hornet", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    tools = Tools(project)
    for name, annotations in _TOOLS.items():
        function = getattr(tools, name)
        server.add_tool(function, description=" ".join(function.__doc__.split()), annotations=annotations)
    return server
