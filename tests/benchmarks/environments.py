"""Whether the tests that pass for a project's developer also pass in the worker, on 20 published projects.

PYTHONPATH=tests python -m benchmarks.environments WORK [PROJECT...] [--stage outside|hornet] [--remedies]

`outside` prepares each project under WORK as its developer would, and notes the tests that pass.
`hornet` starts a build there as a new user would. Each project then comes out as one of:
  same     the tests that pass outside pass in the worker
  named    they do not, and Hornet gave a remedy before any request; read its words to see that it is the right one
  neither
Each result is saved in WORK/results as it comes. It needs the package registries, a C++ compiler, Node with its
headers, PostgreSQL and Redis. Nothing of the projects' is kept in this repository.
"""

import argparse
import glob
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from hornet_pipeline.languages.tracebacks import without_colour
from support.project import Project
from support.scripted import ScriptedServer

# Patterns for the name of each test that passes.
PYTEST = r"^PASSED (.+)$"
UNITTEST = r"^(test\w+ \(.*\))(?:\n.*)? \.\.\. ok$"
TAP = r"^ok \d+ (.*)$"
MOCHA = r"^ +✓ (.*)$"
REMEDY = re.compile(
    r"`(services|setup|env|python|suite)[`:]|--mount|--env|--setup-network|include: \[|Install it|npm install"
)

POSTGRES_BIN = max(glob.glob("/usr/lib/postgresql/*/bin"), default="/usr/bin")
POSTGRES = {
    "run": f"{POSTGRES_BIN}/initdb -D {{data}} -U postgres -A trust -E UTF8 --no-locale"
    # pgspecial makes this database itself only where the locale en_US is installed.
    f" && echo 'create database _test_db' | {POSTGRES_BIN}/postgres --single -D {{data}} postgres"
    f" && {POSTGRES_BIN}/postgres -D {{data}} -p {{port}} -k {{data}} -F",
    "ready": f"{POSTGRES_BIN}/pg_isready -h 127.0.0.1 -p {{port}} -U postgres",
}
POSTGRES_ENV = {"PGHOST": "127.0.0.1", "PGPORT": "{port}", "PGUSER": "postgres"}
REDIS = {"run": "redis-server --bind 127.0.0.1 --port {port} --save ''", "ready": "redis-cli -p {port} ping"}
NPM_INSTALL = "npm install --ignore-scripts --no-audit --no-fund"
IGNORED = ".venv/ node_modules/ __pycache__/ *.egg-info/ build/ *.so .tox/ .coverage* coverage.xml .nyc_output/ .tap/"


def pip_install(arguments):
    return f"python3 -m venv .venv && .venv/bin/pip install -q {arguments}"


@dataclass(frozen=True)
class Trial:
    shape: str
    release: str
    """`name==version` on PyPI, or `name@version` on npm. Several make up a workspace."""
    prepare: str
    suite: str
    passed: str = PYTEST
    is_usual: bool = False
    """`suite` is what anyone would guess, so a user would not write it down."""
    generated: str = ""
    """Files that the release ships, and that are built from its other files. Git ignores them."""
    service: dict | None = None
    env: dict = field(default_factory=dict)
    folder: str = "."
    """Where in the repository the user works."""
    remedy: dict = field(default_factory=dict)
    """The manifest's keys that Hornet has asked for. With `--remedies`, they are given."""


