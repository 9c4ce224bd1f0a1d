"""What `doctor` finds, and how it tries git and the model."""

import re
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.errors import Failed, HornetError, from_os_error
from hornet_pipeline.events import Reporter
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import PromptTooLong, Request, system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.git import git

OLDEST_GIT = (2, 34)
_FEW_TOKENS = 16


@dataclass(frozen=True)
class Diagnosis:
    name: str
    ok: bool | None
    """None: not tried, as something that it needs has failed."""
    detail: str
    """For a failure, the cause and the remedy."""


def diagnose(name: str, probe: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, True, probe())
    except HornetError as error:
        return Diagnosis(name, False, str(error))
    except OSError as error:
        return Diagnosis(name, False, str(from_os_error(error)))


def try_git() -> str:
    said = git("--version", cwd=Path.cwd()).stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise Failed(f"Hornet needs git 2.34 or later, and found: {said}. Install a newer one.")
    return said


def try_model(settings: Settings, report: Reporter) -> str:
    """One real request, by the path that a build takes."""
    limits, url, name = settings.limits, settings.chosen.base_url, settings.model_for("coder")
    tools = structured_protocol.tools()[:1] if settings.protocol == "native" else ()
    request = Request(
        system_and_user("", render("prompts/doctor.j2")), name, _FEW_TOKENS, 0, 0.0, tools=tools, think=False
    )
    sizes = {"timeout": limits.timeout, "prompt_chars": limits.context_chars, "max_tokens": limits.max_tokens}
    with closing(open_model(url, api_key(), report=report, host=None, cancellation=None, **sizes)) as model:
        # A wrong name for another role would stop a build halfway.
        for role in ("planner", "verifier", "fallback"):
            model.window(settings.model_for(role))
        try:
            reply = model.complete(request)
        except PromptTooLong:
            raise Failed("The model's window cannot hold one line. Raise it on the server.") from None
        window = model.window(name)
    held = (
        f"Its window holds {window} tokens." if window else "The server does not say how large its window is."
    )
    where = f"at {url}" if url else "on the embedded server"
    return f"{reply.model or name or 'The model'} {where} answered in {reply.seconds:.1f} s. {held}"
