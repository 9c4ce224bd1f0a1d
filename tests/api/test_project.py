"""The Python API, in this process."""

import inspect
import json
import os
import runpy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import pytest
from doit.cmd_base import ModuleTaskLoader
from doit.doit_cmd import DoitMain

import hornet_pipeline
from hornet_pipeline import (
    Asking,
    BadInput,
    Cancellation,
    Concern,
    ConcernKind,
    Paused,
    Project,
    Question,
    Result,
    Settings,
    Stopped,
    Token,
)
from hornet_pipeline.manifest.schema import LIMITS
from support.front_ends import MANUAL, in_this_process, python_examples, until
from support.goals import Goals
from support.modules import module, right, with_modules
from support.project import RIGHT, WRONG
from support.revisions import SAYS_TWICE
from support.scripted import Say


@pytest.fixture
def api(project, monkeypatch):
    return in_this_process(project, monkeypatch)


@pytest.mark.main_path
def test_results_have_the_fields_of_json_and_nothing_is_printed(api, project, server, capfd):
    project.calculator(suite="none")
    server.say("ASK Which numbers?", WRONG, RIGHT)
    events = []
    waiting = api.build("goal.yaml", on_event=events.append)
    assert (waiting.status, waiting.exit_code, events[-1].status) == ("waiting_for_user", 3, waiting.status)
    assert {Asking, Token, Stopped} <= set(map(type, events))
    api.answer(None, waiting.questions[0].id, "Whole ones")
    result = api.resume()
    assert (result.status, result.changed, result.usage.requests) == ("completed", ["calculator.py"], 3)
    printed = project.hornet("status").json
    assert api.status().as_json() == printed
    assert set(printed) <= {field.name for field in fields(Result)}
    assert api.diff().patch_bytes == project.patch()
    assert api.apply(result.name).written == api.undo().written == ["calculator.py"]
    assert api.clean(force=True).removed == ["goal"] and api.runs() == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"base_ulr": "x"}, 'Did you mean "base_url"'),
        ({"max_turns": 0}, "max_turns must be from 1"),
        ({"max_turns": "3"}, "wrong type"),
        ({"mounts": "/usr"}, "wrong type"),
        ({"mounts": [Path("no-such")]}, "no-such does not exist"),
        ({"seed": object()}, "wrong type"),
        ({"strategy": "best"}, "strategy must be one of"),
        ({"root": "nowhere"}, "is not a folder"),
    ],
)
def test_bad_settings_are_refused(settings, said):
    with pytest.raises(BadInput, match=said):
        Project(**settings)


def test_bad_calls_raise_typed_errors(api):
    for call in (lambda: api.build("no.yaml"), api.build, api.apply, lambda: api.status("a\0b")):
        with pytest.raises(BadInput):
            call()


@pytest.mark.slow
@pytest.mark.parametrize("is_batch", [False, True])
def test_a_build_is_cancelled_from_another_thread(api, project, server, is_batch):
    with_modules(project, 2) if is_batch else project.calculator(suite="none")
    server.say(Say(end="hang"))
    cancel = Cancellation()
    with ThreadPoolExecutor() as pool:
        building = pool.submit(api.build, "goal.yaml", cancel=cancel)
        try:
            until(lambda: server.requests)
            (running,) = api.activity()
            with pytest.raises(Paused, match="is held by"):
                api.resume(running)
        finally:
            cancel.cancel()
    assert (building.result().status, building.result().exit_code) == ("paused", 130)
    server.respond = right if is_batch else lambda body: RIGHT
    assert api.build("goal.yaml").status == "completed"


@pytest.mark.slow
def test_threads_and_another_process_share_a_root_and_leave_nothing_open(api, project, server):
    for number in range(3):
        with_modules(project, 3, file=f"g{number}.yaml", for_each={"module": [module(number)]})
    server.respond = right
    files, threads = len(os.listdir("/proc/self/fd")), threading.active_count()
    with ThreadPoolExecutor() as pool:
        builds = [pool.submit(api.build, f"g{number}.yaml") for number in range(2)]
        project.completed(file="g2.yaml")
        assert [build.result().runs[0].status for build in builds] == ["completed"] * 2
    assert len(api.apply_all().runs_written) == 3
    until(lambda: len(os.listdir("/proc/self/fd")) <= files and threading.active_count() <= threads)


def test_a_result_that_another_process_saved_is_the_same_result():
    question = Question("q-1", "Which?", choices=["a", "b"])
    concern = Concern(ConcernKind.NO_PROOF, "Nothing failed before.")
    whole = Result(status="completed", name="a", phase="export", questions=[question], concerns=[concern])
    damaged = Result(status="needs_inspection", name="b", run_dir=".hornet/runs/b")
    batch = Result.of_batch([whole.with_extras(outdated=False), damaged])
    for result in (whole, damaged, batch, Result.of_batch([]), Result.of_error(Paused("No room."))):
        again = Result.from_json(json.loads(json.dumps(result.as_json())), result.exit_code)
        assert (again, again.as_json()) == (result, result.as_json())
    first, second = batch.as_json()["runs"]
    assert (list(batch.as_json()), batch.concerns) == (["status", "reason", "runs"], [concern])
    assert (first.keys() - whole.as_json().keys(), "running" in first) == ({"outdated"}, False)
    assert first["questions"] == [{"id": "q-1", "text": "Which?", "answer": None, "choices": ["a", "b"]}]
    assert list(second) == ["status", "reason", "name", "run_dir"]


