"""Telling a model's final answer from the reasoning that it wrote inline."""

import re

from hornet_pipeline.model.markup.quoting import COMMAND, first_unquoted, prose_lines
from hornet_pipeline.model.markup.text_calls import calls_in_text

_OPEN = re.compile(r"<think(?:ing)?>|\[THINK\]")
_CLOSING = r"(?:</think(?:ing)?>|\[/THINK\])"
_CLOSE = re.compile(rf"(?<![`'\"]){_CLOSING}|{_CLOSING}(?!['\"]|`(?!``))")  # A quoted tag is only mentioned.
_CLOSE_ALONE = re.compile(rf"^{_CLOSING}\s*$", re.MULTILINE)

# gpt-oss's Harmony
_HARMONY_HEADER = re.compile(
    r"(?:<\|(?:end|call)\|>\s*)?(?:<\|start\|>assistant)?(?: ?to=[\w.-]+)?"
    r"<\|channel\|>(?P<channel>\w+)(?:[^<\n]|<\|constrain\|>){0,150}<\|message\|>"
)
_RECIPIENT = re.compile(r"to=[\w.-]+")
_LAST_TOKEN = re.compile(r"<\|(?:end|return|call)\|>\s*\Z")
# A server that drops special tokens leaves the words between them run together.
_BARE_START = re.compile(
    r"\s*(?:assistant)?(?:analysis(?=[A-Z][a-z']* |.*assistant(?:final|commentary))|commentary to=)"
    r"|\s*assistantfinal",
    re.S,
)
_BARE_HEADER = re.compile(
    r"(?:\A\s*(?:assistant)?|assistant)(analysis|commentary|final)(?:( to=[\w.-]+) ?(?:json|code)?)?"
)

# Gemma
_THOUGHT_START = re.compile(r"<\|channel>(?:thought)?")
_THOUGHT_END = re.compile(r"<channel\|>")
_THOUGHT_MARK = re.compile(f"{_THOUGHT_START.pattern}|{_THOUGHT_END.pattern}")


def split(content: str) -> tuple[str, str]:
    """The reasoning and the answer."""
    if content.lstrip().startswith("{"):  # Structured replies carry source unfenced.
        return "", content
    if _OPEN.match(content.lstrip()):
        return _split_at_tags(content)
    is_in_a_call = calls_in_text(content.partition("<|channel|>")[0])[1]
    if not is_in_a_call and (parts := _split_harmony(content)):
        return parts
    if (parts := _split_gemma(content)) and _split_gemma(_outside_calls(content)):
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
    return bool(_OPEN.search(line_before) or COMMAND.match(line_before))


def _closing_tag(text: str) -> re.Match[str] | None:
    """The first one outside every fenced block. Reasoning may leave an edit or a quotation open."""
    if not _CLOSE.search(text):
        return None
    for start, end in prose_lines(_CLOSE, text, skips_edits=False):
        if tag := _CLOSE.search(text, start, end):
            return tag
    return None


def _split_harmony(content: str) -> tuple[str, str] | None:
    """The reasoning and the answer, which keeps any tool call as Harmony writes it."""
    if _BARE_START.match(content):
        content = _BARE_HEADER.sub(r"<|end|><|channel|>\1\2<|message|>", content)
    header = first_unquoted(_HARMONY_HEADER, content)
    if header is None:
        return None
    thoughts = [content[: header.start()]]
    calls, remarks, final = [], [], ""
    while header:
        opened, rest = header, header.string[header.end() :]
        header = first_unquoted(_HARMONY_HEADER, rest)
        if header is None and opened["channel"] != "final":
            header = _HARMONY_HEADER.search(rest)  # A draft may leave a fence or a quotation open.
        body = _LAST_TOKEN.sub("", rest[: header.start()] if header else rest)
        if recipient := _RECIPIENT.search(opened[0]):
            calls.append(f"<|channel|>commentary {recipient[0]}<|message|>{body}<|call|>")
        elif opened["channel"] == "final":
            thoughts.append(final)
            final = body
        elif opened["channel"] == "commentary":
            remarks.append(body)
        else:
            thoughts.append(body)
    if final or not calls:
        thoughts += remarks
        remarks = []
    return _joined(thoughts), _joined([*remarks, final, *calls])


def _split_gemma(content: str) -> tuple[str, str] | None:
    """The reasoning and the answer. The chat template may have opened the channel."""
    mark = first_unquoted(_THOUGHT_MARK, content)
    if mark is None:
        return None
    thoughts, answer, rest = [], "", content
    while mark:
        before, rest = rest[: mark.start()], rest[mark.end() :]
        if _THOUGHT_END.match(mark[0]):
            thoughts.append(before.removeprefix("thought\n"))
        elif end := first_unquoted(_THOUGHT_END, rest) or _THOUGHT_END.search(rest):
            answer += before
            thoughts.append(rest[: end.start()])
            rest = rest[end.end() :]
        else:
            answer += before
            thoughts.append(rest)
            rest = ""
        mark = first_unquoted(_THOUGHT_MARK, rest)
    return _joined(thoughts), (answer + rest).lstrip()


def _joined(parts: list[str]) -> str:
    return "\n".join(part.strip() for part in parts if part.strip())
