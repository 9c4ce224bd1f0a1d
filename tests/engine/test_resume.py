"""Going on after a stop: signals, a lost server, a second process, another path."""

import os
import re
import shutil
import signal
from contextlib import contextmanager
from functools import partial

import pytest

from support import quick
from support.dask_cluster import until
from support.forked import ForkedProject, oblige, scaling
from support.prepared import one_of_two_cells_done
from support.project import RIGHT, WRONG, double
from support.scripted import Say, ScriptedServer
from support.sshd import Sshd

pytestmark = pytest.mark.slow

TWO_CELLS = [scaling("a", 2), scaling("b", 3)]


@contextmanager
def in_second_request(project):
    """A build in a process group of its own, as a shell starts it, that is waiting for its second reply."""
    project.server.respond = lambda body: Say(end="hang") if project.server.requests[1:] else oblige(body)
    # A test run that was started in the background would hand down an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with project.start("build", "goal.yaml", "--json", process_group=0, preexec_fn=heed) as process:
        try:
            until(lambda: len(project.server.requests) == 2)
            yield process
        finally:
            process.kill()
            project.server.respond = oblige


def test_a_second_process_is_told_the_holder_and_ctrl_c_pauses(project, server):
    with in_second_request(quick.cells(project, suite="true")) as first:
        for command in ("resume", "apply", "verify", "clean goal -y --force", "build goal.yaml --dry-run"):
            refused = project.hornet(*command.split())
            assert (refused.code, f"held by process {first.pid} " in refused.reason) == (5, True), command
        assert project.hornet("status").json["running"]
        os.killpg(first.pid, signal.SIGINT)
        out, err = first.communicate()
    assert (first.returncode, b'"status": "paused"' in out, b"Traceback" in err) == (130, True, False)
    paused = project.hornet("status")
    assert (paused.code, paused.json["running"]) == (0, False)
    assert [cell["status"] for cell in paused.json["cells"]] == ["ready_for_review", "paused", "pending"]

    resumed = project.hornet("resume")
    assert (resumed.code, resumed.json["usage"]["requests"], len(server.requests)) == (0, 3, 4)
    assert not list(project.run_folder().glob("superseded/receipts/*"))


def test_a_lost_server_pauses_and_another_takes_over(project, server):
    def answer_once(body):
        return Say("scale.py\n```\ndef", end="lost") if server.requests[1:] else oblige(body)

    quick.cells(project, (2, 3))
    server.respond = answer_once
    lost = project.build()
    assert (lost.code, lost.status, lost.json["usage"]["requests"]) == (5, "paused", 1)
    with ScriptedServer() as other:
        other.respond = oblige
        assert project.hornet("resume", "--base-url", other.url).status == "completed"
        assert len(other.requests) == 1


def test_resume_remembers_settings_and_no_key_reaches_the_disk(project, server):
    key = "made-up-key-0123456789"
    del project.env["HORNET_BASE_URL"]
    quick.calculator(project).env["HORNET_API_KEY"] = key
    flags = ("--base-url", server.url, "--model", "chosen", "--max-tokens", 777)
    refused = project.build(WRONG, Say(f"The key {key} has expired", status=401), flags=flags)
    assert refused.status != "completed"
    assert server.hits[-1][2]["Authorization"] == f"Bearer {key}"
    stored = [path for path in project.folder.parent.rglob("*") if path.is_file()]
    assert [path for path in stored if key.encode() in path.read_bytes()] == []

    del project.env["HORNET_API_KEY"]
    server.say(RIGHT)
    assert project.hornet("resume").status == "completed"
    assert (server.requests[-1]["model"], server.requests[-1]["max_tokens"]) == ("chosen", 777)
    assert "Authorization" not in server.hits[-1][2]


def test_budgets_count_over_resumes_until_the_goal_is_reworded(project, server):
    quick.calculator(project, limits={"max_turns": 1})
    assert project.build(WRONG).status == "budget_exhausted"
    assert (project.hornet("resume").code, project.build().code, len(server.requests)) == (1, 1, 1)
    server.say(double("return n + 4"))
    assert (project.hornet("resume", "--max-turns", 2).status, len(server.requests)) == (
        "budget_exhausted",
        2,
    )

    quick.calculator(project, limits={"max_turns": 1}, goal="Let double(n) be twice n.")
    assert project.completed(RIGHT).json["usage"]["requests"] == 3


def test_operations_count_over_resumes(project, server):
    quick.calculator(project, limits={"max_tools": 1})
    stopped = project.build("LIST .", "FIND double", "FIND return")
    assert (stopped.status, stopped.json["usage"]["tool_calls"]) == ("budget_exhausted", 1)
    assert (project.hornet("resume").code, len(server.requests)) == (1, 3)
    server.say(RIGHT)
    usage = project.hornet("resume", "--max-tools", 2).json["usage"]
    assert (usage["requests"], usage["tool_calls"]) == (4, 2)


def test_resume_keeps_to_the_saved_manifest_and_snapshot(project, server, after):
    quick.cells(after(one_of_two_cells_done), (2, 9)).replace("scale.py", "UNIT = 1", "UNIT = 1000")
    assert project.hornet("resume", "--max-turns", 9).code == 0
    assert b"n * 3" in project.patch()
    assert not any("1000" in prompt for prompt in server.prompts)
    assert project.hornet("status").json["outdated"]
    assert "hornet build goal.yaml" in project.hornet("apply").reason


