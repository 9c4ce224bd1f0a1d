"""A goal's environments on each kind of worker, and when a move from one to another is cut short."""

import itertools
from pathlib import Path
from unittest import mock

import pytest

from hornet_pipeline.worker.blobs import Blobs
from hornet_pipeline.worker.checkout import BASE, Checkout
from hornet_pipeline.worker.environments import Environments
from support.project import edit
from support.toolchains import one_cell
from support.verdicts import judged

INSTALL = 'python -m venv --without-pip .venv && cp part.py "$(echo .venv/lib/*/site-packages)/installed.py"'


def test_what_setup_installs_follows_the_candidate(project, worker_flags):
    checks = [{"run": "python -c 'import installed; print(installed.N)'", "contains": "new"}]
    checks.append({"run": 'test "$OF_IMAGE" = mine && test -e /tmp/served'})
    service = {"run": "touch /tmp/served", "ready": "test -e /tmp/served"}
    project.write({"part.py": "N = 'old'\n"})
    one_cell(
        project, ["part.py"], *checks, setup=INSTALL, env={"OF_IMAGE": "mine"}, services=service
    ).commit()
    bad, new = (edit("part.py", f"N = '{word}'") for word in ("bad", "new"))
    judged(project, (bad, "bad"), (new, "passed"), flags=worker_flags)
    verified = project.hornet("verify")
    assert verified.code == 0 and "Building again" not in verified.err


def opened(goal):
    checkout = Checkout(goal, Blobs(goal / "blobs"), [])
    environments = Environments(goal, checkout)
    environments.load()
    checkout.want({}, whole=True)
    return environments


def parts(goal):
    return [goal / "home/mark", goal / "project/node_modules/mark", goal / "project/a/node_modules/mark"]


def install(goal, environments, text):
    for file in parts(goal):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    environments.adopt(installs=True)


def fork(goal, environments, key):
    environments.begin(key, {"parent": BASE, "without": [], "installs": True}, {})
    environments.enter(key)
    install(goal, environments, key)
    environments.seal(key, "note")


@pytest.mark.parametrize("moves", range(6))
@pytest.mark.parametrize("then", [BASE, "other"])
def test_no_part_is_lost_or_mixed_up_when_the_worker_dies_in_a_move(tmp_path, moves, then):
    environments = opened(tmp_path)
    install(tmp_path, environments, BASE)
    fork(tmp_path, environments, "other")
    count, rename = itertools.count(), Path.rename

    def dying(path, target):
        if next(count) == moves:
            raise KeyboardInterrupt
        return rename(path, target)

    with mock.patch.object(Path, "rename", dying), pytest.raises(KeyboardInterrupt):
        environments.enter(BASE)
    environments = opened(tmp_path)
    for key in (then, BASE, "other"):
        environments.enter(key)
        assert [file.read_text() for file in parts(tmp_path)] == [key] * 3


def test_only_the_latest_copies_are_kept(tmp_path):
    environments = opened(tmp_path)
    install(tmp_path, environments, BASE)
    for key in "abcde":
        fork(tmp_path, environments, key)
    assert [key for key in "abcde" if environments.note(key)] == ["c", "d", "e"]
