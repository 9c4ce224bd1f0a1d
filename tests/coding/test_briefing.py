"""The first message's facts, for a model that can read on by itself."""

import subprocess
import sys
from pathlib import Path

from hornet_pipeline import Project
from hornet_pipeline.coding.strategies import STRATEGIES
from support.briefed import SEPARATOR
from support.front_ends import in_this_process


def briefings(project, monkeypatch, *rooms):
    project.server.say("Thinking.")
    project.env["ROOMS"] = " ".join(map(str, rooms))
    monkeypatch.setitem(STRATEGIES, "direct", "support.briefed:Briefed")
    root = in_this_process(project, monkeypatch).root
    Project(root, strategy="direct", max_turns=1, context_chars=400_000).build("goal.yaml")
    (request,) = project.server.requests
    return request["messages"][-1]["content"].split(SEPARATOR)


def briefings_after_a_resume(project):
    """In a new process, where sets have another order."""
    project.server.say("Thinking.")
    env = project.env | {"PYTHONPATH": str(Path(__file__).parents[1]), "PYTHONHASHSEED": "2"}
    command = [sys.executable, "-m", "support.briefed", "resume", "--max-turns", "2"]
    ran = subprocess.run(command, cwd=project.folder, env=env, capture_output=True)
    assert len(project.server.requests) == 2, ran.stdout + ran.stderr
    return project.server.requests[-1]["messages"][-1]["content"].split(SEPARATOR)


def filler(count):
    return "".join(f"def step_{n}(price):\n    return price + {n}\n\n\n" for n in range(count))


def test_a_briefing_holds_what_the_task_names_within_any_room(project, monkeypatch):
    project.write({f"shop/part{n}.py": filler(200) for n in range(8)})
    project.write(
        {
            "AGENTS.md": "Use tabs.",
            "shop/maths.py": f"{filler(200)}def share(amount, people):\n    return amount // people\n",
            "shop/rates.py": f"{filler(200)}def tax_rate():\n    return 7\n",
            "web/cart.js": "const x = 1;\n" * 600 + "const cartTotal = (items) => items.length;\n",
            "docs/shares.md": "# Shares\n",
        }
    )
    goal = (
        "Mend this, use tax_rate() and `cartTotal`, and explain it in shares.md.\n"
        '  File "/srv/shop/maths.py", line 2, in share\n    return amount // people\nZeroDivisionError'
    )
    checks = [{"run": "echo 'shop/part3.py:5:1: E1 too plain' >&2; false"}]
    project.manifest(goal=goal, files=["**"], checks=checks, suite="none", limits={"max_cells": 1})
    rooms = [100_000, 900, 600, 400, 200, 50, 0]
    texts = briefings(project, monkeypatch, *rooms)

    full = texts[0]
    expected = [
        "Use tabs.",
        "shop/maths.py:801-802\n```python\ndef share(",
        "shop/part3.py:5-6\n",
        "docs/shares.md\n```\n# Shares",
        "web/cart.js:601-601\n",
        "shop/rates.py:801-802\n",
        "\nshop/part3.py:5:1: E1 too plain",
    ]
    assert sorted(expected, key=full.index) == expected
    assert len(full) < 1000 and "READ" not in full
    assert all(len(text) <= room for text, room in zip(texts, rooms, strict=True))
    assert "def share(" in texts[3], "the crashing frame is the last code to go"
    assert briefings_after_a_resume(project) == texts


def test_an_empty_project_needs_no_briefing(project, monkeypatch):
    checks = [{"file": "hello.py"}]
    project.manifest(goal="Greet the world.", files=["**"], checks=checks, limits={"max_cells": 1})
    assert briefings(project, monkeypatch, 5000, 5000) == ["", ""]
