"""The values of a `for_each` that runs a command: the lines that it prints in the worker."""

import re
import shlex

from hornet_pipeline.checks.failures import missing_program
from hornet_pipeline.coding.model_commands import clipped
from hornet_pipeline.engine.build_request import BuildRequest
from hornet_pipeline.engine.scratch import scratch_checker
from hornet_pipeline.events import Note
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.manifest.templating.for_each import NoValues
from hornet_pipeline.planning.environment import what_is_missing
from hornet_pipeline.workers.commands import CommandResult

_MOST_CHARS = 5_000_000
_QUOTED_CHARS = 1000
_FIRST_STATUS_OF_THE_SHELL = 126
"""From here on, a status says that a program did not start, or was killed."""
_CRASH = re.compile(
    r"^Traceback \(most recent|^panic: |panicked at |^Node\.js v\d|^Exception in thread"
    r"|^(Segmentation fault|Killed|Aborted)\b|^/bin/sh: .*(not found|Permission denied|Syntax error)",
    re.M,
)
_COMPLAINT = re.compile(
    r"\b(\w*error|fatal|usage):|No module named|No such file|Permission denied"
    r"|\b(invalid|unknown|unrecognized) (option|argument)",
    re.I,
)


def printed_lines(request: BuildRequest, goal: Goal, line: str) -> list[str]:
    """`goal` says where the command runs. Paths in the project come back relative to it."""
    # The worker joins both streams, so standard output takes the channel for reports.
    command = f"HORNET_REPORT=/dev/null /bin/sh -c {shlex.quote(line)}"
    script = f'{{ echo "$HORNET_ROOT"; {command}; }} >"$HORNET_REPORT"'
    with scratch_checker(request, goal) as checker:
        commands = checker.commands("for_each")
        result = commands.run(checker.snapshot, script)
        folder, _, printed = result.report.partition("\n")
        lines = [text.strip().removeprefix(f"{folder}/") for text in printed.split("\n") if text.strip()]
        errors = clipped(result.output.strip(), _QUOTED_CHARS)
        if result.stopped or _has_failed(result, bool(lines)):
            failed = f"exited with {result.exit}" if result.exit else "failed"
            how = commands.why_stopped(result) or failed
            said = errors or clipped(printed.strip(), _QUOTED_CHARS) or "It printed nothing."
            lack = what_is_missing(checker, result.output)
            advice = f"The cause: {lack}" if lack else "Mend it. Only its standard output gives values."
            raise NoValues(f"runs `{line}`, which {how}:\n{said}\n{advice}")
    if len(printed) > _MOST_CHARS:
        raise NoValues(f"runs `{line}`, which prints over {_MOST_CHARS // 10**6} MB. Narrow it")
    if errors:
        request.report(Note(f"`{line}` wrote to standard error, which gives no values:\n{errors}"))
    if not lines:
        request.report(Note(f"`{line}` printed no values, so {goal.manifest} has nothing to do."))
    return lines


def _has_failed(result: CommandResult, has_values: bool) -> bool:
    """The status alone cannot tell: a linter fails when it finds something, grep when it finds nothing,
    and a pipe hides the status of all but its last command."""
    errors = result.output.strip()
    if not 0 <= result.exit < _FIRST_STATUS_OF_THE_SHELL or missing_program(errors) or _CRASH.search(errors):
        return True
    if has_values:
        return False
    if result.exit == 0:
        return bool(_COMPLAINT.search(errors))
    return result.exit > 1 or bool(errors)