def test_a_project_resumes_at_another_path(project, server):
    project.three_cells(cells=TWO_CELLS, setup=["echo 1 > made"]).commit()
    assert project.build(flags=("--max-turns", 1)).code == 1
    copied, moved, before = project.copy("copied"), project.copy("another name, é"), project.files()
    assert copied.hornet("resume", "--max-turns", 9).status == "completed"
    assert (project.files(), project.hornet("status").status) == (before, "budget_exhausted")

    shutil.rmtree(project.folder)
    for folder in sorted((moved.folder / ".hornet").rglob("*"), reverse=True):
        if folder.is_dir() and not any(folder.iterdir()):  # as an archive does that keeps no empty folders
            folder.rmdir()
    for command in (["resume", "--max-turns", 9], ["build", "goal.yaml"], ["verify"], ["apply"]):
        assert moved.hornet(*command).code == 0
    assert ("n * 3" in moved.read("scale.py"), len(server.requests)) == (True, 3)


def test_an_uncertain_setup_stops_the_run_until_it_is_retried(project, server):
    project.calculator(suite="none", setup=['echo ran >> ~/count; [ "$(wc -l < ~/count)" = 2 ] || sleep 600'])

    def count():
        return "".join(path.read_text() for path in project.folder.glob(".hornet/workspace/*/*/home/count"))

    with project.start("build", "goal.yaml") as process:
        until(count)
        process.kill()
        process.communicate()  # the worker holds standard error, so this also waits for its end
    stuck = project.hornet("resume")
    assert (stuck.code, stuck.status, "~/count" in stuck.reason) == (4, "needs_inspection", True)
    assert (project.build().code, project.hornet("status").code) == (4, 4)
    operation = re.search(r"--retry (\S+)", stuck.reason)[1]
    mistyped = project.hornet("resume", "--retry", "once-0")
    assert (mistyped.code, operation in mistyped.reason) == (2, True)
    assert (count(), server.requests) == ("ran\n", [])

    server.say(RIGHT)
    assert project.hornet("resume", "--retry", operation).status == "completed"
    assert (project.hornet("verify").code, count()) == (0, "ran\nran\n")


def test_a_check_cut_off_by_a_kill_ends_with_hornet_and_is_repeated(project, server):
    hang = "if grep -q 'n + 2' calculator.py; then touch started; setsid sleep 600 & sleep 600; fi"
    project.calculator(suite="none", checks=[{"run": f"{hang}; grep -qF '2 * n' calculator.py"}])
    assert project.hornet("plan", "goal.yaml").code == 0
    (spare,) = project.folder.glob(".hornet/workspace/spare/*")
    copy = spare.parents[1] / "goals" / spare.name.partition("-")[2] / "project"
    server.say(WRONG, RIGHT)
    killed = project.run("resume", once_there=str(copy / "started"), kill_after=0.05)
    assert (killed.code, killed.strays) == (-signal.SIGKILL, 0)
    resumed = project.hornet("resume", "--check-timeout", 1)
    assert (resumed.status, resumed.json["usage"]["requests"]) == ("completed", 2)
    assert "did not end within 1 s" in server.prompts[-1]


def test_a_run_is_named_by_name_folder_or_manifest(project, server, forker):
    quick.calculator(project, "goals/first.yaml", source="..", name="one")
    project.completed(RIGHT, file="goals/first.yaml")
    assert project.hornet("diff").json["name"] == "one"
    quick.calculator(project, "two.yaml").completed(RIGHT, file="two.yaml")
    for given in ("one", ".hornet/runs/one/", "goals/first.yaml", project.run_folder("one")):
        assert project.hornet("resume", given).json["name"] == "one"
    assert project.hornet("diff", "first.yaml", cwd=project.folder / "goals").json["name"] == "one"
    elsewhere = ForkedProject(project.folder.parent / "elsewhere", server, forker)
    assert elsewhere.hornet("--root", project.folder, "diff", "two.yaml").json["name"] == "two"
    for command in (["resume"], ["apply"], ["verify"], ["diff", "three"]):
        refused = project.hornet(*command)
        assert (refused.code, "one, two" in refused.reason) == (2, True)
    assert (elsewhere.hornet("resume").code, list(elsewhere.folder.iterdir())) == (2, [])


def test_a_sandbox_that_cannot_write_pauses_with_the_cause(project, server):
    project.calculator(suite="none").write({".hornet/workspace": "Not a folder.\n"})
    stopped = project.build()
    assert (stopped.code, "Not a directory" in stopped.reason, "Traceback" in stopped.err) == (5, True, False)
    (project.folder / ".hornet" / "workspace").unlink()
    server.say(RIGHT)
    assert project.hornet("resume").code == 0


def test_a_name_that_now_means_another_machine_stops_resume(project, server, tmp_path):
    with Sshd(tmp_path / "first") as first, Sshd(tmp_path / "second") as second:
        project.hornet("worker", "add", "box", *first.add_options())
        assert project.three_cells(cells=TWO_CELLS, worker="box").build(flags=("--max-turns", 1)).code == 1
        assert project.hornet("worker", "remove", "box").code == 0
        assert project.hornet("worker", "add", "box", *second.add_options()).code == 0
        refused = project.hornet("resume", "--max-turns", 9)
        assert (refused.code, "not the machine" in refused.reason) == (4, True)
        assert not (second.workspace / "goals").exists()
        assert (project.completed().json["usage"]["requests"], len(server.requests)) == (2, 2)
