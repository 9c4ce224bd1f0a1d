"""Many goals in one `build`."""

import json
import random
import re
import shutil
import signal
import threading
from functools import partial

import pytest

from support.dask_cluster import until
from support.forked import KILLED
from support.modules import asked, module, name, number_in, right, statuses
from support.project import CALCULATOR, edit
from support.quick import with_modules
from support.scripted import Say

pytestmark = pytest.mark.slow

ONCE = ("--max-turns", 1)


def test_one_goals_end_stops_no_other_and_a_rerun_asks_for_what_is_left(project, server):
    replies = {0: "ASK Twice?", 1: "no idea", 2: Say("down", status=401)}
    server.respond = lambda body: replies.get(number_in(body)) or right(body)
    result = with_modules(project, 4, limits={"max_turns": 2}).build()
    assert statuses(result) == ["waiting_for_user", "no_change", "paused", "completed"]
    assert (result.code, result.status) == (5, "paused")
    assert re.search(r"\[0 done, 1 waiting, 0 failed, 3 left, about \d+ (s|min) remaining\]", result.err)
    assert "[1 done, 1 waiting, 1 failed, 1 paused, 0 left]" in result.err
    assert [each["run"] for each in project.hornet("questions").json["questions"]] == [name(0)]

    replies.clear()
    server.requests.clear()
    table = project.run("build", "goal.yaml")
    assert (table.code, asked(server)) == (1, [2])
    assert re.search(rf"{name(2)} +completed +1 +{module(2)}\n", table.out)
    assert (project.build(flags=["--max-turns", 3]).code, asked(server)) == (3, [1, 2])
    project.hornet("answer", name(0), "q-1", "--text", "Yes")
    project.completed()
    assert asked(server) == [0, 1, 2]


def test_a_new_match_builds_only_itself_and_one_run_of_many_can_be_revised(project, server):
    server.respond = right
    assert statuses(with_modules(project, 1).completed()) == ["completed"]
    completion = project.record("goal-completion.json", name(0))
    with_modules(project, 2)
    assert [bool(run["steps"]) for run in project.build(flags=["--dry-run"]).json["runs"]] == [False, True]
    project.completed()
    assert (asked(server), project.record("goal-completion.json", name(0))) == ([0, 1], completion)
    assert project.build(flags=["--dry-run"]).status == "completed"
    assert len(project.hornet("status", "goal.yaml").json["runs"]) == 2
    assert "goal.yaml has 2 runs. Name one" in project.hornet("diff", "goal.yaml").reason

    server.say(edit(module(1), "def triple(n):\n    return 3 * n"))
    result = project.hornet("revise", name(1), "--goal", "Add triple: triple(1) == 3", "--file", module(1))
    assert (result.status, result.json["chain"][0]) == ("completed", name(1))


def test_a_result_that_fails_beside_a_new_match_is_redone_once_apply_has_seen_it(project, server):
    server.respond = right
    alone = {"run": "test ! -e mods/m1.py || grep -q both {{ module }}"}
    with_modules(project, 1, checks=[{"file": "{{ module }}", "contains": "2 * n"}, alone]).completed()
    project.write({module(1): project.read(module(0))})
    assert project.hornet("apply", "--all").code == 1
    server.respond = lambda body: edit(module(number_in(body)), "def double(n):\n    return 2 * n  # both")
    project.completed()
    assert len(project.hornet("apply", "--all").json["written"]) == 2


def test_the_example_builds(project, server):
    def hinted(body):
        path = re.search(r"shop/\w+\.py", body["messages"][-1]["content"])[0]
        return edit(
            path, re.sub(r"\((\w+), (\w+)\):", r"(\1: object, \2: object) -> object:", project.read(path))
        )

    server.respond = hinted
    shutil.copytree(CALCULATOR.with_name("hints"), project.folder, dirs_exist_ok=True)
    assert [run["unproven"] for run in project.completed(flags=["--sample", 1]).json["runs"]] == [False]


def test_an_empty_match_writes_nothing(project):
    result = with_modules(project, 0).build()
    assert (result.code, (project.folder / ".hornet").exists()) == (2, False)


def test_jobs_overlap_and_share_the_snapshot_the_baseline_and_their_copies(project, server):
    together = threading.Barrier(2, timeout=120)

    def reply(body):
        if number_in(body) < 2:
            together.wait()
        return right(body)

    server.respond = reply
    noise = "date +%N"
    with_modules(
        project,
        3,
        suite=noise,
        checks=[{"run": "cat made.txt && grep -F '2 * n' {{ module }}"}],
        setup=["echo made > made.txt"],
    )
    project.completed(flags=["--jobs", 2])
    assert len({json.dumps(project.record("baseline.json", name(n))) for n in range(3)}) == 1
    assert len({project.record("goal.json", name(n))["snapshot"] for n in range(3)}) == 1
    assert len(list(project.folder.glob(".hornet/workspace/*/*/project"))) == 2
    assert project.hornet("verify", name(2)).code == 0


