"""Whether the tests that pass for a project's developer also pass in the worker, on two sets of 20 published projects.

PYTHONPATH=tests python -m benchmarks.environments WORK [PROJECT...] [--set 1|2] [--stage outside|hornet] [--remedies]

`outside` prepares each project under WORK as its developer would, and notes the tests that pass.
`hornet` starts a build there as a new user would. Each project then comes out as one of:
  same     the tests that pass outside pass in the worker
  named    they do not, and Hornet gave a remedy before any request; read its words to see that it is the right one
  neither
Each result is saved in WORK/results as it comes. It needs the package registries, a C++ compiler, Node with its
headers, PostgreSQL and Redis. Nothing of the projects' is kept in this repository.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from benchmarks.trials import PYTEST, SETS, UNITTEST

from hornet_pipeline.languages.tracebacks import without_colour
from support.project import Project
from support.scripted import ScriptedServer
from support.sshd import free_port

REMEDY = re.compile(
    r"`(services|setup|env|python|suite)[`:]|--mount|--env|--setup-network|include: \[|Install it|npm install"
)
IGNORED = (
    ".venv/ node_modules/ __pycache__/ *.egg-info/ build/ *.so .tox/ .nox/"
    " .coverage* coverage.xml coverage/ .nyc_output/ .tap/"
)


def shell(command, folder, env=None, check=True):
    output = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run(command, shell=True, cwd=folder, env=env, text=True, errors="replace", **output)
    if check and done.returncode:
        raise RuntimeError(f"`{command}` exited with {done.returncode}:\n{done.stdout[-1500:]}")
    return done


def archive_of(release, work):
    """Downloaded once."""
    folder = work / "archives"
    folder.mkdir(exist_ok=True)
    name, version = re.split("==|@", release)
    pattern = f"{re.sub('[-.]', '?', name)}-{version}.t*gz"
    if not any(folder.glob(pattern)):
        pip = f"{sys.executable} -m pip download -q --no-deps --no-binary {name}"
        shell(f"{pip if '==' in release else 'npm pack --silent'} {release}", folder)
    return next(folder.glob(pattern))


def unpack(archive, folder):
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch, tarfile.open(archive) as files:
        files.extractall(scratch, filter="data")
        next(Path(scratch).iterdir()).rename(folder)
    (folder / "PKG-INFO").unlink(missing_ok=True)  # a version plug-in would read it in place of the tag


def users_environment(top):
    """The project's environment is active, and uv is installed."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PG", "VIRTUAL_ENV"))}
    tools = top.parents[1] / "tools/bin"
    tools.mkdir(parents=True, exist_ok=True)
    if not (tools / "uv").exists():
        shutil.copy(shutil.which("uv", path=Path(sys.executable).parent), tools)
    env["PATH"] = f"{tools}:{env['PATH']}"
    if (top / ".venv").exists():
        env |= {"VIRTUAL_ENV": str(top / ".venv"), "PATH": f"{top / '.venv/bin'}:{env['PATH']}"}
    return env


def prepare(trial, top, work):
    shutil.rmtree(top.parent, ignore_errors=True)
    releases = trial.release.split()
    for release in releases:
        folder = top / "packages" / release.partition("@")[0] if releases[1:] else top
        unpack(archive_of(release, work), folder)
    with (top / ".gitignore").open("a") as ignored:
        ignored.write("\n".join(["", *IGNORED.split(), *trial.generated.split(), ""]))
    repository, tag = Project(top).commit(), "v" + re.split("==|@", releases[0])[1]
    repository.git("tag", tag)
    shell(trial.prepare, top, users_environment(top))
    if repository.git("status", "--porcelain"):  # such as a lock file
        repository.commit().git("tag", "-f", tag)


def filled(templates, **values):
    return {key: text.format(**values) for key, text in templates.items()}


@contextmanager
def running(service, port):
    if service is None:
        yield
        return
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses root
    with tempfile.TemporaryDirectory() as data:
        if user:
            shutil.chown(data, user)
        commands = filled(service, port=port, data=data)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        server = subprocess.Popen(
            commands["run"], shell=True, cwd=data, user=user, start_new_session=True, **quiet
        )
        try:
            deadline = time.monotonic() + 60
            while shell(commands["ready"], data, check=False).returncode:
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"`{commands['run']}` did not get ready")
                time.sleep(0.3)
            yield
        finally:
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGINT)
            server.wait()
            while not shell(commands["ready"], data, check=False).returncode:
                time.sleep(0.3)


