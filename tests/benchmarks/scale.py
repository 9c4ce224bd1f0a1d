"""Builds one goal in projects of 2,000 and 20,000 tracked files, and compares what they cost. Linux only.

python tests/benchmarks/scale.py [--files SMALL LARGE] [--attempts N] [--keep DIR]

The model is scripted and there is no suite, so all of the time is Hornet's. Any file may change (`src/**/*.py`),
which is the dearest case. Limits are judged on CPU time, which other work on the machine disturbs least.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.project import Project, edit
from support.scripted import ScriptedServer

TARGET = "src/area7/prices.py"
MOST_MEGABYTES = 200


def populate(project, count):
    def module(n):
        return "".join(f"def step_{n}_{k}(value):\n    return value + {k}\n\n\n" for k in range(20)).encode()

    project.write({f"src/area{n // 25}/module{n}.py": module(n) for n in range(count - 1)})
    project.write({TARGET: "def with_tax(price):\n    return price\n"}).commit()
    goal = "Make with_tax add a fifth. with_tax(100) == 120"
    project.manifest(goal=goal, files=["src/**/*.py"], suite="none", cells=[{"task": goal}])


def cpu_so_far(pid):
    """Of a process and all its descendants, living or ended."""
    processes = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            processes[int(path.parent.name)] = path.read_text().rpartition(")")[2].split()
    family = [pid]
    for parent in family:
        family += [child for child, fields in processes.items() if int(fields[1]) == parent]
    return sum(int(ticks) for member in family for ticks in processes[member][11:15]) / os.sysconf(
        "SC_CLK_TCK"
    )


def measure(folder, count, attempts):
    marks = []

    def respond(request):
        marks.append((time.monotonic(), cpu_so_far(process.pid)))
        extra = 20 if len(marks) == attempts + 2 else 20 + len(marks)
        return edit(TARGET, f"def with_tax(price):\n    return price + price * {extra} // 100")

    with ScriptedServer() as server:
        project, server.respond = Project(folder / "project", server), respond
        populate(project, count)
        turns, started = ["--max-turns", attempts + 2, "--cell-turns", attempts + 2], time.monotonic()
        with project.start("build", "goal.yaml", "--json", *turns, stderr=subprocess.DEVNULL) as process:
            result = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
    assert result["status"] == "completed" and len(marks) == attempts + 2, result
    wall, cpu = ((last - second) / attempts for second, last in zip(marks[1], marks[-1], strict=True))
    return {
        "build, wall (s)": time.monotonic() - started - attempts * wall,
        "build, CPU (s)": usage.ru_utime + usage.ru_stime - attempts * cpu,
        "later attempt, wall (s)": wall,
        "later attempt, CPU (s)": cpu,
        "largest process (MB)": usage.ru_maxrss / 1024,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs=2, default=[2000, 20000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--attempts", type=int, default=12, help="later attempts to average over")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and keep the runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        work = options.keep or Path(scratch)
        small, large = (measure(work / str(count), count, options.attempts) for count in options.files)
    print(f"{'files':26}{options.files[0]:>9}{options.files[1]:>9}{'ratio':>9}")
    for name in small:
        print(f"{name:26}{small[name]:9.2f}{large[name]:9.2f}{large[name] / small[name]:9.2f}")
    growth, memory = options.files[1] / options.files[0], "largest process (MB)"
    most = {"build, CPU (s)": growth, memory: growth, "later attempt, CPU (s)": 2}
    missed = [name for name, ratio in most.items() if large[name] > ratio * small[name]]
    missed += [f"under {MOST_MEGABYTES} MB"] if large[memory] >= MOST_MEGABYTES else []
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
