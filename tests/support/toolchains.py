"""Small projects for real tools, and running a tool as the user would."""

import os
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path
from unittest import mock

import pytest

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.sandbox_tools import sandbox_tools
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.checks.testing.suite import Tests
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.snapshot import read_content, take
from hornet_pipeline.source.store import Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.tools import programs, wanted

RUSTUP_HOME = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
DOUBLES = {"run": "grep -F '2 * n' calculator.py"}
"""A check for the calculator that starts no Python."""


def needs(*programs):
    missing = [program for program in programs if not shutil.which(program)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {' and '.join(missing)}")


def node_modules_with(runner):
    """Where `make test` installs Jest or Vitest. Only a run without make may skip their tests."""
    folder = Path(__file__).parents[1] / "toolchains/npm" / runner / "node_modules"
    if not (folder / ".bin" / runner).exists():
        give_up = pytest.fail if os.environ.get("HORNET_TEST_JS_RUNNERS") == "required" else pytest.skip
        give_up(f"{runner} is not in {folder}. `make test` installs it when that folder is missing")
    return folder


@contextmanager
def suite_in_sandbox(project, command, granted=()):
    """The real sandbox's commands, and the project's tests after one run. A build would make many more."""
    state = project.folder.with_name("state")
    store = Store(state / "store")
    store.create()
    made = store.put((path, read_content(project.folder / path)) for path in project.files())
    snapshot = Tree(store, made, made)
    packages = snapshot.ending(("/package.json", "node_modules"))
    tools = toolchain.local(project.folder, f"{project.env['VIRTUAL_ENV']}/bin/python", (), granted, packages)
    found = programs.find(wanted.names_in([command or ""], snapshot), project.folder, list(granted))
    tools = toolchain.with_programs(tools, found, state / "worker")
    worker = Worker(local.sandbox(state / "worker"), "goal", tools, Operations(Records(state / "run")))
    with closing(worker):
        commands = CommandRunner(worker, "test", 120, cache_of=snapshot)
        yield commands, Tests(snapshot, Baseline(command and run_suite(commands, snapshot, command)))


@contextmanager
def sandbox(project, written=(), passed=(), lines=()):
    """The real sandbox's commands and the project's snapshot, with the tools that a build would find."""
    state = project.folder.with_name("state")
    store = Store(state / "store")
    with mock.patch.dict(os.environ, project.env, clear=True):
        made = take(store, project.folder, frozenset(), (), frozenset()).tree
        snapshot = Tree(store, made, made)
        goal = Goal("goal", "", "goal.yaml", ".")
        tools = sandbox_tools(goal, lines, project.folder, snapshot, (), state / "worker", lambda event: None)
        tools = tools.with_variables(written, passed)
        worker = Worker(local.sandbox(state / "worker"), "goal", tools, Operations(Records(state / "run")))
        with closing(worker):
            yield CommandRunner(worker, "test", 120), snapshot


def in_sandbox(project, line, **variables):
    """What a command prints there. It must succeed."""
    with sandbox(project, tuple(variables.items()), lines=[line]) as (commands, snapshot):
        ran = commands.run(snapshot, line)
    assert ran.succeeded, ran.output
    return ran.output


def with_replaced(tree, path, old, new):
    assert old in tree.text(path)
    return tree.with_files({path: tree.text(path).replace(old, new).encode()})


def outside(project, command, folder=".", **variables):
    env = project.env | variables
    ran = subprocess.run(
        command, shell=True, cwd=project.folder / folder, env=env, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def own_home(project):
    """A home folder of the test's own, with no variable that leads out of it."""
    home = project.folder.parent / "home"
    home.mkdir(exist_ok=True)
    moved = ("XDG_", "POETRY_", "PYENV_", "NVM_", "CARGO_", "GO", "UV_", "CONDA_", "GRADLE_", "VIRTUAL_ENV")
    project.env = {name: value for name, value in project.env.items() if not name.startswith(moved)}
    project.env |= {"HOME": str(home), "RUSTUP_HOME": RUSTUP_HOME}
    return home


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def first_on_path(project, folder):
    project.env["PATH"] = f"{folder}:{project.env['PATH']}"


def doctor(project, *arguments):
    """It looks for a server only at the test's own."""
    project.server.say("ok")
    port = project.server.url.split(":")[2].partition("/")[0]
    return project.hornet("doctor", "--port", port, *arguments)


def one_cell(project, files, *checks, **keys):
    goal = {"goal": "Make double give twice its argument.", "cells": [{"task": "Do it."}]}
    return project.manifest(**goal | {"files": files, "checks": list(checks)} | keys)


def question(project, *flags):
    """What a build stops to ask, before any request."""
    before = len(project.server.requests)
    result = project.build(flags=flags)
    assert (result.code, len(project.server.requests)) == (3, before), result.out + result.err
    assert result.json["questions"][-1]["text"] in result.reason
    return result.json["questions"][-1]["text"]


def crate(name, dependencies=""):
    return (
        f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n[dependencies]\n{dependencies}\n'
    )


DEBIAN_MAVEN = Path("/usr/share/maven-repo")
HAS_MAVEN = (
    bool(shutil.which("mvn")) and (DEBIAN_MAVEN / "org/apache/maven/plugins/maven-surefire-plugin").is_dir()
)


def folders_of(program):
    """What the sandbox must see to run this machine's Cargo, Go or Maven."""
    found = Path(shutil.which(program))
    if program == "mvn":
        paths = [Path("/etc/maven"), *Path("/etc").glob("java-*-openjdk")]
    elif (found.parent / "rustup").exists():
        paths = [found.parent, Path.home() / ".rustup"]
    else:
        paths = [] if found.is_relative_to("/usr") else [found.parent.parent]
    return paths


def mounts(program):
    return [word for path in folders_of(program) for word in ("--mount", path)]
