"""How `doctor` tries the model: it is probed afresh, and what it can do is put into words."""

from contextlib import closing

from hornet_pipeline.display import listed
from hornet_pipeline.edits.protocols import structured_protocol
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Reporter
from hornet_pipeline.manifest.settings import Settings, api_key
from hornet_pipeline.model.connect import open_model
from hornet_pipeline.model.exchange import Abilities, Profile, PromptTooLong, Request, system_and_user
from hornet_pipeline.model.tokens import too_small, window_for

_FEW_TOKENS = 16


def try_model(settings: Settings, report: Reporter) -> str:
    """Real requests, by the path that a build takes."""
    url, name = settings.chosen.base_url, settings.model_for("coder")
    tools = structured_protocol.tools()[:1] if settings.protocol == "native" else ()
    request = Request(system_and_user("", "Say hello."), name, _FEW_TOKENS, 0, 0, tools=tools, think=False)
    with closing(open_model(url, api_key(), report=report, **settings.model_options)) as model:
        # A wrong name for another role would stop a build halfway.
        for role in ("planner", "verifier", "fallback"):
            model.window(settings.model_for(role))
        try:
            profile = model.profile(name, afresh=True)
            reply = model.complete(request)
        except PromptTooLong:
            raise Failed("The model's window cannot hold one line. Raise it on the server.") from None
        if profile.is_capable:
            roomy = settings.limits_for("agent")
            model.ask_for_window(window_for(roomy.context_chars, roomy.max_tokens))
        window = model.window(name)
    where = f"at {url}" if url else "on the embedded server"
    sentences = [f"{reply.model or name or 'The model'} {where} answered in {reply.seconds:.1f} s."]
    if window:
        sentences.append(f"Its window holds {window} tokens.")
    else:
        sentences.append("The server does not say how large its window is.")
    return " ".join([*sentences, *_abilities(profile.can), _use(profile, window)])


def _abilities(can: Abilities) -> list[str]:
    seen = {
        "continue a started reply": can.continues,
        "obey a grammar": can.obeys_grammar,
        "give alternatives": can.gives_alternatives,
        "fill a gap": can.fills_gaps,
        "call tools": can.calls_tools,
    }
    sentences = []
    if able := [words for words, is_able in seen.items() if is_able]:
        sentences.append(f"It can {listed(able)}.")
    if unable := [words for words, is_able in seen.items() if not is_able]:
        sentences.append(f"It cannot {listed(unable, 'or')}.")
    if can.always_thinks:
        return [*sentences, "It always thinks."]
    return [*sentences, "It thinks unless told not to." if can.thinks else "It does not think unasked."]


def _use(profile: Profile, window: int | None) -> str:
    size = "Its size is not known"
    if profile.parameters:
        size = f"It has {profile.parameters / 1e9:.1f}B parameters"
    if not profile.is_capable:
        return f"{size}. `auto` gives it small requests, and searches for bugs."
    return f"{size}. " + (too_small(window, profile.window_setting) or "`auto` makes it an agent.")
