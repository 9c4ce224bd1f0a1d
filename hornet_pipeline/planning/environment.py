"""Finding, before any request, that the worker lacks something which the checks need."""

import os
import re
from pathlib import Path

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import script_environment
from hornet_pipeline.checks.failures import (
    NO_NETWORK,
    READ_ONLY,
    missing_module,
    missing_plugin,
    missing_program,
    summarize,
)
from hornet_pipeline.checks.testing.false_failures import left_out_file, wanted_names
from hornet_pipeline.coding.candidates import failure_of
from hornet_pipeline.errors import Failed
from hornet_pipeline.events import Note
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.source.kinds import is_dependency, is_test
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.workers.toolchain import mount_advice, mount_flags
from hornet_pipeline.workers.tools import compilers

CANNOT_START = (126, 127)
"""The shell's exit codes for a program that it cannot start or cannot find."""
_SAVE = "To save the mounts for every build: hornet doctor --save-mounts"
_ALWAYS_SET = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "PWD")
_ABOUT_A_VARIABLE = re.compile(
    r"^.*(?:KeyError|\b(?:not (?:set|defined)|must be set|unset|missing|is required)\b).*", re.I | re.M
)
_LOOKED_FOR = re.compile(
    r"^.*(?:no such file|cannot (?:find|read)|not found|failed to (?:resolve|load)).*", re.I | re.M
)
_PATH = re.compile(r"(?<![\w.:/-])(?:\.\.)?/[\w@./-]*\w")
_INSTALL = (
    "Install it in the project's environment, name another interpreter with `python:`, "
    "or install it through `setup`."
)


def what_is_missing(checker: Checker, output: str) -> str | None:
    """The cause and its remedy, if the output shows that a command failed for want of something."""
    for rule in (_program, _plugin, _download, _left_out_file, _file_outside, _module, _variable, _forbidden):
        if found := rule(checker, output):
            return found
    return None


def why_unable_to_format(checker: Checker, label: str) -> str | None:
    """Tries the commands on the untouched source. One that merely fails may be failing on what the goal mends."""
    commands = checker.commands(label, cached=True)
    for line in checker.goal.format:
        result = commands.run(checker.snapshot, line, env=script_environment())
        if result.succeeded and not missing_program(result.output):
            continue
        lack = what_is_missing(checker, result.output)
        if lack or result.exit in CANNOT_START:
            return f"The formatter `{line}` cannot run: {lack or summarize(result.output, 300)}"
        checker.report(Note(f"On the untouched source, the formatter {failure_of(commands, line, result)}"))
    return None


def _program(checker: Checker, output: str) -> str | None:
    program = missing_program(output)
    if not program:
        return None
    flags = mount_advice(program) if checker.worker.site.local else None
    if not flags:
        return f"the worker has no {program}. Install it there, or add it to `setup`."
    advice = f"the worker has no {program}. To let the sandbox use yours, add: {flags}"
    if any(program in compiler.programs for compiler in compilers.used_by(checker.source)):
        return f"{advice}\n{_SAVE}"
    return advice


def _plugin(checker: Checker, output: str) -> str | None:
    if option := missing_plugin(output):
        return f"the pytest plugin that provides {option} is missing. {_INSTALL}"
    return None


def _download(checker: Checker, output: str) -> str | None:
    for compiler in compilers.COMPILERS:
        found = re.search(rf"^.*(?:{compiler.lacks_a_download}).*", output, re.M)
        if not found:
            continue
        cause = f"{compiler.name} lacks a dependency, and commands have no network: {found[0].strip()[:300]}"
        if not checker.worker.site.local:
            return f"{cause}\nAdd `{compiler.fetch}` to `setup`."
        if unseen := compilers.ungranted(compiler, checker.settings.chosen.mounts):
            return f"{cause}\nTo let the sandbox use your downloads, add: {mount_flags(unseen)}\n{_SAVE}"
        return f"{cause}\nRun `{compiler.fetch}` in the project, then: hornet doctor --save-mounts"
    return None


