"""A text that a regular expression is likely to match."""

from __future__ import annotations

import importlib
import re
import sys
import warnings
from random import Random
from typing import Any

_parser = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")
_CATEGORIES = {"CATEGORY_DIGIT": "0159", "CATEGORY_SPACE": " \t\n", "CATEGORY_WORD": "aZ_1"}
_ANY = "aZ1 -./"


def matching_text(pattern: str, random: Random) -> str:
    """The pattern itself, if it is none."""
    if not re.search(r"[\\\[|*+?]", pattern):
        return pattern
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return _sequence(_parser.parse(pattern), random)[:200]
    except (re.error, RecursionError, OverflowError):
        return pattern


def _sequence(items: Any, random: Random) -> str:
    return "".join(_item(str(kind), data, random) for kind, data in items)


def _item(kind: str, data: Any, random: Random) -> str:
    if kind == "LITERAL":
        return chr(data)
    if kind == "RANGE":
        return chr(random.choice(data))
    if kind == "CATEGORY":
        return random.choice(_CATEGORIES.get(str(data), _ANY))
    if kind == "IN" and str(data[0][0]) != "NEGATE":
        return _sequence([random.choice(data)], random)
    if kind in ("IN", "ANY", "NOT_LITERAL"):
        return random.choice(_ANY)
    if kind == "BRANCH":
        return _sequence(random.choice(data[1]), random)
    if kind == "SUBPATTERN":
        return _sequence(data[3], random)
    if kind.endswith("REPEAT"):
        least, most, items = data
        count = random.randint(min(least, 70), min(most, least + 2, 70))
        return "".join(_sequence(items, random) for _ in range(count))
    return ""
