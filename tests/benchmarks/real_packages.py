"""Plants a bug in three packages from PyPI, and checks Hornet's verdict on wrong and right repairs.

python tests/benchmarks/real_packages.py [PACKAGE...] [--real TURNS] [--keep DIR]

With --real, the embedded model tries each goal too. Needs a package index; nothing is kept in this repository.
"""

import argparse
import itertools
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.project import Project
from support.scripted import ScriptedServer
from support.verdicts import patched, replace, verdicts


@dataclass(frozen=True)
class Trial:
    version: str
    file: str
    original: str
    planted: str
    useless: str
    """A repair that leaves the goal's check failing."""
    harmful: str
    """A repair that satisfies the goal's check, and that only the package's other tests can fault."""
    manifest: dict


TRIALS = {
    "inflection": Trial(
        "0.5.1",
        "inflection/__init__.py",
        "if number % 100 in (11, 12, 13):",
        "if number % 100 in (11, 12):",
        "if number % 100 in (11, 12, 14):",
        "if number % 100 in (11, 13):",
        {"goal": 'ordinal gives the wrong suffix for numbers that end in 13. ordinal(113) == "th"'},
    ),
    "cachetools": Trial(
        "5.5.2",
        "src/cachetools/__init__.py",
        "if key in self:  # __missing__ may not store item\n            self.__counter[key] -= 1",
        "if key in self:\n            self.__counter[key] += 1",
        "if key in self:\n            self.__counter[key] += 2",
        "if key:\n            self.__counter[key] -= 1",
        {
            "goal": "LFUCache evicts the items that are read most often. It must keep them.",
            "files": ["src/**/*.py"],
            "checks": [{"test": "tests/test_lfu.py::LFUCacheTest::test_lfu"}],
        },
    ),
    "idna": Trial(
        "3.10",
        "idna/core.py",
        'if label[0] == "-" or label[-1] == "-":',
        'if label[0] == "-":',
        'if label[0] == "-" or label[-1] == "_":',
        'if "-" in label:',
        {
            "goal": "A label that ends with a hyphen must be refused, like one that starts with one.",
            "files": ["idna"],
            "checks": [{"example": 'check_hyphen_ok("a-") raises IDNAError'}],
        },
    ),
}


def unpack(name, work):
    release = f"{name}-{TRIALS[name].version}"
    if not (archive := work / f"{release}.tar.gz").exists():
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--no-binary", name, "--dest", work]
        subprocess.run([*pip, f"{name}=={TRIALS[name].version}"], check=True, capture_output=True)
    with tarfile.open(archive) as files:
        files.extractall(work, filter="data")
    return work / release


def planted(name, source, folder, server=None):
    trial = TRIALS[name]
    shutil.rmtree(folder, ignore_errors=True)
    project = Project(shutil.copytree(source, folder / "project"), server)
    text = project.read(trial.file)
    assert text.count(trial.original) == 1
    project.write({trial.file: text.replace(trial.original, trial.planted).encode()})
    return project.manifest(source=".", cells=[{"task": trial.manifest["goal"]}], **trial.manifest)


def scripted(name, source, work):
    trial = TRIALS[name]
    lines = (trial.planted, trial.useless, trial.harmful, trial.original)
    with ScriptedServer() as server:
        project, started = planted(name, source, work / f"{name}-scripted", server), time.monotonic()
        result = project.build(*(replace(trial.file, *pair) for pair in itertools.pairwise(lines)))
    baseline, found = project.record("baseline.json")["suite"], verdicts(project)
    print(f"{name} {trial.version}: {len(baseline['tests'])} tests by `{baseline['command']}`")
    print(f"  three attempts: {time.monotonic() - started:.0f} s")
    print(f"  first prompt: {len(server.prompts[0])} characters")
    for kind, verdict in zip(("useless", "harmful", "right"), found, strict=False):
        print(f"  {kind} repair: {verdict.splitlines()[0][:110]}")
    return (
        trial.planted in server.prompts[0]
        and (result.status, len(found), found.count("passed")) == ("completed", 3, 1)
        and patched(project).read(trial.file) == (source / trial.file).read_text()
    )


def real(name, source, work, turns):
    project, started = planted(name, source, work / f"{name}-real"), time.monotonic()
    limits = ["--max-turns", str(turns), "--max-tokens", "400"]
    with project.start("build", "goal.yaml", "--json", *limits) as process:
        result = json.loads(process.communicate()[0])
    print(f"  real model: {result['status']} in {time.monotonic() - started:.0f} s, {result['usage']}")
    for verdict in verdicts(project):
        print(f"    {verdict.splitlines()[0][:110]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help=", ".join(TRIALS))
    parser.add_argument("--real", type=int, metavar="TURNS", help="also try the embedded model")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and keep the runs")
    options, wrong = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).absolute()
        for name in options.packages or TRIALS:
            source = unpack(name, work)
            wrong += [] if scripted(name, source, work) else [name]
            if options.real:
                real(name, source, work, options.real)
    sys.exit(f"Wrong verdict on: {', '.join(wrong)}" if wrong else 0)


if __name__ == "__main__":
    main()
