"""Calls from the model, for changed lines that no other call reaches. It is never asked what they should give."""

import ast
import re
from functools import partial

from hornet_pipeline.checks.findings import REMOVED_LINE, Behaviour
from hornet_pipeline.coding.asking import Prompt, Turn, ask
from hornet_pipeline.coding.attempts import Exchange
from hornet_pipeline.coding.budget import roles_lack_turn
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.coding.review import change_id
from hornet_pipeline.coding.session import Session
from hornet_pipeline.evidence import layout
from hornet_pipeline.languages.python.syntax import parse_python
from hornet_pipeline.languages.table import language_of
from hornet_pipeline.manifest.goal import Limits
from hornet_pipeline.model.exchange import system_and_user
from hornet_pipeline.rendering import render
from hornet_pipeline.source.text import split_lines
from hornet_pipeline.source.tree import Tree

_MOST_CALLS, _MOST_FUNCTIONS, _MOST_CHARS = 12, 4, 6000


def suggested_calls(session: Session, limits: Limits, tree: Tree, behaviour: Behaviour) -> list[str]:
    functions = _marked_functions(session.snapshot, tree, behaviour)
    exchanges = layout.role_exchanges("calls", session.goal.topic)
    name = f"{exchanges.prefix}{change_id(session, tree, None)}.json"
    if not session.records.exists(name):
        if not functions or roles_lack_turn(session, limits):
            return []
        number = len(session.records.names(exchanges.pattern)) + 1
        turn = Turn("verifier", number, "calls", session.settings.model_for("verifier"), limits=limits)
        ask(session, name, turn, partial(_prompt, functions))
    return calls_in(session.records.read(name, Exchange).reply.text)


def _marked_functions(snapshot: Tree, tree: Tree, behaviour: Behaviour) -> list[tuple[str, str, str]]:
    """The path, name and code of each function that holds such lines."""
    functions: dict[tuple[str, str], list[str]] = {}
    for label in behaviour.not_reached:
        path, _, number = label.removesuffix(REMOVED_LINE).rpartition(":")
        text = (snapshot if label.endswith(REMOVED_LINE) else tree).text(path) or ""
        language = language_of(path)
        for each in language.definitions(text):
            if each.kind == "function" and each.first <= int(number) <= each.last:
                own = split_lines(text)[each.first - 1 : each.last]
                lines = functions.setdefault((path, each.name), own[:])
                at = int(number) - each.first
                if lines[at : at + 1] == [own[at]]:
                    lines[at] += f"  {'#' if language.runs_examples else '//'} NOT RUN"
    return [(path, name, "\n".join(lines)) for (path, name), lines in functions.items()][:_MOST_FUNCTIONS]


def _prompt(functions: list[tuple[str, str, str]], room: int) -> Prompt:
    share = min(room // 2, _MOST_CHARS) // len(functions)
    shown = [(path, name, clipped(code, share)) for path, name, code in functions]
    return Prompt(
        system_and_user(render("prompts/calls_system.j2"), render("prompts/calls.j2", functions=shown))
    )


def calls_in(reply: str) -> list[str]:
    """Each line that is a call. Of an assertion or a comparison, only the call is kept."""
    calls = []
    for line in reply.split("\n"):
        code = re.sub(r"^[\s`>*-]*(\d+\.\s+)?`?(assert |\w+ = )?|[`;\s]+$", "", line[:1000])
        code = re.split(r"(?<=\))\s*(===?|->|=>|//|#)[^()]*$", code)[0]
        module = parse_python(code)
        match module.body if module else None:
            case [
                ast.Expr(ast.Compare(ast.Call() as call) | ast.Call(ast.Name("print"), [ast.Call() as call]))
            ]:
                calls.append(ast.unparse(call))
            case [ast.Expr(ast.Call())]:
                calls.append(code)
            case None if re.fullmatch(r"[\w$.]+\(.*\)", code):  # in another language
                calls.append(code)
    return list(dict.fromkeys(calls))[:_MOST_CALLS]
