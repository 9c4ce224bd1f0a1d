"""Hornet: make for coding goals. `__all__` is what is public; docs/integrations.md describes it."""

import importlib
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from hornet_pipeline.api.activity import Activity
    from hornet_pipeline.api.background import Background, Job
    from hornet_pipeline.api.dodo import doit_tasks
    from hornet_pipeline.api.project import Project
    from hornet_pipeline.api.results import (
        Applied,
        AppliedAll,
        CheckReport,
        CheckResult,
        Cleaned,
        Committed,
        Forecast,
        GoalChecks,
        GoalFiles,
        Kept,
        LeftOut,
        Planned,
        Report,
        StaleStep,
        Verified,
    )
    from hornet_pipeline.api.settings import Settings
    from hornet_pipeline.cancellation import Cancellation
    from hornet_pipeline.concerns import Concern, ConcernKind
    from hornet_pipeline.errors import BadInput, Failed, HornetError, NeedsInspection, Paused
    from hornet_pipeline.events import (
        About,
        Answered,
        Asking,
        Checked,
        Event,
        Note,
        Progress,
        StepStarted,
        Stopped,
        Tally,
        Token,
    )
    from hornet_pipeline.evidence.run import Usage
    from hornet_pipeline.report.result import (
        CellState,
        ChangedFile,
        Commit,
        Diff,
        Hint,
        OnBranch,
        Question,
        Result,
    )

__all__ = [
    "About",
    "Activity",
    "Answered",
    "Applied",
    "AppliedAll",
    "Asking",
    "Background",
    "BadInput",
    "Cancellation",
    "CellState",
    "ChangedFile",
    "CheckReport",
    "CheckResult",
    "Checked",
    "Cleaned",
    "Commit",
    "Committed",
    "Concern",
    "ConcernKind",
    "Diff",
    "Event",
    "Failed",
    "Forecast",
    "GoalChecks",
    "GoalFiles",
    "Hint",
    "HornetError",
    "Job",
    "Kept",
    "LeftOut",
    "NeedsInspection",
    "Note",
    "OnBranch",
    "Paused",
    "Planned",
    "Progress",
    "Project",
    "Question",
    "Report",
    "Result",
    "Settings",
    "StaleStep",
    "StepStarted",
    "Stopped",
    "Tally",
    "Token",
    "Usage",
    "Verified",
    "__version__",
    "doit_tasks",
]
_MODULES = (
    "errors",
    "events",
    "cancellation",
    "concerns",
    "report.result",
    "api.project",
    "api.results",
    "api.activity",
    "api.background",
    "api.dodo",
)
"""A public name is taken from the first of these that has it."""


def __getattr__(name: str) -> object:
    """Importing the package costs nothing until one of its names is used."""
    if name in __all__:
        for path in _MODULES:
            module = importlib.import_module(f"{__name__}.{path}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