def test_the_package_loads_nothing_else_and_status_nothing_that_builds_delivers_or_draws(tmp_path):
    code = (
        "import sys, hornet_pipeline; print(*sys.modules); "
        "import hornet_pipeline.cli.review; hornet_pipeline.Project().runs(); print(*sys.modules)"
    )
    at_first, loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=tmp_path, text=True
    ).splitlines()
    assert "hornet_pipeline." not in at_first
    heavy = ("engine", "checks.checker", "delivery.apply", "report.review", "api.results")
    assert {"rich", *(f"hornet_pipeline.{name}" for name in heavy)} & set(loaded.split()) == set()


def test_the_manual_names_all_that_is_public():
    manual = MANUAL.read_text()
    for name in hornet_pipeline.__all__:
        found = getattr(hornet_pipeline, name)
        assert f"`{name}" in manual
        assert not inspect.isclass(found) or found.__name__ == name
    methods = [name for name, _ in inspect.getmembers(Project, inspect.isfunction) if name[0] != "_"]
    assert [name for name in methods if f"`{name}(" not in manual] == []
    assert set(LIMITS) <= set(Settings.__annotations__)


@pytest.fixture
def doit(api, project, monkeypatch, capsys):
    """Runs doit on the text of a dodo.py, and gives its exit code and output."""
    monkeypatch.chdir(project.folder)

    def run(dodo, *arguments):
        project.write({"dodo.py": dodo})
        tasks = runpy.run_path("dodo.py")
        config = {"GLOBAL": {"backend": "json", "outfile": sys.stdout}}
        code = DoitMain(ModuleTaskLoader(tasks), extra_config=config).run(arguments)
        return code, "".join(capsys.readouterr())

    return run


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # doit leaves the pipes of a command open
def test_the_manuals_examples_run(project, server, doit, capsys):
    project.calculator(suite="none", checks=SAYS_TWICE, name="calculator")
    server.respond = lambda body: RIGHT
    first, second, dodo = python_examples()
    steps = ["snapshot", "baseline", "plan", "checks", "cells", "accept", "export"]
    code, listed = doit(dodo, "list", "--all")
    assert code == 0 and all(f"calculator:{step}" in listed for step in steps)
    assert "it has not run yet" in doit(dodo, "info", "calculator:plan")[1]
    code, built = doit(dodo)
    assert [line for line in built.splitlines() if line.startswith(".")] == [
        *(f".  calculator:{step}" for step in steps),
        ".  summary",
    ]
    assert (code, "calculator.py | " in built) == (0, True)
    code, again = doit(dodo)
    assert (code, {line[:2] for line in again.splitlines()}) == (0, {"--"})
    assert project.hornet("build", "goal.yaml", "--dry-run").json["steps"] == []

    exec(second + first, {})
    assert capsys.readouterr().out.endswith("completed\ncompleted ['calculator.py']\n")
    assert "2 * n" in project.read("calculator.py") and len(server.requests) == 1


@pytest.mark.parametrize("manifests", [["goals/b.yaml", "goals/a.yaml"], ["goals"], ["goals/b.yaml"]])
def test_needs_are_doit_dependencies(project, doit, manifests):
    goals = Goals(project).value("a").value("b", needs=["a"])
    project.write({".gitignore": ".doit.db\n"})
    lines = [f"task_t{number} = doit_tasks({manifest!r})" for number, manifest in enumerate(manifests)]
    dodo = "\n".join(["from hornet_pipeline import doit_tasks", *lines])
    first = "t0:b:snapshot" if manifests == ["goals"] else "t0:snapshot"
    assert ("t1:export" if manifests[1:] else "t0:a:export") in doit(dodo, "info", first)[1]
    assert doit(dodo, "t0")[0] == 0
    assert (goals.asked, project.hornet("status", "b").json["needs"]) == ({"a": 1, "b": 1}, ["a"])


def test_doit_builds_cell_by_cell_and_fails_with_the_reason(project, server, doit):
    dodo = "import hornet_pipeline\ntask_a = hornet_pipeline.doit_tasks('goal.yaml')"
    project.three_cells()
    assert doit(dodo, "a:cell:a")[0] == 0 and len(server.requests) == 1
    server.say("ASK Which numbers?")
    command = [sys.executable, "-m", "doit", "--backend", "json"]
    asked = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True)
    assert asked.returncode == 1 and "Which numbers?" in asked.stdout + asked.stderr
    assert "-- a:cell:a" in asked.stdout
