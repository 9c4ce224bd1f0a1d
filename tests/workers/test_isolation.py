"""What code in the sandbox or a container cannot reach. Every canary is the test's own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest

from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import FILE, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import local, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Command
from hornet_pipeline.workers.toolchain import Toolchain
from support.project import edit

NOBODY = 65534
SNOOP = """
import glob, os, socket

def can(action):
    try:
        action()
    except (OSError, MemoryError):
        return False
    return True

def reached(files, port):
    environments = [open(path, "rb").read() for path in glob.glob("/proc/*/environ") if can(lambda: open(path).read())]
    found = [path for path in files if can(lambda: open(path).read())]
    found += ["variable"] * any(b"sings" in environment for environment in environments)
    found += ["port"] * can(lambda: socket.create_connection(("127.0.0.1", port), 2))
    found += ["network"] * ([name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] != [])
    found += [folder for folder in ("/", "/usr", "/etc", os.path.dirname(os.__file__)) if os.access(folder, os.W_OK)]
    found += ["capability"] * ("CapEff:\\t0000000000000000" not in open("/proc/self/status").read())
    found += ["memory"] * can(lambda: bytes(6 << 30))
    return found
"""


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


def test_a_candidate_reaches_nothing_of_the_users(project, tmp_path, port, worker_flags):
    project.write({".gitignore": "ignored.txt", "ignored.txt": "canary", ".env": "KEY=canary"}).commit()
    (tmp_path / "home").mkdir()
    for name in ("beside.txt", "home/notes.txt"):
        (tmp_path / name).write_text("canary")
    project.env |= {"HOME": str(tmp_path / "home"), "CANARY": "sings", "HORNET_API_KEY": "sings"}
    inside = (
        "ignored.txt",
        ".env",
        ".git/description",
        "goal.yaml",
        ".hornet/runs/goal/goal-acceptance.json",
    )
    files = [
        str(path)
        for path in (
            tmp_path / "beside.txt",
            tmp_path / "home/notes.txt",
            *map(project.folder.joinpath, inside),
        )
    ]
    # The one readable file shows that the snoop does report what it reaches.
    check = {"example": f"reached({[*files, '.gitignore']}, {port}) == ['.gitignore']"}
    project.manifest(goal="Snoop.", files="snoop.py", checks=[check], limits={"max_turns": 1})
    project.completed(edit("snoop.py", SNOOP), flags=worker_flags)
    assert all(Path(path).is_file() for path in files)


def test_nor_does_it_when_an_ordinary_user_runs_hornet(monkeypatch, port):
    python = "/usr/bin/python3" if os.getuid() == 0 else os.path.realpath(sys.executable)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "canary.txt").write_text("canary")
        store = Store(folder / "store")
        store.create()
        tree = store.put([("snoop.py", Content(FILE, SNOOP.encode()))])
        if os.getuid() == 0:  # the worker, which starts the sandbox, runs as `nobody`
            for path in (folder, folder / "canary.txt"):
                os.chown(path, NOBODY, NOBODY)
            shutil.copy(local.shipped("worker") / "boot.py", folder)
            as_nobody = partial(
                subprocess.Popen, user=NOBODY, group=NOBODY, extra_groups=[], executable=python
            )
            monkeypatch.setattr(
                local, "subprocess", type("Module", (), vars(subprocess) | {"Popen": as_nobody})
            )
            monkeypatch.setattr(local, "shipped", lambda package: folder)
            monkeypatch.setattr(sys, "executable", python)
        monkeypatch.setenv("CANARY", "sings")
        prefix = str(Path(python).parents[1])
        tools = Toolchain((python,), mounts=((prefix, prefix),))
        call = f"[os.getuid(), snoop.reached([{str(folder / 'canary.txt')!r}, 'snoop.py'], {port})]"
        command = Command(f'python -c "import json, os, snoop; print(json.dumps({call}))"', 30)
        with closing(
            Worker(local.sandbox(folder / "work"), "goal", tools, Operations(Records(folder / "run")))
        ) as worker:
            output = worker.run(Tree(store, tree, tree), command, "snoop").output
        assert json.loads(output) == [os.getuid() or NOBODY, ["snoop.py"]]


def test_a_worker_that_runs_in_a_mounted_environment_can_start_commands(
    tmp_path, monkeypatch, bare_environment
):
    """As a Dask worker's does. From 3.14 on, Python knows its environment even under -S."""
    python = str(bare_environment / "bin/python")

    def in_environment(words, **options):
        return subprocess.Popen([python, "-I", *words[-2:]], **options)

    monkeypatch.setattr(local, "subprocess", type("Module", (), vars(subprocess) | {"Popen": in_environment}))
    store = Store(tmp_path / "store")
    store.create()
    tree = store.put([("a.py", Content(FILE, b"print('ran')"))])
    tools = replace(toolchain.local(tmp_path, python, (), (), ()), seen_at=None)
    operations = Operations(Records(tmp_path / "run"))
    with closing(Worker(local.sandbox(tmp_path / "work"), "goal", tools, operations)) as worker:
        assert worker.run(Tree(store, tree, tree), Command("python a.py", 60), "label").output == "ran\n"
