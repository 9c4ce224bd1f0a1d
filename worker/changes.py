"""What a command has changed in the goal's copy, for the controller to keep or to drop."""

import base64
import os
import re
import stat
from typing import Any

from .blobs import blob_id
from .checkout import EXECUTABLE, Checkout
from .variables import Secrets

MAX_FILE_BYTES, MAX_BYTES, MAX_FILES = 8 << 20, 24 << 20, 5000


def collect(
    checkout: Checkout, touched: list[str], ignore: list[list[Any]], secrets: Secrets
) -> dict[str, Any]:
    """`ignore` has a folder, a pattern and a verdict for each rule on new files. The last that matches holds."""
    changed: dict[str, list[str] | None] = {}
    uncollected = []
    room = MAX_BYTES
    for path in touched:
        before = checkout.wanted(path)
        if checkout.is_from_setup(path) or (before is None and _is_ignored(checkout, path, ignore)):
            continue
        file = f"{checkout.root}/{path}"
        if not checkout.is_real(os.path.dirname(path)) or not os.path.lexists(file):
            changed[path] = None
            continue
        status = os.lstat(file)
        fits = status.st_size <= min(MAX_FILE_BYTES, room) and len(changed) < MAX_FILES
        if not stat.S_ISREG(status.st_mode) or not fits or not os.access(file, os.R_OK):
            uncollected.append(path)
            continue
        with open(file, "rb") as opened:
            data = opened.read()
        mode = EXECUTABLE if status.st_mode & stat.S_IXUSR else "100644"
        if before == (mode, blob_id(data)):
            continue
        # A file that had the value in it already gives nothing away.
        old = (before and checkout.blobs.get(before[1])) or b""
        if secrets.count_in(data) > secrets.count_in(old):
            uncollected.append(path)
        else:
            changed[path] = [mode, base64.b64encode(data).decode()]
            room -= len(data)
    return {"changed": changed, "uncollected": uncollected[:MAX_FILES]}


def _is_ignored(checkout: Checkout, path: str, rules: list[list[Any]]) -> bool:
    folder = os.path.dirname(path)
    while folder:  # build tools and environments mark their folders
        if any(
            os.path.lexists(f"{checkout.root}/{folder}/{mark}") for mark in ("CACHEDIR.TAG", "pyvenv.cfg")
        ):
            return True
        folder = os.path.dirname(folder)
    for prefix, pattern, ignores in reversed(rules):
        if path.startswith(prefix) and re.search(pattern, path[len(prefix) :]):
            return bool(ignores)
    return False
