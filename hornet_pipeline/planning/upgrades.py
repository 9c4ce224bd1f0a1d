"""The plan of a goal with `upgrade`: one cell raises the versions, and one mends each cause of failure.

It is found by running the tests on the new versions, and costs no request.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace

from hornet_pipeline.checks.criteria import run_checks
from hornet_pipeline.checks.environment.raising import Raised, raise_versions
from hornet_pipeline.checks.findings import Baseline
from hornet_pipeline.checks.testing.names import covers, file_of, unretired
from hornet_pipeline.checks.testing.suite import Tests, take_baseline
from hornet_pipeline.coding.session import Session
from hornet_pipeline.errors import Failed
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.run import Plan
from hornet_pipeline.languages.table import is_code
from hornet_pipeline.languages.tracebacks import errors_in, find_file, frames_in, innermost_first
from hornet_pipeline.locating.causes import Cause, by_cause
from hornet_pipeline.manifest.goal import Cell, Check, Kind, derived_id
from hornet_pipeline.manifest.intent import Intent
from hornet_pipeline.source.scope import Scope, matches
from hornet_pipeline.source.tree import Tree

_MOST_CHECKS, _MOST_FILES = 10, 5
"""For one cell."""


def plan_upgrade(session: Session, intent: Intent) -> Plan:
    goal, environments = session.goal, session.checker.environments
    tree, raised = raise_versions(session.snapshot, environments.lists, goal.upgrade)
    for upgrade in goal.upgrade:
        if not any(each.package == upgrade.package for each in raised):
            raise Failed(
                f"No list of dependencies for pip, uv or npm has {upgrade.package} in a range that can be raised to "
                f"{upgrade.to}. See whether it is there already, and is a version or a range as that list writes them."
            )
    if left := [each.path for each in raised if matches(intent.leave, each.path)]:
        raise Failed(f"The upgrade must change {left[0]}, which the goal says to leave.")
    tree = environments.with_locks(tree)
    blobs = {each.path: entry.blob for each in raised if (entry := tree.entry(each.path))}
    written = [_check("file", each.path, each.text) for each in raised if tree.text(each.path)]
    installed = list(dict.fromkeys(map(_is_installed, raised)))
    _require_installed(session, tree, installed)
    task = "Raise " + ", ".join(f"{each.package} to {each.to}" for each in goal.upgrade)
    cells = [Cell("raise", task, checks=(*written, *installed))]
    scope = Scope(
        goal.files or ("**",), session.snapshot, protection=session.checker.protection, barred=intent.leave
    )
    record, suite = session.records.next_name(layout.BASELINE_RUNS), session.checker.tests.baseline.suite
    after = take_baseline(session.checker.commands(record), tree, suite.command if suite else None)
    session.records.add(record, after)
    likely = _likely_files(session, scope, after.suite.output if after.suite else "")
    for cause, checks in _failures(session, tree, after, record, installed):
        files = (cause.path,) if cause.name and scope.permits(cause.path) else likely
        place = f"`{cause.name}` in {cause.path}" if cause.name and cause.path in files else "the code"
        name = re.sub(r"[^a-z0-9]+", "-", f"{len(cells)}-{cause.name or 'mend'}".lower())[:32].strip("-")
        cells.append(
            Cell(name, f"The version is raised already. Make {place} work with it.", files, checks=checks)
        )
        session.note(f"On the new version, {place} fails: {', '.join(each.target for each in checks)[:200]}")
    files = tuple(dict.fromkeys((*goal.files, *(path for cell in cells for path in cell.files))))
    origin = "what fails on the new version"
    plan = Plan(files or likely, tuple(cells), origin, can_widen=not goal.files)
    return replace(
        plan, barred=intent.leave, intent=intent, raised=tuple(blobs.items()), tried=(tree.id, record)
    )


def _check(kind: Kind, target: str, *contains: str) -> Check:
    return Check(derived_id(kind, target, contains), kind, target, contains)


def _is_installed(raised: Raised) -> Check:
    if raised.path.endswith(".json"):
        folder = raised.path.rpartition("/")[0]
        line = shlex.join(["npm", "ls", "--depth=0", f"{raised.package}@{raised.range}"])
        return _check("run", f"cd ./{shlex.quote(folder)} && {line}" if folder else line)
    return _check("run", shlex.join(["hornet-installed", raised.package + raised.range]))


def _unmet(session: Session, tree: Tree, checks: Sequence[Check]) -> list[str]:
    batches = run_checks(session.checker.commands_afresh(), tree, checks, session.checker.tests)
    return [finding.detail for batch in batches for finding in batch if not finding.passed]


def _require_installed(session: Session, tree: Tree, checks: Sequence[Check]) -> None:
    """On the old version there is nothing to mend, and no reply could make it pass."""
    environment = session.checker.environments.of(tree)
    problems = [f"{gap.why}\n{gap.text}".strip() for gap in environment.gaps if gap.kind == "packages"]
    if environment.failure:
        problems.append(environment.failure)
    if problems := problems or _unmet(session, tree, checks):
        raise Failed(
            f"The new version is not installed in the worker. {problems[0]}\nMend that, and build again."
        )


def _failures(
    session: Session, tree: Tree, after: Baseline, record: str, installed: Sequence[Check]
) -> list[tuple[Cause, tuple[Check, ...]]]:
    """Each cause, with the checks that it fails."""
    before = session.checker.tests.baseline
    if before.suite is None or after.suite is None:
        return []
    commands = session.checker.commands(f"{record}:causes")
    # Where the user has the new version already, it may be why a test fails already.
    is_excused = bool(_unmet(session, session.snapshot, installed))
    excused = [*before.flaky, *(before.already_failing if is_excused else ())]
    failing = [test for test in after.already_failing if not any(covers(other, test) for other in excused)]
    failing = unretired(failing, session.goal.retire)
    if not failing:
        is_broken = not after.suite.succeeded and not after.suite.having("failed")
        is_due = before.suite.succeeded or not is_excused
        whole = Cause("", ""), (_check("run", before.suite.command),)
        return [whole] if is_broken and is_due else []
    groups = list(by_cause(commands, tree, Tests(tree, replace(after, flaky=before.flaky)), failing).items())
    # The last cell answers for all tests, and so for any cause that gets no cell of its own.
    if is_excused:
        groups = groups[: max(session.limits.max_cells - 1, 1)]
    return [
        (cause, tuple(_check("test", test) for test in _few(tests, is_excused))) for cause, tests in groups
    ]


def _few(tests: Sequence[str], are_guarded: bool) -> Sequence[str]:
    """`are_guarded`: they passed at the baseline, so the suite's gate holds a change to the others."""
    if len(tests) <= _MOST_CHECKS or are_guarded:
        return tests[:_MOST_CHECKS]
    return list(dict.fromkeys(map(file_of, tests)))


def _likely_files(session: Session, scope: Scope, output: str) -> tuple[str, ...]:
    """For failures in no one function, such as an import's: where they arise, and where else that name is used."""
    tree = session.snapshot

    def may_change(paths: Iterable[str | None]) -> list[str]:
        return [path for path in paths if path and is_code(path) and scope.permits(path)]

    found = may_change(find_file(frame, tree) for frame in innermost_first(frames_in(output), output))[:1]
    for error in errors_in(output)[-1:]:
        for name in re.findall(r"'\.?/?([\w./-]{2,})'", error.message):
            users = may_change(tree.holding("-w", "-F", "-e", name))
            found += users if len(users) <= _MOST_FILES else []
    for upgrade in [] if found else session.goal.upgrade:
        found += may_change(tree.holding("-i", "-e", upgrade.package.replace("-", ".")))
    return tuple(dict.fromkeys(found))[:_MOST_FILES] or scope.files
