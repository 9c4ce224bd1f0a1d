"""One run of one tool on one task."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.race import cache
from benchmarks.race.problems import SOLUTION, TESTS, judge

from support.project import HORNET, user_environment

TEST_COMMAND = "python -m pytest -q"
MINI_STEPS = 30


def run(tool, problem, proxy, model, folder, cap, flags=()):
    """The result's record. `folder` keeps the project and the tool's output."""
    project = folder / "project"
    project.mkdir(parents=True)
    for name, text in problem.files.items():
        (project / name).write_text(text, encoding="utf-8")
    identity = ["-c", "user.name=race", "-c", "user.email=race@localhost", "-c", "commit.gpgSign=false"]
    for arguments in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=project, check=True)
    commands = TOOLS[tool](problem, proxy, model, folder)
    commands[0] += flags
    started = time.monotonic()
    for command in commands:
        if (code := _within(started + cap, command, folder)) != 0:
            break
    seconds = time.monotonic() - started
    proxy.close()
    if tool == "hornet" and code != 0:
        _take_best_attempt(folder)
    left = project / SOLUTION
    visible, hidden = judge(problem, left.read_text("utf-8", "replace") if left.is_file() else "")
    return {
        "format_version": 1,
        "task": problem.id,
        "tool": tool,
        "exit": code,
        "seconds": round(seconds, 1),
        "visible": visible,
        "hidden": hidden,
        "requests": [[count.input, count.output] for count in proxy.counts],
    }


def variables_for(folder):
    return user_environment(folder) | {"VIRTUAL_ENV": str(cache.environment("project"))}


def _within(deadline, command, folder):
    """Its exit code, or None if it was killed at the deadline."""
    with (folder / "output.txt").open("ab") as log:
        process = subprocess.Popen(
            command,
            cwd=folder / "project",
            env=variables_for(folder),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        return process.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _take_best_attempt(folder):
    where = {"cwd": folder / "project", "env": variables_for(folder)}
    if patch := subprocess.run([*HORNET, "--root", ".", "diff"], capture_output=True, **where).stdout:
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, check=True, **where)


def _hornet(problem, proxy, model, folder):
    manifest = {"goal": problem.goal, "files": [SOLUTION], "checks": [{"test": TESTS}]}
    (folder / "project/goal.yaml").write_text(json.dumps(manifest))
    hornet = [*HORNET, "--root", "."]
    return [[*hornet, "build", "goal.yaml", "--base-url", proxy.url, "--model", model], [*hornet, "apply"]]


def _aider(problem, proxy, model, folder):
    # Offline, aider would otherwise try to download a price list.
    prices = folder / "home/.aider/caches/model_prices_and_context_window.json"
    prices.parent.mkdir(parents=True)
    prices.write_text('{"none": {}}')
    quiet = "analytics check-update show-model-warnings show-release-notes detect-urls suggest-shell-commands"
    command = ["aider", "--model", f"openai/{model}", "--openai-api-base", proxy.url, "--yes-always"]
    command += [f"--no-{name}" for name in (*quiet.split(), "auto-commits", "pretty")]
    command += [
        "--test-cmd",
        TEST_COMMAND,
        "--auto-test",
        "--read",
        TESTS,
        "--message",
        problem.goal,
        SOLUTION,
    ]
    return [sandboxed(cache.environment("aider"), command, proxy, folder)]


def _mini(problem, proxy, model, folder):
    settings = [
        "mini_textbased.yaml",
        f"model.model_kwargs.api_base={proxy.url}",
        f"agent.step_limit={MINI_STEPS}",
    ]
    command = [
        "mini",
        "-m",
        f"openai/{model}",
        "--model-class",
        "litellm_textbased",
        "-y",
        "--exit-immediately",
    ]
    command += [part for setting in settings for part in ("-c", setting)]
    command += ["-t", f"{problem.goal} The tests: {TEST_COMMAND}"]
    return [sandboxed(cache.environment("mini"), command, proxy, folder)]


def sandboxed(environment, command, proxy, folder):
    """Peers run what the model writes. This one sees its project, and no network but the proxy."""
    (folder / "home").mkdir(exist_ok=True)
    project = cache.environment("project")
    arguments = ["bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--clearenv"]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    system = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs")
    for path in (*system, sys.base_prefix, project, environment):
        arguments += ["--ro-bind-try", path, path]
    arguments += ["--ro-bind", Path(__file__).with_name("relay.py"), "/race/relay.py"]
    arguments += ["--bind", proxy.socket_file, "/race/proxy", "--bind", folder / "home", "/race/home"]
    arguments += ["--bind", folder / "project", "/project", "--chdir", "/project"]
    variables = {
        "PATH": f"{project}/bin:{environment}/bin:/usr/bin:/bin",
        "HOME": "/race/home",
        "USER": "race",
        "LANG": "C.UTF-8",
        "OPENAI_API_KEY": "none",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "MSWEA_CONFIGURED": "true",
        "MSWEA_COST_TRACKING": "ignore_errors",
    }
    arguments += [part for pair in variables.items() for part in ("--setenv", *pair)]
    return [*arguments, "python", "-I", "/race/relay.py", str(proxy.port), "/race/proxy", *command]


TOOLS = {"hornet": _hornet, "aider": _aider, "mini": _mini}
