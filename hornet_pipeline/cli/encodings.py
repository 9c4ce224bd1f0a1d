"""Working whatever the locale or code page is."""

import io
import os
import sys


def restart_if_ascii() -> None:
    """Under an ASCII locale Python cannot name a file such as zoë.py, and only a restart changes that."""
    if sys.getfilesystemencoding() == "ascii" and "utf8" not in sys._xoptions:
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def escape_what_cannot_be_printed() -> None:
    """Redirected output on Windows is in a code page such as cp1252. Standard error escapes already."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
