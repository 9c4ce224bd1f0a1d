"""`verify`: is the evidence whole, and do the frozen checks still pass? No model is needed."""

from collections.abc import Iterator
from contextlib import contextmanager

from hornet_pipeline.checks.checker import Checker
from hornet_pipeline.checks.findings import Verdict
from hornet_pipeline.checks.open_checker import open_checker, saved_settings
from hornet_pipeline.events import Reporter, StepStarted
from hornet_pipeline.evidence import layout
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.evidence.run import Run
from hornet_pipeline.manifest.settings import Choices
from hornet_pipeline.report import views
from hornet_pipeline.report.validation import validate_chain
from hornet_pipeline.sharing import Shared


@contextmanager
def rechecked(
    root: Root, run: Run, choices: Choices, report: Reporter, shared: Shared
) -> Iterator[tuple[Checker, Verdict] | None]:
    """Yields None for a run that is not completed, which has evidence to validate and no result to check."""
    with root.hold(run):
        completion = validate_chain(root, run)
        views.refresh(root, run)
        if completion is None:
            yield None
            return
        report(StepStarted("the frozen checks, afresh"))
        settings = saved_settings(run, choices)
        with open_checker(root, run, settings, report, shared) as checker:
            tree = checker.snapshot.at(completion.tree)
            name = run.records.next_name(layout.VERIFY_VERDICTS)
            yield checker, checker.judge(tree, checker.goal_criteria(), name)
