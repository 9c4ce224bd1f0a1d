"""Whether a goal's words ask for something to go. Only English is understood."""

import re
from functools import lru_cache
from pathlib import PurePosixPath

from hornet_pipeline.languages.base import Item
from hornet_pipeline.languages.losses import Loss

_DELETES = (
    r"remov(?:e[sd]?|ing|al of)|delet(?:e[sd]?|ing)|drop(?:s|ped|ping)?|replac(?:e[sd]?|ing)|rid of"
    r"|(?:take|rip|phase|throw) out"
    r"|strip(?:ped)?|eliminated?|retired?|pruned?|purged?|erased?|revert(?:ed)?|cut|unexport|stop exporting"
    r"|no longer \w+|dedup\w*|swap(?:ped)?|inlin(?:e[sd]?|ing)"
)
_MOVES = (
    r"renam(?:e[sd]?|ing)|mov(?:e[sd]?|ing)|merg(?:e[sd]?|ing)|split(?:s|ting)?|combined?|fold(?:ed)?"
    r"|extract(?:ed)?|consolidated?"
)
_REMOVES = f"{_DELETES}|{_MOVES}"
_REWRITES = (
    r"rewrit(?:e|ten|ing)|rewrote|redo|regenerated?|overwrite|restructured?|reorgani[sz]ed?|shorten(?:ed)?|trim"
    r"|condensed?|summari[sz]e|simplif(?:y|ied)|translated?|clean(?:ed)? ?up|refactor(?:ed)?|reimplement|convert"
    r"|truncate|clear|reset"
)
_NEGATED = re.compile(
    r"\b(?:not|never|without|don['\u2019]t|avoid)\s+(?:be\s+)?(?:\w+ or )?"
    r"(?:remov|delet|drop|renam|mov|replac|rewrit)[^,]*"
    r"|\b(?:keep|keeping|leave|except|preserve|but not)\b.*"
)
# A verb's object ends where the sentence says from where, or starts on another job.
_OBJECT_END = re.compile(
    r"\s(?:in|inside|within|from|of|to|into|with|by|on|at|so|when|if|as|because|after|before|but|then|out"
    r"|fix|add|make|update|change|use|return|call|implement|ensure|document|test|correct)\s"
)
_ONLY_A_PART = re.compile(
    r"\b(?:the )?(?:(?:whole |entire )?contents?|all|text|definitions?|support) (?:of|for)\b"
)
_SORTS = r"dead|unused|deprecated|obsolete|legacy|duplicated?|redundant|stale|outdated|unneeded|unnecessary|all|every"
_CODE_NOUNS = (
    r"code|functions?|methods?|class(?:es)?|helpers?|apis?|names|constants?|variables?"
    r"|definitions?|exports?|aliases|shims?|features?|modules?|files?"
)
_NOUNS = {
    "section": r"sections?|docs?|documentation|text|parts?|notes?|entries|paragraphs?|lines?|rows?|files?",
    "key": r"keys?|settings?|options?|entries|fields?|dependenc\w+|config\w*|scripts?|values?|files?",
    "entry": r"entries|items?|cells?|values?|dependenc\w+|steps?|rows?",
    "target": r"targets?|rules?|recipes?",
    "rule": r"rules?|styles?|css|selectors?|routes?|tests?|code",
}
_STUBS = re.compile(r"\b(?:stub|no-?op|nothing|not ?implemented\w*|abstract|disable|empty|null|none)\b")
_CONDITION = re.compile(r"\b(?:if|when|for|on)\b")
_LINES = re.compile(r"\b(?:lines?|paragraphs?|rows?)\b")
_FILE_NAME = re.compile(r"\S+\.[a-z]{1,4}(?![\w(])")
_STOPS = re.compile(rf"\b(?:{_REMOVES}|{_REWRITES}|instead|stop|not|never|only)\b|n['\u2019]t\b")
_COMMON = frozenset({
    "the", "and", "that", "this", "all", "any", "old", "code", "line", "lines", "file", "section", "function",
    "last", "first",
})  # fmt: skip
_CHANGES_A_SIGNATURE = re.compile(
    r"\b(?:chang|signature|parameter|argument|take|accept|instead|replac|switch)"
)
_ADDS_AN_OVERLOAD = re.compile(r"\b(?:overload\w*|also|too|as well|another|second|variant|version)\b")
_KEPT = re.compile(r"\b(?:keep|keeping|leave|preserve|preserving|retain)\b[^.;]*")
_RULED_OUT = re.compile(
    r"(?:\b(?:not|no|never|without|avoid|instead of|rather than)|n['\u2019]t)\b(?:(?! but )[^,])*"
)