def _left_out_file(checker: Checker, output: str) -> str | None:
    if path := left_out_file(wanted_names(output), "", checker.snapshot, checker.source):
        return f"{path} is not in the snapshot, as it is ignored, secret or large. Add: include: [{path}]"
    return None


def _file_outside(checker: Checker, output: str) -> str | None:
    """Another part of the repository, such as a workspace's other package or its shared settings."""
    top = work_tree(checker.source)
    if top is None or top == checker.source or not checker.worker.site.local:
        return None
    seen = [checker.source, *map(Path, checker.settings.chosen.mounts)]
    named = [checker.source / name for name in _PATH.findall("\n".join(_LOOKED_FOR.findall(output)))]
    if module := missing_module(output, checker.snapshot, checker.goal.files):
        named += [folder / "node_modules" / module for folder in (checker.source, *checker.source.parents)]
    for name in named:
        path = Path(os.path.realpath(name))
        if top not in path.parents or not os.path.exists(path) or is_dependency(f"{path.relative_to(top)}/"):
            continue
        if not any(path.is_relative_to(folder) or folder.is_relative_to(path) for folder in seen):
            return (
                f"{path} is outside the source folder. Make the top of the repository the `source`, "
                f"or add: {mount_flags([path])}"
            )
    return None


def _module(checker: Checker, output: str) -> str | None:
    module = missing_module(output, checker.snapshot, checker.goal.files)
    # A goal that names the module may mean to write it, or to do without it.
    if module and not _is_in_goal(checker, re.escape(module)):
        remedy = "Run npm install, or add that to `setup`." if "Cannot find" in output else _INSTALL
        return f"the module {module} is missing. {remedy}"
    return None


def _variable(checker: Checker, output: str) -> str | None:
    """One that the user has, so that the same command may well work in the user's shell."""
    given = {*dict(checker.goal.env), *checker.settings.chosen.env, *_ALWAYS_SET}
    for line in _ABOUT_A_VARIABLE.findall(output):
        for name in re.findall(r"\b[A-Z][A-Z0-9_]{2,}\b", line):
            if name in os.environ and name not in given and not _is_in_goal(checker, name):
                return (
                    f"commands do not get your variable {name}. Pass --env {name}, "
                    "or give it a value under `env:` in the manifest."
                )
    return None


def _forbidden(checker: Checker, output: str) -> str | None:
    if line := _real_error(checker, output, READ_ONLY, "read-only"):
        return (
            f"it writes where the sandbox only reads: {line}\n"
            "Point it at the project or at /tmp, with `env:` if it has a variable for that."
        )
    line = _real_error(checker, output, NO_NETWORK, "(network|offline|internet)")
    if line and not checker.worker.site.network:
        return (
            f"it needs the network, which commands do not have: {line}\n"
            "Fetch what it needs in `setup`, with --setup-network, or leave that test out."
        )
    return None


def _real_error(checker: Checker, output: str, error: str, topic: str) -> str | None:
    """Its line, unless the goal is about such errors or a test makes this one up."""
    found = re.search(rf"^.*({error}).*", output, re.I | re.M)
    if not found or _is_in_goal(checker, f"(?i:{topic})"):
        return None
    for path in filter(is_test, checker.snapshot.paths):
        if path in output and found[1] in (checker.snapshot.text(path) or ""):
            return None
    return found[0].strip()[:300]


def _is_in_goal(checker: Checker, pattern: str) -> bool:
    return any(re.search(rf"(?<!\w){pattern}(?!\w)", text) for text in checker.goal.wording)


def ask_to_go_on(checker: Checker, about: str, problem: str) -> None:
    """Returns only if the user has said to continue."""
    text = f"{problem}\nMend that and build again. Or answer continue to go on all the same, or stop."
    key = f"{about}:{fingerprint(checker.goal.suite, checker.goal.wording)[:8]}"
    if checker.run.questions.ask(key, text, ("continue", "stop")) == "stop":
        raise Failed(f"Stopped as you asked. {problem}\nMend that, then build again.")
