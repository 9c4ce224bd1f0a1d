"""With 1,000 runs: `hornet status`, the page's inbox, and `status` of another Hornet. Linux only.

python tests/benchmarks/inbox.py [--runs N] [--against PYTHON] [--keep FOLDER]

Each Hornet builds one run of a `for_each`, with a repair, and that run is copied for the other values.
"""

import argparse
import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.front_ends import serving
from support.modules import module, name, with_modules
from support.project import Project, edit
from support.scripted import ScriptedServer

ROUNDS = 5
CHECKPOINT, SEAL = "recipe-checkpoint.json", b',\n "seal": "'


def hornet(python, project, *arguments):
    command = [python, "-m", "hornet_pipeline", *arguments]
    return subprocess.run(
        command, cwd=project.folder, env=project.env, capture_output=True, check=True
    ).stdout


def with_runs(python, folder, count):
    goal = {"goal": "Make double(n) return twice n."}
    with ScriptedServer() as server:
        project = with_modules(
            Project(folder, server), count, **goal, for_each={"module": [module(0)]}
        ).commit()
        server.say(*(edit(module(0), f"def double(n):\n    return {k} * n") for k in (3, 2)))
        hornet(python, project, "build", "goal.yaml")
    with_modules(project, count, **goal)
    body = (project.run_folder(name(0)) / CHECKPOINT).read_bytes().rpartition(SEAL)[0]
    for number in range(1, count):
        copy = shutil.copytree(project.run_folder(name(0)), project.run_folder(name(number)))
        own = body.replace(b"m0.py", b"m%d.py" % number)
        seal = hashlib.sha256(CHECKPOINT.encode() + b"\0" + own).hexdigest().encode()
        (copy / CHECKPOINT).write_bytes(own + SEAL + seal + b'"\n}\n')
    return project


def require_sound(python, project):
    runs = json.loads(hornet(python, project, "status", "--json"))["runs"]
    assert {(run["status"], run["outdated"]) for run in runs} == {("completed", False)}


def seconds(action):
    started = time.monotonic()
    action()
    return time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--against", metavar="PYTHON")
    parser.add_argument("--keep", metavar="FOLDER", help="Leave the projects here.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(options.keep or scratch)
        ours = with_runs(sys.executable, top / "ours", options.runs)
        first = seconds(lambda: require_sound(sys.executable, ours))
        with serving(ours) as address, httpx.Client(trust_env=False, timeout=600) as http:
            actions = {
                "status": lambda: hornet(sys.executable, ours, "status"),
                "the inbox": lambda: http.get(address).raise_for_status(),
            }
            if options.against:
                theirs = with_runs(options.against, top / "theirs", options.runs)
                require_sound(options.against, theirs)
                actions["the other status"] = lambda: hornet(options.against, theirs, "status")
            rounds = [{label: seconds(action) for label, action in actions.items()} for _ in range(ROUNDS)]
    medians = {label: statistics.median(each[label] for each in rounds) for label in actions}
    for label, median in (medians | {"the first status": first}).items():
        print(f"{label:20}{median:7.2f} s {median / medians['status']:7.2f} of status")


if __name__ == "__main__":
    main()
