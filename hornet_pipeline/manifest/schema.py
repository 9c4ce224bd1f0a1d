"""The manifest's Cerberus schema, and its findings as sentences. `meta` is each key's description."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import fields
from functools import partial
from typing import Any

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import examples
from hornet_pipeline.manifest.bounds import BOUND_KEYS, check_amount
from hornet_pipeline.manifest.goal import (
    MAY_BE_ZERO,
    PROTOCOLS,
    RESULT_TYPES,
    STRATEGY_NAMES,
    THINKING,
    Limits,
)
from hornet_pipeline.manifest.intent import ALLOW_KINDS
from hornet_pipeline.manifest.reader import Document, Where

Rules = dict[str, Any]
NAME = r"\w([\w. +@-]{0,78}\w)?"
CHECK_KINDS = ("example", "run", "test", "file", "measure")
CHECK_TERMS = {"contains": ("run", "file"), "lacks": ("run", "file"), "min_bytes": ("file",)}
CHECK_TERMS |= dict.fromkeys(BOUND_KEYS, ("measure",))
LIMITS = {
    "max_cells": "Cells that a plan may have.",
    "max_turns": "Model requests for the goal.",
    "max_tools": "Operations that the model may ask for in the goal.",
    "cell_turns": "Model requests for one cell.",
    "cell_tools": "Operations that the model may ask for in one cell.",
    "context_chars": "Characters in one request.",
    "max_tokens": "Tokens in one reply.",
    "timeout": "Seconds that the model server may stay silent.",
    "check_timeout": "Seconds that one check or command may take.",
    "test_timeout": "Seconds after which one Python test fails; 0 is no limit.",
}
MAX_LIMIT = 10**8
_TYPES = {
    "string": "text. Quote it if it holds `: ` or starts with { or [",
    "integer": "a whole number",
    "boolean": "true or false",
    "dict": "a mapping, written as `key: value`",
}
_ELSEWHERE = {
    "base_url": "A server's address comes from --base-url, HORNET_BASE_URL or your config file",
    "api_key": "A key comes from HORNET_API_KEY",
    "image": "A container's image comes from --image or your config file",
    "mounts": "Pass --mount",
    "setup_network": "Pass --setup-network",
    "cluster": "Pass --cluster",
}


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def as_integer(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"-?[0-9](_?[0-9]){0,17}", value):
        return int(value)
    return value


def as_boolean(value: Any) -> Any:
    known = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
    return known.get(value.lower(), value) if isinstance(value, str) else value


def as_name(value: Any) -> Any:
    """macOS may save an accent apart from its letter."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value


