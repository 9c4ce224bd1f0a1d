"""Parsing and compiling Python source without running it, also where it is written for a newer Python."""

import ast
import re
import threading
import warnings

from hornet_pipeline.languages.base import SyntaxProblem, remembered
from hornet_pipeline.languages.python import syntax_backport

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Warning filters belong to the whole process.
_FILTERS = threading.Lock()
_OLDEST = (3, 7)
# `feature_version` does not see what later versions allow in f-strings, starred values and decorators.
_LOOSENED = re.compile(r"""\b[rR]?[fFtT][rR]?["']|(?:[\[,]|\b(?:return|yield|in)) *\*\w|^\s*@.*[\[ ]""", re.M)


@remembered(1)
def parse_python(text: str) -> ast.Module | None:
    return parse_afresh(text)


def parse_afresh(text: str) -> ast.Module | None:
    """For a caller that changes the tree."""
    module = _parse(text)
    if module is None and (changes := syntax_backport.stand_ins(text)):
        module = _parse(syntax_backport.in_older_syntax(text, changes))
        if module:
            syntax_backport.keep_originals(module, text, changes)
    return module


def _parse(text: str, version: tuple[int, int] | None = None) -> ast.Module | None:
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            return ast.parse(text, feature_version=version)
    except _UNPARSABLE:
        return None


@remembered(2)
def syntax_error(text: str) -> SyntaxProblem | None:
    """What no version of Python would take."""
    problem = _compile_error(text)
    if problem and (changes := syntax_backport.stand_ins(text)):
        return _compile_error(syntax_backport.in_older_syntax(text, changes))
    return problem


def depends_on_version(text: str) -> bool:
    """Whether one version of Python may take it, and another not."""
    if _LOOSENED.search(text) or _parse(text, _OLDEST) is None:
        return syntax_error(text) is None
    return False


def _compile_error(text: str) -> SyntaxProblem | None:
    """Compiles, because a `return` outside a function gets past the parser."""
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return SyntaxProblem(error.lineno or 1, error.msg)
    except _UNPARSABLE as error:
        return SyntaxProblem(1, str(error) or type(error).__name__)
    return None
