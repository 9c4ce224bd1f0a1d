"""Special cases that the intent allows, and answers that are names rather than results."""

import re
from collections.abc import Collection

from hornet_pipeline.languages.lexical.cases import Case, is_trivial
from hornet_pipeline.languages.lexical.tokens import Value


def spelt(value: Value) -> str:
    """As it stands after `hard_coded:` in `allow`."""
    return f"{value:.15g}" if isinstance(value, float) else str(value).lower()


def is_named(values: tuple[Value, ...], allowed: Collection[str]) -> bool:
    return bool(values) and all(spelt(value) in allowed for value in values)


def is_word(values: tuple[Value, ...]) -> bool:
    return len(values) == 1 and isinstance(values[0], str) and len(values[0].split()) == 1


def may_be_irregular(case: Case) -> bool:
    """Whether it is a word with a meaning of its own, as opposed to one that is respelt or put in a phrase."""
    inputs = [argument for argument in case.inputs if not is_trivial(argument)]
    if not all(map(is_word, inputs)):
        return False
    if not case.answer or not _echoes(case):
        return True
    return is_word(case.answer) and len(_letters(case.answer[0])) != len(_letters(inputs[0][0]))


def is_asked_for(case: Case, allowed: Collection[str]) -> bool:
    """Whether these inputs may be singled out. A number with a number for an answer is only an example."""
    inputs = [argument for argument in case.inputs if not is_trivial(argument)]
    if not all(is_named(argument, allowed) for argument in inputs):
        return False
    if may_be_irregular(case):
        return True
    return is_trivial(case.answer) or (isinstance(case.answer[0], str) and not _echoes(case))


def is_label(case: Case, allowed: Collection[str]) -> bool:
    """Whether many inputs may rightly share this answer, as they do a truth value, a grade or a fee."""
    if is_trivial(case.answer):
        return True
    if len(case.answer) > 1 or _echoes(case):
        return False
    if isinstance(case.answer[0], str):
        return True
    return is_named(case.answer, allowed) and not all(is_named(argument, allowed) for argument in case.inputs)


def _echoes(case: Case) -> bool:
    """Whether the answer is text made from an input, as a slug, a greeting or a reversal is."""
    answer = _letters(case.answer[0])
    for argument in case.inputs:
        for value in argument:
            given = _letters(value)
            if len(given) > 1 and answer and (given in answer or sorted(given) == sorted(answer)):
                return True
    return False


def _letters(value: Value) -> str:
    return re.sub(r"[\W_]", "", value.lower()) if isinstance(value, str) else ""