def asks_for(goal: str, loss: Loss) -> bool:
    return names_it(goal, loss) or asks_for_its_sort(goal, loss)


def names_it(goal: str, loss: Loss) -> bool:
    """Whether the goal names the thing as one to remove, rename or move. Merely naming it is not that."""
    if loss.how in ("cut", "lines"):
        return _names_lines(goal, loss)
    if loss.how == "stub":
        for clause in _clauses(goal):
            if _STUBS.search(clause) and mentions(clause, loss.item) and not _CONDITION.search(clause):
                return True
    # To move or split a class is not to lose its members.
    if loss.gone_owner and any(mentions(phrase, loss.gone_owner) for phrase in _objects(goal, _DELETES)):
        return True
    return any(mentions(phrase, loss.item) for phrase in _objects(goal, _REMOVES))


def _names_lines(goal: str, loss: Loss) -> bool:
    lost_words = set(_words(loss.item.text))
    for phrase in _objects(goal, _REMOVES):
        phrase = _FILE_NAME.sub("", phrase)
        if lost_words.intersection(_words(phrase)) or _LINES.search(phrase):
            return True
    if loss.how != "cut":
        return False
    return any(_STOPS.search(clause) and mentions(clause, loss.item) for clause in _clauses(goal))


def asks_for_its_sort(goal: str, loss: Loss) -> bool:
    """As in "remove dead code", "rewrite the README" or "delete old.py"."""
    item = loss.item
    if loss.how == "stub" and item.is_definition:
        return False
    nouns = _NOUNS.get(item.kind, _CODE_NOUNS)
    for phrase in _objects(goal, f"{_REMOVES}|clean(?:ed)? ?up"):
        if re.search(
            rf"\b(?:{_SORTS})\b.*\b(?:{nouns})\b|\b(?:{nouns})\b.*\b(?:{_SORTS})\b|duplicat", phrase
        ):
            return True
    if asks_to_delete(goal, loss.path):
        return True
    # A rewritten module still owes its callers its public names.
    if item.is_public and (item.is_definition or item.kind == "export") and loss.how == "gone":
        return False
    for phrase in _objects(goal, _REWRITES):
        if _names_file(phrase, loss.path) or (item.kind == "section" and mentions(phrase, item)):
            return True
        if item.owner and _has_name(phrase, item.owner.rpartition(".")[2]):
            return True
    return False


def asks_to_delete(goal: str, path: str) -> bool:
    """To move or split a file is not to lose what it holds."""
    return any(_names_file(phrase, path) for phrase in _objects(goal, _DELETES))


def asks_to_empty(goal: str, path: str) -> bool:
    if re.search(rf"{re.escape(PurePosixPath(path).name)}\W+(?:\w+ ){{0,2}}empty\b(?! \w)", goal, re.I):
        return True
    return any(
        _names_file(phrase, path) for phrase in _objects(goal, f"{_DELETES}|empty|clear|truncate|wipe")
    )


def asks_to_move(goal: str, path: str) -> bool:
    return any(_names_file(phrase, path) for phrase in _objects(goal, f"{_MOVES}|convert|port|migrate"))


def asks_for_another_signature(goal: str, item: Item) -> bool:
    """As opposed to an overload beside the function."""
    for clause in _clauses(goal):
        if mentions(clause, item) and _CHANGES_A_SIGNATURE.search(clause):
            return not _ADDS_AN_OVERLOAD.search(goal.lower())
    return False


