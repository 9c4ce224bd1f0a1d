"""The calculator, and follow-ups to it."""

from support.project import RIGHT, edit

ADD_TRIPLE = "Add triple(n), so that triple(2) == 6."
TRIPLE = edit("calculator.py", "def triple(n):\n    return 3 * n")
HALF = edit("half.py", "def half(n):\n    return n // 2")
HALVING = {"goal": "Add half(n).", "files": ["half.py"], "checks": [{"example": "half(8) == 4"}]}


def built_calculator(project, **keys):
    project.calculator(**{"suite": "none"} | keys).completed(RIGHT)
    return project


def revise(project, *replies, run="goal", goal=ADD_TRIPLE, file="calculator.py", name="triple", flags=()):
    project.server.say(*replies)
    return project.hornet("revise", run, "--goal", goal, "--file", file, "--name", name, *flags)


def evidence(project, run="goal"):
    return {path: path.read_bytes() for path in project.run_folder(run).rglob("*") if path.is_file()}
