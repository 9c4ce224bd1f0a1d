"""What a change leaves without a purpose: a variable that nothing reads, or a statement that nothing reaches."""

import ast

from hornet_pipeline.languages.python.syntax import parse_python

_JUMPS = (ast.Return, ast.Raise, ast.Break, ast.Continue)


def has_new_leftover(old: str, new: str) -> bool:
    before, after = parse_python(old), parse_python(new)
    if before is None or after is None:
        return False
    return bool(_unread(after) - _unread(before)) or _unreachable(after) > _unreachable(before)


def _unread(module: ast.Module) -> set[str]:
    """Parameters and local variables."""
    bound, read = set(), set()
    for node in ast.walk(module):
        if isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.Assign):
            bound.update(target.id for target in node.targets if isinstance(target, ast.Name))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            read.update(node.names)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read.add(node.id)
    return bound - read - {"self", "cls", "_"}


def _unreachable(module: ast.Module) -> int:
    count = 0
    for node in ast.walk(module):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list):
                count += any(isinstance(statement, _JUMPS) for statement in block[:-1])
    return count
