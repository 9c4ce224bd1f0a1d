"""What a batch costs: --jobs 4 against --jobs 1, 1,000 goals against 100, and --for. Linux only.

python tests/benchmarks/many_goals.py [jobs] [scale] [night] [--counts SMALL LARGE] [--delay SECONDS]

The model is scripted. Each goal has one example, and the project a unittest suite.
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.modules import module, number_in, right, with_modules
from support.project import Project, edit
from support.scripted import Say, ScriptedServer


def measure(modules, goals, jobs, delay):
    """Seconds, and the controller's peak memory in MB."""
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        server.respond, project = partial(right, delay=delay), Project(Path(scratch, "project"), server)
        values = [module(number) for number in range(goals)]
        with_modules(project, modules, for_each={"module": values}, suite="python -m unittest").commit()
        started, peak = time.monotonic(), 0
        with Path(scratch, "out").open("w+") as out:
            command = ("build", "goal.yaml", "--json", "--jobs", jobs)
            with project.start(*command, stdout=out, stderr=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    with suppress(OSError, TypeError):
                        peak = int(
                            re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]
                        )
                    time.sleep(0.05)
            seconds = time.monotonic() - started
            out.seek(0)
            assert [run["status"] for run in json.load(out)["runs"]] == ["completed"] * goals
        assert len(server.requests) == goals
    return seconds, peak / 1024


def night(delay, *flags):
    """Seconds, and how many of the 70 goals that can be done were. The 30 hopeless ones are listed first."""

    def reply(body):
        if number_in(body) >= 30:
            return right(body, delay)
        wrong = f"def double(n):\n    return n + {100 + len(server.requests)}"
        return Say(edit(module(number_in(body)), wrong), delay=delay)

    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        server.respond, project = reply, Project(Path(scratch, "project"), server)
        with_modules(project, 100, for_each={"module": [module(number) for number in range(100)]}).commit()
        started = time.monotonic()
        with project.start("build", "goal.yaml", "--json", *flags, stderr=subprocess.DEVNULL) as process:
            runs = json.loads(process.communicate()[0])["runs"]
        return time.monotonic() - started, sum(run["status"] == "completed" for run in runs)


def compare(label, first, second, most):
    print(f"{label:44}{first:9.1f}{second:9.1f}   ratio {second / first:.2f}, at most {most:g}", flush=True)
    return [label] if second / first > most else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="jobs|scale|night")
    parser.add_argument("--delay", type=float, default=2, help="Seconds for a reply, in the night.")
    parser.add_argument("--counts", type=int, nargs=2, default=[100, 1000], metavar=("SMALL", "LARGE"))
    options, missed = parser.parse_args(), []
    if "jobs" in (parts := options.parts or ["jobs", "scale", "night"]):
        one, four = (measure(40, 40, jobs, delay=2)[0] for jobs in (1, 4))
        missed += compare("40 goals, --jobs 1 and 4 (s)", one, four, 0.4)
    if "scale" in parts:
        few, many = options.counts
        small, large = (measure(many, count, jobs=4, delay=0) for count in (few, many))
        missed += compare(f"{few} and {many} goals, time (s)", small[0], large[0], many / few)
        missed += compare(f"{few} and {many} goals, controller (MB)", small[1], large[1], 2)
    if "night" in parts:
        plain, _ = night(options.delay)
        timed, completed = night(options.delay, "--for", f"{plain / 3:.0f}s")
        print(f"A plain build takes {plain:.0f} s. With --for, {completed} of 70 complete in {timed:.0f} s.")
        if completed < 70:
            missed.append("the night")
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
