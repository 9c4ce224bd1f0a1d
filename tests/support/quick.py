"""The usual goals, with checks that only read a file. They start no sandbox, which halves a build's cost.

For tests of what is asked, kept and done again, where it does not matter how a check comes to its result.
"""

from support import forked, modules


def calculator(project, file="goal.yaml", **keys):
    usual = {"suite": "none", "checks": [{"file": "calculator.py", "contains": "return 2 *"}]}
    return project.calculator(file, **usual | keys)


def with_modules(project, count, **keys):
    usual = {"checks": [{"file": "{{ module }}", "contains": "return 2 *"}]}
    return modules.with_modules(project, count, **usual | keys)


def scaling(name, factor):
    check = {"file": "scale.py", "contains": f"def {name}(n):\n    return n * {factor}"}
    return forked.scaling(name, factor) | {"checks": [check]}


def cells(project, factors=(2, 3, 4), **keys):
    """One for each factor."""
    usual = {"cells": [scaling(name, factor) for name, factor in zip("abc", factors, strict=False)]}
    return project.three_cells(**usual | keys)
