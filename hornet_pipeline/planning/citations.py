"""Files that a goal cites as a source of rules or facts. They are to be read, and are not where the work lies."""

import re
from collections.abc import Mapping

from hornet_pipeline.languages.table import is_code
from hornet_pipeline.source.kinds import is_prose

_QUOTE = r"[`'\"*]*"
_NAME = rf"{_QUOTE}[\w./\\-]*\w\.\w+{_QUOTE}"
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
    rf"{_QUOTE}({_AND}{_NAME})* (also |now |already )?"
    r"((say|require|demand|describe|prescribe|mandate|explain|recommend|suggest|dictate|want|forbid)s?\b(?! ?:)"
    r"|specif(y|ies)\b|(asks?|calls?) for\b|(asks|tells|states|lists|documents|outlines)\b)",
    re.I,
)
_IS_TO_SAY = re.compile(r"\b(make|let|have|(so|such|sure|ensure)( that)?) (the )?$", re.I)
_SAYS_WRONG = re.compile(
    r"\b((should|must) (say|read|list|state)|typo|outdated|out of date|stale|which is (wrong|false))\b", re.I
)
_TAKES_OUT = re.compile(r"\b(remov|delet|drop|mov|strip|cut|extract|split)\w*", re.I)


def cited_in(clause: str, places: Mapping[str, int], goal: str) -> list[str]:
    """`places` are the files that the clause names, each with the place of its name."""
    cited = []
    for path, place in places.items():
        before = " ".join(clause[max(0, place - 200) : place].rstrip("`'\"*").split()) + " "
        after = re.sub(r"\s+", " ", re.sub(r"^[\w./\\-]+", "", clause[place : place + 400]))
        if _is_introduced_as_source(path, before) or _is_quoted(before, after, goal):
            cited.append(path)
    return cited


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
    lead = rf"\b({'|'.join(cues)}):? {_PART_OF}(the |our )?(file )?({_NAME}{_AND})*$"
    return bool(re.search(lead, before, re.I))


def _is_quoted(before: str, after: str, goal: str) -> bool:
    """The file says something, and the goal neither wants that said nor finds fault with it."""
    return bool(_SAYS.match(after)) and not _IS_TO_SAY.search(before) and not _SAYS_WRONG.search(goal)
