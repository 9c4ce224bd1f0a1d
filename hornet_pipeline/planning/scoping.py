"""Which files a goal means, read from its own words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from hornet_pipeline.context.relevance import holders
from hornet_pipeline.languages.table import CODE_SUFFIXES, is_code
from hornet_pipeline.languages.tracebacks import read_traceback, without_traceback
from hornet_pipeline.source.kinds import is_prose, is_secret, is_test
from hornet_pipeline.source.scope import Protection, is_plain, matches
from hornet_pipeline.source.tree import Tree

_CODE = "|".join(suffix.removeprefix(".") for suffix in CODE_SUFFIXES)
_NEW_FILE = re.compile(rf"[\w./-]*\w\.({_CODE}|md|rst|txt|toml|yaml|yml|json|html|css|cfg|ini|patch|diff)")
_PATH = re.compile(r"[\w.\\/-]*\w(?![\w(])")
_FOLDER = re.compile(r"(?<![\w./-])([\w.-]+(?:/[\w.-]+)*+)/(?![\w*])")
_CLAUSE = re.compile(
    r"[.;!?](?:\s+(?:[-*] )?|$)|\n\s*(?:\n|[-*] )"
    r"|,? but |,? (?=without\b)|(?:,| and) (?=(?:do not|don.t|leave|never|only)\b)",
    re.I,
)
_CHANGE = r"(?:chang|modif|touch|edit|alter)\w*"
_FILES = r"(?>(?:the|file|files|and|or|any|anything|in|of|to) |\W?[\w./\\-]*\.\w+\W{0,2} )*\W?"
"""What may stand between a verb and the file that is its object."""
_BARS_WHAT_FOLLOWS = re.compile(
    rf"(?:(?:\b(?:not|never|without|no|avoid)|n\Wt) {_CHANGE}|hands off|\b(?:except|other than)(?: for)?) {_FILES}$",
    re.I,
)
_LEAVES = re.compile(rf"\b(?:leave|leaving|keep|keeping) {_FILES}$", re.I)
_AS_IT_IS = r"(?:alone|unchanged|untouched|intact|read.only|off.limits|frozen|as (?:it |they )?(?:is|are))\b"
_IS_LEFT = re.compile(rf"\W{{0,2}} {_FILES}{_AS_IT_IS}", re.I)
_IS_BARRED = re.compile(
    rf"\W{{0,2}} {_FILES}(?:(?:(?:is|are|must|should|stays?|remains?|be|to|left) )+{_AS_IT_IS}"
    rf"|(?:must|should|may|is|are|can)(?: ?not| never|n\Wt)(?: to)?(?: be)? {_CHANGE}\W*(?:$|at all|in any way))",
    re.I,
)
_CODE_BLOCK = re.compile(r"^ *```.*?^ *```", re.M | re.S)
ORDER = r"(?:^\W*|[,:] |\b(?:and|then|also|please|so|now|just|(?:want|need|have|like|time) to) )"
"""What stands before a verb that tells the programmer what to do, as opposed to the program."""
_ONLY = re.compile(r"\bonly\b", re.I)
_EDITS = r"\b(add|update|edit|change|modify|remove|delete|rewrite|extend|rename|bump|fix)\b"
_IS_EVIDENCE = re.compile(r"\b(pass|fail|see|like|according)", re.I)
_NAME = re.compile(
    r"(?<![\w.])((?:\w+\.)*[^\W\d]\w*)\(|`((?:\w+\.)*[^\W\d]\w*)`|\b([^\W\d]\w*_\w+)\b(?!\.\w)"
)
_QUOTE = r"[`'\"*]*"
_FILE = rf"{_QUOTE}[\w./\\-]*\w\.\w+{_QUOTE}"
_AND = r"(,|,? and|,? or) "
_PART_OF = r"((the|our|its|all|any|each|every) ([\w-]+ ){1,3}(in|of|from|at) )?"
"""As in "follow the naming rules in"."""
_STATED = (
    "described|specified|documented|required|demanded|prescribed|listed|explained|stated|outlined|recommended"
    "|suggested|given|shown|mentioned|(laid|set|spelled|spelt) out"
)
_CITING = (
    r"according to|per|follow(s|ing)?|like|as (in|with)|based on|similar to|modell?ed on"
    r"|match(es|ing)?|mirror(s|ing)?|(conform|adher|stick)\w* to|compl(y|ies|ying) with|(in line|consistent) with"
    rf"|obey(s|ing)?|respect(s|ing)?|using|to use|({_STATED}) (in|by|at)"
)
_RULES_IN = r"(rules?|conventions?|guidelines?|instructions|requirements|spec|specification) (in|of|from)"
_EDITS_IT = re.compile(
    r"\b(add|updat|edit|chang|modif|remov|delet|rewrit|reword|extend|fix|correct|clarif|improv|writ|put)\w* "
    r"(\S+ ){2,5}$",
    re.I,
)
# With code, these point at the work itself: "The total is wrong, see cart.py."
_CITING_DATA = r"see|consult|refer to|read(s|ing)?|load(s|ing)?|apply|satisfy|meet|(defined|written|found) in"
_CITING_PROSE = r"implement|use"
_SAYS = re.compile(
    rf"{_QUOTE}({_AND}{_FILE})* (also |now |already )?"
    r"((say|require|demand|describe|prescribe|mandate|explain|recommend|suggest|dictate|want|forbid)s?\b(?! ?:)"
    r"|specif(y|ies)\b|(asks?|calls?) for\b|(asks|tells|states|lists|documents|outlines)\b)",
    re.I,
)
_IS_TO_SAY = re.compile(r"\b(make|let|have|(so|such|sure|ensure)( that)?) (the )?$", re.I)
_SAYS_WRONG = re.compile(
    r"\b((should|must) (say|read|list|state)|typo|outdated|out of date|stale|which is (wrong|false))\b", re.I
)
_TAKES_OUT = re.compile(r"\b(remov|delet|drop|mov|strip|cut|extract|split)\w*", re.I)


@dataclass(frozen=True)
class Meant:
    files: tuple[str, ...]
    protected: tuple[str, ...]
    """Files that the goal seems to need changed, and that only the user can open."""
    barred: tuple[str, ...]
    """Those that it says to leave alone."""
    is_exact: bool
    """It says that only these may change."""
    cited: tuple[str, ...]
    """Those that it names only as a source of rules or facts."""


def _clauses(text: str) -> list[str]:
    return _CLAUSE.split(without_traceback(text))


def wishes(text: str) -> list[str]:
    """The clauses outside blocks of code, each on one line."""
    lines = re.sub(r"\n(?=\s*(?:[+#]|\d+[.)]) )", "\n\n", _CODE_BLOCK.sub("", text))
    return [" ".join(clause[:2000].split()) for clause in _clauses(lines)]


def _is_barred(clause: str, place: int) -> bool:
    """Only if it is the file itself that is to stay as it is, and not something in the same sentence."""
    before = re.sub(r"\s+", " ", clause[max(0, place - 200) : place])
    after = re.sub(r"\s+", " ", re.sub(r"^[\w./\\-]*[\w/]", "", clause[place : place + 400]))
    if excluding := _BARS_WHAT_FOLLOWS.search(before):
        # "Change nothing other than a.py" says the opposite.
        is_exception = excluding[0].lower().startswith(("except", "other"))
        return not (is_exception and re.search(r"\b(?:no|not|nothing|never)\b|n\Wt\b", before, re.I))
    return bool(_IS_BARRED.match(after) or (_LEAVES.search(before) and _IS_LEFT.match(after)))


def meant(
    text: str, tree: Tree, protection: Protection | None = None, leave: Sequence[str] | None = None
) -> Meant:
    """Given `leave`, the goal's words bar no other file."""
    protection = protection or Protection(tree)
    only: list[str] = []
    named: list[str] = []
    protected: list[str] = []
    barred: set[str] = set()
    cited: list[str] = []
    for clause in _clauses(text):
        places = paths_in(clause, tree)
        sources = [
            path for path in places if tree.entry(path) and _is_cited(path, clause, places[path], text)
        ]
        cited += sources
        for folder in _FOLDER.finditer(clause):
            if tree.under(folder[1]) and _is_barred(clause, folder.start()):
                barred.add(folder[1])
        for path in places:
            if _is_barred(clause, places[path]) if leave is None else matches(leave, path):
                barred.add(path)
            elif path in sources:
                continue
            elif protection.covers(path):
                if re.search(_EDITS, clause, re.I) and not _IS_EVIDENCE.search(clause):
                    protected.append(path)
            elif _ONLY.search(clause) and re.search(r"chang|edit|modif|touch", clause, re.I):
                only.append(path)
            else:
                named.append(path)
    found = only or [*named, *_defining(without_traceback(text), protection), *_crashing(text, protection)]
    if not found and not protected:
        # "Fix the bug shown in cart.py."
        found = _unprotected(filter(is_code, cited), protection)
    if not found and not protected:
        code = list(filter(tree.read, _unprotected(filter(is_code, tree.paths), protection)))
        if len(code) == 1:
            found = code
    files = tuple(path for path in dict.fromkeys(found) if not matches(leave or barred, path))
    reads = tuple(path for path in dict.fromkeys(cited) if path not in (*files, *protected))
    return Meant(files, tuple(dict.fromkeys(protected)), tuple(sorted(barred)), bool(only), reads)


