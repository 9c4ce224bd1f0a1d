"""The one request with which `doctor` tries the model."""

from contextlib import closing

from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Reporter
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import PromptTooLong, Request, system_and_user
from hornet_pipeline.rendering import render

_FEW_TOKENS = 16


def try_model(settings: Settings, report: Reporter) -> str:
    """One real request, by the path that a build takes."""
    url, name = settings.chosen.base_url, settings.model_for("coder")
    tools = structured_protocol.tools()[:1] if settings.protocol == "native" else ()
    request = Request(
        system_and_user("", render("prompts/doctor.j2")), name, _FEW_TOKENS, 0, 0.0, tools=tools, think=False
    )
    with closing(open_model(url, api_key(), report=report, **settings.model_options)) as model:
        # A wrong name for another role would stop a build halfway.
        for role in ("planner", "verifier", "fallback"):
            model.window(settings.model_for(role))
        try:
            reply = model.complete(request)
        except PromptTooLong:
            raise Failed("The model's window cannot hold one line. Raise it on the server.") from None
        window = model.window(name)
        abilities = ""
        if model.takes_tools(name):
            abilities += " It takes tools."
        if model.thinks(name):
            abilities += " It is a reasoning model."
    held = (
        f"Its window holds {window} tokens." if window else "The server does not say how large its window is."
    )
    where = f"at {url}" if url else "on the embedded server"
    return (
        f"{reply.model or name or 'The model'} {where} answered in {reply.seconds:.1f} s. {held}{abilities}"
    )
