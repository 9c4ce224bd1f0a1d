"""Runs two versions of a project on the same calls. All of it runs in a worker, under the project's interpreter.

`recording` notes the calls that tests and examples make. `exploring` varies them, and has two `sides` make them.
Only text that describes a difference goes back to the controller.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

ROOT = os.environ.get("HORNET_ROOT", "")


@contextmanager
def own_imports() -> "Iterator[None]":
    """So that no module of the project can stand in for one that is imported here."""
    search_path = sys.path[:]
    sys.path[:] = [folder for folder in search_path if folder not in ("", ROOT, f"{ROOT}/src")]
    sys.path.append(os.environ["HORNET_LENT"])
    try:
        yield
    finally:
        sys.path[:] = search_path
