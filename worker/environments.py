"""A goal's environments: the one that setup made, and those made for candidates, each under its key.

An environment is a record of the files that were made, and a store: a home folder, and folders of installed
packages. One that installed nothing shares its parent's store. Installed programs know their own path, so a store is
moved into place to be used, and is parked under its owner's key meanwhile.
"""

import json
import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .blobs import write_whole
from .checkout import BASE, Checkout, Made, copy_folder, remove
from .launch import HOME_CACHES, TOOL_CACHES

KEPT_STORES, KEPT_ENVIRONMENTS = 3, 200


class Environments:
    def __init__(self, goal: Path, checkout: Checkout) -> None:
        self._goal = goal
        self._checkout = checkout
        self._folder = goal / "environments"
        self._marker = self._folder / "active"
        self._is_in_place = False
        self.active = BASE

    def load(self) -> None:
        """After another process has had the goal's folder. It may have been killed in the middle of a move."""
        self.active = self._marker.read_text() if self._marker.exists() else BASE
        self._is_in_place = False
        self._checkout.use(self._made(self.active))

    def enter(self, key: str) -> None:
        if key == self.active and self._is_in_place:
            return
        old, new = self._made(self.active), self._made(key)
        if old.store != new.store:
            for place, parked in self._parts(old):
                if place.is_dir() and not parked.exists():
                    parked.parent.mkdir(parents=True, exist_ok=True)
                    place.rename(parked)
        if key != self.active:
            write_whole(self._marker, key.encode(), durable=old.store != new.store)
        for place, parked in self._parts(new):
            if parked.exists():
                remove(place)
                place.parent.mkdir(parents=True, exist_ok=True)
                parked.rename(place)
        self.active, self._is_in_place = key, True
        self._checkout.use(new)

    def adopt(self, installs: bool) -> list[str]:
        """Keeps what the last command made. Returns those files."""
        new = self._checkout.adopt(installs, may_replace=self.active != BASE)
        self._save(self.active, self._checkout.made)
        return new

    def has_changed_store(self, since: int) -> bool:
        """Caches do not count."""
        home = self._goal / "home"
        roots = [*self._checkout.dependencies(), *self.copies().values()]
        pending = [str(home), *(os.path.join(self._checkout.root, root) for root in roots)]
        while pending:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    if entry.name in (*HOME_CACHES, *TOOL_CACHES, "__pycache__"):
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif entry.stat(follow_symlinks=False).st_ctime_ns >= since:
                        return True
        return False

    def copies(self) -> dict[str, str]:
        """The active store's copies of the user's own environments, by their places in the sandbox."""
        made = self._checkout.made
        return {place: str(self._copy_of(place, made.store)) for place in made.copied}

    def note(self, key: str) -> "str | None":
        """The one that it was sealed with, if it is whole."""
        seal = self._folder / key / "seal"
        if not seal.exists():
            return None
        store = self._made(key).store
        if store != BASE and not (self._folder / store / "seal").exists():
            return None
        for each in {key, store} - {BASE}:
            os.utime(self._folder / each)
        return seal.read_text()

    def seal(self, key: str, note: str) -> None:
        write_whole(self._folder / key / "seal", note.encode(), durable=True)

    def begin(self, key: str, request: dict[str, Any], sources: dict[str, str]) -> None:
        """Starts from `parent`, less the files in `without`; or from nothing but copies of `sources`."""
        self.enter(BASE)
        self._delete(key)
        parent = request["parent"]
        self._drop_oldest(parent)
        (self._folder / key).mkdir(parents=True)
        if parent is None:
            made = Made({}, {}, [], [], {}, list(sources), key)
            for place, source in sources.items():
                copy_folder(Path(source), self._copy_of(place, key))
        else:
            made = self._made(parent).without(request["without"])
            if request["installs"]:
                made = self._with_own_store(made, parent, key)
        self._save(key, made)

    def discard(self) -> None:
        """All but the base, whose parts are then in place."""
        self.enter(BASE)
        remove(self._folder)

    def _with_own_store(self, made: Made, parent: str, key: str) -> Made:
        self.enter(parent)
        own = made._replace(store=key)
        for place, parked in self._parts(own):
            if place.is_dir():
                copy_folder(place, parked)
        for target in made.copied:
            copy_folder(self._copy_of(target, made.store), self._copy_of(target, key))
        return own

    def _drop_oldest(self, parent: "str | None") -> None:
        needed = {BASE} if parent is None else {BASE, parent, self._made(parent).store}
        folders = [each for each in self._folder.glob("*") if each.is_dir() and each.name not in needed]
        folders.sort(key=os.path.getmtime, reverse=True)
        stores = [each for each in folders if (each / "home").exists() or (each / "copies").exists()]
        for folder in (*stores[KEPT_STORES - 1 :], *folders[KEPT_ENVIRONMENTS:]):
            self._delete(folder.name)

    def _delete(self, key: str) -> None:
        remove(self._folder / key / "seal")
        remove(self._folder / key)

    def _parts(self, made: Made) -> list[tuple[Path, Path]]:
        """Where each part of its store is when in use, and when parked."""
        parked = self._folder / made.store
        parts = [(self._goal / "home", parked / "home")]
        for path in made.installed:
            self._checkout.remove_links_to(path)
            parts.append((Path(self._checkout.root, path), parked / "installed" / quote(path, safe="")))
        return parts

    def _copy_of(self, place: str, store: str) -> Path:
        return self._folder / store / "copies" / place.lstrip("/")

    def _record(self, key: str) -> Path:
        return self._goal / "setup.json" if key == BASE else self._folder / key / "setup.json"

    def _save(self, key: str, made: Made) -> None:
        write_whole(self._record(key), json.dumps(made._asdict()).encode(), durable=True)

    def _made(self, key: str) -> Made:
        return Made.read(self._record(key), required=key != BASE)
