"""`measure` checks."""

import random
from dataclasses import dataclass, field

import pytest
import yaml

from hornet_pipeline.checks.measures import last_number, run_measure
from hornet_pipeline.checks.protected_files import judges_of
from hornet_pipeline.errors import BadInput
from hornet_pipeline.manifest.bounds import Bound
from hornet_pipeline.manifest.goal import Check
from hornet_pipeline.manifest.load import load
from hornet_pipeline.workers.commands import CommandResult
from support.project import edit
from support.verdicts import verdicts


@dataclass
class Bench:
    """Stands in for a worker. The command prints each tree's number, times some noise."""

    noise: object = lambda: 1
    seconds: float = 0
    timeout: int = 300
    seen: list = field(default_factory=list)

    def run(self, tree, line, env):
        self.seen.append(tree.id)
        return CommandResult(0, None, f"took {self.numbers[tree.id] * self.noise()} s", "", (), self.seconds)

    def why_stopped(self, result):
        return None


@pytest.fixture(scope="module")
def measure(tree_of):
    old, new = tree_of({"m.py": "old"}), tree_of({"m.py": "new"})

    def finding(before, after, bench=None, **bounds):
        bench = bench or Bench()
        bench.numbers = {old.id: before, new.id: after}
        check = Check("m", "measure", "bench", bounds=tuple(Bound(*each) for each in bounds.items()))
        return run_measure(bench, new, check, old)

    return finding


@pytest.mark.parametrize(
    ("output", "number"),
    [
        ("run 2 of 3\n0.25 s\n", 0.25),
        ("\x1b[32m12\x1b[0m", 12),
        ("1,234,567 calls.", 1234567),
        ("sizes 1,2", 2),
        ("t=1.5e-05", 1.5e-05),
        ("score: -3", -3),
        ("round-3", 3),
        ("fast", None),
        ("1e999", None),
    ],
)
def test_the_last_number(output, number):
    assert last_number(output) == number


@pytest.mark.parametrize(
    ("before", "after", "bounds", "passes"),
    [
        (10, 5, {"falls_by": "50%"}, True),
        (10, 6, {"falls_by": "50%"}, False),
        (0, 0, {"falls_by": "50%"}, False),
        (0.3, 0.2, {"falls_by": "0.1"}, True),
        (-10, -4, {"rises_by": "50%"}, True),
        (10, 11, {"rises_by": "2"}, False),
        (10, 5, {"falls_by": "50%", "at_most": "4"}, False),
        (1, 4, {"at_least": "4"}, True),
        (1, 5, {"at_most": "4"}, False),
    ],
)
def test_a_steady_number_takes_three_rounds(measure, before, after, bounds, passes):
    finding = measure(before, after, **bounds)
    assert (finding.passed, finding.measured.after, finding.measured.runs) == (passes, after, 3)
    assert finding.measured.before == (None if {"at_least", "at_most"} >= set(bounds) else before)


def noisy(seed, **options):
    """A tenth either way, and one run in twenty takes three times as long."""
    chance = random.Random(seed)
    return Bench(lambda: chance.lognormvariate(0, 0.1) * (3 if chance.random() < 0.05 else 1), **options)


@pytest.mark.parametrize(
    ("after", "bound", "least", "most"), [(10, "2%", 0, 2), (6, "50%", 0, 0), (3, "50%", 100, 100)]
)
def test_noise_neither_passes_a_change_nor_refuses_a_clear_win(measure, after, bound, least, most):
    passes = sum(measure(10, after, noisy(seed), falls_by=bound).passed for seed in range(100))
    assert least <= passes <= most


def test_old_and_new_take_turns_at_going_first(measure):
    bench = Bench()
    measure(10, 5, bench, falls_by="1")
    assert [bench.numbers[tree] for tree in bench.seen] == [5, 10, 10, 5, 5, 10]


def test_what_noise_leaves_open_fails_and_says_so(measure):
    quick, slow = (measure(10, 5, noisy(1, seconds=seconds), falls_by="50%") for seconds in (0, 100))
    assert (quick.passed, quick.measured.runs, slow.passed, slow.measured.runs) == (False, 30, False, 8)
    assert "which noise could explain" in quick.detail


