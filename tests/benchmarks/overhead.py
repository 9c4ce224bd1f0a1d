"""Hornet's own cost, with a model that answers at once, and its installed size beside aider's.

PYTHONPATH=tests python -m benchmarks.overhead [--rounds N] [--no-size] [--against PYTHON]
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.race import cache
from benchmarks.race.tools import variables_for

from support.project import CALCULATOR, HORNET, RIGHT
from support.scripted import ScriptedServer

REPOSITORY = Path(__file__).parents[2]


def timed(command, folder):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=variables_for(folder.parent), capture_output=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{(done.stdout + done.stderr).decode()}")
    return time.perf_counter() - started


def one_round(server, folder, hornet):
    """Seconds for the demo, for building it again, and for pytest alone on the finished project."""
    shutil.copytree(CALCULATOR, folder)
    server.say(RIGHT)
    build = [*hornet, "--root", ".", "build", "goal.yaml", "--base-url", server.url]
    demo, again = timed(build, folder), timed(build, folder)
    timed([*hornet, "--root", ".", "apply"], folder)
    return (
        demo,
        again,
        timed([str(cache.environment("project") / "bin/python"), "-m", "pytest", "-q"], folder),
    )


def megabytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir()) / 1e6


def installed(scratch):
    """A new environment with Hornet in it, built from a copy so that the repository gets no build files."""
    source = shutil.copytree(REPOSITORY, scratch / "source", ignore=shutil.ignore_patterns(".*", "build"))
    subprocess.run([sys.executable, "-m", "venv", scratch / "venv"], check=True)
    subprocess.run([scratch / "venv/bin/pip", "install", "--quiet", source], check=True)
    return scratch / "venv"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--no-size", action="store_true", help="leave out the size, which takes minutes")
    parser.add_argument(
        "--against", metavar="PYTHON", help="one with another Hornet installed, to take turns with"
    )
    options = parser.parse_args()
    cache.compile_hornet()
    cache.environment("project")
    commands = {"This Hornet": HORNET}
    if options.against:
        commands["The other"] = [options.against, *HORNET[1:]]
    rounds = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        for number in range(options.rounds + 1):
            for name in sorted(commands, reverse=number % 2 == 1):
                rounds[name].append(one_round(server, Path(scratch, f"{name} {number}"), commands[name]))
        print("| | Scripted demo | Up-to-date `build` | pytest alone |\n|---|---|---|---|")
        for name, measured in rounds.items():
            # The first round only warms the caches.
            demo, again, bare = map(statistics.median, zip(*measured[1:], strict=True))
            print(
                f"| {name} | {demo:.3f} s ({demo / bare:.1f}) | {again:.3f} s ({again / bare:.1f}) | {bare:.3f} s |"
            )
        if not options.no_size:
            ours, theirs = megabytes(installed(Path(scratch))), megabytes(cache.environment("aider"))
            print(f"\nInstalled: {ours:.0f} MB, and aider {theirs:.0f} MB ({ours / theirs:.2f})")


if __name__ == "__main__":
    main()
