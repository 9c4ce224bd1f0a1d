"""What a goal with five wrong attempts costs, in runs of a slow suite. The target is at most 2.5.

python tests/benchmarks/slow_suite.py [--seconds 60] [--check test|suite] [--runner pytest|unittest]

The tests sleep, so the suite costs little CPU. Two attempts fail the goal's check. Three pass it and break another
test each, one of them through a module that only imports the changed one.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.project import Project, edit
from support.scripted import ScriptedServer
from support.verdicts import verdicts

TARGET = 2.5
MODULES, TESTS_EACH = 20, 6
SUITES = {"pytest": "python -m pytest -q", "unittest": "python -m unittest"}


def unit_tests(module, assertions, pause):
    text = f"import time, unittest\nfrom {module} import *\n\n\nclass Test(unittest.TestCase):\n"
    for number, assertion in enumerate(assertions):
        text += f"    def test_{number}(self):\n        time.sleep({pause})\n        assert {assertion}\n\n"
    return text


def files(seconds):
    pause = seconds / (MODULES * TESTS_EACH)
    sums = ["double(3) == 6", *(f"double({n}) > 0" for n in range(10, 9 + TESTS_EACH))]
    totals = [f"total({n}) > 0" for n in range(20, 20 + TESTS_EACH)]
    found = {
        "sums.py": "def double(n):\n    return n + 2\n",
        "test_sums.py": unit_tests("sums", sums, pause),
        "totals.py": "from sums import double\n\n\ndef total(n):\n    return double(n)\n",
        "test_totals.py": unit_tests("totals", totals, pause),
    }
    for number in range(MODULES - 2):
        found[f"part{number}.py"] = "def same(n):\n    return n\n"
        found[f"test_part{number}.py"] = unit_tests(f"part{number}", ["same(1)"] * TESTS_EACH, pause)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--check", choices=["test", "suite"], default="test")
    parser.add_argument("--runner", choices=SUITES, default="pytest")
    options = parser.parse_args()
    suite = SUITES[options.runner]
    check = {"test": "test_sums.py::Test::test_0"} if options.check == "test" else {"run": suite}
    bodies = ["n + 1", "n * 3", *(f"0 if n == {n} else 2 * n" for n in (11, 13, 22)), "2 * n"]
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        project = Project(Path(scratch) / "project", server).write(files(options.seconds))
        project.manifest(goal="Make double return twice n.", files=["sums.py"], checks=[check], suite=suite)
        # Without Hornet's packages, whose plugins would slow each start of pytest. The worker lends its own.
        venv.create(Path(scratch) / "environment", symlinks=True)
        project.env["VIRTUAL_ENV"] = str(Path(scratch) / "environment")
        no_plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        started = time.monotonic()
        subprocess.run(
            [sys.executable, "-B", *suite.split()[1:]],
            cwd=project.folder,
            capture_output=True,
            env=no_plugins,
        )
        own, started = time.monotonic() - started, time.monotonic()
        replies = [edit("sums.py", f"def double(n):\n    return {body}") for body in bodies]
        project.completed(*replies, flags=["--max-turns", 6, "--cell-turns", 6, "--strategy", "direct"])
        goal = time.monotonic() - started
        for verdict in verdicts(project):
            print(f"  {verdict.splitlines()[0]}")
    print(f"The suite: {own:.0f} s. The goal: {goal:.0f} s, or {goal / own:.2f} times as long.")
    sys.exit(goal / own > TARGET)


if __name__ == "__main__":
    main()
