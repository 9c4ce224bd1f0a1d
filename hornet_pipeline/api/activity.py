"""What a running goal is doing, read from its event log by any process."""

import json
import os
import time
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from hornet_pipeline.events import Checked

_TAIL_BYTES = 256 * 1024
_MOST_CHECKS = 12


@dataclass
class Activity:
    step: str = "starting"
    request: str = ""
    """The latest one: who asks, and why."""
    reply: str = ""
    """As much of its reply as has arrived."""
    checks: list[Checked] = field(default_factory=list)
    """The latest verdicts, oldest first."""
    note: str = ""
    seconds_left: float | None = None
    """Of the time budget, if there is one."""


def read_activity(log: Path) -> Activity:
    activity = Activity()
    for entry in _latest_entries(log):
        match entry:
            case {"event": "stopped"}:  # the verdicts of an earlier round still say how far it is
                activity = Activity(checks=activity.checks)
            case {"event": "step_started", "name": name}:
                activity.step, activity.seconds_left = name, None
                if "deadline" in entry:
                    deadline = datetime.fromisoformat(entry["deadline"]).timestamp()
                    activity.seconds_left = max(0, deadline - time.time())
            case {"event": "asking", "role": role, "attempt": attempt, "purpose": purpose}:
                activity.request, activity.reply = f"{role}, attempt {attempt}: {purpose}", ""
            case {"event": "token", "text": text}:
                activity.reply += text
            case {"event": "checked", "label": label, "passed": passed, "detail": detail}:
                activity.checks.append(Checked(label, passed, detail))
            case {"event": "note", "text": text}:
                activity.note = text
    activity.checks = activity.checks[-_MOST_CHECKS:]
    return activity


def _latest_entries(log: Path) -> list[Any]:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
            lines = file.read().splitlines()
    except FileNotFoundError:
        return []
    entries = []
    for line in lines:
        try:
            entries.append(json.loads(line))
        except ValueError:  # the first may be cut, and the last half written
            continue
    return entries
