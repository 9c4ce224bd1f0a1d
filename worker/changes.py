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
MAX_COPY_BYTES = 32 << 20
"""A copy of one of the project's files does not travel, so it may be as large as they are."""


def collect(
    checkout: Checkout, touched: list[str], ignore: list[list[Any]], secrets: Secrets
) -> dict[str, Any]:
    """`ignore` has a folder, a pattern and a standing for each rule on new files. The last that matches holds."""
    changed: dict[str, list[str] | None] = {}
    copied: dict[str, list[str]] = {}
    uncollected, ignored = [], []
    room = MAX_BYTES
    originals = checkout.paths_by_blob() if touched else {}
    for path in touched:
        before = checkout.wanted(path)
        file = f"{checkout.root}/{path}"
        exists = checkout.is_real(os.path.dirname(path)) and os.path.lexists(file)
        standing = (
            "kept" if before and not checkout.is_from_setup(path) else _standing(checkout, path, ignore)
        )
        if standing == "ignored" and exists:
            ignored.append(path)
        if standing != "kept":
            continue
        if not exists:
            changed[path] = None
            continue
        status = os.lstat(file)
        if (
            not stat.S_ISREG(status.st_mode)
            or status.st_size > MAX_COPY_BYTES
            or not os.access(file, os.R_OK)
        ):
            uncollected.append(path)
            continue
        with open(file, "rb") as opened:
            data = opened.read()
        mode, blob = EXECUTABLE if status.st_mode & stat.S_IXUSR else "100644", blob_id(data)
        if before == (mode, blob):
            continue
        if data and blob in originals:
            copied[path] = [mode, originals[blob]]
            continue
        # A file that had the value in it already gives nothing away.
        old = (before and checkout.blobs.get(before[1])) or b""
        fits = len(data) <= min(MAX_FILE_BYTES, room) and len(changed) < MAX_FILES
        if not fits or secrets.count_in(data) > secrets.count_in(old):
            uncollected.append(path)
        else:
            changed[path] = [mode, base64.b64encode(data).decode()]
            room -= len(data)
    return {
        "changed": changed,
        "copied": copied,
        "uncollected": uncollected[:MAX_FILES],
        "ignored": ignored[:MAX_FILES],
    }


def _standing(checkout: Checkout, path: str, rules: list[list[Any]]) -> str:
    """Of a file that is not the project's."""
    standing = "kept"
    for prefix, pattern, of_a_match in reversed(rules):
        if path.startswith(prefix) and re.search(pattern, path[len(prefix) :]):
            standing = str(of_a_match)
            break
    if standing == "kept" and (checkout.is_from_setup(path) or _is_built(checkout, path)):
        return "ignored"
    return standing


def _is_built(checkout: Checkout, path: str) -> bool:
    """Build tools and environments mark their folders."""
    folder = os.path.dirname(path)
    while folder:
        if any(
            os.path.lexists(f"{checkout.root}/{folder}/{mark}") for mark in ("CACHEDIR.TAG", "pyvenv.cfg")
        ):
            return True
        folder = os.path.dirname(folder)
    return False
