"""Finding, before any request, that the worker lacks something which the checks need."""

import os
import re

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.failures import missing_module, missing_plugin, missing_program, wanted_files
from hornet_pipeline.errors import Failed
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.source.scope import is_plain
from hornet_pipeline.workers.toolchain import mount_advice

_INSTALL = (
    "Install it in the project's environment, name another interpreter with `python:`, "
    "or install it through `setup`."
)


def what_is_missing(checker: Checker, output: str) -> str | None:
    goal, tree = checker.goal, checker.snapshot
    if program := missing_program(output):
        flags = mount_advice(program) if checker.worker.site.local else None
        if flags:
            return f"the worker has no {program}. To let the sandbox use yours, add: {flags}"
        return f"the worker has no {program}. Install it there, or add it to `setup`."
    if option := missing_plugin(output):
        return f"the pytest plugin that provides {option} is missing. {_INSTALL}"
    for path in wanted_files(output):
        if is_plain(path) and not tree.entry(path) and os.path.isfile(checker.source / path):
            return f"{path} is not in the snapshot, as it is ignored, secret or large. Add: include: [{path}]"
    module = missing_module(output, tree, goal.files)
    # A goal that names the module may mean to write it, or to do without it.
    if module and not any(re.search(rf"(?<!\w){re.escape(module)}(?!\w)", text) for text in goal.wording):
        remedy = "Run npm install, or add that to `setup`." if "Cannot find" in output else _INSTALL
        return f"the module {module} is missing. {remedy}"
    return None


def ask_to_go_on(checker: Checker, about: str, problem: str) -> None:
    """Returns only if the user has said to continue."""
    text = f"{problem}\nMend that and build again. Or answer continue to go on all the same, or stop."
    key = f"{about}:{fingerprint(checker.goal.suite, checker.goal.wording)[:8]}"
    if checker.run.questions.ask(key, text, ("continue", "stop")) == "stop":
        raise Failed(f"Stopped as you asked. {problem}\nMend that, then build again.")
