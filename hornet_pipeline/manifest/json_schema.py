"""The manifest's JSON Schema, for editors, derived from its Cerberus schema.

An editor's YAML parser turns `1.10` and `no` into a number and a boolean, where Hornet's keeps text.
The schema describes what the editor sees.
"""

from collections.abc import Iterable
from typing import Any

from hornet_pipeline.manifest import schema
from hornet_pipeline.manifest.bounds import BOUND_KEYS
from hornet_pipeline.manifest.schema import Rules

Node = dict[str, Any]
_SHARED = {"check": schema.CHECK, "cell": schema.CELL}
_TEMPLATE = {"type": "string", "pattern": r"\{[{%]"}
_SWITCHES = ["true", "True", "false", "False", "yes", "Yes", "no", "No", "on", "On", "off", "Off"]


def json_schema() -> Node:
    manifest = schema.table(schema.MANIFEST)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "Hornet manifest",
        # Any value may be a template, but only in a manifest that has `vars` or `for_each`.
        **_plain(manifest, templates=True),
        "if": {"anyOf": [{"required": ["vars"]}, {"required": ["for_each"]}]},
        "else": _plain(manifest, templates=False),
        "definitions": _definitions(),
    }


def _definitions() -> Node:
    definitions = {}
    for name, rules in _SHARED.items():
        for templates in (False, True):
            definitions[_label(name, templates)] = _table(rules["schema"], templates)
    return definitions


def _label(name: str, templates: bool) -> str:
    return f"{name}-with-vars" if templates else name


def _value(rules: Rules, templates: bool, optional: bool = False) -> Node:
    forms = [_plain(rules, templates)]
    if rules.get("coerce") is schema.as_list:
        forms.append(_plain(rules["schema"], templates))
    elif rules.get("coerce") is schema.as_model:
        forms.append(_plain(rules["schema"]["name"], templates))
    elif rules.get("coerce") is schema.as_integer:
        forms.append({"type": "string", "pattern": "^0*[1-9][0-9]*$" if rules["min"] else "^[0-9]+$"})
    elif rules.get("coerce") is schema.as_boolean:
        forms.append({"enum": _SWITCHES})
    if templates:
        forms.append(_TEMPLATE)
    if optional:
        forms.append({"type": "null"})

    node = forms[0] if len(forms) == 1 else {"anyOf": forms}
    if rules.get("meta"):
        return {"description": rules["meta"], **node}
    return node


def _plain(rules: Rules, templates: bool) -> Node:
    for name, shared in _SHARED.items():
        if rules is shared:
            return {"$ref": f"#/definitions/{_label(name, templates)}"}
    if rules is schema.MANIFEST["for_each"]:
        return _for_each()
    match rules["type"]:
        case "string" if "allowed" in rules:
            return {"enum": list(rules["allowed"])}
        case "string":
            text: Node = {"type": ["string", "number", "boolean"], "minLength": 1}
            if "regex" in rules:
                text["pattern"] = _portable(rules["regex"])
            return text
        case "integer":
            return {"type": "integer", "minimum": rules["min"], "maximum": rules["max"]}
        case "list":
            return {"type": "array", "items": _value(rules["schema"], templates)}
        case "dict" if "schema" in rules:
            return _table(rules["schema"], templates)
        case "dict":
            return {"type": "object"}
    return {"type": rules["type"]}


def _for_each() -> Node:
    text = _plain(schema.text(), templates=False)
    command = _table({"run": schema.text("Each line that it prints is a value.", required=True)}, False)
    choices = [text, {"type": "array", "items": text, "minItems": 1}, command]
    return {"type": "object", "additionalProperties": {"anyOf": choices}}


def _table(keys: Rules, templates: bool) -> Node:
    required = [key for key, rules in keys.items() if rules.get("required")]
    table: Node = {
        "type": "object",
        "properties": {key: _value(rules, templates, key not in required) for key, rules in keys.items()},
        "additionalProperties": False,
    }
    if keys is schema.CHECK["schema"]:
        table["oneOf"] = _each_required(schema.CHECK_KINDS)
        table["dependencies"] = {
            term: {"anyOf": _each_required(kinds)} for term, kinds in schema.CHECK_TERMS.items()
        }
        table["dependencies"]["measure"] = {"anyOf": _each_required(BOUND_KEYS)}
    if required:
        table["required"] = required
    return table


def _each_required(keys: Iterable[str]) -> list[Node]:
    return [{"required": [key]} for key in keys]


def _portable(regex: str) -> str:
    r"""Anchored, and with letters beyond ASCII, which `\w` lacks in JavaScript."""
    letters = r"\w\u00aa-\uffff"
    outside, _, inside = regex.partition(r"[\w")
    outside = outside.replace(r"\w", f"[{letters}]")
    inside = inside.replace(r"\w", f"[{letters}]")
    return f"^{outside}[{letters}{inside}$"
