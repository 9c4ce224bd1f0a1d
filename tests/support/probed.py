"""How a scripted model answers Hornet's probes."""

from support.scripted import Say, dictated

LLAMA = frozenset({"continue", "grammar", "alternatives"})
"""What any model can do on llama-server."""
_SIGNS = ("one word: ready", "seven_zebras", "zebra(3)", "notes.txt with your tool")


def is_probe(body):
    texts = [body.get(name, "") for name in ("prompt", "suffix", "input_suffix")]
    texts += [message["content"] for message in body.get("messages", ())]
    return any(sign in str(text) for sign in _SIGNS for text in texts)


def answer(body, can):
    """`can` may hold those of LLAMA, and `gaps`, `tools`, `think` and `always think`."""
    if "suffix" in body or "input_suffix" in body:
        return Say(" zebra" if "gaps" in can else " add")
    is_told_not_to = (
        body.get("think") is False or body.get("reasoning_effort") == "none" or "reasoning" in body
    )
    thought = "Hm." if "always think" in can or ("think" in can and not is_told_not_to) else ""
    if "tools" in body and "tools" in can:
        return Say(reasoning=thought, tool_calls=(("read", {"path": "notes.txt"}),))
    is_started = body.get("raw") or body["messages"][-1]["role"] == "assistant"
    if not is_started or "continue" not in can:
        return Say("ready", reasoning=thought)
    if body.get("raw") and not body["prompt"].endswith("seven_zebras"):
        return Say("")
    if "grammar" in body and "grammar" in can:
        return dictated(body, [("seven_zebras", " +", 0.9)] if "alternatives" in can else [])
    return Say(" +", likeliest={" +": 0.9} if body.get("logprobs") and "alternatives" in can else None)
