"""Joining the user's variables with Hornet's, and keeping the private ones out of all that is saved."""

import base64
import json
import math
import os
import re
import urllib.parse

SHORTEST_HIDDEN = 6
"""A shorter value, such as `1` or `test`, is in every output anyway, and tests could not be read without it."""
_SHORTEST_PIECE, _LONG_PIECE, _LONG_WORD = 4, 8, 12
"""How much of a value is hidden: beside a cut, anywhere, and where it reads as plain words."""
_WORDS = re.compile(rb"[a-z\W_]+")
_CUT = re.compile(r"(\.\.\.|…|\[\d+ chars\])".encode())
_JSON_TEXT = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')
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
    """The values that `--env` passes. Upper and lower case count as the same."""

    def __init__(self, values: dict[str, str]) -> None:
        self.values = values
        self._forms = {form.lower(): name for name, value in values.items() for form in _forms(value)}
        self._pieces = {}
        for form, name in self._forms.items():
            for start in range(max(len(form) - _LONG_PIECE, 0) + 1):
                self._pieces[form[start : start + _LONG_PIECE]] = name

    def count_in(self, data: bytes) -> int:
        return len(self._places(data))

    def hidden(self, data: bytes) -> bytes:
        parts, done = [], 0
        for start, end, name in self._places(data):
            parts += [data[done:start], _mask(name)]
            done = end
        parts = _CUT.split(b"".join([*parts, data[done:]])) if self.values else [data]
        for form, name in self._forms.items():
            _hide_beside_cuts(parts, form, _mask(name))
        return b"".join(parts)

    def hidden_in_report(self, report: bytes) -> str:
        if self.values:
            report = b"\n".join(map(self._hidden_in_line, report.split(b"\n")))
        return report.decode(errors="replace")

    def _hidden_in_line(self, line: bytes) -> bytes:
        """A line of JSON must stay one, so only the texts in it are changed."""
        try:
            json.loads(line)
            return _JSON_TEXT.sub(self._hidden_in_text, line)
        except (ValueError, RecursionError):
            return self.hidden(line)

    def _hidden_in_text(self, quoted: "re.Match[bytes]") -> bytes:
        text = json.loads(quoted[0]).encode(errors="replace")
        hidden = self.hidden(text)
        return quoted[0] if hidden == text else json.dumps(hidden.decode(errors="replace")).encode()

    def _places(self, data: bytes) -> list[tuple[int, int, str]]:
        """Where each long piece starts and ends, and whose it is."""
        lower = data.lower()
        found = []
        for size in {len(piece) for piece in self._pieces}:
            starts = range(len(data) - size + 1)
            found += [(at, at + size) for at in starts if lower[at : at + size] in self._pieces]
        places: list[tuple[int, int, str]] = []
        for start, end in sorted(found):
            if places and start <= places[-1][1]:
                first, last, name = places.pop()
                places.append((first, max(last, end), name))
            else:
                places.append((start, end, self._pieces[lower[start:end]]))
        return [place for place in places if not self._is_a_common_word(data[place[0] : place[1]])]

    def _is_a_common_word(self, piece: bytes) -> bool:
        """A URL shares "localhost" or "postgres" with the project's own text."""
        if len(piece) >= _LONG_WORD or not _WORDS.fullmatch(piece):
            return False
        return not any(form in piece for form in self._forms)


def _mask(name: str) -> bytes:
    return f"[${name}]".encode()


def _forms(value: str) -> set[bytes]:
    """The value as programs print it: whole, by the line, as a URL's password, and encoded in the usual ways."""
    import html  # few goals have a secret

    passwords = re.findall(r"://[^/:@\s]*:([^@\s]+)@", value)
    parts = [value, *value.splitlines(), *passwords, *map(urllib.parse.unquote, passwords)]
    forms = set()
    for part in map(str.strip, parts):
        if len(part) < SHORTEST_HIDDEN:
            continue
        raw = os.fsencode(part)
        texts = [part, repr(part)[1:-1], repr(raw)[2:-1], html.escape(part), html.escape(part, quote=False)]
        texts += [urllib.parse.quote(raw), urllib.parse.quote(raw, safe=""), urllib.parse.quote_plus(raw)]
        for text in texts:
            for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]):
                forms.add(os.fsencode(form))
        forms.update(_in_base64(raw), [raw.hex().encode()])
    return forms


def _in_base64(raw: bytes) -> list[bytes]:
    """Inside a longer text, as in `user:TOKEN`, a value can start at any of a group's three bytes."""
    forms = []
    for offset in range(3):
        first, last = math.ceil(offset * 8 / 6), (offset + len(raw)) * 8 // 6
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            forms.append(encode(bytes(offset) + raw)[first:last])
    return forms


def _hide_beside_cuts(parts: list[bytes], form: bytes, mask: bytes) -> None:
    """Test runners shorten a long value to its start, a mark and its end. Every other part is such a mark."""
    for mark in range(1, len(parts), 2):
        for size in range(_LONG_WORD, _SHORTEST_PIECE - 1, -1):
            if parts[mark - 1][-size:].lower() == form[:size]:
                parts[mark - 1] = parts[mark - 1][: -len(form[:size])] + mask
            if parts[mark + 1][:size].lower() == form[-size:]:
                parts[mark + 1] = mask + parts[mark + 1][len(form[-size:]) :]
