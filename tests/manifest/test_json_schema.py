import jsonschema
import pytest
import yaml

from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest import schema
from hornet_pipeline.manifest.json_schema import json_schema
from hornet_pipeline.manifest.load import load
from hornet_pipeline.rendering import shipped

VALID = [
    "files: a.py",
    "format: tidy .\nskip_if_passing: yes",
    "for_each: {a: {run: ls}, b: [x, 2]}",
    "files: [a.py, 2024]\nsetup: make\nreads:\nretire: []",
    "name: 1.10\nsuite: none\nmodel: small",
    "name: crème brûlée",
    "model: {name: small, protocol: lmstudio-json}",
    "limits: {max_turns: '5', max_tools: 0, timeout: 1_000}",
    "examples_in_goal: no",
    "examples_in_goal: 'False'",
    "checks: {run: true, contains: 42}",
    "checks: [{file: a.py, id: x, lacks: [a, b], min_bytes: 0}, {example: f(1) == 2}]",
    "checks: [{measure: a, falls_by: 50%, at_most: 0.5}]",
    "cells: [{task: t, id: 1, result: {of: f(), type: None}, limits: {turns: 2}}]",
    "vars: {n: 3, p: text}\nname: 'a{{ n }}'\nlimits: {max_turns: '{{ n }}'}\nmodel: {protocol: '{{ p }}'}",
    "vars: {t: [a.py]}\nchecks: ['{{ t | each(\"test\") }}']",
]
INVALID = [
    "file: a.py",
    "for_each: {a: {command: ls}}",
    "base_url: http://localhost",
    "files: {a: b}",
    "files: ['']",
    "files: [[a.py]]",
    "name: a/b",
    "name: -a",
    "model: {protocol: xml}",
    "limits: {max_turns: 0}",
    "limits: {max_turns: '0'}",
    "limits: {max_turns: 1.5}",
    "limits: {max_turns: true}",
    "limits: {max_turns: '{{ n }}'}",
    "examples_in_goal: maybe",
    "checks: [f(1) == 2]",
    "checks: [{id: x}]",
    "checks: [{run: a, file: b}]",
    "checks: [{test: a.py, contains: b}]",
    "checks: [{run: a, min_bytes: 1}]",
    "checks: [{measure: a}]",
    "checks: [{run: a, at_most: 1}]",
    "cells: [{id: a}]",
    "cells: [{task: t, result: {of: f()}}]",
    "vars: [a]",
    "vars: {}\nlimits: {max_turns: many}",
]
VALIDATOR = jsonschema.Draft7Validator(json_schema())


@pytest.mark.parametrize("lines", VALID + INVALID)
def test_the_schema_agrees_with_the_loader(tmp_path, lines):
    text = f"goal: Fix it.\n{lines}"
    try:
        loads = bool(load(tmp_path / "goal.yaml", tmp_path, text))
    except BadInput:
        loads = False
    assert VALIDATOR.is_valid(yaml.safe_load(text)) == loads == (lines in VALID)


def test_shipped_manifests_and_templates_are_valid():
    paths = [*shipped("manifests").glob("*/*.yaml"), *shipped("templates").glob("manifests/*.yaml")]
    assert paths
    for path in paths:
        VALIDATOR.validate(yaml.safe_load(path.read_bytes()))


def test_the_command_prints_a_schema_with_every_key(project):
    printed = project.run("schema").json
    jsonschema.Draft7Validator.check_schema(printed)
    assert list(printed["properties"]) == list(schema.MANIFEST)
    assert printed["required"] == ["goal"]
    assert printed["properties"]["files"]["description"] == schema.MANIFEST["files"]["meta"]
