"""What `doctor` finds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from hornet_pipeline.errors import Failed, HornetError, from_os_error
from hornet_pipeline.source.git import git

OLDEST_GIT = (2, 34)


@dataclass(frozen=True)
class Diagnosis:
    name: str
    ok: bool | None
    """None: not tried, as something that it needs has failed."""
    detail: str
    """For a failure, the cause and the remedy."""


def diagnose(name: str, probe: Callable[[], str]) -> Diagnosis:
    try:
        return Diagnosis(name, True, probe())
    except HornetError as error:
        return Diagnosis(name, False, str(error))
    except OSError as error:
        return Diagnosis(name, False, str(from_os_error(error)))


def try_git() -> str:
    said = git("--version", cwd=Path.cwd()).stdout.decode(errors="replace").strip()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) < OLDEST_GIT:
        raise Failed(f"Hornet needs git 2.34 or later, and found: {said}. Install a newer one.")
    return said
