"""Joining the user's variables with Hornet's, and keeping the private ones out of all that is saved."""

import base64
import html
import json
import os
import re
import urllib.parse

SHORTEST_HIDDEN = 6
"""A shorter value, such as `1` or `test`, is in every output anyway, and tests could not be read without it."""
_SHORTEST_PIECE = 4
_SEPARATORS = {"PATH": ":", "PYTHONPATH": ":", "NODE_PATH": ":", "PYTEST_PLUGINS": ","}
_OPTIONS = re.compile(r"\w+_(OPTIONS|OPTS|ADDOPTS|ARGS)|(GO|RUST)FLAGS")


def joined(weaker: dict[str, str], stronger: dict[str, str]) -> dict[str, str]:
    """A variable that lists folders or options gets both values. Of any other, the stronger holds."""
    result = dict(weaker)
    for name, value in stronger.items():
        old = weaker.get(name)
        if old and name in _SEPARATORS:
            result[name] = _SEPARATORS[name].join(filter(None, [value, old]))
        elif old and _OPTIONS.fullmatch(name):
            result[name] = f"{old} {value}"
        else:
            result[name] = value
    return result


class Secrets:
    """The values that `--env` passes."""

    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        forms = [(form, name) for name, value in values.items() for form in _forms(value)]
        self._forms = sorted(forms, key=lambda pair: -len(pair[0]))

    def count_in(self, data: bytes) -> int:
        return sum(data.count(form) for form, _ in self._forms)

    def hidden(self, data: bytes) -> bytes:
        for form, name in self._forms:
            data = data.replace(form, _mask(name))
        for form, name in self._forms:
            if b"..." in data:
                data = _without_ends(data, form, _mask(name))
        return data


def _mask(name: str) -> bytes:
    return f"[${name}]".encode()


def _forms(value: str) -> set[bytes]:
    """The value as programs print it: whole, by the line, as a URL's password, and quoted in the usual ways."""
    parts = [value, *value.splitlines(), *re.findall(r"://[^/:@\s]*:([^@\s]+)@", value)]
    forms = set()
    for part in map(str.strip, parts):
        if len(part) < SHORTEST_HIDDEN:
            continue
        raw = os.fsencode(part)
        texts = [part, repr(part)[1:-1], repr(raw)[2:-1], html.escape(part), html.escape(part, quote=False)]
        texts += [urllib.parse.quote(raw, safe=""), base64.b64encode(raw).decode().rstrip("=")]
        # A runner's report is JSON, which quotes once more.
        for text in texts:
            for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]):
                forms.add(os.fsencode(form))
    return forms


def _without_ends(data: bytes, form: bytes, mask: bytes) -> bytes:
    """Test runners shorten a long value to its start, three dots and its end."""
    pieces = data.split(b"...")
    start, end = form[:_SHORTEST_PIECE], form[-_SHORTEST_PIECE:]
    for index, piece in enumerate(pieces):
        if index > 0 and end in piece[: len(form)]:
            for size in range(min(len(form), len(piece)), _SHORTEST_PIECE - 1, -1):
                if piece.startswith(form[-size:]):
                    piece = mask + piece[size:]
                    break
        if index < len(pieces) - 1 and start in piece[-len(form) :]:
            for size in range(min(len(form), len(piece)), _SHORTEST_PIECE - 1, -1):
                if piece.endswith(form[:size]):
                    piece = piece[:-size] + mask
                    break
        pieces[index] = piece
    return b"...".join(pieces)
