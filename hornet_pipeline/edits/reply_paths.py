"""Which file a model means by what it wrote."""

import posixpath
import re
import unicodedata

from hornet_pipeline.edits.actions import EditContext
from hornet_pipeline.errors import Refused
from hornet_pipeline.languages.file_types import file_type
from hornet_pipeline.source.scope import loosely_spelt

_MAX_PATH = 250

_LEAD = re.compile(
    r"(?:#{1,6}|[-+>]|\d+[.)])\s+|(?:(?:new|updated) )?(?:file ?name|file ?path|file|path)[*_]*\s*[:=]", re.I
)
_TRAIL = re.compile(r"\s\((?:new|updated|modified|fixed|full|complete|read only|original)[\w ]*\)$", re.I)
_OUTSIDE = re.compile(r"/|~/|[A-Za-z]:/|\.\.(?:/|$)")
_SHAPE = re.compile(r"(?:[\w.@+~:\[\]-]*/)*(?:[\w.@+\[\]-]*\w\.[A-Za-z]\w{0,4}|\.[A-Za-z][\w.-]+)")
_PLACEHOLDER = re.compile(r"/?(?:(?:full|relative|your)/)?path/to/(?:(?:your|the)/)?")
_STOCK_NAME = re.compile(
    r"(?:(?:your|my)_?)?(?:file_?(?:name)?|main|solution|example|script|code|module)\.\w+"
)
_TESTS = re.compile(r"(?:^|/)(?:tests?/|conftest\.py$)")
_SENTENCE_WORD = re.compile(
    r"\b(?:here|is|the|a|an|in|to|for|of|as|and|this|add|creat|new|updat|edit|fix|modif|chang|file)"
    r"(?:e|ed|es|ing|y|ied|'s)?\s",
    re.I,
)


def tidy(written: str) -> str:
    """Without the markup around it, and with forward slashes."""
    name, previous = written.strip()[: 2 * _MAX_PATH], None
    while name != previous:
        previous = name
        name = _TRAIL.sub("", name.strip("*`'\"“” \t").removesuffix(":"))
        if lead := _LEAD.match(name):
            name = name[lead.end() :]
        elif name[:1] + name[-1:] in ("<>", "[]"):
            name = name[1:-1]
    # Markdown escapes underscores, and Windows paths can have a part that starts with one.
    name = name.replace("\\_\\_", "__").replace("\\", "/")
    return posixpath.normpath(name) if name else ""


def is_inside(name: str) -> bool:
    """Whether an EditContext may be asked about this name."""
    sound = name.replace("\xa0", " ").replace("\u202f", " ").isprintable() and len(name.encode()) <= _MAX_PATH
    return sound and name != "." and name == posixpath.normpath(name) and not _OUTSIDE.match(name)


def known(name: str, context: EditContext) -> str | None:
    """The project's own spelling of an offered or existing file."""
    if not is_inside(name):
        return None
    forms = [name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)]
    for form in forms:
        if form in context.offered:
            return form
    for form in forms:
        if context.read(form) is not None:
            return form
    return None


def as_path(line: str, context: EditContext) -> str | None:
    """The name, if this line is a file's name and nothing more."""
    name = tidy(line)
    if known(name, context):
        return name
    plain = unicodedata.normalize("NFC", name)
    if " " in name:
        if _SENTENCE_WORD.search(name) or any(known(tidy(word), context) for word in name.split()):
            return None
        return name if file_type(name) and _SHAPE.fullmatch(plain.replace(" ", "_")) else None
    if _SHAPE.fullmatch(plain) or name.rpartition("/")[2] in ("Makefile", "Dockerfile", "LICENSE"):
        return name
    if "/" in name and re.fullmatch(r"(?:[/~.]|[A-Z]:/|[a-z_]+/)[\w./-]*\w", plain):
        return name
    return None


def mentions(sentence: str, context: EditContext) -> list[str]:
    """The files that a sentence speaks of."""
    sentence = unicodedata.normalize("NFC", sentence[-4 * _MAX_PATH :])
    names = []
    for path in context.offered:
        plain = unicodedata.normalize("NFC", path)
        if " " in path and plain in sentence:
            names.append(path)
            sentence = sentence.replace(plain, "")
    for word in re.findall(r"`[^`]+`|[^\s`(),;]+", sentence):
        name = tidy(word.rstrip(".!?"))
        if as_path(name, context) and (file_type(name) or known(name, context) or _OUTSIDE.match(name)):
            names.append(name)
    return names


def meant(name: str, context: EditContext) -> str | None:
    """The file behind a tidy name, permitted or not. None for a stock name, which says nothing."""
    if path := known(name, context):
        return path
    if placeholder := _PLACEHOLDER.match(name):
        name = name[placeholder.end() :]
        if path := known(name, context):
            return path
    if not is_inside(name):
        return name
    for path in context.offered:
        if loosely_spelt(path) == loosely_spelt(name):
            return path
    if "/" in name and context.permits(name) and not placeholder:
        return name
    alike = [path for path in context.offered if _is_alike(name, path)]
    if len(alike) > 1:
        raise Refused("no_path", offered=alike)
    if alike:
        return alike[0]
    if _STOCK_NAME.fullmatch(name) and (placeholder or not context.permits(name)):
        return None
    return name


def is_invented(name: str, context: EditContext) -> bool:
    """A name such as `solution.py`, which models give to code when they forget the real one."""
    return bool(_STOCK_NAME.fullmatch(name)) and not known(name, context)


def allowed(path: str, context: EditContext) -> bool:
    return is_inside(path) and context.permits(path)


def permitted(path: str, context: EditContext) -> str:
    if not allowed(path, context):
        raise Refused("not_permitted", path=path, offered=list(context.offered))
    return path


def _is_alike(name: str, path: str) -> bool:
    """Whether the name is the path with folders left out or added, whatever its case."""
    given, real = f"/{loosely_spelt(name)}", f"/{loosely_spelt(path)}"
    return real.endswith(given) or (given.endswith(real) and not _TESTS.search(name))
