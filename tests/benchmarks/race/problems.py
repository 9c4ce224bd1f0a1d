"""The tasks: their visible examples, their split, and the judging of a solution."""

import ast
import hashlib
import re
import sys
import tempfile
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Command

TUNING, RACING = 12, 20
LEAST_EXAMPLES, MOST_EXAMPLES = 2, 3
SOLUTION, TESTS = "solution.py", "test_solution.py"
TEST_COMMAND = "python -m pytest -q"
_GIVES = r"(?:\s*\n|\s*#?\s*(?:==>|==|=>|->|=|➞|returns|should return))[ \t]*"


@dataclass(frozen=True)
class Problem:
    id: str
    name: str
    prompt: str
    reference: str
    hidden: str
    examples: tuple[str, ...]

    environment = "project"

    @property
    def goal(self):
        return f"Implement {self.name} in {SOLUTION} as its docstring describes."

    @property
    def files(self):
        """All that a tool is given."""
        tests = (f"\n\ndef test_{n}():\n    assert {text}\n" for n, text in enumerate(self.examples, 1))
        return {
            SOLUTION: f"{self.prompt.strip()}\n    raise NotImplementedError\n".encode(),
            TESTS: f"from solution import {self.name}\n{''.join(tests)}".encode(),
        }

    @property
    def manifest(self):
        return {"goal": self.goal, "files": [SOLUTION], "checks": [{"test": TESTS}]}

    @property
    def aider_arguments(self):
        return ["--test-cmd", TEST_COMMAND, "--read", TESTS, "--message", self.goal, SOLUTION]

    def judge(self, project):
        left = project / SOLUTION
        return judge(self, left.read_text("utf-8", "replace") if left.is_file() else "")


def examples_in(prompt, name):
    """Each call with literal arguments that is followed by a literal, on its line or alone on the next."""
    found = []
    for call, result in re.findall(rf"\b({name}\(.*?\)){_GIVES}(.+)", prompt):
        try:
            node = ast.parse(call, mode="eval").body
            arguments = ", ".join(repr(ast.literal_eval(argument)) for argument in node.args)
            if not node.keywords:
                found.append(f"{name}({arguments}) == {ast.literal_eval(result.strip())!r}")
        except (SyntaxError, ValueError, AttributeError):
            continue
    return tuple(dict.fromkeys(found))[:MOST_EXAMPLES]


def split(rows):
    """In the order of their ids' hashes, the tasks whose reference solution passes their examples."""

    def usable():
        for row in sorted(rows, key=lambda row: hashlib.sha256(row["task_id"].encode()).digest()):
            name, prompt = row["entry_point"], row["prompt"]
            reference, examples = prompt + row["canonical_solution"], examples_in(prompt, name)
            problem = Problem(row["task_id"], name, prompt, reference, row["test"], examples)
            if len(examples) >= LEAST_EXAMPLES and judge(problem, reference) == (True, True):
                yield problem

    chosen = list(islice(usable(), TUNING + RACING))
    return {"tuning": chosen[:TUNING], "race": chosen[TUNING:]}


def judge(problem, code):
    """Whether this solution.py passes the visible examples, and the hidden tests, in Hornet's sandbox."""
    visible = "".join(f"assert {example}\n" for example in problem.examples)
    scripts = {"visible": visible, "hidden": f"{problem.hidden}\ncheck({problem.name})\n"}
    # The last line tells tests that ended from a solution that exits.
    files = {
        f"{n}.py": f"from solution import *\n{text}\nprint('\\nall passed')\n" for n, text in scripts.items()
    }
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        store = Store(folder / "store")
        store.create()
        made = store.put((n, Content(FILE, text.encode())) for n, text in (files | {SOLUTION: code}).items())
        tools = toolchain.local(folder, sys.executable, (), (), ())
        worker = Worker(local.sandbox(folder / "worker"), "judge", tools, Operations(Records(folder / "run")))
        with closing(worker):
            runs = [
                worker.run(Tree(store, made, made), Command(f"python {name}", 20), name) for name in files
            ]
    return tuple(ran.succeeded and ran.output.rstrip().endswith("all passed") for ran in runs)
