"""The calculator, and follow-ups to it."""

import shutil

from support.project import RIGHT, edit

ADD_TRIPLE = "Add triple(n), so that triple(2) == 6."
TRIPLE = edit("calculator.py", "def triple(n):\n    return 3 * n")
SAYS_TWICE = [{"file": "calculator.py", "contains": "2 * n"}]
"""Checks for a test that is not about them: they run no code."""
HALF = edit("half.py", "def half(n):\n    return n // 2")
HALVING = {"goal": "Add half(n).", "files": ["half.py"], "checks": [{"example": "half(8) == 4"}]}


def built_calculator(project, **keys):
    project.calculator(**{"suite": "none"} | keys).completed(RIGHT)
    return project


def once(project, prepare):
    """Calls `prepare` the first time, and later copies the folder that it made. The server sees no request."""
    saved = project.folder.parents[1] / f"prepared-{prepare.__name__}"
    if saved.exists():
        shutil.copytree(saved, project.folder, symlinks=True, dirs_exist_ok=True)
    else:
        prepare(project)
        project.server.requests.clear()
        shutil.copytree(project.folder, saved, symlinks=True)
    return project


def calculator_and_revision(project):
    """The runs `goal`, and `half`, which builds on it."""
    once(project, built_calculator).manifest("half.yaml", parent="goal.yaml", **HALVING)
    project.completed(HALF, file="half.yaml")


def revise(project, *replies, run="goal", goal=ADD_TRIPLE, file="calculator.py", name="triple", flags=()):
    project.server.say(*replies)
    return project.hornet("revise", run, "--goal", goal, "--file", file, "--name", name, *flags)


def evidence(project, run="goal"):
    return {path: path.read_bytes() for path in project.run_folder(run).rglob("*") if path.is_file()}
