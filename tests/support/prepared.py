"""States of a project that several tests start from, through the `after` fixture of tests/engine."""

from support import quick
from support.project import RIGHT, WRONG


def one_of_two_cells_done(project):
    quick.cells(project, (2, 3))
    assert project.build(flags=("--max-turns", 1)).code == 1


def stopped(project):
    quick.calculator(project.write({"docs/rules.md": "RULES\n"}))
    assert project.build(WRONG, flags=("--max-turns", 1)).status == "budget_exhausted"


def completed(project):
    quick.calculator(project).completed(RIGHT)
