"""What a one-line fix in a large source file costs, as multiples of one parse of that file.

PYTHONPATH=tests python -m benchmarks.large_file [--megabytes N]

A build's time is the CPU time of Hornet and all that it waits for, and its memory is the largest process's peak.
A parse is `ast.parse` or tree-sitter's, in a process of its own: the call's CPU time, and that process's peak.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from support.large_files import JAVASCRIPT, PYTHON
from support.project import Project
from support.scripted import ScriptedServer

PARSERS = {
    PYTHON.path: "from ast import parse",
    JAVASCRIPT.path: "import tree_sitter as t, tree_sitter_javascript as j\n"
    "parse = t.Parser(t.Language(j.language())).parse",
}
ONE_PARSE = """
import sys, time
data = open(sys.argv[1], "rb").read()
started = time.process_time()
tree = parse(data)
print(time.process_time() - started)
"""


def usage_of(process):
    """CPU seconds, and megabytes."""
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{process.args} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def one_parse(path):
    process = subprocess.Popen(
        [sys.executable, "-c", PARSERS[path.name] + ONE_PARSE, path], stdout=subprocess.PIPE
    )
    _, megabytes = usage_of(process)
    return float(process.stdout.read()), megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=5)
    size = int(parser.parse_args().megabytes * 1e6)
    print("| File | Reply | One parse | The build | Time | Memory |\n|---|---|---|---|---|---|")
    for file in (PYTHON, JAVASCRIPT):
        for kind, reply in file.replies.items():
            with tempfile.TemporaryDirectory() as scratch, ScriptedServer() as server:
                project = Project(Path(scratch, "project"), server)
                file.write(project, size)
                parse_seconds, parse_peak = one_parse(project.folder / file.path)
                server.say(reply)
                quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
                seconds, peak = usage_of(project.start("build", "goal.yaml", **quiet))
            print(
                f"| {file.path} | A {kind} | {parse_seconds:.2f} s, {parse_peak:.0f} MB "
                f"| {seconds:.2f} s, {peak:.0f} MB "
                f"| {seconds / parse_seconds:.1f} | {peak / parse_peak:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