def _crashing(text: str, protection: Protection) -> list[str]:
    """The innermost file of a pasted traceback that may change."""
    traceback = read_traceback(text, protection.snapshot)
    frames = traceback.frames if traceback else ()
    return _unprotected([frame.path for frame in frames], protection)[:1]


def paths_in(clause: str, tree: Tree) -> dict[str, int]:
    """The files that it names, each with the place of its name."""
    found: dict[str, int] = {}
    for word in _PATH.finditer(clause):
        name = word[0].replace("\\", "/").removeprefix("./")
        inside = {} if name.isascii() or tree.entry(name) else _paths_inside(name, tree)
        if not inside and (path := _file_meant_by(name, tree)):
            inside = {path: 0}
        for path, place in inside.items():
            found.setdefault(path, word.start() + place)
    return found


def _paths_inside(words: str, tree: Tree) -> dict[str, int]:
    """Chinese and Japanese put no space around a name."""
    found = {}
    for path in tree.paths if "." in words else ():
        name = path.rpartition("/")[2]
        if "." in name and name in words and (path in words or _file_meant_by(name, tree) == path):
            match = re.search(rf"(?<![\w.-]){re.escape(name)}(?!\w)", words, re.ASCII)
            if match:
                found[path] = match.start()
    return found


def _file_meant_by(name: str, tree: Tree) -> str | None:
    if not is_plain(name) or is_secret(name, b""):
        return None
    if tree.entry(name):
        return name
    if "." not in name:
        return None
    endings = [known for known in tree.paths if known.endswith(f"/{name}")]
    if len(endings) == 1:
        return endings[0]
    return name if not endings and _may_be_new_file(name, tree) else None


