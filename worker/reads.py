"""Which of the project's files a command opens, and which of its folders it lists, as the kernel reports it."""

import ctypes
import os
import select
import struct
import threading
from collections.abc import Iterable

_ACCESS, _OPEN, _OVERFLOW, _IS_FOLDER = 0x1, 0x20, 0x4000, 0x40000000
_EVENT = struct.Struct("iIII")


class Reads:
    def __init__(self, root: str, files: Iterable[str]) -> None:
        self.opened: set[str] = set()
        self._listed: set[str] = set()
        self._root = root
        self._files = set(files)
        self._folders = {""}
        for path in self._files:
            while (path := os.path.dirname(path)) not in self._folders:
                self._folders.add(path)
        self._watched: dict[int, str] = {}
        self._has_ended = False
        self._has_gaps = False

    def __enter__(self) -> "Reads":
        libc = ctypes.CDLL(None)
        self._handle = libc.inotify_init1(os.O_CLOEXEC)
        for folder in self._folders:
            watch = libc.inotify_add_watch(
                self._handle, os.fsencode(f"{self._root}/{folder}"), _ACCESS | _OPEN
            )
            self._watched[watch] = folder
        self._has_gaps = -1 in self._watched
        # The kernel's queue is short, so it is emptied while the command runs.
        self._thread = threading.Thread(target=self._follow)
        self._thread.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._has_ended = True
        self._thread.join()
        self.opened &= self._files
        if self._has_gaps:
            self.opened, self._listed = self._files, self._folders

    def listings(self) -> dict[str, list[str]]:
        """The names that each listed folder had."""
        names: dict[str, list[str]] = {folder: [] for folder in self._listed}
        for path in filter(None, (*self._files, *self._folders)):
            folder, name = os.path.split(path)
            if folder in names:
                names[folder].append(name)
        return names

    def _follow(self) -> None:
        if self._handle < 0:
            return
        while True:
            has_ended = self._has_ended
            if select.select([self._handle], [], [], 0 if has_ended else 0.02)[0]:
                self._take(os.read(self._handle, 1 << 20))
            elif has_ended:
                break
        # Closing waits for the kernel, for longer than many commands take.
        threading.Thread(target=os.close, args=[self._handle], daemon=True).start()

    def _take(self, events: bytes) -> None:
        at = 0
        while at < len(events):
            watch, mask, _, size = _EVENT.unpack_from(events, at)
            name = os.fsdecode(events[at + _EVENT.size : at + _EVENT.size + size].rstrip(b"\0"))
            at += _EVENT.size + size
            if mask & _OVERFLOW:
                self._has_gaps = True
            elif not mask & _IS_FOLDER:
                self.opened.add(os.path.join(self._watched[watch], name))
            elif mask & _ACCESS and not name:
                self._listed.add(self._watched[watch])
