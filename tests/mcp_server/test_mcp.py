"""`hornet mcp`, through the SDK's real client."""

import asyncio
import json
import threading

import pytest

from hornet_pipeline import Failed
from hornet_pipeline.mcp import server as mcp_server
from support.front_ends import ToolFailed, connected, connected_in_this_process, in_this_process
from support.project import EXAMPLES, RIGHT
from support.scripted import Say

pytestmark = pytest.mark.slow


async def ended(call, run):
    for _ in range(5):
        found = await call("wait", run=run)
        if all(each["status"] != "running" for each in found["runs"]):
            break
    return found


def test_a_goal_is_started_answered_and_applied_over_two_connections(project, server, monkeypatch):
    project.calculator("other.yaml")
    (project.folder / "test_calculator.py").unlink()
    has_left = threading.Event()
    server.say("ASK Which numbers?")
    server.respond = lambda body: has_left.wait(120) and RIGHT

    async def story():
        async with connected(project) as call:
            started = await call("start_goal", goal="Double it.", files=["calculator.py"], checks=EXAMPLES)
            assert started == {"runs": [{"run": "double-it", "status": "running", "concerns": []}]}
            (asked,) = (await ended(call, "double-it"))["runs"]
            (question,) = asked["questions"]
            assert (asked["status"], question["text"]) == ("waiting_for_user", "Which numbers?")
            await call("answer", run="double-it", question=question["id"], text="Whole ones")
            assert (await call("wait", run="double-it", seconds=0.1))["runs"][0]["status"] == "running"
        has_left.set()
        async with connected_in_this_process(in_this_process(project, monkeypatch)) as call:
            (done,) = (await ended(call, "double-it"))["runs"]
            assert set(done.pop("also_changes")[0]) == {"call", "before", "after"}
            assert done == {
                "run": "double-it",
                "status": "completed",
                "concerns": [],
                "changed": ["calculator.py"],
            }
            assert "+    return 2 * n" in (await call("diff", run="double-it"))["patch"]
            assert "2 * n" not in project.read("calculator.py")
            assert (await call("apply", run="double-it"))["applied"]

    asyncio.run(story())
    assert "return 2 * n" in project.read("calculator.py")
    assert "Whole ones" in server.prompts[-1] and len(server.requests) == 2
    assert "Traceback" not in project.folder.with_name("mcp.log").read_text()


def test_bad_calls_get_tool_errors_and_the_server_goes_on_to_stop_hint_and_fix(
    project, server, tmp_path, monkeypatch, caplog
):
    project.calculator(checks=[{"example": "double(0) == 0"}])
    project.write({"far.yaml": "goal: Look.\nsource: ..\nfiles: [a.py]"})
    (tmp_path / "outside.yaml").write_text("goal: Look.")
    (project.folder / "link.yaml").symlink_to(tmp_path / "outside.yaml")
    bad = [
        ("start_goal", {}, "Give either `goal`"),
        ("start_goal", {"goal": " "}, "is empty"),
        ("start_goal", {"goal": 7}, "valid string"),
        ("start_goal", {"goal": "Go.", "base_url": server.url}, "has no argument base_url"),
        ("start_goal", {"goal": "Go.", "files": ["../a.py"]}, "outside the project"),
        ("start_goal", {"goal": "Go.", "checks": [{"exmaple": "1"}]}, '"example"'),
        ("start_goal", {"manifest": "../outside.yaml"}, "outside the project"),
        ("start_goal", {"manifest": "link.yaml"}, "outside the project"),
        ("start_goal", {"manifest": "far.yaml"}, "outside the project"),
        ("fix_failing_tests", {"tests": ["../test_a.py::test_b"]}, "outside the project"),
        ("commit_all", {"branch": "night", "hooks": "run"}, "has no argument hooks"),
        ("wait", {"run": "goal", "seconds": -1}, "greater than or equal to 0"),
        *(
            (tool, {"run": "../nope"}, "no run ../nope")
            for tool in ("status", "wait", "diff", "stop", "apply")
        ),
    ]

    async def story():
        async with connected_in_this_process(in_this_process(project, monkeypatch)) as call:
            tools = (await call.client.list_tools()).tools
            assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
                "wait",
                "status",
                "diff",
            }
            assert all(tool.output_schema for tool in tools)
            for tool, arguments, said in bad:
                with pytest.raises(ToolFailed) as failure:
                    await call(tool, **arguments)
                assert said in str(failure.value)
            assert await call("status") == {"runs": []}

            server.say(Say(end="hang"), RIGHT)
            await call("start_goal", manifest="goal.yaml")
            while not server.requests:
                await asyncio.sleep(0.05)
            assert (await call("stop", run="goal"))["status"] == "paused"
            await call("hint", run="goal", text="Multiply.")
            (done,) = (await ended(call, "goal"))["runs"]
            assert done["status"] == "completed" and "Multiply." in server.prompts[-1]
            assert done["concerns"] and (await call("diff", run="goal"))["concerns"] == done["concerns"]
            assert list((await call("apply_all"))["left_out"]) == ["goal"]
            taken = await call("apply_all", with_concerns=True)
            assert taken["delivered"] == ["goal"] and taken["concerns"]

            (job,) = (await call("fix_failing_tests"))["runs"]
            assert await ended(call, job["run"]) == {
                "runs": [],
                "note": "There was nothing to do.",
            }

    asyncio.run(story())
    assert "Traceback" not in caplog.text


def test_no_call_outlasts_a_client_and_a_slow_one_is_fetched_by_repeating_it(project, server, monkeypatch):
    project.calculator(suite="none").completed(RIGHT)
    api, may_end, calls = in_this_process(project, monkeypatch), threading.Event(), []
    real_apply = api.apply

    def slow_apply(run):
        calls.append(run)
        may_end.wait(120)
        if len(calls) == 1:
            raise Failed("It clashes.")
        return real_apply(run)

    monkeypatch.setattr(api, "apply", slow_apply)

    async def story():
        async with connected_in_this_process(api) as call:
            with monkeypatch.context() as hurried:
                hurried.setattr(mcp_server, "CALL_SECONDS", 0.2)
                for _ in range(2):
                    with pytest.raises(ToolFailed, match="apply is still at work"):
                        await call("apply", run="goal")
            may_end.set()
            with pytest.raises(ToolFailed, match="It clashes"):
                await call("apply", run="goal")
            assert calls == ["goal"]
            assert (await call("apply", run="goal"))["applied"]

            monkeypatch.setattr(mcp_server, "WAIT_SECONDS", 0.1)
            monkeypatch.setattr(
                mcp_server.Tools, "status", lambda _, run: {"runs": [mcp_server.running(run)]}
            )
            assert (await call("wait", run="goal", seconds=600))["runs"][0]["status"] == "running"

    asyncio.run(story())


def test_the_printed_configuration_works_from_any_folder_with_no_path(project, tmp_path):
    from mcp import Client, StdioServerParameters

    project.calculator(suite="none").write({"tools/a": ""}).completed(RIGHT)
    flags = ("--strict", "--mount", "../tools", "--seed", "0")
    printed = project.run("mcp", "--print-config", *flags, cwd=project.folder / "tools")
    config = json.loads(printed.out)["mcpServers"]["hornet"]
    assert config["args"][-3:] == ["--strict", "--seed=0", f"--mount={project.folder / 'tools'}"]
    config["env"] = project.env | {"PATH": ""} | config["env"]

    async def story():
        async with Client(StdioServerParameters(**config, cwd=tmp_path)) as client:
            return await client.call_tool("diff", {"run": "goal"})

    assert "2 * n" in asyncio.run(story()).structured_content["patch"]
