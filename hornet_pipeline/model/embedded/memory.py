"""How large a window, and how many of them, this machine's memory allows the embedded server."""

import os
from contextlib import suppress
from pathlib import Path

_ASSUMED_MEMORY = 8 * 2**30
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_SAVED_PROMPTS_MIB = 256


def budget() -> int:
    """Bytes for the windows of all slots together: a third of the memory."""
    memory = _ASSUMED_MEMORY
    with suppress(AttributeError, ValueError, OSError):  # Windows has no sysconf.
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(ValueError, OSError):
        memory = min(memory, int(_CONTAINER_LIMIT.read_text(encoding="ascii")))
    return memory // 3


def largest_window(bytes_a_token: int) -> int:
    return budget() // bytes_a_token // 256 * 256


def slots_that_fit(wanted: int, window_bytes: int) -> int:
    return max(1, min(wanted, budget() // window_bytes))


def saved_prompts_mib(wanted_slots: int, slots: int) -> int:
    """Room for the prompts that had to leave a slot. Goals that take turns would else be read afresh."""
    if slots < wanted_slots:
        return max(_SAVED_PROMPTS_MIB, budget() // 2 // 2**20)
    return _SAVED_PROMPTS_MIB
