"""How plainly the failing tests and the failure name each function."""

import math
from collections import Counter
from collections.abc import Sequence

from hornet_pipeline.locating.clues import Clues, FailingTest, used_in, words_of
from hornet_pipeline.locating.sections import Section

CALL_DEPTH = 3


def name_scores(sections: Sequence[Section], clues: Clues, follow_calls: bool) -> dict[Section, float]:
    """From 0 to 1. With `follow_calls`, what a named function calls has a share of its score."""
    scores = {}
    for section in sections:
        by_tests = sum(_by_test(section, test) for test in clues.tests) / max(1, len(clues.tests))
        scores[section] = 0.75 * by_tests + 0.25 * _by_failure(section, clues)
    if follow_calls:
        _share_with_callees(scores)
    return scores


def _called_as(section: Section) -> str:
    """A constructor or an operator is reached through its class."""
    is_special = section.bare_name.startswith("__") and section.bare_name.endswith("__")
    if section.owner and (is_special or section.bare_name == "constructor"):
        return section.owner
    return section.bare_name


def _by_test(section: Section, test: FailingTest) -> float:
    title = set(words_of(test.title))
    words = words_of(section.bare_name)
    in_title = sum(word in title for word in words) / max(1, len(words))
    return 0.6 * in_title**2 + 0.4 * (_called_as(section) in test.used)


def _by_failure(section: Section, clues: Clues) -> float:
    if _called_as(section) in clues.used:
        return 1
    return 0.5 * (section.bare_name in clues.names)


def _share_with_callees(scores: dict[Section, float]) -> None:
    namesakes = Counter(map(_called_as, scores))
    for _ in range(CALL_DEPTH):
        callers: dict[str, float] = {}  # by their code, which is the same line throughout a minified file
        for caller, score in scores.items():
            if score:
                callers[caller.code] = max(callers.get(caller.code, 0), score)
        shares: dict[str, float] = {}
        for code, score in callers.items():
            for name in used_in(code):
                shares[name] = max(shares.get(name, 0), score / 2)
        for section, score in scores.items():
            name = _called_as(section)
            scores[section] = max(score, shares.get(name, 0) / math.sqrt(namesakes[name]))
