"""Getting each test's result out of runners that are not written in Python. See also inside/runners/."""

import json
import os
import re

from .checkout import Checkout

MOST_REPORT_BYTES = 16 << 20
_START = '. "$HORNET_INSIDE/runners/start.sh"; '
_JUNIT = re.compile(rb"<testsuites?[\s>]")
_CAPTURED_OUTPUT = re.compile(rb"<(system-out|system-err|properties)>.*?</\1>", re.S)


def watched(command: str, env: dict[str, str]) -> str:
    """The command, with Hornet's wrappers of the runners first on its PATH."""
    if not env.get("HORNET_WRAP_RUNNERS"):
        return command
    # Maven's own wrapper is started by its path.
    return _START + re.sub(r"^\./mvnw\b", "hornet_wrap mvn ./mvnw", command)


def junit_reports(checkout: Checkout, root: str, touched: list[str], env: dict[str, str]) -> str:
    """A line of the report for each file of JUnit XML that the command wrote. It saw the project at `root`."""
    if not env.get("HORNET_WRAP_RUNNERS"):
        return ""
    lines, room = "", MOST_REPORT_BYTES
    for path in touched:
        file = f"{checkout.root}/{path}"
        if not path.lower().endswith(".xml") or not checkout.is_real(os.path.dirname(path)):
            continue
        if os.path.islink(file) or not os.path.isfile(file) or not os.access(file, os.R_OK):
            continue
        with open(file, "rb") as report:
            data = report.read(MOST_REPORT_BYTES)
        if _JUNIT.search(data[:4096]):
            data = _CAPTURED_OUTPUT.sub(b"", data).replace(os.fsencode(f"{root}/"), b"")
            room -= len(data)
            if room < 0:
                return ""  # with only some of them, tests would seem to have vanished
            lines += "\n" + json.dumps({"from": "junit", "file": path, "xml": data.decode(errors="replace")})
    return lines
