"""The pipeline. Each file declares one phase's steps: inputs, targets and action."""

from enum import StrEnum


class Phase(StrEnum):
    """In the order in which they run. Each is declared by the file of its name."""

    SNAPSHOT = "snapshot"
    BASELINE = "baseline"
    PLAN = "plan"
    CHECKS = "checks"
    CELL = "cell"
    ACCEPT = "accept"
    EXPORT = "export"
