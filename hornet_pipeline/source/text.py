"""A file's bytes as the model sees them, and the way back that leaves untouched lines untouched."""

import codecs
import re
import tokenize
from collections import Counter, defaultdict
from collections.abc import Sequence


class Unstorable(Exception):
    """A changed line holds a character that the file cannot take."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


def with_lf(text: str) -> str:
    if "\r" not in text:  # much quicker to see than that it has no CRLF
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as Python and git count them: `str.splitlines` also breaks at a form feed."""
    return text.removesuffix("\n").split("\n") if text else []


def join_lines(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def lines_of(text: str) -> set[str]:
    """Stripped, and without blank ones."""
    return set(map(str.strip, split_lines(text))) - {""}


def last_line(text: str) -> str:
    """The last that is not blank, stripped."""
    return text.rstrip().rpartition("\n")[2].strip()


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def shown(path: str, data: bytes) -> str | None:
    """LF endings, no BOM, U+FFFD for undecodable bytes. None for a binary file."""
    if b"\0" in data:
        return None
    return with_lf(data.removeprefix(codecs.BOM_UTF8).decode(_encoding(path, data), "replace"))


def stored(path: str, original: bytes, text: str) -> bytes:
    """The inverse of `shown`, for an edited `text`. Raises Unstorable."""
    bom = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    if original.isascii() and text.isascii() and b"\r" not in original and "\0" not in text:
        # The usual case needs no comparison of lines, which is slow in a large file.
        ending = "\n" if text and original[-1:] in (b"", b"\n") else ""
        return (text.removesuffix("\n") + ending).encode()
    raw = original.removeprefix(bom).splitlines(keepends=True)
    bodies = [line.rstrip(b"\r\n") for line in raw]
    endings = [line[len(body) :] for line, body in zip(raw, bodies, strict=True)]
    usual = max(Counter(filter(None, endings)).items(), key=lambda pair: pair[1], default=(b"\n", 0))[0]
    before, after = _encoding(path, original), _encoding(path, bom + text.encode(errors="replace"))
    old, new = [body.decode(before, "replace") for body in bodies], split_lines(text)
    lossy = any(
        "\ufffd" in line and line.encode(before, "replace") != body
        for line, body in zip(old, bodies, strict=True)
    )
    origins = matching_lines(old, new)
    result, place, kept = [bom], -1, set(origins.values())
    for number, line in enumerate(new):
        origin = origins.get(number)
        if origin is not None and before == after:
            result.append(bodies[origin])
        elif "\0" in line or (lossy and "\ufffd" in line):
            raise Unstorable(number + 1)
        else:
            try:
                result.append(line.encode(after))
            except UnicodeError:
                raise Unstorable(number + 1) from None
        # Where endings are mixed, a changed line keeps that of the line it replaces.
        place = place + 1 if origin is None else origin
        has_own = origin is not None or (place < len(old) and place not in kept)
        result.append((has_own and endings[place]) or usual)
    if new and endings and not endings[-1]:
        result.pop()
    return b"".join(result)


def matching_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """Where each unchanged line of `new` stood in `old`. Linear, where difflib is quadratic."""
    origins: dict[int, int] = {}
    free = set(range(len(old)))

    def follow(here: int, there: int, step: int) -> None:
        while 0 <= here < len(new) and here not in origins and there in free and new[here] == old[there]:
            origins[here] = there
            free.remove(there)
            here, there = here + step, there + step

    follow(0, 0, 1)
    follow(len(new) - 1, len(old) - 1, -1)
    places = defaultdict(list)
    for there in sorted(free, reverse=True):
        places[old[there]].append(there)
    left = [here for here in range(len(new)) if here not in origins]
    counts = Counter(new[here] for here in left)
    # Lines that occur once go first, and take their neighbours along.
    for here in sorted(left, key=lambda here: (counts[new[here]], len(places[new[here]])) != (1, 1)):
        candidates = places[new[here]]
        while candidates and candidates[-1] not in free:
            candidates.pop()
        if candidates and here not in origins:
            follow(here, candidates[-1], 1)
            follow(here - 1, candidates[-1] - 1, -1)
    return origins


def _encoding(path: str, data: bytes) -> str:
    """UTF-8, unless the file is of a kind that can declare another encoding."""
    if not path.endswith((".py", ".pyi", ".pyw")):
        return "utf-8"
    try:
        encoding, _ = tokenize.detect_encoding(iter(data[:4096].splitlines(keepends=True)).__next__)
        # A cookie can name a codec that no source file is written in, such as hex or utf-16.
        if b"\\u0041+-\n\xff".decode(encoding, "replace").startswith("\\u0041+-\n"):
            return codecs.lookup(encoding).name.removesuffix("-sig")
    except (SyntaxError, LookupError, ValueError):
        pass
    return "utf-8"


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())].rpartition("\f")[2]
