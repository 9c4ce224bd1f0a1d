"""One run of one tool on one task."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from benchmarks.race import cache
from benchmarks.race.problems import TEST_COMMAND

from support.project import HORNET, user_environment

MINI_STEPS = 30


@dataclass(frozen=True)
class Hornet:
    """How to start one version of Hornet."""

    program: tuple[str, ...] = tuple(HORNET)
    flags: tuple[str, ...] = ()
    fix: bool = False
    """It is given no manifest."""

    def __call__(self, problem, proxy, model, folder):
        hornet = [*self.program, "--root", "."]
        flags = ["--base-url", proxy.url, "--model", model, *self.flags]
        if self.fix:
            return [[*hornet, "fix", *flags], [*hornet, "apply", "--all", "--with-concerns"]]
        (folder / "project/goal.yaml").write_text(json.dumps(problem.manifest))
        return [[*hornet, "build", "goal.yaml", *flags], [*hornet, "apply"]]


def run(tool, problem, proxy, model, folder, cap, commands_of=None):
    """The result's record. `folder` keeps the project and the tool's output."""
    project = folder / "project"
    for name, data in problem.files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(data)
    identity = ["-c", "user.name=race", "-c", "user.email=race@localhost", "-c", "commit.gpgSign=false"]
    for arguments in (["init", "-q"], ["add", "-f", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=project, check=True)
    if modules := getattr(problem, "modules", None):
        (project / "node_modules").symlink_to(modules)
    commands_of = commands_of or TOOLS[tool]
    commands = commands_of(problem, proxy, model, folder)
    variables = variables_for(folder, problem.environment)
    started = time.monotonic()
    for command in commands:
        if (code := _within(started + cap, command, folder, variables)) != 0:
            break
    seconds = time.monotonic() - started
    proxy.close()
    evidence = {}
    if isinstance(commands_of, Hornet):
        evidence = _hornets_evidence(project)
        if code != 0:
            _take_best_attempt(commands_of.program, project, variables)
    visible, hidden = problem.judge(project)
    return {
        "format_version": 1,
        "task": problem.id,
        "tool": tool,
        "exit": code,
        "seconds": round(seconds, 1),
        "visible": visible,
        "hidden": hidden,
        "requests": [[count.input, count.output] for count in proxy.counts],
    } | evidence


def variables_for(folder, for_tests="project"):
    return user_environment(folder) | {"VIRTUAL_ENV": str(cache.environment(for_tests))}


def _within(deadline, command, folder, variables):
    """Its exit code, or None if it was killed at the deadline."""
    with (folder / "output.txt").open("ab") as log:
        process = subprocess.Popen(
            command,
            cwd=folder / "project",
            env=variables,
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


def _hornets_evidence(project):
    """What came of each reply, and how many concerns the results have. Both stored formats agree on these."""
    runs = project / ".hornet/runs"
    outcomes = [json.loads(file.read_bytes()) for file in runs.glob("*/cells/*/jobs/*/outcomes/*.json")]
    completions = [json.loads(file.read_bytes()) for file in runs.glob("*/goal-completion.json")]
    return {
        "replies": dict(Counter(outcome["kind"] for outcome in outcomes if not outcome.get("carried"))),
        "concerns": sum(len(completion.get("concerns", ())) for completion in completions),
    }


def _take_best_attempt(program, project, variables):
    where = {"cwd": project, "env": variables}
    if patch := subprocess.run([*program, "--root", ".", "diff"], capture_output=True, **where).stdout:
        # It does not apply if the cap fell just after Hornet had applied it.
        subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch, check=False, **where)


def _aider(problem, proxy, model, folder, flags=()):
    # Offline, aider would otherwise try to download a price list.
    prices = folder / "home/.aider/caches/model_prices_and_context_window.json"
    prices.parent.mkdir(parents=True)
    prices.write_text('{"none": {}}')
    quiet = "analytics check-update show-model-warnings show-release-notes detect-urls suggest-shell-commands"
    command = ["aider", "--model", f"openai/{model}", "--openai-api-base", proxy.url, "--yes-always"]
    command += [f"--no-{name}" for name in (*quiet.split(), "auto-commits", "pretty")]
    command += ["--auto-test", *flags, *problem.aider_arguments]
    if faulty_file := getattr(problem, "path", None):
        command.append(faulty_file)
    return [sandboxed(cache.environment("aider"), command, proxy, folder, problem.environment)]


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
    return [sandboxed(cache.environment("mini"), command, proxy, folder, problem.environment)]


def sandboxed(environment, command, proxy, folder, for_tests="project"):
    """Peers run what the model writes. This one sees its project, and no network but the proxy."""
    (folder / "home").mkdir(exist_ok=True)
    project = cache.environment(for_tests)
    arguments = ["bwrap", "--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--clearenv"]
    arguments += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    system = ("/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs")
    for path in (*system, sys.base_prefix, project, environment):
        arguments += ["--ro-bind-try", path, path]
    if (folder / "project/node_modules").is_symlink():
        modules = (folder / "project/node_modules").resolve()
        arguments += ["--ro-bind", modules, modules]
        (folder / "hosts").write_text("127.0.0.1 localhost\n")  # Vite looks that name up.
        arguments += ["--ro-bind", folder / "hosts", "/etc/hosts"]
        for written_by_vite in (modules / ".vite-temp", modules / ".vite"):
            written_by_vite.mkdir(exist_ok=True)
            arguments += ["--tmpfs", written_by_vite]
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


TOOLS = {"hornet": Hornet(), "aider": _aider, "mini": _mini}
