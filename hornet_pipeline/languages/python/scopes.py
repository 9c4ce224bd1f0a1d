"""The names that Python code binds, imports and reads."""

import ast
from collections.abc import Iterable

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
DefinitionNode = FunctionNode | ast.ClassDef
_MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")


def is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) in _MAIN_TESTS


def first_line(node: ast.stmt) -> int:
    """With its decorators."""
    return min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))


def imported(node: ast.AST) -> dict[str, str]:
    """Each name that an import binds, with a statement that imports it alone."""
    if isinstance(node, ast.Import):
        return {alias.asname or alias.name: ast.unparse(ast.Import([alias])) for alias in node.names}
    statements = {}
    if isinstance(node, ast.ImportFrom):
        for alias in node.names:
            name = (alias.asname or alias.name).replace("*", f"*{node.module}")
            statements[name] = ast.unparse(ast.ImportFrom(node.module, [alias], node.level))
    return statements


def bound(node: ast.AST) -> set[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, DefinitionNode):
        return {node.name}
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Store) else set()
    if isinstance(node, ast.comprehension | ast.AugAssign):
        return set()
    names = {name.partition(".")[0] for name in imported(node)}
    return names.union(*map(bound, ast.iter_child_nodes(node)))


def used(node: ast.AST, *, at_once: bool = False) -> set[str]:
    """The names that it reads from outside; `at_once` leaves out those read only when it is called."""
    if isinstance(node, ast.Name):
        return {node.id} if isinstance(node.ctx, ast.Load) else set()
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        return {node.target.id} | used(node.value)
    if not isinstance(node, FunctionNode):
        return _used_by(children, at_once=at_once)
    outside_body = children[:1] + children[1 + len(node.body) :]
    names = _used_by(outside_body)
    if at_once:
        return names
    for inner in ast.walk(node):
        if isinstance(inner, ast.Global):
            names.update(inner.names)
    parameters = {arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)}
    local = parameters.union(*map(bound, node.body))
    return names | (_used_by(node.body) - local)


def _used_by(nodes: Iterable[ast.AST], *, at_once: bool = False) -> set[str]:
    names: set[str] = set()
    for node in nodes:
        names |= used(node, at_once=at_once)
    return names
