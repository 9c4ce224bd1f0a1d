"""Commands of several lines, with long output, or that will not behave."""

import uuid
from pathlib import Path

from support.project import double
from support.verdicts import judged


def test_every_line_and_all_the_output_of_a_command_count(trial):
    flood = {"run": "seq 20000; cat a.txt; seq 20000", "contains": ["two"], "lacks": ["old", "left"]}
    tried = trial({"a.txt": "old\n"}, {"run": "grep -q one a.txt && true\ntrue"}, flood)
    assert "exited with 1" in tried.failure({"a.txt": "old two\n"})
    assert "its output contains 'old'" in tried.failure({"a.txt": "old one two\n"})
    assert tried.verdict({"a.txt": "one two\n"}).passed


def test_every_line_of_the_suite_counts(trial):
    tried = trial({"a.txt": "old\n"}, suite="! grep -q new a.txt\ntrue")
    assert "exited with 1" in tried.failure({"a.txt": "new\n"})


def test_every_line_of_setup_counts(project):
    assert "setup failed" in project.calculator(setup=["false\ntrue"]).build().reason


def stubborn_child():
    """A mark in its command line, and the code that starts it."""
    mark = f"stubborn-{uuid.uuid4()}"
    command = ["sh", "-c", f'trap "" TERM; sleep 999; echo {mark}']
    return mark, f"import subprocess; subprocess.Popen({command}, start_new_session=True)"


def is_running(mark):
    return any(mark in _read(path) for path in Path("/proc").glob("[0-9]*/cmdline"))


def _read(path):
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def test_commands_that_misbehave_fail_and_leave_nothing_running(project):
    mark, child = stubborn_child()
    judged(
        project.calculator(suite="none", checks=[{"example": "double(2) == 4"}]),
        (double("return int(input())"), "EOFError"),
        (double("for _ in range(50): print('x' * 2**20)\n    return 2 * n"), "printed too much"),
        (double(f"{child}\n    return 2 * n"), "passed"),
    )
    assert max(path.stat().st_size for path in project.run_folder().rglob("*.json")) < 2**20
    assert not is_running(mark)


def test_so_does_one_that_never_ends(trial):
    mark, child = stubborn_child()
    tried = trial({"m.py": "def f(): pass\n"}, {"example": "f() == 1"})
    endless = f"def f():\n    {child}\n    import time; time.sleep(999)\n"
    assert "did not end within 1 s" in tried.failure({"m.py": endless}, timeout=1)
    assert not is_running(mark)
