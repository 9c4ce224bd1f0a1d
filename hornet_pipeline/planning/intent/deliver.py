"""What a goal's words ask for besides working code: a test, a changelog entry, docs, and each file to change."""

import os
import re
from collections.abc import Iterator, Sequence

from hornet_pipeline.checks.concerns.missing import CHANGELOG_FILE
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.planning import scoping
from hornet_pipeline.source.kinds import is_prose, is_test
from hornet_pipeline.source.tree import Tree

_MAKE = (
    r"\b(add|document|writ|includ|creat|provid|updat|extend|put|note|record|mention|describ|explain|cover)\w*"
)
_REMINDER = re.compile(r"\b(don\Wt|do not) forget( to)?", re.I)
_NEGATED = re.compile(r"\b(no|not|never|without|skip)\b|n\Wt\b", re.I)
_KINDS_OF_TEST = (
    r"(an?|some|one|two|three|few|more|new|unit|regression|integration|pytest|proper|matching|corresponding)"
)
_TEST = re.compile(
    rf"({_MAKE}|{_MAKE}.*(,|\band|\bwith|\bplus)|\b(with|plus|needs?|want)(?= (an?|new|unit|regression|tests)\b))"
    rf" ({_KINDS_OF_TEST} )*tests?( cases?)?\b"
    r"(?![._/-]\w| (pass|must|should|still|fail|suite|runner|mode|flag|option|helper|command|data|in mind))"
    r"|\b(and|then|also) test (it|this|that|them)\b"
    rf"|^({_KINDS_OF_TEST} )*tests? (is|are) (also )?(required|needed|expected|wanted)\b",
    re.I,
)
_SHOULD_SAY = (
    r"(should|must|needs? to) (also )?(mention|say|describe|explain|list|show|cover|note|be updated)"
)
_CHANGELOG = re.compile(
    rf"{_MAKE}.*(?<![\w-])(change ?log|release notes?)\b|\bchange ?log (entry|note|line|{_SHOULD_SAY})\b",
    re.I,
)
_DOCS = re.compile(
    rf"{_MAKE}( |.*(,|\b(and|in|to|plus)) )((the|its|some|an?) (\w+ )?)?(docs|documentation|readme)\b"
    rf"|\b(docs|documentation|readme) ({_SHOULD_SAY}|up to date)\b",
    re.I,
)
_DOCSTRING = re.compile(
    r"\b(add|give|write|with|include)\b.{0,30}\b(docstring|doc comment|jsdoc|javadoc)"
    rf"|{scoping.ORDER}document\b",
    re.I,
)
_CALL = r"`?\w+\([^()]*\)`?"
_NEW_FUNCTIONS = re.compile(
    rf"\b(?:add|implement|define|write|create) (?:an? |the )?(?:new )?(?:(?:function|method|helper)s? )?"
    rf"{_CALL}(?:(?:,|,? and) {_CALL}(?! *(?:==|should|must|is)))*",
    re.I,
)
_NEW_NAME = re.compile(r"\b(?:add|implement|define|write|create) `?(\w{3,})`?(?:$|,| and )", re.I)
_TESTS_OF = re.compile(r"\b(?:tests?(?: cases?)? (?:for|of|that covers?)|cover) (.*)", re.I)
_CHANGES_A_FILE = re.compile(
    r"\b(add|updat|edit|chang|modif|remov|delet|rewrit|extend|renam|bump|fix"
    r"|creat|make|implement|mov|document|put)\w*",
    re.I,
)
# After one of these, a file is what the code works with, or the reason for the work.
_ONLY_CONCERNS_A_FILE = re.compile(
    r"\b(us(e|es|ing)|from|call\w*|read\w*|load\w*|import\w*|match\w*|against|like|see|as|when|if|because|so|that|which"
    r"|writes?|sav\w+|pars\w+|open\w*|print\w*|of|defined|listed|described|according|than|for|on|with|by|default\w*)\b|[(\"']",
    re.I,
)


def propose(text: str, tree: Tree, unchanged: Sequence[str]) -> list[str]:
    """`unchanged` are files that the goal names only to cite them, or to have them left alone."""
    wishes = [wish for wish in scoping.wishes(_REMINDER.sub("add", text)) if not _NEGATED.search(_lead(wish))]
    found = []
    for wish in wishes:
        paths = list(_files_to_change(wish, tree))
        if _TEST.search(wish):
            paths += filter(is_test, scoping.paths_in(wish, tree))
            found += ["test", *_names_to_test(wish, tree)]
        found += [path for path in paths if path not in unchanged]
        for functions in _NEW_FUNCTIONS.findall(wish):
            found += [f"{name}()" for name in re.findall(r"(\w+)\(", functions)]
        found += [f"{name}()" for name in _NEW_NAME.findall(wish) if _only_tests_call(name, tree)]
    if any(map(_CHANGELOG.search, wishes)) and not any(map(CHANGELOG_FILE.fullmatch, found)):
        found.append("changelog")
    if not any(is_prose(entry) and not CHANGELOG_FILE.fullmatch(entry) for entry in found):
        if any(map(_DOCS.search, wishes)):
            found.append("docs")
        elif any(map(_DOCSTRING.search, wishes)):
            found.append("docstring")
    return found


def _only_tests_call(name: str, tree: Tree) -> bool:
    """Then a bare word after "add" is a function."""
    callers = list(tree.holding("-E", "-e", f"(^|[^A-Za-z0-9_]){name}\\("))
    return bool(callers) and all(map(is_test, callers))


def _names_to_test(wish: str, tree: Tree) -> list[str]:
    """Those after "tests for" that the project defines. A function may be called `a` or `the`."""
    subject = _TESTS_OF.search(wish)
    plain = re.sub(r"\S+\.\w{1,4}(?![\w(])", "", subject[1]) if subject else ""
    names = list(dict.fromkeys(re.findall(r"[^\W\d]\w*", plain)))[:20]
    if not names:
        return []
    pattern = f"(def|class|function|func|fn|const) ({'|'.join(names)})|exports\\.({'|'.join(names)})"
    defined = set()
    for line in tree.store.grep(tree.id, "-o", "-w", "-E", "-e", pattern):
        path, _, definition = os.fsdecode(line).partition("\0")
        if is_code(path) and not is_test(path):
            defined.add(re.split(r"[ .]", definition)[-1])
    return [f"test:{name}" for name in names if name in defined]


def _lead(clause: str) -> str:
    """The words that say whether a clause asks for something or rules it out."""
    return " ".join(clause.split()[:4])


def _files_to_change(clause: str, tree: Tree) -> Iterator[str]:
    verbs = list(_CHANGES_A_FILE.finditer(clause))
    if not verbs or " or " in clause:
        return
    for path, place in scoping.paths_in(clause, tree).items():
        last_verb = max((verb.end() for verb in verbs if verb.end() <= place), default=0)
        between = re.sub(r"\w*\([^()]*\)", "", clause[last_verb:place])
        is_evidence = re.match(r"\S+ (pass|succeed|fail|show|say)", clause[place:])
        is_gone = not tree.entry(path) and re.search(r"\b(remov|delet)\w*$", clause[:last_verb], re.I)
        if not _ONLY_CONCERNS_A_FILE.search(between) and not is_evidence and not is_gone:
            yield path
