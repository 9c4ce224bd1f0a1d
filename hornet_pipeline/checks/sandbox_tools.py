"""What the local sandbox is shown for one goal."""

import re
from collections.abc import Sequence
from pathlib import Path

from hornet_pipeline.checks.runners.table import suite_command
from hornet_pipeline.events import Note, Reporter
from hornet_pipeline.evidence.run import Checkpoint
from hornet_pipeline.manifest.goal import Goal
from hornet_pipeline.source.store import LINK
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import toolchain
from hornet_pipeline.workers.tools import programs, wanted


def command_lines(checkpoint: Checkpoint, snapshot: Tree) -> list[str]:
    """All that the goal has the worker run. The programs that they name are shown to the sandbox."""
    goal = checkpoint.goal
    checks = [*goal.all_checks, *checkpoint.inherited_checks]
    lines = [*goal.setup, *goal.format, suite_command(goal.suite, snapshot) or ""]
    lines += [line for service in goal.services for line in (service.run, service.ready)]
    lines += [check.target for check in checks if check.kind in ("run", "measure")]
    lines += re.findall("`([^`]+)`", goal.full_text)  # the verifier may make a check of one
    return lines


def sandbox_tools(
    goal: Goal,
    lines: Sequence[str],
    source: Path,
    snapshot: Tree,
    granted: Sequence[Path],
    workspace: Path,
    report: Reporter,
) -> toolchain.Toolchain:
    files = [*snapshot.ending(("/package.json",)), *wanted.with_mode(snapshot, LINK)]
    tools = toolchain.local(source, goal.python, goal.setup, granted, files)
    names = wanted.names_in(lines, snapshot)
    found = programs.find(names, source, granted)
    for program in found:
        # A test that starts it would only seem to fail already.
        if program.problem and program.name in names:
            report(Note(program.problem))
    return toolchain.with_programs(tools, found, workspace)
