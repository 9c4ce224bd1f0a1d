"""Answering a run that a build holds, and following a run from another process."""

import json
import threading
from datetime import datetime

import pytest

from support import quick
from support.forked import oblige
from support.project import RIGHT, WRONG
from support.scripted import Say


def events(project):
    lines = (project.folder / ".hornet/events/goal.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def building(project, server):
    """A run with an open question, held by a build that waits for the model until this is called."""
    cells = [quick.scaling("a", 2), quick.scaling("b", 3)]
    cells[1]["task"] += " Ask first."
    assert project.three_cells(cells=cells).build().code == 3
    asked, released = threading.Event(), threading.Event()

    def slowly(request):
        asked.set()
        released.wait(60)
        return oblige(request)

    server.respond = slowly
    with project.start("build", "goal.yaml", "--force", "a", "--json") as process:

        def go_on():
            released.set()
            return json.loads(process.communicate(timeout=120)[0])

        assert asked.wait(60)
        yield go_on
        process.kill()
        released.set()


@pytest.mark.main_path
def test_a_running_build_can_be_followed_and_answered_and_the_answer_outlives_a_kill(
    project, server, building
):
    *_, step, asking = events(project)
    assert (step["event"], step["name"]) == ("step_started", "cell:a")
    assert (asking["event"], asking["role"]) == ("asking", "a")

    assert project.hornet("answer", "q-1", "--text", "fractions").code == 0
    assert "is running" in project.run("answer", "q-1", "--text", "whole numbers").out
    assert project.hornet("questions").json["questions"][0]["answer"] == "whole numbers"
    assert "has no question q-2" in project.hornet("answer", "q-2", "--text", "yes").reason
    assert project.hornet("answer", "q-1", "--text", " ").code == 2
    killed = project.copy("killed")  # the build is waiting, so this is what a kill would leave
    assert building()["status"] == "completed"
    assert ("whole numbers" in server.prompts[-1], "fractions" in server.prompts[-1]) == (True, False)
    assert (list(project.run_folder().glob("inbox/*")), project.hornet("verify").code) == ([], 0)
    assert killed.hornet("resume").status == "completed"


def test_the_log_holds_a_whole_build_in_order(project):
    quick.calculator(project).completed(WRONG, RIGHT)
    logged = events(project)
    steps = [event["name"] for event in logged if event["event"] == "step_started"]
    assert steps == ["snapshot", "baseline", "plan", "checks", "cell:goal", "accept", "export"]
    assert "".join(event["text"] for event in logged if event["event"] == "token") == WRONG + RIGHT
    assert {event["passed"] for event in logged if event["event"] == "checked"} == {True, False}
    times = [datetime.fromisoformat(event["at"]) for event in logged]
    assert (times, logged[-1]["event"], logged[-1]["status"]) == (sorted(times), "stopped", "completed")
    project.completed()
    assert events(project) == logged
    assert project.hornet("clean", "--force", "--yes").code == 0
    assert not list(project.folder.glob(".hornet/events/*"))


def test_a_damaged_log_stops_nothing(project):
    assert quick.calculator(project).build(Say("No.", status=401)).code == 5
    log = project.folder / ".hornet/events/goal.jsonl"
    assert events(project)[-1]["status"] == "paused"
    log.write_text('{"at": "20')
    project.completed(RIGHT)
    assert [json.loads(line) for line in log.read_text().splitlines()[1:]][-1]["status"] == "completed"
    log.unlink()
    assert project.hornet("verify").code == 0
