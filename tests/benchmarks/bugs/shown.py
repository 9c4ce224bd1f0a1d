"""Counts how often a request of `direct` shows the fault. A scripted model stands in, and mends nothing."""

import argparse
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import count
from pathlib import Path

from benchmarks.bugs.functions import functions_in, span
from benchmarks.bugs.mining import SETS, bugs_of
from benchmarks.race.tools import variables_for

from support.project import Project
from support.releases import PARTS
from support.scripted import ScriptedServer

REQUESTS = 3


def telling_lines(faulty_file, right_file, name):
    """The function's `def` line, and its lines at which it differs from the right one."""
    texts = []
    for file in (faulty_file, right_file):
        texts.append(file.decode().splitlines()[span(functions_in(file)[name])])
    faulty, right = texts
    differing = []
    for tag, start, end, _, _ in SequenceMatcher(None, faulty, right, autojunk=False).get_opcodes():
        if tag != "equal":
            differing += faulty[start:end] or faulty[max(0, start - 2) : start + 1]
    head = next(line for line in faulty if f"def {name.rpartition('.')[2]}" in line)
    return head, [line for line in differing if line.strip()]


def first_to_show(prompts, head, differing):
    """Counted from 1. None if none does."""
    for number, prompt in enumerate(prompts, 1):
        if head in prompt and any(line in prompt for line in differing):
            return number
    return None


def prompts_of(bug):
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        tries = count(1)
        server.respond = lambda request: f"I cannot find the bug (try {next(tries)})."
        project = Project(Path(scratch, "project"), server).write(bug.files).manifest(**bug.manifest)
        project.env |= variables_for(Path(scratch), bug.environment)
        result = project.run(
            "--root", ".", "build", "goal.yaml", "--strategy", "direct", "--max-turns", REQUESTS
        )
        if not server.prompts:
            print(f"{bug.id}: no request was sent\n{result.out}{result.err}", file=sys.stderr)
        return server.prompts


def position(bug):
    lines = telling_lines(bug.faulty_file.encode(), bug.release.files[bug.path], bug.function)
    prompts = prompts_of(bug)
    found = first_to_show(prompts, *lines)
    print(f"{bug.id}: {found}, in requests of {[*map(len, prompts)]} characters", file=sys.stderr)
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bugs.shown", description=__doc__)
    parser.add_argument("--part", choices=PARTS, required=True)
    parser.add_argument("--tasks", type=int, help="only the first so many of each set")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    print(f"| Set | Tasks | In the first request | Within {REQUESTS} |\n|---|---|---|---|")
    for kind in SETS:
        with ThreadPoolExecutor(options.jobs) as pool:
            found = list(pool.map(position, bugs_of(kind, options.part)[: options.tasks]))
        hits = [found.count(1), len(found) - found.count(None)]
        print(
            f"| {kind} | {len(found)} | {' | '.join(f'{each} ({each / len(found):.0%})' for each in hits)} |"
        )


if __name__ == "__main__":
    main()
