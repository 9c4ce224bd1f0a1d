"""Examples on an `async def`: their calls are awaited, and a change may not make or unmake one unasked."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace

from hornet_pipeline.checks.findings import Finding
from hornet_pipeline.manifest.examples import expression
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.intent import Form, Intent

ASYNC, PLAIN = "async", "plain"
"""A frozen example's `type`, where the code that it calls must stay as it is in this respect."""
_TAKES_COROUTINES = re.compile(r"^asyncio\.|(\b|_)(run|wait|gather|sync|iscoroutine|isawaitable)(_\w+)?$")


class _Awaiter(ast.NodeTransformer):
    """Passes each call's result through the probe's `_awaited`."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def visit_Call(self, node: ast.Call) -> ast.expr:
        callee = ast.unparse(node.func)
        self.names.append(callee.rpartition(".")[2])
        if not _TAKES_COROUTINES.search(callee):
            self.generic_visit(node)
        return ast.Call(ast.Name("_awaited"), [node], [])

    def visit_Await(self, node: ast.Await) -> ast.expr:
        return ast.Call(ast.Name("_awaited"), [self.visit(node.value)], [])

    def visit_Lambda(self, node: ast.Lambda) -> ast.expr:
        return node  # whatever calls it awaits it


def with_awaits(call: str) -> tuple[str, list[str]]:
    """The expression for the probe, and the names of the functions whose results it awaits."""
    awaiter, node = _Awaiter(), expression(call)
    try:
        return (ast.unparse(awaiter.visit(node)) if node else call), awaiter.names
    except (RecursionError, ValueError):
        return call, []


def declares_async(texts: Sequence[str], names: Sequence[str]) -> bool:
    """For a call that failed before it could show this."""
    for name in names:
        heads = re.findall(rf"^[ \t]*(async +)?def {re.escape(name)}\b", "\n".join(texts), re.M)
        if heads and all(heads):
            return True
    return False


def pinned(check: Check, before: Finding, intent: Intent) -> Check:
    """The example, holding its code to being async or not, as on the untouched source."""
    if check.kind != "example":
        return check

    def is_allowed(change: Form) -> bool:
        return any(intent.allows(change, path) for path in check.lookup)

    kind = None
    is_awaited_by_the_example = re.search(r"\b(async|await|coroutine)", check.target)
    if before.awaited and not is_allowed(Form.TO_SYNC):
        kind = ASYNC
    elif (
        before.observed
        and not before.awaited
        and not is_awaited_by_the_example
        and not is_allowed(Form.TO_ASYNC)
    ):
        kind = PLAIN
    return replace(check, type=kind)


def mismatch(check: Check, call: str, awaited: bool) -> str | None:
    if not awaited and (check.type == ASYNC or call.startswith("await ")):
        return f"{call} cannot be awaited, and its callers await it. It must be an `async def`"
    if awaited and check.type == PLAIN:
        return f"{call} has to be awaited now, and its callers do not await it. It must stay a plain `def`"
    return None
