"""The examples in a function's docstring that are one call, with a literal result."""

import ast
import textwrap

from hornet_pipeline.languages.python.syntax import parse_python


def documented_results(function: str) -> dict[str, str]:
    """By the call, the `repr` of its result."""
    if ">>>" not in function:
        return {}
    import doctest  # It brings pdb and unittest with it, which most builds can do without.

    module = parse_python(textwrap.dedent(function))
    node = module.body[0] if module and module.body else None
    if not isinstance(node, ast.FunctionDef):
        return {}
    try:
        examples = doctest.DocTestParser().get_examples(ast.get_docstring(node) or "")
    except ValueError:
        return {}
    found = {}
    for example in examples:
        try:
            if isinstance(ast.parse(example.source, mode="eval").body, ast.Call):
                found[example.source.strip()] = repr(
                    ast.literal_eval(example.want.partition("```")[0].strip())
                )
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            continue
    return found
