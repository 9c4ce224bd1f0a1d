"""A project of many small modules, one manifest for all of them, and a model that knows each answer."""

import re

from support.project import edit
from support.scripted import Say

SUITE = "import unittest\n\n\nclass T(unittest.TestCase):\n    def test_it(self):\n        pass\n"


def module(number):
    return f"mods/m{number}.py"


def name(number):
    return f"goal-mods-m{number}.py"


def with_modules(project, count, **keys):
    project.write(
        {module(n): "def double(n):\n    return n\n" for n in range(count)} | {"test_all.py": SUITE}
    )
    usual = {
        "for_each": {"module": "mods/*.py"},
        "goal": "Make double(n) in {{ module }} return twice n.",
        "files": ["{{ module }}"],
        "suite": "none",
        "checks": [{"example": "double(4) == 8"}],
    }
    return project.manifest(**usual | keys)


def number_in(body):
    return int(re.search(r"mods/m(\d+)\.py", body["messages"][-1]["content"])[1])


def right(body, delay=0):
    return Say(edit(module(number_in(body)), "def double(n):\n    return 2 * n"), delay=delay)


def asked(*servers):
    return sorted(number_in(body) for server in servers for body in server.requests)


def statuses(result):
    return [run["status"] for run in result.json["runs"]]
