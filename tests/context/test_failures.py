"""Cutting a check's output down to what says something."""

import pytest

from hornet_pipeline.checks.failures import summarize, with_more_output
from hornet_pipeline.checks.findings import Finding

LINT = "".join(
    f"F401 [*] `name{n}` imported but unused\n --> app.py:{n}:8\n  |\n{n} | import name{n}\n  |        ^^^^^\n"
    f"help: Remove unused import\n  - import name{n}\n\n"
    for n in range(1, 41)
)
LINT += "Found 40 errors.\n"


def test_a_linters_messages_are_kept_rather_than_its_count():
    summary = summarize(LINT)
    assert summary.startswith("F401 [*] `name1` imported but unused\n --> app.py:1:8\nhelp:")
    assert "import name" not in summary


def test_warnings_do_not_push_out_the_error():
    warnings = "".join(f"warning: unused `x{n}`\n --> src/a.rs:{n}:1\n" for n in range(60))
    assert "mismatched types" in summarize(f"{warnings}error[E0308]: mismatched types\n --> src/b.rs:1:1")


def test_tests_that_fail_alike_are_told_once():
    body = "a.py:2: in share\n    return a // n\nE   ZeroDivisionError\n"
    summary = summarize("".join(f"______ test_share[{n}] ______\n{body}" for n in range(3)))
    assert (summary.count("ZeroDivisionError"), summary.count("test_share")) == (1, 3)


@pytest.mark.parametrize("limit", [0, 20, 150, 1500, 12_000])
def test_output_grows_with_the_room_only_for_more_messages(limit):
    def finding(output):
        return Finding("id", "", False, f"`check`: exited with 1\n{summarize(output)}", output)

    lint = with_more_output(finding(LINT), limit)
    log = with_more_output(finding("".join(f"step {n}\n" for n in range(5000))), limit)
    assert len(lint) <= limit and len(log) <= min(limit, 750)
    assert ("name40" in lint) == (limit == 12_000)
