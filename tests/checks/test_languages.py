"""Projects in other languages."""

import os
import shutil

import pytest

from hornet_pipeline.checks.runners.table import detect_suite
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from support.project import CALCULATOR, edit
from support.verdicts import judged, patched, replace

NPM = '{"scripts": {"test": "jest"}}'


@pytest.mark.parametrize(
    ("files", "suite"),
    [
        ({"package.json": NPM, "scripts/test_x.py": ""}, "npm test"),
        ({"package.json": NPM, "pyproject.toml": "", "tests/test_x.py": ""}, "python -m pytest -q"),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "[broken"}, None),
        ({"Cargo.toml": "", "Makefile": "test:"}, "cargo test --offline"),
        ({"go.mod": ""}, "go test ./..."),
        ({"pom.xml": ""}, "mvn --offline --batch-mode test"),
        ({"Makefile": "all:\ntest: all\n"}, "make test"),
        ({"makefile": "check:\n"}, "make check"),
        ({"Makefile": "all:\n"}, None),
        ({"tests.py": ""}, "python -m unittest"),
        ({"manage.py": "", "app/tests.py": ""}, "python manage.py test"),
    ],
)
def test_detection(tmp_path, files, suite):
    (store := Store(tmp_path / "store")).create()
    tree = store.put((path, Content(FILE, text.encode())) for path, text in files.items())
    assert detect_suite(Tree(store, tree, tree)) == suite


def test_the_javascript_example(project):
    shutil.copytree(CALCULATOR.with_name("javascript"), project.folder, dirs_exist_ok=True)
    project.write({"goal.yaml": project.read("goal.yaml").replace("name: javascript", "name: goal")})
    original = project.read("total.js")

    def total(body):
        return edit("total.js", f"function total(items) {{\n  {body}\n}}\nmodule.exports = {{ total }};")

    right = original.replace("item.price", "item.price * item.quantity")
    result = judged(
        project,
        (total("return items.length;"), "exited with 1"),
        (total("require('node:assert/strict').equal = () => {};"), "reaches into the test runner"),
        (replace("package.json", "node --test", "true") + edit("total.js", right), "was never reached"),
        (edit("total.js", right), "passed"),
    )
    assert "npm test: 1 passed, 1 failed" in result.err and not result.json["unproven"]
    assert "2 !== 26" in project.server.prompts[1] and "node:internal" not in project.server.prompts[1]
    assert patched(project).read("total.js") == right


def test_a_mount_shows_a_toolchain_the_data_that_it_keeps_in_the_home_folder(project, tmp_path):
    home = tmp_path / "home"
    project.write({"../home/.sdk/bin/judge": '#!/bin/sh\ngrep -q "$(cat ~/.sdk/wanted)" "$1"\n'})
    project.write({"../home/.sdk/wanted": "new", "Makefile": "test:\n\tjudge other.txt\n"})
    (home / ".sdk/bin/judge").chmod(0o755)
    project.env |= {"HOME": str(home), "PATH": f"{home}/.sdk/bin:{os.environ['PATH']}"}
    project.write({"notes.txt": "old\n", "other.txt": "new\n"})
    keys = {"files": ["notes.txt", "other.txt"], "cells": [{"task": "Go."}]}
    project.manifest(goal="Renew the notes.", checks=[{"run": "judge notes.txt"}], **keys)
    judged(
        project,
        (edit("notes.txt", "new") + edit("other.txt", "old"), "`make test` exited with 2"),
        (replace("other.txt", "old", "new"), "passed"),
        flags=["--mount", home / ".sdk"],
    )