@pytest.mark.parametrize(
    ("check", "words"),
    [
        ("{measure: b}", "checks[0] needs one of: falls_by, rises_by, at_most, at_least"),
        (
            "{measure: b, falls_by: half}",
            "falls_by must be a number with no unit, such as 0.5, or a percentage",
        ),
        ("{measure: b, at_most: 5%}", "at_most must be a number with no unit"),
        ("{measure: b, at_most: 1e999}", "at_most must be a number"),
        ("{measure: b, at_most: [1]}", "at_most must be text"),
        ("{measure: b, rises_by: -1}", "must be more than 0"),
        ("{measure: b, falls_by: 200%}", "Twice as fast is 50%"),
        ("{measure: b, falls_by: 1, rises_by: 1}", "cannot hold with falls_by"),
        ("{measure: b, at_least: 2, at_most: 1}", "no number can pass"),
        ("{run: b, at_most: 1}", "at_most goes only with measure"),
    ],
)
def test_a_mistake_is_named(tmp_path, check, words):
    with pytest.raises(BadInput) as raised:
        load(tmp_path / "goal.yaml", tmp_path, f"goal: Speed it up.\nchecks: [{check}]")
    assert words in str(raised.value)


def test_the_script_is_protected_even_if_the_goal_names_it(tree_of):
    tree = tree_of({"Makefile": "bench:\n\tpython count.py | tail -1\n", "count.py": ""})
    assert judges_of([Check("m", "measure", "make bench")], None, tree, ["count.py"]) == {"count.py"}


def total(steps):
    return f"def total(n, step):\n    for _ in range({steps}):\n        step()\n    return n\n"


COUNT = "import itertools, m\nsteps = itertools.count()\nm.total(100, steps.__next__)\nprint(next(steps))\n"
HALVED = {"measure": "python -S count.py", "falls_by": "50%"}


def speed_goal(project, **keys):
    usual = {"goal": "Speed up total.", "files": ["*.py"], "checks": [HALVED], "suite": "none"}
    project.write({"m.py": total("n"), "count.py": COUNT})
    return project.manifest(**usual | {"cells": [{"task": "Do it."}], "behaviour": "changes"} | keys)


def test_a_gain_is_won_once_and_then_kept(project, server):
    result = speed_goal(project).completed(edit("m.py", total("n - 1")), edit("m.py", total("n // 4")))
    assert "gives 99, and gave 100 before the change. It must give 50 or less." in str(server.requests[1])
    assert "gives 25, and gave 100" in result.err and result.json["concerns"] == []
    assert result.json["measures"] == [{"command": HALVED["measure"], "before": 100, "after": 25, "runs": 3}]
    assert HALVED.items() <= yaml.safe_load(project.run("plan", "goal.yaml").out)["checks"][0].items()
    assert project.hornet("verify", "goal").code == 0

    # Both sides are measured by the script as the user now has it.
    project.write({"count.py": COUNT.replace("100", "1000")})
    assert project.hornet("apply", "goal").code == 0
    assert "only compare a change with the old code" in project.hornet("check", "goal.yaml").out

    noted = {"goal": "Add a note.", "files": ["m.py"], "checks": [{"file": "m.py", "contains": "NOTE"}]}
    project.manifest("note.yaml", parent="goal.yaml", **noted)
    replies = [edit("m.py", f"{total(steps)}NOTE = 1") for steps in ("n", "n // 2")]
    project.completed(*replies, file="note.yaml")
    assert ("gives 1000, and gave 1000" in verdicts(project, "note")[0], len(server.requests)) == (True, 4)


def test_the_model_cannot_edit_the_script(project):
    speed_goal(project, goal="Make count.py print half as many steps.", files=None)
    result = project.build(edit("count.py", COUNT.replace("100", "1")))
    assert (result.code, result.json["questions"][0]["choices"]) == (3, ["allow", "deny"])


def test_a_relative_bound_needs_a_number_to_start_from(project, server):
    result = speed_goal(project, checks=[HALVED | {"measure": "echo quick"}]).build()
    assert (result.code, server.requests) == (1, [])
    assert "can never pass" in result.reason and "printed no number" in result.reason
