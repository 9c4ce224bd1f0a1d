"""Run the project's own tests on the untouched snapshot."""

from collections.abc import Iterator
from dataclasses import asdict, replace

from hornet_pipeline.checks.commands import CommandRunner
from hornet_pipeline.checks.failures import summarize
from hornet_pipeline.checks.findings import Baseline, SuiteRun
from hornet_pipeline.checks.runners.table import suite_command
from hornet_pipeline.checks.testing.conditions import first_limit, has_own_limit
from hornet_pipeline.checks.testing.false_failures import (
    left_out_extensions,
    stopped_tests,
    with_left_out,
    with_time_enough,
)
from hornet_pipeline.checks.testing.names import unretired
from hornet_pipeline.checks.testing.suite import take_baseline
from hornet_pipeline.coding.session import Session
from hornet_pipeline.engine.graph import Step
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.layout import BASELINE
from hornet_pipeline.hashing import fingerprint
from hornet_pipeline.phases import Phase
from hornet_pipeline.planning.environment import (
    ask_to_go_on,
    in_wrong_folder,
    what_is_missing,
    why_unable_to_format,
    why_unable_to_serve,
    with_causes,
)


def steps(session: Session) -> Iterator[Step]:
    goal = session.goal

    worker = session.run.checkpoint.worker_identity
    mounts = sorted(session.settings.chosen.mounts)
    passed = sorted(session.settings.chosen.env)
    environment: tuple[object, ...] = goal.python, goal.setup, goal.include, worker, mounts
    if goal.env or passed:  # without them, the receipts of older runs still hold
        environment += (goal.env, passed)
    if goal.services:
        environment += (goal.services,)

    # A test that ran into the limit may pass under another.
    limit = first_limit(session.settings)
    suite = (goal.suite, limit) if has_own_limit(session.settings) else goal.suite

    def inputs() -> dict[str, object]:
        found: dict[str, object] = {
            "the source": session.snapshot.id,
            "the suite": suite,
            "the environment": environment,
        }
        if goal.format:
            found["the formatter"] = goal.format
        return found

    def measure() -> None:
        command = suite_command(goal.suite, session.snapshot)
        name = session.records.next_name(layout.BASELINE_RUNS)
        if problem := why_unable_to_serve(session.checker):
            ask_to_go_on(session.checker, f"services:{fingerprint(goal.services)[:8]}", problem)
        same = fingerprint(inputs(), goal.source, session.limits.check_timeout)
        baseline = session.shared.once_a_machine(
            same, lambda: take_baseline(commands(name), session.snapshot, command)
        )
        baseline = wait_for_slow_tests(baseline, name, same)
        baseline = with_left_out(baseline, session.snapshot, session.checker.source)
        baseline = with_causes(session.checker, baseline)
        session.records.add(name, baseline)
        for line in baseline.summary():
            session.note(line)
        for path in left_out_extensions(session.snapshot, session.checker.source):
            if path not in baseline.left_out.values():
                session.note(
                    f"The tests ran without {path}, which is left out of the snapshot. Add: include: [{path}]"
                )
        if baseline.suite and baseline.suite.nothing_passes:
            doubt(baseline.suite)
        if goal.format:
            try_formatter(f"{name}:format", f"{same}:format")
        # Every later verdict depends on this record, and so, through it, on the environment.
        session.records.replace(BASELINE, asdict(baseline) | {"environment": fingerprint(environment)})

    def commands(label: str) -> CommandRunner:
        runner = session.checker.commands(label, cached=True)
        return replace(runner, test_timeout=limit, suite_test_timeout=0)  # whatever an earlier baseline found

    def wait_for_slow_tests(baseline: Baseline, label: str, same: str) -> Baseline:
        stopped = stopped_tests(baseline, limit)
        if has_own_limit(session.settings):  # the goal's own tests must pass within that
            stopped = unretired(stopped, [check.target for check in goal.all_checks if check.kind == "test"])
        if not stopped:
            return baseline
        return session.shared.once_a_machine(
            fingerprint(same, stopped),
            lambda: with_time_enough(commands(label), session.snapshot, baseline, stopped),
        )

    def try_formatter(label: str, same: str) -> None:
        problem = session.shared.once_a_machine(same, lambda: why_unable_to_format(session.checker, label))
        if problem:
            ask_to_go_on(session.checker, f"format:{fingerprint(goal.format)[:8]}", problem)

    def doubt(suite: SuiteRun) -> None:
        covered = any(check.kind == "test" or check.target == suite.command for check in goal.all_checks)
        if not covered and not suite.found_no_tests:
            cause = in_wrong_folder(session.checker, suite.command) or what_is_missing(
                session.checker, suite.output
            )
            cause = cause or f"\n{summarize(suite.output, 400)}"
            problem = f"Nothing in the suite `{suite.command}` passes before any change: {cause}"
            ask_to_go_on(session.checker, "suite", problem)

    yield Step(Phase.BASELINE, (Phase.SNAPSHOT,), inputs, (BASELINE,), measure)
