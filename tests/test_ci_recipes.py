"""The recipes of docs/integrations.md and the action, against a local bare repository."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml

from support.project import RIGHT, Project, unittest_file
from support.workflows import ACTION, TOP, USES, Runner, filled

FIX, CHECK = re.findall(r"```yaml\n(.*?)```", (TOP / "docs/integrations.md").read_text(), re.S)
HOSTILE = "main$(touch${IFS}owned)`touch owned`\"';"


@pytest.fixture
def runner(project, tmp_path):
    test = unittest_file("calculator", "test_double", "(double(2), double(5)) == (4, 10)")
    project.write({"calculator.py": "def double(n):\n    return n\n", "test_calculator.py": test})
    project.write({".hornet.yaml": "suite: python -m unittest\n"})
    project.calculator("goals/double.yaml", source="..").commit()
    project.git("clone", "-q", "--bare", ".", tmp_path / "origin.git")
    project.git("clone", "-q", "--depth=1", (tmp_path / "origin.git").as_uri(), tmp_path / "checkout")
    programs = {
        "hornet": f'exec "{sys.executable}" -m hornet_pipeline "$@"',
        "gh": 'printf "%s\\n" "$@" >"$0.log"',
    }
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, line in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    env = {name: value for name, value in project.env.items() if not name.startswith("GIT_")}
    env |= {"PATH": f"{folder}{os.pathsep}{env['PATH']}", "GIT_CONFIG_GLOBAL": os.devnull}
    return Runner(tmp_path / "checkout", env, tmp_path)


@pytest.mark.slow
def test_a_red_suite_becomes_a_branch_on_which_the_goals_hold(runner, server, tmp_path):
    with pytest.raises(subprocess.CalledProcessError) as failure:
        runner.run(CHECK, {})
    assert (failure.value.returncode, "<failure" in (runner.folder / "hornet-junit.xml").read_text()) == (
        1,
        True,
    )

    server.say(RIGHT)
    event = {"github.run_id": "7", "github.run_attempt": "1", "github.ref_name": HOSTILE}
    event["vars.HORNET_BASE_URL"] = server.url
    runner.run(FIX, event)
    assert b"2 * n" in Project(tmp_path / "origin.git").git("show", "hornet/fix-7-1:calculator.py")
    arguments = (tmp_path / "bin/gh.log").read_text().splitlines()
    assert (f"--base={HOSTILE}" in arguments, (runner.folder / "owned").exists()) == (True, False)
    body = tmp_path / arguments[-1].removeprefix("--body-file=")
    assert "| **fail** | pass |" in body.read_text() == runner.summary.read_text()

    checkout = Project(runner.folder)
    checkout.git("checkout", "-q", "hornet/fix-7-1")
    checkout.git("clean", "-qffdx")
    runner.run(CHECK, {})
    runner.run(FIX, event | {"github.run_id": "8"})
    assert (len(server.requests), checkout.git("ls-remote", "origin", "hornet/fix-8-1")) == (1, b"")


@pytest.mark.slow
def test_a_fix_that_does_not_complete_pushes_nothing(runner, server):
    with pytest.raises(subprocess.CalledProcessError):
        runner.run(FIX, {"vars.HORNET_BASE_URL": server.url})
    assert "Not completed" in runner.summary.read_text()
    assert b"hornet/" not in Project(runner.folder).git("ls-remote", "origin")


@pytest.mark.slow
def test_flags_reach_hornet_as_text_in_the_projects_folder(runner, tmp_path):
    tools = Project(tmp_path / "$(touch owned) tools").write({"mark": "here"}).folder
    checks = [{"run": f"grep here '{tools}/mark'"}]
    Project(runner.folder / "api").manifest("goals/a.yaml", goal="Hold.", source="..", checks=checks)
    inputs = {"command": "check", "working-directory": "api"}

    def check(flags):
        step = {"uses": USES, "with": inputs | {"flags": flags}}
        runner.run(yaml.safe_dump({"jobs": {"check": {"steps": [step]}}}), {})

    with pytest.raises(subprocess.CalledProcessError):
        check("")
    check(f'--worker sandbox\n--mount "{tools}"\n')
    assert "<failure" not in (runner.folder / "api/hornet-junit.xml").read_text()
    assert not list(tmp_path.rglob("owned"))


@pytest.mark.parametrize("source", ["steps.python.outputs.python-path", "inputs.python"])
def test_hornet_is_not_installed_with_the_projects_python(tmp_path, source):
    """The stand-in for Hornet's own Python logs its calls, and copies itself to make an environment."""
    own = 'echo "$*" >>"$RUNNER_TEMP/calls"; [ "$3" != venv ] || install -D "$0" "$4/bin/python"'
    programs = {"own": own, "bwrap": "true", "python3": "false", "python": "false", "pip": "false"}
    for name, line in programs.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{line}\n")
        (tmp_path / name).chmod(0o755)
    fetch, install = (
        s for s in yaml.safe_load(ACTION.read_text())["runs"]["steps"] if "Install" in s["name"]
    )
    env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "GITHUB_PATH": str(tmp_path / "path")}
    env |= {"GITHUB_ACTION_PATH": str(ACTION.parent)} | filled(
        install["env"], {source: tmp_path.as_posix() + "/own"}
    )
    runner = Runner(tmp_path, env, tmp_path)
    runner.shell(install["run"], runner.env)
    assert "-m pip install" in (tmp_path / "calls").read_text()
    assert os.listdir((tmp_path / "path").read_text().strip()) == ["hornet"]
    assert fetch["with"]["update-environment"] is False


def test_no_expression_is_pasted_into_a_script():
    steps = yaml.safe_load(ACTION.read_text())["runs"]["steps"]
    for recipe in (FIX, CHECK):
        for job in yaml.safe_load(recipe)["jobs"].values():
            steps += job["steps"]
    assert [step for step in steps if "${{" in step.get("run", "")] == []


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_actionlint_passes_the_recipes(tmp_path):
    """As they are printed, and with the action beside them, so that its inputs and outputs are checked too."""
    project = Project(tmp_path / "project").write({".github/actions/hornet/action.yml": ACTION.read_bytes()})
    for number, recipe in enumerate((FIX, CHECK)):
        local = recipe.replace(USES, "./.github/actions/hornet")
        project.write(
            {f".github/workflows/{number}.yml": recipe, f".github/workflows/local-{number}.yml": local}
        )
    linted = subprocess.run(["actionlint"], cwd=project.commit().folder, capture_output=True, text=True)
    assert linted.returncode == 0, linted.stdout + linted.stderr
