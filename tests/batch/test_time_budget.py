"""`--for`, `stop`, `on_stop`, and the live lines of a batch."""

import json
import os
import pty
from contextlib import suppress

import pytest

import hornet_pipeline
from hornet_pipeline.engine import time_budget
from hornet_pipeline.engine.time_budget import seconds_in
from hornet_pipeline.errors import BadInput
from hornet_pipeline.model import client
from support import quick
from support.front_ends import until
from support.modules import module, name, number_in, right, statuses
from support.project import RIGHT, WRONG, edit
from support.quick import with_modules
from support.scripted import Say


def order(server):
    return [number_in(body) for body in server.requests]


@pytest.mark.parametrize(("text", "seconds"), [("8h", 28800), ("1h30m", 5400), (" 1.5 M ", 90), ("45s", 45)])
def test_durations(text, seconds):
    assert seconds_in(text) == seconds


@pytest.mark.parametrize("text", ["", "8", "0s", "-1h", "8 hours", "1e3s", "nanh", "99999h", "h"])
def test_bad_durations(text):
    with pytest.raises(BadInput, match="--for"):
        seconds_in(text)


@pytest.mark.main_path
def test_each_goal_gets_a_cheap_try_and_then_the_most_promising_goes_first(project, server):
    with_modules(project, 3, checks=[{"example": "double(4) == 8"}, {"example": "double(5) == 10"}])

    def reply(body):
        number, tries = number_in(body), order(server).count(number_in(body))
        if number == 2 or (number == 1 and tries > 1):
            return right(body)
        return edit(module(number), f"def double(n):\n    return n + {4 if number == 1 else 100 + tries}")

    server.respond = reply
    result = project.build(flags=("--for", "1h", "--max-turns", 4))
    assert statuses(result) == ["budget_exhausted", "completed", "completed"]
    assert order(server) == [0, 1, 2, 1, 0, 0, 0]


@pytest.mark.slow
def test_the_next_night_goes_on_past_the_default_limits_with_new_goals_first(project, server):
    with_modules(project, 2, for_each={"module": [module(0)]})
    server.respond = lambda body: "I do not know."
    assert statuses(project.build()) == ["no_change"]
    spent = len(server.requests)
    with_modules(project, 2, for_each={"module": [module(0), module(1)]})
    server.respond = right
    project.completed(flags=("--for", "1h"))
    assert order(server)[spent:] == [1, 0]


@pytest.mark.slow
def test_at_the_deadline_every_run_can_go_on_and_the_user_is_told(project, server, tmp_path):
    with_modules(project, 2)
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text(f"on_stop: cat > {tmp_path}/told; echo sent; exit 3")
    server.respond = lambda body: Say(end="hang")
    result = project.build(flags=("--for", "1s"))
    assert (result.code, statuses(result)) == (5, ["paused", "paused"])
    assert "The time ran out" in result.reason
    assert json.loads((tmp_path / "told").read_text()) == result.json
    assert "on_stop exited with 3. sent" in result.err
    server.respond = right
    project.completed()


@pytest.mark.parametrize("is_batch", [False, True])
def test_a_server_that_goes_away_is_waited_for(project, server, api, monkeypatch, is_batch):
    monkeypatch.setattr(client, "RETRY_DELAYS", (0,))
    monkeypatch.setattr(time_budget, "_LONGEST_WAIT", 0.01)
    server.say(*[Say("restarting", status=502)] * 3)
    if is_batch:
        with_modules(project, 2)
        server.respond = right
    else:
        quick.calculator(project)
        server.say(RIGHT)
    events = []
    assert api().build("goal.yaml", time_budget="1h", on_event=events.append).status == "completed"
    assert "waits for it" in str(events)


@pytest.mark.slow
def test_stop_pauses_one_goal_and_its_batch_goes_on(project, server):
    with_modules(project, 2)
    server.say(Say(end="hang"))
    server.respond = right
    controller, terminal = pty.openpty()
    with project.start(
        "build", "goal.yaml", "--json", stderr=terminal, env=project.env | {"TERM": "xterm"}
    ) as build:
        try:
            os.close(terminal)
            shown = b""
            while b"attempt 1: first try" not in shown:
                shown += os.read(controller, 65536)
            assert name(0).encode() in shown.splitlines()[-1]
            until(lambda: server.requests)
            stopped = project.hornet("stop", name(0))
            assert (stopped.code, stopped.status, stopped.json["running"]) == (0, "paused", False)
            with suppress(OSError):
                while os.read(controller, 65536):
                    pass
            runs = json.loads(build.communicate(timeout=120)[0])["runs"]
        finally:
            build.kill()
            os.close(controller)
    assert [run["status"] for run in runs] == ["paused", "completed"]
    assert "is not running" in project.run("stop", name(0)).out
    assert project.hornet("resume", name(0)).status == "completed"


@pytest.mark.slow
def test_stop_cuts_a_long_check_short_and_buys_no_reply_again(project, server):
    slow_if_wrong = {
        "run": "if grep -q 'n + 2' calculator.py; then sleep 500; else grep -q '2 . n' calculator.py; fi"
    }
    quick.calculator(project, checks=[slow_if_wrong])
    server.say(WRONG, RIGHT)
    with project.start("build", "goal.yaml") as build:
        try:
            until(lambda: list(project.run_folder().rglob("outcomes/*.json")))
            assert project.hornet("stop").status == "paused"
            build.communicate(timeout=120)
        finally:
            build.kill()
    assert build.returncode == 5
    resumed = project.hornet("resume", "--check-timeout", 1)
    assert resumed.status == "completed", resumed.err
    assert len(server.requests) == 2


def test_a_goal_that_is_discarded_while_it_waits_is_not_built_again(project, server):
    with_modules(project, 2)

    def reply(body):
        if number_in(body) == 0:
            return "I do not know."
        hornet_pipeline.Project(project.folder).clean(name(0), force=True)
        return right(body)

    server.respond = reply
    result = project.build(flags=("--for", "1h"))
    assert (statuses(result), order(server)) == (["paused", "completed"], [0, 1])
    assert "discarded" in result.json["runs"][0]["reason"] and not project.run_folder(name(0)).exists()
