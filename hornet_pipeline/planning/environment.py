"""Finding, before any request, that the worker lacks something which the checks need."""

import os
import posixpath
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.commands import script_environment
from hornet_pipeline.checks.failures import missing_module, missing_plugin, missing_program, summarize
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.refusals import SERVICES, is_in_goal, refusal_in
from hornet_pipeline.checks.testing.false_failures import wanted_file
from hornet_pipeline.checks.testing.outcomes import run_suite
from hornet_pipeline.coding.candidates import failure_of
from hornet_pipeline.events import Note
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.source.snapshot import work_tree
from hornet_pipeline.workers.toolchain import mount_advice, mount_flags, refused_tool
from hornet_pipeline.workers.tools import compilers

CANNOT_START = (126, 127)
"""The shell's exit codes for a program that it cannot start or cannot find."""
_SAVE = "To save the mounts for every build: hornet doctor --save-mounts"
_ALWAYS_SET = ("PATH", "HOME", "USER", "LOGNAME", "LANG", "PWD")
_ABOUT_A_VARIABLE = re.compile(
    r"^.*(?:KeyError|\b(?:not (?:set|defined)|must be set|unset|missing|is required)\b).*", re.I | re.M
)
_LOOKED_FOR = re.compile(
    r"^.*(?:no such file|ENOENT|cannot (?:find|read)|not found|failed to (?:resolve|load)).*", re.I | re.M
)
_PATH = re.compile(r"(?<![\w.:/-])(?:\.\.)?/[\w@./-]*\w")
_NAME = re.compile(r"""(?<=['"])\w[\w.+-]*(?=['"])|(?<= )\w[\w.+-]*(?= ENOENT)""")
_MOST_EXPLAINED = 50
_INSTALL = (
    "Install it in the project's environment, name another interpreter with `python:`, "
    "or install it through `setup`."
)


def what_is_missing(checker: Checker, output: str) -> str | None:
    """The cause and its remedy, if the output shows that a command failed for want of something."""
    for rule in (_program, _plugin, _download, _left_out_file, _users_own, _module, _variable, _refused):
        if found := rule(checker, output):
            return found
    return None


def with_causes(checker: Checker, baseline: Baseline) -> Baseline:
    """Explains the tests that fail already for want of something in the worker."""
    suite = baseline.suite
    if suite is None:
        return baseline
    explained: dict[str, str | None] = {}
    causes = {}
    for test in baseline.already_failing:
        # Where the runner gives no detail for each test, all that fail share the output.
        failure = suite.details.get(test, "") if suite.details else suite.output
        if test in baseline.left_out:
            continue
        if failure not in explained and len(explained) < _MOST_EXPLAINED:
            explained[failure] = what_is_missing(checker, failure)
        if cause := explained.get(failure):
            causes[test] = cause
    return replace(baseline, causes=causes)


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


def in_wrong_folder(checker: Checker, command: str) -> str | None:
    """For a suite of which nothing passes. Tries it where the manifest is, which may be one package of several."""
    folder = posixpath.relpath(posixpath.dirname(checker.goal.manifest) or ".", checker.goal.source)
    if not checker.snapshot.under(folder):
        return None
    there = f"cd {shlex.quote(folder)} && {command}"
    if run_suite(checker.commands_afresh(), checker.snapshot, there).nothing_passes:
        return None
    return f"commands run at the top of the repository, and it works in {folder}. Write `suite: {there}`"


def why_unable_to_serve(checker: Checker) -> str | None:
    """Tries the services on the untouched source."""
    if not checker.goal.services:
        return None
    result = checker.commands_afresh().run(checker.snapshot, "true")
    if result.succeeded:
        return None
    said, _, verdict = result.output.strip().rpartition("The service `")
    return f"The service `{verdict}\n{what_is_missing(checker, said) or summarize(said, 600)}".strip()


def _program(checker: Checker, output: str) -> str | None:
    if refusal := refused_tool(output):
        return refusal
    program = missing_program(output)
    return _without_program(checker, program) if program else None


def _without_program(checker: Checker, program: str) -> str:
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
    if path := wanted_file(output, "", checker.snapshot, checker.source):
        return f"{path} is not in the snapshot, as it is ignored, secret or large. Add: include: [{path}]"
    return None


def _users_own(checker: Checker, output: str) -> str | None:
    """A path or a program that the command looked for, which the user has and the sandbox lacks."""
    if not checker.worker.site.local:
        return None
    looked_for = "\n".join(_LOOKED_FOR.findall(output))
    names = [checker.source / name for name in _PATH.findall(looked_for)]
    if module := missing_module(output, checker.snapshot, checker.goal.files):
        names += [folder / "node_modules" / module for folder in (checker.source, *checker.source.parents)]
    for name in dict.fromkeys(names):
        path = Path(os.path.realpath(name))
        # A path such as /home may be a route, and a file in /tmp may be left from the user's own run.
        if (
            path.is_relative_to(checker.source)
            or str(path.parent) in ("/", "/tmp")
            or not os.path.exists(path)
        ):
            continue
        if _fails_in_worker(checker, f"test -e {shlex.quote(str(path))}"):
            return _without_path(checker, path)
    for program in dict.fromkeys(_NAME.findall(looked_for)):
        if shutil.which(program) and _fails_in_worker(checker, f"command -v {program}"):
            return _without_program(checker, program)
    return None


def _fails_in_worker(checker: Checker, line: str) -> bool:
    return not checker.commands_afresh().run(checker.snapshot, line).succeeded


def _without_path(checker: Checker, path: Path) -> str:
    if path.is_socket():
        return f"{path} belongs to a server on your machine, which the worker cannot reach. {SERVICES}"
    top = work_tree(checker.source)
    remedy = (
        "Make the top of the repository the `source`, or add" if top in path.parents else "To show it, add"
    )
    return f"{path} is outside the source folder. {remedy}: {mount_flags([path])}"


def _module(checker: Checker, output: str) -> str | None:
    module = missing_module(output, checker.snapshot, checker.goal.files)
    # A goal that names the module may mean to write it, or to do without it.
    if module and not is_in_goal(checker.goal, re.escape(module)):
        remedy = "Run npm install, or add that to `setup`." if "Cannot find" in output else _INSTALL
        return f"the module {module} is missing. {remedy}"
    return None


def _variable(checker: Checker, output: str) -> str | None:
    """One that the user has, so that the same command may well work in the user's shell."""
    given = {*dict(checker.goal.env), *checker.settings.chosen.env, *_ALWAYS_SET}
    for line in _ABOUT_A_VARIABLE.findall(output):
        for name in re.findall(r"\b[A-Z][A-Z0-9_]{2,}\b", line):
            if name in os.environ and name not in given and not is_in_goal(checker.goal, name):
                return (
                    f"commands do not get your variable {name}. Pass --env {name}, "
                    "or give it a value under `env:` in the manifest."
                )
    return None


def _refused(checker: Checker, output: str) -> str | None:
    return refusal_in(output, checker.goal, checker.snapshot, has_network=checker.worker.site.network)


def ask_to_go_on(checker: Checker, about: str, problem: str) -> None:
    """Returns only if the user has said to continue."""
    text = f"{problem}\nMend that and build again. Or answer continue to go on all the same, or stop."
    key = f"{about}:{fingerprint(checker.goal.suite, checker.goal.wording)[:8]}"
    checker.run.questions.ask_to_continue(key, text, f"{problem}\nMend that, then build again.")