def as_model(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


def _parses(parse: Callable[[str], object]) -> Callable[[str, str, Callable[[str, str], None]], None]:
    def check(field: str, value: str, error: Callable[[str, str], None]) -> None:
        try:
            parse(value)
        except ValueError as cause:
            error(field, str(cause))

    return check


def _check_allowance(entry: str) -> None:
    if entry.partition(":")[0].strip() not in ALLOW_KINDS:
        raise ValueError(f"must be one of: {', '.join(ALLOW_KINDS)}")


def _check_package(name: str) -> None:
    if not re.fullmatch(r"(@[\w.-]+/)?\w[\w.-]*", name):
        raise ValueError("must be a package's name alone, such as click. Its version goes under `to`")


def _check_version(version: str) -> None:
    if not re.fullmatch(r"[<>=~^! ]*\d[\w.*+!<>=~^,| -]*", version):
        raise ValueError('must be a version, such as 2.1, or a range, such as ">=2.1,<3"')


def text(meta: str = "", **rules: Any) -> Rules:
    return {"type": "string", "empty": False, "meta": meta, **rules}


def many(item: Rules, meta: str) -> Rules:
    return {"type": "list", "coerce": as_list, "schema": item, "meta": meta}


def table(schema: Rules, meta: str = "", **rules: Any) -> Rules:
    return {"type": "dict", "schema": schema, "meta": meta, **rules}


def count(name: str, meta: str) -> Rules:
    least = 0 if name in MAY_BE_ZERO else 1
    return {"type": "integer", "coerce": as_integer, "min": least, "max": MAX_LIMIT, "meta": meta}


def bound(key: str, meta: str) -> Rules:
    return text(meta, check_with=_parses(partial(check_amount, key)))


def switch(meta: str) -> Rules:
    return {"type": "boolean", "coerce": as_boolean, "meta": meta}


CHECK = table(
    {
        "id": text("A name for `retire`; derived when absent.", regex=NAME, coerce=as_name),
        "example": text("`call == literal` or `call raises Error`.", check_with=_parses(examples.parse)),
        "run": text("Shell commands, each of which must exit 0."),
        "test": text("A test, file or folder whose tests must run and pass."),
        "file": text("A file that must exist."),
        "contains": many(text(), "Text that must be in the file or the command's output."),
        "lacks": many(text(), "Text that must not be there."),
        "min_bytes": count("min_bytes", "The file's least size."),
        "measure": text("Shell commands. The last number that they print is measured."),
        "falls_by": bound("falls_by", "How much less than before it must be: a number, or a percentage."),
        "rises_by": bound("rises_by", "How much more than before it must be: a number, or a percentage."),
        "at_most": bound("at_most", "The most that it may be."),
        "at_least": bound("at_least", "The least that it may be."),
    }
)
CELL = table(
    {
        "id": text("The cell's name; cell-N when absent.", regex=NAME, coerce=as_name),
        "task": text("What this cell does.", required=True),
        "files": many(text(), "What this cell may change, within the goal's files."),
        "reads": many(text(), "Files shown to the model, never changed."),
        "result": table(
            {
                "of": text("A Python call.", check_with=_parses(examples.check_call)),
                "type": text("The type that the call returns.", allowed=RESULT_TYPES, required=True),
            },
            "The cell's declared result; by default its changed files.",
        ),
        "checks": many(CHECK, "What must hold after this cell, and at the end."),
        "limits": table(
            {"turns": count("turns", LIMITS["cell_turns"]), "tools": count("tools", LIMITS["cell_tools"])}
        ),
    }
)
SERVICE = table(
    {
        "run": text("The command that starts it.", required=True),
        "ready": text("A command that exits 0 once it can be used.", required=True),
    }
)
UPGRADE = table(
    {
        "package": text("Its name on PyPI or npm.", required=True, check_with=_parses(_check_package)),
        "to": text("A version, or a range.", required=True, check_with=_parses(_check_version)),
    }
)
MANIFEST: Rules = {
    "name": text("The run's name; by default the file's stem.", regex=NAME, coerce=as_name),
    "goal": text("What should be true afterwards, in plain words.", required=True),
    "title": text("The subject of its commit; by default from the goal and the change."),
    "source": text("The project's folder, relative to this file."),
    "files": many(text(), "What may change. Globs, folders and new files are allowed."),
    "reads": many(text(), "Files shown to every cell, never changed."),
    "suite": text("The command that runs the project's tests, or `none`."),
    "checks": many(CHECK, "What must hold on the finished goal."),
    "may_remove": many(text(), "Definitions, keys, headings or files that may go."),
    "leave": many(text(), "Files that are never changed."),
    "deliver": many(
        text(), "What the change must include: `test`, `changelog`, `docs`, `speedup`, or paths."
    ),
    "allow": many(text(check_with=_parses(_check_allowance)), "Kinds of concern that this goal accepts."),
    "behaviour": text("Whether the code's behaviour is to change.", allowed=("same", "changes")),
    "format": many(text(), "Commands run on each candidate. Only changes to its own files stay."),
    "upgrade": many(
        UPGRADE, "Dependencies whose versions Hornet raises, before the model mends what breaks."
    ),
    "skip_if_passing": switch("Whether a goal whose checks all hold already is completed with no change."),
    "cells": many(CELL, "The steps, in order. Without them Hornet plans."),
    "limits": table({limit.name: count(limit.name, LIMITS[limit.name]) for limit in fields(Limits)}),
    "model": table(
        {
            "name": text("The model that codes."),
            "protocol": text("How replies are written.", allowed=tuple(PROTOCOLS)),
            "planner": text("The model that plans."),
            "verifier": text("The model that writes checks."),
            "fallback": text("The model tried when two fresh starts have failed."),
            "reviewer": text("The model that reads the finished diff, or `none`."),
        },
        coerce=as_model,
    ),
    "strategy": text("How the model works on a cell.", allowed=STRATEGY_NAMES),
    "worker": text("`sandbox`, `podman`, `docker`, or a named worker."),
    "python": text("The project's interpreter; detected when absent."),
    "setup": many(
        text(), "Commands run in the worker before the baseline, and again when what they read changes."
    ),
    "services": many(SERVICE, "Servers that are started in the worker around each run of the checks."),
    "env": {"type": "dict", "meta": "Variables for every command and example, each with its value."},
    "include": many(text(), "Ignored or large files that the project needs in order to run."),
    "needs": many(text(), "Manifests whose results this goal starts from, relative to this file."),
    "order": text(
        "With `imports`, a run of `for_each` needs those that its module imports.", allowed=("imports",)
    ),
    "parent": text("The manifest that this one revises, relative to this file."),
    "parent_for": {"type": "dict", "meta": "The values that choose one run of a parent with `for_each`."},
    "feedback": switch("Whether the goal is a remark on the parent's result: no planner, no verifier."),
    "retire": many(text(), "Ids of inherited checks, and tests, that this goal means to break or remove."),
    "vars": {"type": "dict", "meta": "Variables. With them, text values are Jinja templates."},
    "for_each": {
        "type": "dict",
        "meta": "Variables, each with a glob, a list or `{run: command}`: one run for each value.",
    },
    "examples_in_goal": switch("Whether examples in the goal's text are checks."),
}
DEFAULTS: Rules = {
    key: MANIFEST[key]
    for key in (
        "checks",
        "format",
        "suite",
        "env",
        "reads",
        "include",
        "setup",
        "services",
        "python",
        "limits",
        "model",
        "strategy",
    )
}
"""The keys of `.hornet.yaml`."""
HOOKS = ("run", "skip")
CONFIG: Rules = {
    "base_url": text("The model server."),
    "model": text("The model's name."),
    "hosted_models": many(text(), "Models that run elsewhere, and that a manifest may name."),
    "protocol": MANIFEST["model"]["schema"]["protocol"],
    "worker": MANIFEST["worker"],
    "image": text("The image for a `podman` or `docker` worker."),
    "limits": MANIFEST["limits"],
    "strategy": MANIFEST["strategy"],
    "thinking": text("How much a reasoning model thinks.", allowed=THINKING),
    "mounts": many(text(), "Read-only paths outside the project."),
    "setup_network": switch("Whether `setup`, and installing dependencies, may reach the network."),
    "hooks": text("What `commit` does about the repository's git hooks.", allowed=HOOKS),
    "on_stop": text("A shell command that gets the result's JSON on standard input when a build ends."),
}


def validate(document: Document, schema: Rules, example: str) -> dict[str, Any]:
    """The normalised data. Mistakes go into the document, and wrong values stay in the result."""
    from cerberus import Validator
    from cerberus.schema import UnvalidatedSchema

    if not isinstance(document.data, dict):
        raise BadInput(f"{document.name}:1: expected lines of `key: value`, as in: {example}")
    validator = Validator(UnvalidatedSchema(schema))  # A test checks the rules, so each start need not.
    validator.validate(_without_blanks(document.data, {"schema": schema}))
    for error in _leaves(validator._errors):
        document.note(error.document_path, _sentence(error, schema))
    normalised: dict[str, Any] = validator.document
    return normalised


def _without_blanks(value: Any, rules: Rules) -> Any:
    """A known key with nothing after it is as good as absent."""
    inner = rules.get("schema", {})
    if isinstance(value, list):
        return ["" if item is None else _without_blanks(item, inner) for item in value]
    if isinstance(value, dict):
        known = inner.get("schema", {}) if rules.get("type") == "list" else inner
        kept = {}
        for key, item in value.items():
            if item is not None or key not in known:
                kept[key] = _without_blanks(item, known.get(key) or {})
        return kept
    return value


def _leaves(errors: Any) -> Iterator[Any]:
    for error in errors:
        if error.is_group_error:
            yield from _leaves(error.child_errors)
        else:
            yield error


def _keys_beside(where: Where, schema: Rules) -> list[str]:
    for step in where[:-1]:
        if not isinstance(step, int):
            schema = schema[step]
        schema = schema["schema"]
    return list(schema)


def _sentence(error: Any, schema: Rules) -> str:
    from cerberus import errors

    if error.code == errors.UNKNOWN_FIELD.code:
        known = _keys_beside(error.document_path, schema)
        if error.field in _ELSEWHERE:
            return f"is not a known key. {_ELSEWHERE[error.field]}"
        close = difflib.get_close_matches(str(error.field).lower(), known, 1)
        if close:
            return f'is not a known key. Did you mean "{close[0]}"?'
        return f"is not a known key. Use: {', '.join(known)}"
    match error.rule:
        case "required":
            return f"is missing. Add a line `{error.field}: ...`"
        case "type":
            return f"must be {_TYPES[error.constraint]}"
        case "empty" | "nullable":
            return "is empty. Give it a value, or remove it"
        case "min":
            return f"must be {error.constraint} or more"
        case "max":
            return f"must be {error.constraint} or less"
        case "allowed":
            return f"must be one of: {', '.join(error.constraint)}"
        case "regex":
            return "takes up to 80 letters, digits, spaces and . _ - + @, with a letter or digit at each end"
    return str(error.info[0])
