"""Whether an English goal is to leave behaviour as it is, and whether it asks for speed.

Under `same` a difference refuses a candidate. So it is proposed only if all of the goal is understood to be of
that kind: a goal that is wrongly left at `changes` loses far less than one that can never be met.
"""

import re

from hornet_pipeline.planning.scoping import ORDER, wishes

_TOOL = r"(?:mypy|pyright|tsc|ruff|flake8|pyflakes|pylint|eslint|clippy|golangci-lint|linter|type.?checker)"
_SPEED = (
    r"\bspeed (?:\S+ ){0,4}?up\b|\b(?:make|get) (?:\S+ ){1,8}?(?:faster|quicker|(?<!fail )(?<!fails )fast)\b"
    r"|\b(?:twice|times|\dx) (?:as fast|faster)\b|\b(?:be|run|runs) (?:\S+ )?faster\b|\btoo slow\b"
    r"|\b(?:improve|increase) (?:\S+ ){0,2}?(?:performance|speed|throughput)\b(?! (?:tests?|report|limit))"
    r"|\b(?:reduce|cut|halve) (?:\S+ ){0,2}?(?:latency|(?:run(?:ning)?|start-?up|import) ?time)\b"
    rf"|{ORDER}optimi[sz]e\b"
)
_ASKS_FOR_SPEED = re.compile(_SPEED, re.I)
_RULES_OUT = re.compile(r"(?:\b(?:not|no need|never|without)\b|n\Wt\b).*", re.I)
_CODE = r"(?:(?:code|helper|function|method|class|module|package)(?:e?s)?\b|\S*\w[._(][\w)]|`\w+`)"
"""A program can simplify, split and move things too, so these verbs must be about code."""
_RESHAPES = re.compile(
    r"^\W*(?:(?:please|also|now|just) )?(?:(?:refactor|rename|restructure|reorgani[sz]e|factor out)\b"
    rf"|(?:simplify|tidy(?: up)?|clean up|reformat|annotate|de-?duplicate|inline) (?:the (?:\S+ )?)?{_CODE}"
    rf"|(?:extract|split|move) (?:.*\b(?:in)?to (?:\S+ ){{0,3}}?|an? ){_CODE})"
    r"|\b(?:add|write|complete|fix) (?:\S+ ){0,2}?type (?:hints?|annotations?)\b|\badd types to\b"
    rf"|\b(?:fix|mend|resolve|clear) (?:\S+ ){{0,2}}?(?:lint|typing|{_TOOL})\W* (?:\S+ )?(?:errors?|warnings?|issues?)"
    rf"|\b(?:(?:make|get) (?:\S+ ){{1,3}}?)?(?:pass(?:es)?|satisfy) (?:the )?\W?{_TOOL}\b"
    rf"|\b(?:(?:make|get) )?(?:the )?\W?{_TOOL}\b(?: \S+){{0,4}}? (?:pass(?:es)?|clean|happy)\b|{_SPEED}",
    re.I,
)
_PROMISES = re.compile(
    r"\b(?:without changing|(?:do )?not change|don.t change|no change (?:in|to)|same|keep\w*|preserv\w+)"
    r"(?: (?:the|its|their|any|same|existing|current))* (?:behaviou?r|what (?:the code|it) does)\W*$",
    re.I,
)
_ADDS_NOTHING = re.compile(
    r"^\W*(?:keep\w*|leave|preserv\w+|do not (?:change|touch|edit)|don.t (?:change|touch|edit)|without changing"
    r"|with (?:the same|no change|(?:\S+ )?tests?)|(?:add|write|update) (?:\S+ ){0,2}?(?:tests?|docs|docstrings?"
    r"|changelog|readme|callers|imports|uses)|use it|call it)\b|\btests? (?:\S+ ){0,2}?pass\b",
    re.I,
)
_CHANGES = re.compile(
    r"\b(?:fix|mend|add|implement|make|returns?|rais\w+|throws?|accepts?|rejects?|supports?|handles?|allows?|prints?"
    r"|logs?|ignores?|skips?|should|must|so that|so it|bugs?|crash\w*|wrong|defaults?|no longer|except|otherwise"
    r"|(?:when|if|unless)|flags?|options?|keys?|columns?|messages?|endpoints?)\b(?![.(`_/]\w?| (?:statements?|chain)\b)"
    r"|(?<=[\w)`]) to (?!(?:a|an|the|its|their|use)\b)[a-z]+ (?!(?:in|and|everywhere|throughout|across)\b)\w",
    re.I,
)
_JOINS = re.compile(r"(?:[,:]| and\b| then\b| while\b)+ (?![^()]*\))", re.I)
_NAMES_A_THING = re.compile(r"\S+$|(?:the|its|their|an?) |\S*[`_.(/]|\S+ (?:in|into|of|from)\b", re.I)


def asks_for_speed(text: str) -> bool:
    return any(_ASKS_FOR_SPEED.search(_RULES_OUT.sub("", wish)) for wish in wishes(text))


def stays_the_same(text: str) -> bool:
    is_promised = reshapes = has_other_wish = False
    for wish in filter(None, wishes(text)):
        for number, part in enumerate(_JOINS.split(wish)):
            if _ADDS_NOTHING.search(part) or _PROMISES.search(part):
                is_promised |= bool(_PROMISES.search(part))
                part = _ADDS_NOTHING.sub("", _PROMISES.sub("", part))
            elif _RESHAPES.search(part):
                reshapes = True
                part = _RESHAPES.sub("", part)
            elif not (number and _NAMES_A_THING.match(part)):
                has_other_wish = True
            if _CHANGES.search(part):
                return False
    return is_promised or (reshapes and not has_other_wish)
