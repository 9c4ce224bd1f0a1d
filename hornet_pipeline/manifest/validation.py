"""Cerberus's findings, as sentences with a line and a remedy."""

import difflib
from collections.abc import Iterator
from typing import Any

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.reader import Document, Where
from hornet_pipeline.manifest.schema import Rules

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
