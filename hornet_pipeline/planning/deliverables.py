"""What a goal's words ask for besides working code: a test, a changelog entry, docs, and each file to change."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from hornet_pipeline.evidence.run import Deliverable
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.planning import scoping
from hornet_pipeline.source.kinds import is_prose, is_test, usual_test_name
from hornet_pipeline.source.scope import is_glob
from hornet_pipeline.source.tree import Tree

_MAKE = (
    r"\b(add|document|writ|includ|creat|provid|updat|extend|put|note|record|mention|describ|explain|cover)\w*"
)
_REMINDER = re.compile(r"\b(don\Wt|do not) forget( to)?", re.I)
_CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.M | re.S)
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
    rf"{_MAKE}( |.*\b(and|in|to|plus) )((the|its|some|an?) (\w+ )?)?(docs|documentation|readme)\b"
    r"|(^|\b(and|then|also) )document\b"
    rf"|\b(docs|documentation|readme) ({_SHOULD_SAY}|up to date)\b",
    re.I,
)
_CHANGES_A_FILE = re.compile(
    r"\b(add|updat|edit|chang|modif|remov|delet|rewrit|extend|renam|bump|fix"
    r"|creat|make|implement|mov|document|put)\w*",
    re.I,
)
# After one of these, a file is what the code works with, or the reason for the work.
_ONLY_CONCERNS_A_FILE = re.compile(
    r"\b(us(e|es|ing)|from|call\w*|read\w*|load\w*|import\w*|match\w*|against|like|see|as|when|if|because|so|that|which"
    r"|writes?|sav\w+|pars\w+|open\w*|print\w*|defined|listed|described|according|than|for|on|with|by|default\w*)\b|[(\"']",
    re.I,
)
_CHANGELOG_FILE = re.compile(
    r"(docs?/)?(change-?log|changes|history|news|release[-_]?notes)(\.(md|rst|txt))?", re.I
)
_README_FILE = re.compile(r"readme(\.\w+)?", re.I)


def deliverables_of(text: str, tree: Tree, files: Sequence[str], barred: Sequence[str]) -> list[Deliverable]:
    """`files` are those that the goal's code is expected in."""
    text = _REMINDER.sub("add", _CODE_BLOCK.sub("", text))
    wishes = [
        " ".join(clause.split()) for clause in scoping.clauses(text) if not _NEGATED.search(_lead(clause))
    ]
    named = [path for clause in wishes for path in _files_to_change(clause, tree) if path not in barred]
    wants_a_test = any(_TEST.search(clause) for clause in wishes)
    found = []
    for path in dict.fromkeys(named):
        found.append(Deliverable("test" if wants_a_test and is_test(path) else "file", path))
    if wants_a_test and not any(map(is_test, named)):
        found.append(Deliverable("test", _test_file(tree, files)))
    if any(_CHANGELOG.search(clause) for clause in wishes) and not any(map(_CHANGELOG_FILE.fullmatch, named)):
        found.append(Deliverable("changelog", _existing(_CHANGELOG_FILE, tree) or "CHANGELOG.md"))
    if any(_DOCS.search(clause) for clause in wishes) and not any(map(is_prose, named)):
        found.append(Deliverable("docs", _existing(_README_FILE, tree) or "README.md"))
    return found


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


def _existing(name: re.Pattern[str], tree: Tree) -> str | None:
    return next((path for path in tree.paths if name.fullmatch(path)), None)


def _test_file(tree: Tree, files: Sequence[str]) -> str:
    """The test file of the code, or a new one beside the project's other tests."""
    for path in files:
        if is_test(path) and not is_glob(path):
            return path
    code = [path for path in files if is_code(path) and not is_glob(path)]
    code = code or [path for path in tree.paths if is_code(path) and not is_test(path)]
    if not code:
        return "tests"
    subject = PurePosixPath(code[0])
    tests = [PurePosixPath(path) for path in tree.paths if is_test(path) and path.endswith(subject.suffix)]
    for test in tests:
        if re.sub(r"[._-]?(tests?|spec)[._-]?", "", test.stem, flags=re.I) == subject.stem:
            return str(test)
    beside_code = not tests or any(test.parent == subject.parent for test in tests)
    folder = subject.parent if beside_code else tests[0].parent
    return str(folder / usual_test_name(code[0]))
