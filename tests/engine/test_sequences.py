"""After any sequence of edits and commands, `completed` is true of the goal and the source as they are."""

import random
import re
import subprocess
from collections import Counter

import pytest

from support.forked import SCALE, scaling
from support.project import edit

pytestmark = pytest.mark.slow


def model(request):
    """Its code leans on UNIT, so that an edit elsewhere in the file can break a saved change."""
    prompt = request["messages"][-1]["content"]
    name, factor = re.search(r"Make (\w+) in \S+ multiply by (\d+)", prompt).groups()
    if (topic := re.search(r"Ask (\d+)\.", prompt)) and f"Settled {topic[1]}" not in prompt:
        return f"ASK What of {topic[1]}?"
    unit = re.search(r"UNIT = (\d)", prompt)[1]
    return edit("scale.py", f"def {name}(n):\n    return n * {factor} * UNIT // {unit}")


class World:
    def __init__(self, project, chance):
        self.project, self.chance, self.seen = project, chance, Counter()
        self.factors, self.remarks, self.checks = {"a": 2, "b": 3}, {"a": "", "b": " Ask 100."}, []
        self.built_from = None
        project.write({"scale.py": SCALE, "notes.txt": "fine\n"})
        self.save()

    def save(self):
        cells = [scaling(name, factor) for name, factor in self.factors.items()]
        cells = [cell | {"task": cell["task"] + self.remarks[cell["id"]]} for cell in cells]
        self.project.three_cells(cells=cells, checks=self.checks or None, limits={"cell_turns": 3})
        self.project.server.respond = model

    def source(self):
        return {name: self.project.read(name) for name in ("scale.py", "notes.txt")}

    def require_met(self, files):
        """The oracle, which shares no code with Hornet. All that it runs was written by this file."""
        exec(files["scale.py"], names := {})
        assert {name: names[name](5) for name in self.factors} == {n: 5 * f for n, f in self.factors.items()}
        assert all(check["contains"] in files[check["file"]] for check in self.checks)

    def patched(self, files):
        scratch = self.project.folder.with_name("scratch")
        scratch.mkdir(exist_ok=True)
        (scratch / "scale.py").write_text(files["scale.py"])
        subprocess.run(["git", "apply"], cwd=scratch, input=self.project.patch(), check=True)
        return files | {"scale.py": (scratch / "scale.py").read_text()}

    def reword(self):
        name = self.chance.choice("ab")
        self.factors[name] = self.chance.randrange(2, 5)
        self.remarks[name] = self.chance.choice(["", f" Ask {self.chance.randrange(100, 999)}."])
        self.save()

    def edit_checks(self):
        self.checks = [] if self.checks else [{"file": "notes.txt", "contains": "fine"}]
        self.save()

    def edit_source(self):
        code = self.project.read("scale.py")
        edits = [
            {"scale.py": re.sub(r"UNIT = (\d)", lambda found: f"UNIT = {3 - int(found[1])}", code)},
            {"scale.py": self.chance.choice([SCALE, code + "\n# A remark.\n"])},
            {"notes.txt": "poor\n" if "fine" in self.project.read("notes.txt") else "fine\n"},
        ]
        self.project.write(self.chance.choices(edits, [3, 1, 1])[0])

    def command(self, *arguments):
        before, result = self.source(), self.project.hornet(*arguments)
        assert result.code in (0, 1, 3), result
        assert self.source() == before or (arguments[0] == "apply" and result.code == 0)
        self.seen[arguments[0], result.code] += 1
        return result

    def build(self):
        result, self.built_from = self.command("build", "goal.yaml"), self.source()
        if result.code == 0:
            self.require_met(self.source() if result.json["applied"] else self.patched(self.source()))

    def answer(self):
        for question in self.command("questions").json["questions"]:
            if question["answer"] is None:
                self.command("answer", question["id"], "--text", "Settled " + question["text"][-4:])
                # A resume answers for the manifest and the source of the last build.
                if self.command("resume").code == 0 and not self.command("status").json["outdated"]:
                    self.require_met(self.patched(self.built_from))

    def apply(self):
        result = self.command("apply")
        if result.code == 0 and result.json["written"]:
            self.require_met(self.source())

    def undo(self):
        self.command("apply", "--undo")

    def edit(self):
        self.chance.choices([self.reword, self.edit_checks, self.edit_source], [2, 1, 4])[0]()

    def round(self):
        """The usual order of work, with any part left out: wholly random moves seldom reach an apply."""
        moves = [(self.edit, 0.9), (self.build, 0.8), (self.answer, 0.7), (self.edit, 0.7), (self.apply, 0.8)]
        for move, likelihood in [*moves, (self.undo, 0.4)]:
            if self.chance.random() < likelihood:
                print(move.__name__, self.factors, self.checks, self.source())
                move()


def test_no_sequence_ends_in_a_stale_completed(project):
    world = World(project, random.Random(0))
    for move in (world.build, world.answer):
        move()
    for _ in range(7):
        world.round()
    assert {("build", 0), ("build", 3), ("answer", 0), ("apply", 0), ("apply", 1)} <= set(world.seen)
    assert project.hornet("goal-files").code == 0