def run_outside(trial, top):
    port = free_port()
    env = users_environment(top) | filled(trial.env, port=port) | {"PYTEST_ADDOPTS": "-rA"}
    with running(trial.service, port):
        started = time.monotonic()
        done = shell(trial.suite, top / trial.folder, env, check=False)
        seconds = round(time.monotonic() - started, 1)
    passed = re.findall(trial.passed, without_colour(done.stdout), re.M)
    # Where Hornet sees only the exit code, a suite that fails outside too would compare as equal.
    if not passed or (done.returncode and trial.passed not in (PYTEST, UNITTEST)):
        raise RuntimeError(f"`{trial.suite}` exited with {done.returncode}:\n{done.stdout[-2500:]}")
    return {"exit": done.returncode, "seconds": seconds, "passed": passed, "output": done.stdout[-3000:]}


def without_addresses(tests):
    return {re.sub(r" at 0x\w+", "", test) for test in tests}


def lost_tests(trial, outside, suite):
    """Those that pass outside and not in the worker. If they cannot be told one by one, the suite stands for them."""
    if suite and suite["runner"]:
        inside = {test for test, outcome in suite["tests"].items() if outcome == "passed"}
        if trial.passed == PYTEST:
            return sorted(without_addresses(outside["passed"]) - without_addresses(inside))
        is_same = len(inside) >= len(set(outside["passed"]))  # tests of one name may count as one
    else:
        is_same = bool(suite) and suite["succeeded"]
    return [] if is_same else [trial.suite]


def run_hornet(trial, top, outside, remedy):
    """The server has no replies, so the build ends at its first request."""
    folder, port = top / trial.folder, free_port()
    for old in (folder / ".hornet", top / ".hornet", top.parent / "data"):
        shutil.rmtree(old, ignore_errors=True)
    with ScriptedServer() as server:
        project = Project(folder, server)
        project.env = users_environment(top) | {
            "HORNET_BASE_URL": server.url,
            "HORNET_CONFIG_DIR": str(top.parent / "config"),
            "HORNET_DATA_DIR": str(top.parent / "data"),
        }
        keys = {"suite": None if trial.is_usual else trial.suite, "env": filled(trial.env, port=port) or None}
        project.manifest(
            goal="Write TESTING.md, which says how to run the tests.",
            files=["TESTING.md"],
            checks=[{"file": "TESTING.md"}],
            services=[filled(trial.service, port=port, data="/tmp/data")] if trial.service else None,
            **keys | remedy,
        )
        result = project.run("build", "goal.yaml", *["--setup-network"] * ("setup" in remedy))
    suite = None
    if (project.run_folder() / "baseline.json").exists():
        suite = project.record("baseline.json")["suite"]
    lost, words = lost_tests(trial, outside, suite), result.err + result.out
    verdict = "same"
    if lost:
        verdict = "named" if REMEDY.search(words) else "neither"
    return {
        "verdict": verdict,
        "exit": result.code,
        "requests": len(server.requests),
        "lost": lost,
        "words": words,
    }


def try_stage(stage, name, trial, work, remedies):
    """Saves the result, and returns its first line."""
    top, results = work / name / "project", work / "results"
    results.mkdir(parents=True, exist_ok=True)
    outside = results / f"{name}.outside.json"
    if stage == "outside":
        outside.unlink(missing_ok=True)
        prepare(trial, top, work)
        result = run_outside(trial, top)
        line = f"{len(result['passed'])} pass in {result['seconds']} s, exit {result['exit']}"
    elif outside.exists():
        result = run_hornet(trial, top, json.loads(outside.read_text()), trial.remedy if remedies else {})
        line = result["verdict"]
    else:
        raise RuntimeError("run the stage `outside` first")
    (results / f"{name}.{stage}.json").write_text(json.dumps(result, indent=1))
    return line


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, metavar="WORK")
    parser.add_argument(
        "projects", nargs="*", metavar="PROJECT", help="by default, all of the set; see trials.py"
    )
    parser.add_argument("--set", type=int, choices=SETS, default=1, help="by default, 1")
    parser.add_argument("--stage", choices=["outside", "hornet"], help="by default, both")
    parser.add_argument("--remedies", action="store_true", help="do as Hornet has advised")
    options, verdicts = parser.parse_intermixed_args(), Counter()
    trials = SETS[options.set]
    if unknown := set(options.projects) - trials.keys():
        parser.error(f"set {options.set} has no project {min(unknown)}")
    for name in options.projects or trials:
        for stage in [options.stage] if options.stage else ["outside", "hornet"]:
            try:
                line = try_stage(stage, name, trials[name], options.work.absolute(), options.remedies)
            except (RuntimeError, subprocess.TimeoutExpired) as error:
                print(f"{name}, {stage}: {error}", flush=True)
                verdicts["not tried"] += 1
                break
            print(f"{name} ({trials[name].shape}), {stage}: {line}", flush=True)
            if stage == "hornet":
                verdicts[line] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    sys.exit(1 if verdicts["neither"] or verdicts["not tried"] else 0)


if __name__ == "__main__":
    main()
