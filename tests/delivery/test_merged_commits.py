"""Results whose commits have come into the user's branch, and callers that deliver at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hornet_pipeline.events import Note, Progress
from support.front_ends import in_this_process
from support.goals import Goals
from support.repositories import commit, names, repository
from support.revisions import once

CODE = "from os import sep\n\n\ndef value():\n    return 0\n"


def declare(project):
    """b rewrites the line of a, and c adds to the same file."""
    goals = Goals(project.write({"m.py": CODE, "notes.txt": "None.\n"}))
    goals.add("a", "m.py", "'a", "def value():\n    return 'a'")
    goals.add("b", "m.py", "b'", "def value():\n    return 'b'", "def value():\n    return 'ab'")
    return goals.value("c", file="m.py")


def built(project):
    goals = declare(project)
    repository(project)
    assert goals.needs() == {"b": ["a"]}


def save(project, files):
    project.write(files).git("commit", "-qam", "Edit")


def delivered(project):
    return [run["name"] for run in project.hornet("status").json["runs"] if run["applied"]]


@pytest.mark.parametrize(
    "commands",
    [
        [("merge", "-q", "--no-edit", "work")],
        [("merge", "-q", "--squash", "work"), ("commit", "-qm", "The night")],
        [("cherry-pick", "main..work")],
    ],
    ids=["merged", "squashed", "rebased"],
)
def test_a_result_is_delivered_once_its_commit_has_come_in(project, commands):
    once(project, built)
    made = commit(project, "--all").json["commits"]
    assert project.hornet("status", "a").json["committed"] == {"branch": "work", "commit": made[0]["commit"]}
    save(project, {"notes.txt": "Some.\n"})
    assert delivered(project) == []
    for command in commands:
        project.git(*command)
    project.git("branch", "-qD", "work")
    save(project, {"m.py": project.read("m.py").replace("'ab'", "'a, and b'")})
    assert delivered(project) == ["a", "b", "c"]
    assert commit(project.copy("at-once"), "--all").json["already_committed"] == ["a", "c", "b"]

    goals = Goals(project)
    assert ([run["applied"] for run in goals.build().values()], project.server.requests) == ([True] * 3, [])
    assert (goals.stale(), commit(project, "--all").code, project.git("branch", "--list", "work")) == (
        [],
        0,
        b"",
    )
    assert "git revert" in project.hornet("apply", "c", "--undo").reason
    assert project.hornet("clean", "--yes").json["removed"] == ["a", "b", "c"]


def test_one_that_is_reverted_or_only_resembled_is_not_delivered(project):
    once(project, built)
    made = commit(project, "--all").json["commits"]
    resembling = project.copy("resembling")
    save(resembling, {"m.py": CODE.replace("return 0", "return 'a', 'b'")})
    assert delivered(resembling) == []
    project.git("merge", "-q", "work")
    project.git("revert", "--no-edit", made[2]["commit"])
    assert delivered(project) == ["a", "b"]
    assert names(project.hornet("commit", "--all", "--branch", "again")) == ["c"]


def test_one_that_was_edited_on_its_way_in_is_delivered_if_its_checks_hold(project):
    commit(once(project, built), "--all")
    project.git("merge", "-q", "--squash", "work")
    save(project, {"m.py": project.read("m.py").replace("'ab'", "'a, and b'")})
    assert ([run["applied"] for run in Goals(project).build().values()], project.server.requests) == (
        [True] * 3,
        [],
    )


def test_a_commit_that_a_kill_left_unrecorded_is_found(project):
    once(project, built)
    other = project.copy("other")
    made = commit(other, "--all").json["commits"]
    project.git("fetch", "-q", other.folder, "work:work")
    assert names(commit(project, "--all")) == []
    runs = project.hornet("status").json["runs"]
    assert [run["committed"]["commit"] for run in runs] == [each["commit"] for each in made]


def test_callers_wait_their_turn_and_hear_of_progress(project, monkeypatch):
    api = in_this_process(once(project, built), monkeypatch)
    has_begun, is_waiting, events = threading.Event(), threading.Event(), []

    def first(event):
        events.append(event)
        has_begun.set()
        assert is_waiting.wait(60)

    def second(event):
        if isinstance(event, Note) and event.text.startswith("Waiting for"):
            is_waiting.set()

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(api.commit_all, branch="work", on_event=first)]
        assert has_begun.wait(60)
        calls.append(pool.submit(api.commit, "b", branch="work", on_event=second))
        applies = [pool.submit(api.apply, "c"), pool.submit(api.apply_all)]
        assert [len(call.result().commits) for call in calls] == [3, 0]
        assert sorted(name for call in applies for name in call.result().runs_written) == ["a", "b", "c"]
    assert Progress("Commits made", 2, 3) in events
