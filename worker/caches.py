"""Cargo's and Go's build caches, from one command to the next.

Only a command on the untouched snapshot adds to the saved caches. Any other gets a copy that is then thrown
away, so nothing that a candidate builds or writes reaches a later verdict. A file that differs from the
snapshot was therefore written after the caches were, which is what Cargo goes by.
"""

import os
import re
from pathlib import Path
from typing import NamedTuple

from .blobs import write_whole
from .checkout import Checkout, copy_folder, remove

GO_CACHE = "go-cache"
# Go does not notice a change of a header in another folder, nor Cargo one of a vendored crate.
_UNTRACKED = re.compile(r"\.(h|hh|hpp|hxx|inc|a)$|(^|/)vendor/")
_REUSABLE = (".fingerprint", "build", "deps", "incremental")
"""Not the finished programs beside them, which a check could start without having built them."""


class Use(NamedTuple):
    key: str
    """Stands for the snapshot and the environment."""
    changed: list[str]
    """The files in which the command's tree differs from the snapshot."""
    saves: bool


class Caches:
    def __init__(self, goal: Path, checkout: Checkout) -> None:
        self._goal = goal
        self._checkout = checkout
        self._saved = goal / "caches"
        self._key = self._saved / "key"

    def prepare(self, use: "Use | None") -> None:
        """Restores the copy of the project, and puts the caches where their tools look."""
        remove(self._goal / GO_CACHE)
        if use is None or not self._fits(use):
            self._checkout.restore()
            return
        # A macro or a build script may read any other file without telling Cargo.
        if not all(path.endswith(".rs") for path in use.changed):
            self._checkout.renew(self._checkout.ending(".rs"))
        self._checkout.restore()
        if not self._are_newer(use.changed):
            return
        for name, place in self._places().items():
            if (self._saved / name).is_dir():
                try:
                    copy_folder(self._saved / name, place)
                except ValueError:
                    remove(place)  # half a cache is worse than none

    def put_away(self, use: "Use | None", has_ended: bool) -> None:
        """`has_ended`: the command was not stopped."""
        if use is None:
            remove(self._goal / GO_CACHE)
            return
        made = {}
        for name, place in self._places().items():
            if not place.is_symlink() and (_is_target(place) or (name == GO_CACHE and _has_files(place))):
                made[name] = place
        if made and use.saves and has_ended:
            self._save(made, use.key)
        for place in made.values():
            remove(place)

    def discard(self) -> None:
        remove(self._key)
        remove(self._saved)

    def _save(self, made: dict[str, Path], key: str) -> None:
        self.discard()
        self._saved.mkdir()
        for name, place in made.items():
            if name != GO_CACHE:
                _prune(place, depth=2)
            place.rename(self._saved / name)
        write_whole(self._key, key.encode())

    def _fits(self, use: Use) -> bool:
        if not self._key.exists() or self._key.read_text() != use.key:
            return False
        return not any(_UNTRACKED.search(path) for path in use.changed)

    def _are_newer(self, changed: list[str]) -> bool:
        """False if the clock is too coarse to tell, or was set back."""
        saved_at = self._key.stat().st_mtime_ns
        for path in filter(self._checkout.wanted, changed):
            if os.lstat(f"{self._checkout.root}/{path}").st_mtime_ns <= saved_at:
                return False
        return True

    def _places(self) -> dict[str, Path]:
        """Where each cache lies while a command runs, by the name that it is saved under."""
        places = {GO_CACHE: self._goal / GO_CACHE}
        for manifest in self._checkout.ending("Cargo.toml"):
            target = os.path.join(os.path.dirname(manifest), "target")
            if self._checkout.is_real(os.path.dirname(target)) and self._checkout.is_new(target):
                places[target.replace("/", "%")] = Path(self._checkout.root, target)
        return places


def _has_files(folder: Path) -> bool:
    return folder.is_dir() and any(folder.iterdir())


def _is_target(folder: Path) -> bool:
    return (folder / ".rustc_info.json").is_file()


def _prune(folder: Path, depth: int) -> None:
    """Cargo keeps a folder for each profile, either in `target` or in a platform's folder there."""
    is_profile = (folder / ".cargo-lock").exists()
    for child in folder.iterdir():
        if child.name == ".rustc_info.json" or (is_profile and child.name in _REUSABLE):
            continue
        if not is_profile and depth and child.is_dir() and not child.is_symlink():
            _prune(child, depth - 1)
        else:
            remove(child)
