"""What an English goal names as something to remove: the object of an order such as "delete" or "rename"."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import PurePosixPath

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.grammar import ParsedLanguage
from hornet_pipeline.languages.table import is_code, language_of
from hornet_pipeline.manifest.intent import LINES
from hornet_pipeline.planning.scoping import ORDER, paths_in, wishes
from hornet_pipeline.source.scope import is_glob, matches
from hornet_pipeline.source.tree import Tree

_MOST_FILES = 20
_MOST_OBJECTS = 40
_VERBS = {
    "delete": r"remove|delete|drop|(?:get|got) rid of|(?:take|rip|phase|swap|stub) out|eliminate|retire|purge"
    r"|erase|unexport|stop exporting|empty|truncate|wipe|replace|inline",
    "move": r"rename|move|merge|split|combine|fold",
    "rewrite": r"rewrite|regenerate|overwrite|restructure|shorten|condense|translate|convert",
}
_DONE = r"(?:s|d|ed|ped)?"
_PASSIVE = re.compile(
    r"(?P<object>.+?) (?:(?:is|are|was|were|be|been)(?: now)? "
    r"(?:(?:removed|deleted|dropped|renamed|replaced|gone|empty)\W*(?:$|to |with |by |from |in )"
    r"|no longer (?:needed|used))|(?:can|may|should|must) go\b)",
    re.I,
)
_NO_OP = re.compile(rf"{ORDER}make (?P<object>\S+) (?:a no-?op|a stub|do nothing|abstract)\b", re.I)
_NEW_SIGNATURE = re.compile(r"\b(?:chang|signature|parameter|argument|take|accept|instead)", re.I)
_OVERLOAD = re.compile(r"\b(?:overload\w*|also|too|as well|another|second|variant|version)\b", re.I)
_OBJECT_END = re.compile(
    r"\s(?:in|inside|within|from|of|to|into|with|by|using|via|for|on|at|so|when|if|as|because|since|after|before"
    r"|except|but|besides|then|that|which|is|are|should|must|can|has|have)\b|\s[-(\u2013\u2014]|:\s",
    re.I,
)
_PLACE = re.compile(r"\s(?:from|in|inside|within) (.*?)(?:,| and | so | to |$)", re.I)
_ANYWHERE = re.compile(
    r"\b(?:project|code|codebase|api|package|library|module|repo|exports|readme|docs|favou?r)\b", re.I
)
_PRONOUN = re.compile(
    r"(?<!\S)(\S{1,200}) (?:is|are) [^.;,]{1,40}[.;,]\s+(?:so |please )?(remove|delete|drop) (?:it|them)\b",
    re.I,
)
_STANDS_FOR = re.compile(r"\b(?:contents?|definitions?|support|text) (?:of|for) ", re.I)
_FILLER = re.compile(
    r"the|an?|its|our|this|these|both|old|whole|entire|unused|deprecated|obsolete|legacy|private|public|stale"
    r"|functions?|methods?|class(?:es)?|helpers?|constants?|variables?|alias(?:es)?|exports?|modules?|files?"
    r"|scripts?|folders?|director(?:y|ies)|packages?|sections?|headings?|keys?|settings?|options?|fields?"
    r"|entry|entries|dependency|dependencies|targets?|rules?|support|completely|entirely|too",
    re.I,
)
_UNNAMED = re.compile(r"(?:lines?|paragraphs?|rows?|sentences?)", re.I)


def propose(text: str, tree: Tree, files: Sequence[str]) -> list[str]:
    """`files` are where the work is expected. A sort of thing, such as "dead code", names nothing."""
    found = []
    objects = chain.from_iterable(map(_objects, wishes(_PRONOUN.sub(r", \2 \1", text))))
    for verb, words, place in islice(objects, _MOST_OBJECTS):
        named = [path for path in paths_in(place, tree) if tree.entry(path)]
        homes = named or [path for path in files if tree.entry(path)]
        if path := _file_or_folder(words, tree):
            found += _for_file(verb, path)
        elif _UNNAMED.fullmatch(words[-1]):
            found += [path + LINES for path in homes]
        else:
            found += _for_name(verb, words, place, tree, homes)
    return [*found, *_old_signatures(text, tree, files)]


def _objects(wish: str) -> Iterator[tuple[str, list[str], str]]:
    """Each sort of verb, the words of a thing that it is applied to, and where that thing is said to be."""
    phrases = []
    for verb, forms in _VERBS.items():
        for order in re.finditer(rf"{ORDER}(?:{forms}){_DONE} ", wish, re.I):
            phrases.append((verb, wish[order.end() : order.end() + 400]))
    for pattern in (_PASSIVE, _NO_OP):
        if said := pattern.search(wish[:400]):
            phrases.append(("delete", re.split(r", and |, but ", said["object"])[-1]))
    for verb, phrase in phrases:
        place = _PLACE.search(phrase)
        phrase = _OBJECT_END.split(_STANDS_FOR.sub("", phrase), maxsplit=1)[0]
        for number, part in enumerate(re.split(r",? and |, ", phrase)):
            words = [word.strip("`'\"*,:;!?").removesuffix("()") for word in part.split()]
            telling = [word for word in words if word and not _FILLER.fullmatch(word)]
            # In "remove the bug and document parse", the second part is another order.
            is_listed = number == 0 or len(telling) < 2 or _FILLER.fullmatch(words[0])
            if not is_listed:
                break
            while len(words) > 1 and (not words[-1] or _FILLER.fullmatch(words[-1])):
                words.pop()
            if any(words):
                yield verb, words, place[1] if place else ""


def _file_or_folder(words: list[str], tree: Tree) -> str | None:
    for start in range(len(words) - 1):  # a name with spaces
        if tree.entry(" ".join(words[start:])):
            return " ".join(words[start:])
    head = words[-1]
    for path in paths_in(head, tree):
        if tree.entry(path) and "::" not in head:
            return path
    if "/" in head and tree.under(head.strip("/")):
        return f"{head.strip('/')}/**"
    if is_glob(head) and "." in head and any(matches((head,), path) for path in tree.paths):
        return head
    for path in tree.paths:  # "the README"
        if "/" not in path and not is_code(path) and PurePosixPath(path).stem == head.upper():
            return path
    return None


def _for_file(verb: str, path: str) -> list[str]:
    """To move a file is not to lose what it holds, and a rewritten module still owes its callers its names."""
    if verb == "move":
        return []
    if verb == "rewrite" and is_code(path):
        return [path + LINES]
    return [path]


def _for_name(verb: str, words: list[str], place: str, tree: Tree, homes: list[str]) -> list[str]:
    head = words[-1].rpartition("::")[2]
    holders = tree.holding("-i", "-F", "-e", head.rpartition(".")[2])
    paths = sorted(holders, key=lambda path: (path not in homes, not is_code(path)))[:_MOST_FILES]
    items = []
    for path in paths:
        for item in language_of(path).contents(path, tree.text(path) or ""):
            if item.kind != "import" and _is_named(path, item, [*words[:-1], head]):
                items.append((path, item))
    if verb == "rewrite":
        items = [(path, item) for path, item in items if item.kind == "section"]
    elif not items:  # lines that hold the word, or an entry in a list
        return [f"{path}::{head}" for path in paths if path in homes and _has_word(tree, path, head)]
    meant = [(path, item) for path, item in items if _is_held_by(place, path, item, tree)]
    found = []
    for path, item in meant:
        name = item.full_name if "." in head and item.kind != "section" else item.name
        if meant != items or tree.entry(name) or tree.under(name):
            name = f"{path}::{name}"
        found.append(name)
        if item.kind == "type" and verb == "delete":
            found.append(f"{name}.*")
    return found


def _is_held_by(place: str, path: str, item: Item, tree: Tree) -> bool:
    """To remove `parse` from a list, or from another function, is not to remove its definition."""
    if files := paths_in(place, tree):
        return path in files
    holders = {PurePosixPath(path).stem, *item.owner.split(".")}
    return not place or bool(_ANYWHERE.search(place)) or not holders.isdisjoint(re.findall(r"\w+", place))


def _is_named(path: str, item: Item, words: list[str]) -> bool:
    """As it is spelt, or in words: "the legacy parser" for `LegacyParser`."""
    if f".{PurePosixPath(path).stem}.{item.full_name}".endswith(f".{words[-1]}"):
        return True
    parts = _parts(item.name)
    is_spelt_out = len(parts) > 1 or item.kind == "section"
    return bool(parts) and is_spelt_out and _parts(" ".join(words))[-len(parts) :] == parts


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _has_word(tree: Tree, path: str, word: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", tree.text(path) or "", re.I))


def _old_signatures(text: str, tree: Tree, files: Sequence[str]) -> Iterator[str]:
    """Where functions can be overloaded, to give one other parameters is to remove the old one."""
    if _OVERLOAD.search(text):
        return
    words = set(re.findall(r"\w+", " ".join(filter(_NEW_SIGNATURE.search, wishes(text)))))
    for path in files:
        language = language_of(path)
        if words and isinstance(language, ParsedLanguage) and language.grammar.has_overloads:
            for item in language.contents(path, tree.text(path) or ""):
                if item.kind == "function" and item.name in words:
                    yield item.name
