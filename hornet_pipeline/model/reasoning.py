"""Telling a model's final answer from the reasoning that it wrote inline."""

import re

from hornet_pipeline.model.markup.channels import split_gemma, split_harmony
from hornet_pipeline.model.text_calls import calls_in_text

_OPEN = re.compile(r"<think(?:ing)?>|\[THINK\]")
_CLOSING = r"(?:</think(?:ing)?>|\[/THINK\])"
_CLOSE = re.compile(rf"(?<![`'\"]){_CLOSING}|{_CLOSING}(?!['\"]|`(?!``))")  # A quoted tag is only mentioned.
_CLOSE_ALONE = re.compile(rf"^{_CLOSING}\s*$", re.MULTILINE)
_FENCE = re.compile(rf"( *)(`{{3,}}|~{{3,}})(?:(\s*(?:$|(?={_CLOSING})))|[^`]*$)")
_REQUEST = re.compile(r"(FIND|RUN|ASK) ")


def split(content: str) -> tuple[str, str]:
    """The reasoning and the answer."""
    if content.lstrip().startswith("{"):  # Structured replies carry source unfenced.
        return "", content
    if _OPEN.match(content.lstrip()):
        return _split_at_tags(content)
    is_in_a_call = calls_in_text(content.partition("<|channel|>")[0])[1]
    if not is_in_a_call and (parts := split_harmony(content)):
        return parts
    if (parts := split_gemma(content)) and split_gemma(_outside_calls(content)):
        return parts
    return _split_at_tags(content)


def _outside_calls(content: str) -> str:
    """Markup in a call's arguments is some file's text."""
    return calls_in_text(content)[0]


def _split_at_tags(content: str) -> tuple[str, str]:
    text = content.lstrip()
    if opening := _OPEN.match(text):
        text = text[opening.end() :]
        # A draft may leave its fence open; a tag on a line of its own then still ends the reasoning.
        closing = _closing_tag(text) or _CLOSE_ALONE.search(text)
        if closing is None:
            return text.strip(), ""
    else:
        # The chat template may have supplied the opening tag.
        closing = None if text.startswith("<tool_call>") else _closing_tag(text)
        if closing is None or _is_spoken_of(text[: closing.start()].rpartition("\n")[2]):
            return "", content
        if not _CLOSE.search(_outside_calls(text)):
            return "", content
    return text[: closing.start()].strip(), text[closing.end() :].lstrip()


def _is_spoken_of(line_before: str) -> bool:
    return bool(_OPEN.search(line_before) or _REQUEST.match(line_before))


def _closing_tag(text: str) -> re.Match[str] | None:
    """The first one outside every fenced block."""
    if not _CLOSE.search(text):
        return None
    start = 0
    opened: re.Match[str] | None = None
    for line in text.split("\n"):
        fence = _FENCE.match(line)
        if opened is None:
            opened = fence
        elif fence and _closes(fence, opened):
            opened = None
        if opened is None and (tag := _CLOSE.search(text, start, start + len(line))):
            return tag
        start += len(line) + 1
    return None


def _closes(fence: re.Match[str], opened: re.Match[str]) -> bool:
    return fence[3] is not None and fence[2].startswith(opened[2]) and len(fence[1]) < len(opened[1]) + 4
