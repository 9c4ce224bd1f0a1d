"""Runs the real command line in forks of one process, which saves its imports and lets faults in.

One JSON request a line in, one reply out. As the subreaper of all that a command starts, this
process knows exactly what outlives it. support/forked.py is the other end.
"""

import compileall
import ctypes
import errno
import gc
import hashlib
import importlib
import json
import os
import pkgutil
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from unittest import mock

import hornet_pipeline
from hornet_pipeline import durable, rendering
from hornet_pipeline.cli.main import main
from hornet_pipeline.phases import Phase
from hornet_pipeline.source import store
from support.project import RIGHT, Project
from support.scripted import ScriptedServer

THEIRS = "cerberus doit encodings.idna filelock httpx httpcore paramiko pathspec platformdirs tree_sitter"
TOO_HEAVY = ("__main__", "mcp", "model.embedded", "web")
"""Few tests need them, and they would make every fork larger."""
PR_SET_CHILD_SUBREAPER, GRACE = 36, 30


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def fail_a_write(log, how, spared, only=""):
    """The first write that matches `only` and is not in `spared` fails. With no `how`, they are only logged."""
    move, git, is_full = durable.move, store.git, False

    def is_due(name):
        nonlocal is_full
        due = not is_full and name not in spared and bool(re.search(only, name))
        if due:
            with open(log, "a") as file:
                print(name, file=file)
        is_full |= due and how == "full"
        return how and (due or is_full)

    def faulty_move(old, new):
        # A step that was cut short runs its checks again, under the next number.
        name = re.sub(r"(verification/\w+)-\d+", r"\1", os.path.relpath(new))
        if new.name in ("recipe-checkpoint.json", "applying.json"):  # these are written again and again
            fields = json.loads(old.read_bytes())
            name += f" {[fields.get(key) for key in ('phase', 'status', 'written')]}"
        if not is_due(name):
            return move(old, new)
        if how == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(new))
        if how == "after":
            move(old, new)
        if how == "interrupt":
            durable.move = move
            raise KeyboardInterrupt
        return die()

    def faulty_git(*arguments, feed=(), **options):
        feed = list(feed)
        writes = {"init", "fast-import", "pack-objects"} & set(arguments)
        if not writes or not is_due(f"git {writes.pop()} {hashlib.sha256(b''.join(feed)).hexdigest()[:8]}"):
            return git(*arguments, feed=feed, **options)
        if how == "interrupt":
            raise KeyboardInterrupt
        if how == "full":
            return subprocess.CompletedProcess([], 128, b"", b"fatal: write error: No space left on device\n")
        git(*arguments, feed=feed if how == "after" else feed[:-1], **options)  # real git, cut off or not
        return die()

    durable.move, store.git = faulty_move, faulty_git


def die_at_removal(left):
    def count(event, arguments):
        nonlocal left
        if event in ("os.rename", "os.remove", "os.rmdir") and (left := left - 1) < 0:
            die()

    sys.addaudithook(count)


def child(request):
    code = 70
    try:
        for number, name in enumerate(("in", "out", "err")):
            os.dup2(os.open(Path(request["files"], name), os.O_RDWR), number)
        sys.stdin = open(0, closefd=False)  # noqa: SIM115
        os.chdir(request["cwd"])
        os.environ.clear()
        os.environ.update(request["env"])
        if fault := request.get("write"):
            fail_a_write(Path(request["files"], "writes"), *fault)
        if "removals" in request:
            die_at_removal(request["removals"])
        sys.argv = ["hornet", *request["arguments"]]
        main()
    except SystemExit as end:
        code = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def count_strays():
    """Descendants that are still alive after the grace period. They are then ended."""
    deadline, strays = time.monotonic() + GRACE, set()
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.005)
            if time.monotonic() <= deadline:
                continue
            for name in filter(str.isdigit, os.listdir("/proc")):
                try:
                    stat = Path("/proc", name, "stat").read_bytes()
                    if int(stat.rpartition(b")")[2].split()[1]) == os.getpid():
                        strays.add(pid := int(name))
                        os.kill(pid, signal.SIGKILL)
                except (FileNotFoundError, ProcessLookupError):
                    continue
    except ChildProcessError:
        return len(strays)


def rehearse():
    """One build here fills the caches of `re`, `typing` and the like, which every fork would fill again."""
    with tempfile.TemporaryDirectory() as folder, ScriptedServer() as server:
        project = Project(Path(folder, "project"), server.say(RIGHT)).calculator(suite="none")
        with mock.patch.dict(os.environ, project.env, clear=True):
            hornet_pipeline.Project(project.folder).build("goal.yaml")


def warm_up():
    for module in pkgutil.walk_packages(hornet_pipeline.__path__, "hornet_pipeline."):
        if not module.name.removeprefix("hornet_pipeline.").startswith(TOO_HEAVY):
            importlib.import_module(module.name)
    for name in (*(f"hornet_pipeline.tasks.{phase}" for phase in Phase), *THEIRS.split()):
        importlib.import_module(name)
    for template in rendering.environment().list_templates(extensions=["j2"]):
        rendering.environment().get_template(template)
    compileall.compile_dir(rendering.shipped("worker"), quiet=2)  # as pip does
    rehearse()
    gc.freeze()  # so that a fork's collector does not copy every page


def serve():
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.fsync = lambda descriptor: None  # a kill loses nothing that was written, and no test cuts the power
    warm_up()
    for line in sys.stdin:
        request, started = json.loads(line), time.monotonic()
        pid = os.fork() or child(request)
        handle = os.pidfd_open(pid)
        while (cue := request.get("once_there")) and not os.path.exists(Path(request["cwd"], cue)):
            if select.select([handle], [], [], 0.0005)[0]:
                break
        if not select.select([handle], [], [], request["kill_after"])[0]:
            os.kill(pid, signal.SIGKILL)
        os.close(handle)
        code, seconds = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), time.monotonic() - started
        print(json.dumps({"code": code, "seconds": seconds, "strays": count_strays()}), flush=True)


if __name__ == "__main__":
    serve()