TRIALS = {
    "lazy-object-proxy": Trial(
        "C, version from git",
        "lazy-object-proxy==1.11.0",
        pip_install("-e . pytest pytest-benchmark"),
        "pytest -k 'not perf and not proto'",
        remedy={"include": "src/lazy_object_proxy/*.so"},
    ),
    "ciso8601": Trial(
        "C",
        "ciso8601==2.3.2",
        pip_install("-e . pytest pytz"),
        "python -m pytest tests/test_timezone.py",
        remedy={"include": "*.so"},
    ),
    "cymem": Trial(
        "Cython",
        "cymem==2.0.11",
        pip_install("-e . pytest"),
        "pytest",
        is_usual=True,
        generated="*.cpp",
        remedy={"include": "cymem/*.so"},
    ),
    "unix-dgram": Trial(
        "C++ for Node",
        "unix-dgram@2.0.6",
        'npm_config_nodedir="$(dirname "$(dirname "$(command -v node)")")" npm install --no-audit --no-fund',
        "npm test",
        r"^> (node test/.*)$",
        is_usual=True,
        remedy={"include": "build/Release/unix_dgram.node"},
    ),
    "pgspecial": Trial(
        "PostgreSQL",
        "pgspecial==2.2.1",
        pip_install("-e . pytest configobj 'psycopg[binary]'"),
        "pytest",
        is_usual=True,
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "pg-cursor": Trial(
        "PostgreSQL",
        "pg-cursor@2.4.2",
        f"{NPM_INSTALL} --save-dev pg@8.4.2",
        "npm test",
        MOCHA,
        is_usual=True,
        service=POSTGRES,
        env=POSTGRES_ENV,
    ),
    "dogpile.cache": Trial(
        "Redis",
        "dogpile.cache==1.3.4",
        pip_install("-e . 'pytest<9' 'redis<6' Mako"),
        "pytest tests/cache/test_redis_backend.py -m 'not time_intensive'",
        service=REDIS,
        env={"DOGPILE_REDIS_PORT": "{port}"},
    ),
    "pyproject-api": Trial(
        "tox, version from git",
        "pyproject-api==1.9.1",
        pip_install("tox tox-uv"),
        "tox -e 3.11 -- tests/test_util.py tests/test_version.py tests/test_main.py",
        generated="src/pyproject_api/_version.py",
        remedy={"include": "src/pyproject_api/_version.py"},
    ),
    "tblib": Trial(
        "tox",
        "tblib==3.1.0",
        pip_install("tox"),
        "tox -e py311 -- pytest tests/test_tblib.py tests/test_issue30.py",
        # tox builds the package for each run, in an environment that pip fills anew.
        remedy={
            "setup": "PIP_NO_INDEX=0 python -m pip download -d wheels setuptools",
            "env": {"PIP_FIND_LINKS": "wheels", "PIP_NO_INDEX": "1"},
        },
    ),
    "fastq": Trial(
        "npm workspace",
        "fastq@1.17.1 reusify@1.0.4",
        "npm init -y && npm pkg set 'workspaces[0]=packages/*' && npm pkg delete devDependencies --workspaces"
        f" && {NPM_INSTALL} --save-dev tape@5",
        "npm run legacy",
        TAP,
        folder="packages/fastq",
        remedy={"suite": "cd packages/fastq && npm run legacy"},
    ),
    "jsonlint": Trial(
        "generated parser",
        "jsonlint@1.6.3",
        f"{NPM_INSTALL} --save-dev test@0.6.0 jison@0.4.18 uglify-js@3 && make build",
        "npm test",
        MOCHA,
        is_usual=True,
        generated="lib/jsonlint.js web/jsonlint.js",
        remedy={"include": "lib/jsonlint.js"},
    ),
    "pyhcl": Trial("generated parser", "pyhcl==0.4.5", pip_install("-e . pytest"), "pytest", is_usual=True),
    "jaraco.functools": Trial(
        "version from git, namespace package",
        "jaraco.functools==4.1.0",
        pip_install("-e . pytest jaraco.classes"),
        "pytest",
        is_usual=True,
    ),
    "dunamai": Trial(
        "tests run git",
        "dunamai==1.23.0",
        pip_install("-e . pytest setuptools"),
        "pytest tests/unit tests/archival",
    ),
    "hatch-fancy-pypi-readme": Trial(
        "uv",
        "hatch-fancy-pypi-readme==25.1.0",
        "uv sync --extra tests",
        "uv run pytest --ignore tests/test_end_to_end.py",  # that file installs from the internet
    ),
    "django-appconf": Trial(
        "Django",
        "django-appconf==1.1.0",
        pip_install("-e . 'django<5.2'"),
        "python -m django test -v 2",
        UNITTEST,
        env={"DJANGO_SETTINGS_MODULE": "tests.test_settings"},
    ),
    "split2": Trial("lint and coverage", "split2@4.2.0", NPM_INSTALL, "npm test", TAP, is_usual=True),
    "sonic-boom": Trial(
        "tap",
        "sonic-boom@4.2.0",
        NPM_INSTALL,
        "npx tap --disable-coverage --allow-empty-coverage -R tap test/end.test.js test/flush-sync.test.js",
        r"^ {4}ok \d+ - (.*?)(?: # time.*)?$",
    ),
    "fast-uri": Trial("tape and tsd", "fast-uri@3.0.6", NPM_INSTALL, "npm test", TAP, is_usual=True),
    "secure-json-parse": Trial(
        "plain",
        "secure-json-parse@4.0.0",
        f"npm pkg delete devDependencies && {NPM_INSTALL} --save-dev tape@5",
        "npm run test:unit",
        TAP,
    ),
}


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


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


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


def lost_tests(trial, outside, suite):
    """Those that pass outside and not in the worker. If they cannot be told one by one, the suite stands for them."""
    if suite and suite["runner"]:
        inside = {test for test, outcome in suite["tests"].items() if outcome == "passed"}
        if trial.passed == PYTEST:
            return sorted(set(outside["passed"]) - inside)
        is_same = len(inside) >= len(outside["passed"])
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
    parser.add_argument("projects", nargs="*", metavar="PROJECT", help=", ".join(TRIALS))
    parser.add_argument("--stage", choices=["outside", "hornet"], help="by default, both")
    parser.add_argument("--remedies", action="store_true", help="do as Hornet has advised")
    options, verdicts = parser.parse_intermixed_args(), Counter()
    if unknown := set(options.projects) - TRIALS.keys():
        parser.error(f"there is no project {min(unknown)}")
    for name in options.projects or TRIALS:
        for stage in [options.stage] if options.stage else ["outside", "hornet"]:
            try:
                line = try_stage(stage, name, TRIALS[name], options.work.absolute(), options.remedies)
            except (RuntimeError, subprocess.TimeoutExpired) as error:
                print(f"{name}, {stage}: {error}", flush=True)
                verdicts["not tried"] += 1
                break
            print(f"{name} ({TRIALS[name].shape}), {stage}: {line}", flush=True)
            if stage == "hornet":
                verdicts[line] += 1
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.items()))
    sys.exit(1 if verdicts["neither"] or verdicts["not tried"] else 0)


if __name__ == "__main__":
    main()
