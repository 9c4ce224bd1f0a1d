"""Replies whose channels the server did not separate: gpt-oss's Harmony, and Gemma's thought."""

import re

from hornet_pipeline.model.markup.quoting import first_unquoted

_HEADER = re.compile(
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

_THOUGHT_START = re.compile(r"<\|channel>(?:thought)?")
_THOUGHT_END = re.compile(r"<channel\|>")
_THOUGHT_MARK = re.compile(f"{_THOUGHT_START.pattern}|{_THOUGHT_END.pattern}")


def split_harmony(content: str) -> tuple[str, str] | None:
    """The reasoning and the answer, which keeps any tool call as Harmony writes it."""
    if _BARE_START.match(content):
        content = _BARE_HEADER.sub(r"<|end|><|channel|>\1\2<|message|>", content)
    header = first_unquoted(_HEADER, content)
    if header is None:
        return None
    thoughts = [content[: header.start()]]
    calls, remarks, final = [], [], ""
    while header:
        opened, rest = header, header.string[header.end() :]
        header = first_unquoted(_HEADER, rest)
        if header is None and opened["channel"] != "final":
            header = _HEADER.search(rest)  # A draft may leave a fence or a quotation open.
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


def split_gemma(content: str) -> tuple[str, str] | None:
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
