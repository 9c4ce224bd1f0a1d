"""Seeded sequences of an agent's commands and edits, through build, commit, apply and clean.

Each line of each file is a mark of its own, so where it ends up can be seen without asking Hornet.
HORNET_TEST_SEEDS sets how many sequences there are.
"""

import os
import random
import re

import pytest

from support.agent import FINISH, call
from support.repositories import commit, repository

TRACKED = ("a.txt", "docs/b.txt", "docs/c.png", "d.csv")
UNTRACKED = ("mine.txt", "docs/mine.png")
IGNORED = ("local.ini", "build/unseen.txt")
NEW = ("new.txt", "docs/new.png", "moved/a.txt", "build/new.txt", "old.bak")
SEEDS = (4, 7, 11)
"""These move, copy or destroy files that are untracked or ignored."""
if "HORNET_TEST_SEEDS" in os.environ:
    SEEDS = range(int(os.environ["HORNET_TEST_SEEDS"]))
MARK = re.compile(rb"[0-9a-f]{16}")


def marks(chance, count):
    return "".join(f"{chance.getrandbits(64):016x}\n" for _ in range(count))


def step(chance):
    source = chance.choice((*TRACKED, *UNTRACKED, IGNORED[0], *NEW[:3]))
    target = chance.choice((*NEW, *NEW, *TRACKED, UNTRACKED[0]))
    folder = os.path.dirname(target) or "."
    commands = [
        *[f"mkdir -p {folder} && mv {source} {target}"] * 3,
        f"mkdir -p {folder} && cp {source} {target}",
        f"cat {source} >> {target}",
        f"rm {source}",
        f": > {source}",
        f"sed s/q/r/ {source} > {source}",
        f"head -n {chance.randint(1, 4)} {source} > t && mv t {source}",
        f"printf '{marks(chance, chance.randint(1, 6))}' > {source}",
        f"gzip {source}",
        f"mv docs {chance.choice(['manual', 'build'])}",
    ]
    edits = [
        call("delete", path=source),
        call("write_file", path=source, content=marks(chance, chance.randint(1, 6))),
    ]
    if chance.random() < 0.25:
        return chance.choice(edits)
    return call("run", command="; ".join(chance.sample(commands, chance.choice((1, 1, 2)))))


def on_disk(project):
    files = project.files().items()
    return {mark for path, (data, _) in files if not path.startswith(".git/") for mark in MARK.findall(data)}


@pytest.mark.parametrize("seed", SEEDS)
def test_nothing_vanishes_unnamed_and_nothing_private_is_committed(project, seed):
    chance = random.Random(seed)
    files = {}
    for path in (*TRACKED, *UNTRACKED, *IGNORED):
        files[path] = b"\0\n" * path.endswith(".png") + marks(chance, chance.randint(1, 6)).encode()
    own = {path: set(MARK.findall(data)) for path, data in files.items()}
    repository(
        project.write({path: files[path] for path in TRACKED} | {".gitignore": "/local.ini\nbuild/\n"})
    )
    project.write(files).manifest(
        goal="Leave a note.",
        files=["**"],
        include=["local.ini"],
        checks=[{"file": "done.txt"}],
        suite="none",
        strategy="agent",
        model={"protocol": "native", "reviewer": "none"},
    )
    steps = [step(chance) for _ in range(chance.randint(1, 6))]
    result = project.completed(*steps, call("write_file", path="done.txt", content="Done.\n"), FINISH).json
    named = {label.partition(":")[0] for label in result["removed"]}

    commit(project)
    objects = project.git("cat-file", "--batch-all-objects", "--batch")
    assert [path for path in (*UNTRACKED, *IGNORED) if own[path] & set(MARK.findall(objects))] == [], steps

    assert project.hornet("apply").code == 0
    now = on_disk(project)
    assert {path for path in files if own[path] - now} <= named, (steps, result["removed"])

    if project.hornet("clean", "--yes").json["removed"]:
        assert [path for path in (*UNTRACKED, *IGNORED) if not own[path] & now] == [], steps
    else:
        assert project.hornet("apply", "--undo").code == 0
        assert {path: project.files()[path][0] for path in files} == files
