"""Hornet's own cost, with a model that answers at once, and its installed size beside aider's.

PYTHONPATH=tests python -m benchmarks.overhead [--rounds N] [--no-size]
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


def one_round(server, folder):
    """Seconds for the demo, for building it again, and for pytest alone on the finished project."""
    shutil.copytree(CALCULATOR, folder)
    server.say(RIGHT)
    build = [*HORNET, "--root", ".", "build", "goal.yaml", "--base-url", server.url]
    demo, again = timed(build, folder), timed(build, folder)
    timed([*HORNET, "--root", ".", "apply"], folder)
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
    options = parser.parse_args()
    cache.compile_hornet()
    cache.environment("project")
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
        # The first round only warms the caches.
        rounds = [one_round(server, Path(scratch, str(n))) for n in range(options.rounds + 1)][1:]
        demo, again, bare = map(statistics.median, zip(*rounds, strict=True))
        print("| Measure | Hornet | Unit | Ratio | Target |\n|---|---|---|---|---|")
        for name, seconds, target in (("Scripted demo", demo, 7), ("Up-to-date `build`", again, 1.5)):
            print(
                f"| {name} | {seconds:.2f} s | pytest: {bare:.2f} s | {seconds / bare:.1f} | at most {target} |"
            )
        if not options.no_size:
            ours, theirs = megabytes(installed(Path(scratch))), megabytes(cache.environment("aider"))
            print(
                f"| Installed size | {ours:.0f} MB | aider: {theirs:.0f} MB | {ours / theirs:.2f} | at most 0.5 |"
            )


if __name__ == "__main__":
    main()
