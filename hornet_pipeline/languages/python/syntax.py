"""Parsing and compiling Python source without running it."""

import ast
import threading
import warnings

from hornet_pipeline.languages.base import SyntaxProblem

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Warning filters belong to the whole process.
_FILTERS = threading.Lock()


def parse_python(text: str) -> ast.Module | None:
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except _UNPARSABLE:
        return None


def syntax_error(text: str) -> SyntaxProblem | None:
    """Compiles, because a `return` outside a function gets past the parser."""
    try:
        with _FILTERS, warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", dont_inherit=True)
    except SyntaxError as error:
        return SyntaxProblem(error.lineno or 1, error.msg)
    except _UNPARSABLE as error:
        return SyntaxProblem(1, str(error) or type(error).__name__)
    return None
