"""Runs a GitHub workflow's shell steps, and those of Hornet's action, as a runner would."""

import re
import subprocess
from pathlib import Path

import yaml

TOP = Path(__file__).parents[2]
ACTION = TOP / ".github/actions/hornet/action.yml"
USES = "OWNER/hornet/.github/actions/hornet@COMMIT"


def filled(values, context):
    """An unknown name is empty, as on GitHub."""

    def fill(text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: context.get(match[1], ""), str(text))

    return {name: fill(value) for name, value in values.items()}


def prefixed(prefix, values):
    return {f"{prefix}.{name}": value for name, value in values.items()}


class Runner:
    def __init__(self, folder, env, temp):
        self.folder, self.temp = folder, temp
        self.summary = temp / "summary.md"
        self.env = env | {"RUNNER_TEMP": str(temp), "GITHUB_STEP_SUMMARY": str(self.summary)}

    def run(self, recipe, context):
        """Raises CalledProcessError for a step that fails. Steps that install are passed over."""
        (job,) = yaml.safe_load(recipe)["jobs"].values()
        env = filled(job.get("env", {}), context)
        self._steps(job["steps"], context | prefixed("env", env), self.env | env)

    def _steps(self, steps, context, env):
        for step in steps:
            if step.get("name", "").startswith("Install") or step.get("uses", USES) != USES:
                continue
            if "if" in step:
                name, wanted = re.fullmatch(r"(\S+) == '(.*)'", step["if"]).groups()
                if context.get(name) != wanted:
                    continue
            own = env | filled(step.get("env", {}), context)
            if "uses" in step:
                outputs = self._action(filled(step["with"], context), own)
            else:
                outputs = self.shell(step["run"], own, filled(step, context).get("working-directory", "."))
            context = context | prefixed(f"steps.{step.get('id')}.outputs", outputs)
        return context

    def _action(self, given, env):
        action = yaml.safe_load(ACTION.read_text())
        inputs = {name: each["default"] for name, each in action["inputs"].items()} | given
        context = self._steps(action["runs"]["steps"], prefixed("inputs", inputs), env)
        return filled({name: each["value"] for name, each in action["outputs"].items()}, context)

    def shell(self, script, env, folder="."):
        output = self.temp / "output"
        output.write_text("")
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        subprocess.run(
            command, cwd=self.folder / folder, env=env | {"GITHUB_OUTPUT": str(output)}, check=True
        )
        return dict(line.split("=", 1) for line in output.read_text().splitlines())