def affirmed(goal: str) -> str:
    """In lower case, a sentence a line, and without what it rules out: "fix it, without a noqa" asks for no noqa."""
    return "\n".join(_RULED_OUT.sub("", clause) for clause in _clauses(goal))


def asks_to_reindent(goal: str) -> bool:
    return bool(re.search(r"indent|\breformat|\btabs\b|\b(?:\d|two|four)[ -]spaces?\b", goal, re.I))


def is_about_line_ends(goal: str) -> bool:
    words = r"line[ -]?(?:end|break|terminator)|\b(?:crlf|lf|eol|dos2unix)\b"
    return bool(re.search(words, _KEPT.sub("", affirmed(goal))))


def is_about_modes(goal: str) -> bool:
    words = r"(?:not|non|no longer)\W(?:be |being )?executable|(?:exec\w*|x) (?:bit|flag|permission)|chmod|file modes?"
    return bool(re.search(words, _KEPT.sub("", goal.lower())))


def mentions(phrase: str, item: Item) -> bool:
    if item.kind == "entry":
        return bool((set(_words(phrase)) - _COMMON) & set(_words(item.body))) or (
            item.owner == "cells" and "cell" in phrase
        )
    return _has_name(phrase, item.name.rpartition(".")[2] if item.is_definition else item.name)


def _has_name(phrase: str, name: str) -> bool:
    """As it is spelt, or in words: "the legacy parser" for `LegacyParser`."""
    if re.search(rf"(?<![\w-]){re.escape(name.lower())}(?![\w-]|['\u2019]s)", phrase):
        return name.lower() != "a" or not re.search(r"\ba \w", phrase) or " a and " in f" {phrase}"
    parts = _words(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))
    return len(parts) > 1 and set(parts) <= set(_words(phrase))


def _names_file(phrase: str, path: str) -> bool:
    file = PurePosixPath(path.lower())
    if re.search(rf"(?<![\w-]){re.escape(file.name)}(?![\w:'-])", phrase):
        return True
    stem = re.escape(file.stem)
    if re.search(rf"\b{stem} (?:module|file|script|page|package)\b", phrase):
        return True
    if any(f"{folder}/ " in f"{phrase} " or f"{folder} folder" in phrase for folder in file.parts[:-1]):
        return True
    whole = r"it|everything|file|module|document|docs|documentation|config|configuration"
    if file.suffix in ("", ".md", ".rst", ".txt"):
        whole += f"|{stem}"
    return bool(
        re.fullmatch(rf"\W*(?:(?:the|this|whole|entire|old) )*(?:{whole})(?: completely| and)?\W*", phrase)
    )


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w{3,}", text.lower()) if word not in _COMMON]


@lru_cache(maxsize=8)
def _clauses(goal: str) -> list[str]:
    sentences = re.split(r"[.!?;]\s|\n\s*\n|\n(?=\s*[-*\d])", goal.lower() + " ")
    return [" ".join(sentence.split()) for sentence in sentences]


@lru_cache(maxsize=24)
def _objects(goal: str, verbs: str) -> list[str]:
    """What these verbs are applied to: the words after one, or before it in "foo should be removed"."""
    found = []
    for clause in _clauses(goal):
        clause = _ONLY_A_PART.sub("", _NEGATED.sub("", clause))
        for verb in re.finditer(rf"\b(?:{verbs})(?: out(?! of\b))?\b", clause):
            after = _OBJECT_END.split(clause[verb.end() : verb.end() + 400] + " ", maxsplit=1)[0].strip()
            found.append(after)
            before = clause[: verb.start()][-200:]
            is_passive = re.search(r"\b(?:is|are|was|were|be|been)(?: now)? $", before)
            if is_passive or re.match(r"(?:it|them|both)\b", after):
                found.append(_OBJECT_END.split(f" {before} ", maxsplit=1)[0].strip())
    return found
