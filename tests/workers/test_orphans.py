"""What a command leaves running is ended, whatever else the machine is doing."""

import subprocess
import sys

PROGRAM = """
import builtins, errno, io, os, subprocess
from hornet_pipeline.worker.commands import _end_orphans

def as_if_process_1_had_ended(call):
    def look(path, *arguments, **options):
        if str(path).startswith("/proc/1/"):
            raise ProcessLookupError(errno.ESRCH, "No such process")
        return call(path, *arguments, **options)
    return look

orphan = subprocess.Popen(["sleep", "30"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
os.stat = as_if_process_1_had_ended(os.stat)
builtins.open = io.open = as_if_process_1_had_ended(io.open)
_end_orphans(patience=0)
print(os.path.exists(f"/proc/{orphan.pid}"))
"""


def test_an_orphan_is_ended_while_another_process_goes_away():
    result = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, timeout=60)
    assert (result.stdout, result.stderr) == ("False\n", "")