def test_goals_leave_each_other_nothing_and_the_report_links_each_and_names_a_damaged_one(project, server):
    server.respond = right
    commands = [
        "test ! -e left && test ! -e ~/left && touch left ~/left",  # the copy is handed on
        "test {{ '' if '1' in module else '!' }} -e .env",  # only one names this ignored file
    ]
    checks = [{"file": "{{ module }}", "contains": "2 * n"}, *({"run": command} for command in commands)]
    reads = "{{ ['.env'] if '1' in module else [] }}"
    with_modules(project, 3, checks=checks, reads=reads).write({".env": "A=1\n"}).completed(flags=ONCE)

    (project.run_folder(name(1)) / "recipe-checkpoint.json").write_text("{}")
    result = project.hornet("report")
    links = re.findall(r'<a href="([^"]+)"', page := project.read(result.json["report"]))
    assert links == [f"runs/{name(n)}/report.html" for n in (0, 2)]
    assert all((project.folder / ".hornet" / link).is_file() for link in links)
    assert (result.code, "2 of 3 completed" in page, "needs inspection" in page) == (4, True, True)
    rebuilt = project.build()
    assert (rebuilt.code, statuses(rebuilt)) == (4, ["completed", "needs_inspection", "completed"])


def test_a_folder_builds_parents_first_and_a_revision_waits_for_its_own(project, server):
    def reply(body):
        if "triple" in body["messages"][-1]["content"]:
            return edit(module(number_in(body)), "def triple(n):\n    return 3 * n")
        return "no idea" if number_in(body) == 1 else right(body)

    server.respond = reply
    with_modules(project, 2, file="goals/z.yaml", source="..")
    triple = {
        "goal": "Add triple(n) to {{ module }}.",
        "checks": [{"file": "{{ module }}", "contains": "3 * n"}],
    }
    with_modules(project, 2, file="goals/a.yml", parent="z.yaml", **triple)
    result = project.build(file="goals", flags=["--jobs", 4, *ONCE])
    assert [(run["name"], run["status"]) for run in result.json["runs"]] == [
        ("z-mods-m0.py", "completed"),
        ("a-mods-m0.py", "completed"),
        ("z-mods-m1.py", "no_change"),
        ("a-mods-m1.py", "no_change"),
    ]
    assert "it builds on z-mods-m1.py" in result.json["runs"][3]["reason"]
    assert asked(server) == [0, 0, 1]
    assert project.hornet("apply", "--all").json["runs_written"] == ["a-mods-m0.py", "z-mods-m0.py"]
    assert project.read(module(0)).count("return") == 2


def test_ctrl_c_ends_a_batch_whose_server_is_silent(project, server):
    server.respond = lambda body: Say(end="hang")
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with with_modules(project, 3).start("build", "goal.yaml", "-j", 2, "--json", preexec_fn=heed) as process:
        until(lambda: len(server.requests) == 2)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (process.returncode, b"Traceback" in err) == (130, False)
    assert [run["status"] for run in json.loads(out)["runs"]] == ["paused"] * 3
    # The two that were waiting on the server saw the token, and recorded why they stopped.
    saved = [run["reason"] for run in project.hornet("status").json["runs"]]
    assert [reason.startswith("Interrupted") for reason in saved] == [True, True]
    server.respond = right
    project.completed(flags=["--jobs", 3])


def saved_replies(project):
    found = project.folder.glob(".hornet/runs/*/cells/*/jobs/*/attempts/*.json")
    return {int(re.search(r"-m(\d+)\.py", str(path))[1]) for path in found}


def test_a_batch_that_is_killed_again_and_again_repeats_no_saved_reply(project, server, tmp_path):
    chance, count, was_asked = random.Random(0), 3, tmp_path / "was-asked"

    def reply(body):
        was_asked.touch()
        return right(body)

    server.respond = reply
    with_modules(project, count, suite="true")
    for _ in range(count):
        saved, before = saved_replies(project), len(server.requests)
        if len(saved) == count:
            break
        was_asked.unlink(missing_ok=True)
        moment = {"once_there": str(was_asked), "kill_after": chance.uniform(0, 0.1)}
        assert project.run("build", "goal.yaml", "--jobs", 2, **moment).code in (KILLED, 0)
        assert not saved & set(map(number_in, server.requests[before:]))
    runs = project.completed(flags=["--jobs", 2]).json["runs"]
    assert [run["usage"]["requests"] for run in runs] == [1] * count