def _may_be_new_file(path: str, tree: Tree) -> bool:
    return bool(_NEW_FILE.fullmatch(path)) and path.lower() != "node.js" and tree.can_hold(path)


def _defining(text: str, protection: Protection) -> Iterator[str]:
    """For each name in the goal, the one file that defines it."""
    names = list(dict.fromkeys("".join(groups) for groups in _NAME.findall(text)))[:40]
    tree = protection.snapshot
    definers = holders(tree, (), tuple(name.rpartition(".")[2] for name in names))
    for name in names:
        module, _, last = name.rpartition(".")
        stem = module.replace(".", "/")
        modules = list(filter(tree.entry, (f"{stem}.py", f"src/{stem}.py"))) if module else []
        homes = [path for path in definers.get((last, True), ()) if is_code(path) and not is_test(path)]
        found = _unprotected(modules, protection) or _unprotected(homes, protection)
        if len(found) == 1:
            yield found[0]


def _unprotected(paths: Iterable[str], protection: Protection) -> list[str]:
    return [path for path in paths if not protection.covers(path)]


def _is_cited(path: str, clause: str, place: int, goal: str) -> bool:
    before = " ".join(clause[max(0, place - 200) : place].rstrip("`'\"*").split()) + " "
    after = re.sub(r"\s+", " ", re.sub(r"^[\w./\\-]+", "", clause[place : place + 400]))
    return _is_introduced_as_source(path, before) or _is_quoted(before, after, goal)


def _is_introduced_as_source(path: str, before: str) -> bool:
    cues = [_CITING]
    if not _EDITS_IT.search(before):
        cues.append(_RULES_IN)
    if not is_code(path):
        cues.append(_CITING_DATA)
        if not _TAKES_OUT.search(before):
            cues.append("from")
    if is_prose(path):
        cues.append(_CITING_PROSE)
    lead = rf"\b({'|'.join(cues)}):? {_PART_OF}(the |our )?(file )?({_FILE}{_AND})*$"
    return bool(re.search(lead, before, re.I))


def _is_quoted(before: str, after: str, goal: str) -> bool:
    """The file says something, and the goal neither wants that said nor finds fault with it."""
    return bool(_SAYS.match(after)) and not _IS_TO_SAY.search(before) and not _SAYS_WRONG.search(goal)
