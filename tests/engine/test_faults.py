"""Each durable write fails in turn; and a few kills of tests/benchmarks/faults.py."""

import re
from collections import Counter

import pytest

from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import validation
from support.forked import KILLED, scaling
from support.kills import FAULTS, agent, question, torment

pytestmark = pytest.mark.slow


def kinds(writes):
    """Operations and jobs have other names in each run."""
    return Counter(re.sub(r"(?<=operations/).*|(?<=jobs/)[^/]*", "", write) for write in writes)


# A kill before a write leaves what a full disk does, but for a draft, or half of what git was to store.
@pytest.mark.parametrize(
    ("how", "only"), [("full", ""), ("after", ""), ("before", "^git |attempts/|completion")]
)
def test_a_build_goes_on_after_a_fault_at_each_write(project, server, how, only):
    """One run meets them all: each command gets past the last fault, and as far as a write that is new."""
    project.three_cells(cells=[scaling("a", 2), scaling("b", 3)], suite="true")
    usual, before, failed = project.copy("usual"), project.files(), []
    writes = usual.run("build", "goal.yaml", write=(None, [], only)).writes
    assert sum(write.startswith("git ") for write in writes) == 4
    server.requests.clear()
    root = Root(project.folder)
    for _ in range(2 * len(writes)):
        command = ["resume"] if root.runs() and len(failed) % 2 else ["build", "goal.yaml"]
        result = project.hornet(*command, write=(how, failed, only))
        if not result.writes:
            break
        failed += result.writes
        if how != "full":
            assert result.code == KILLED, failed[-1]
        elif not failed[-1].endswith(("goal-status.json", "file-index.json")):
            assert (result.code, result.status, "disk is full" in result.reason) == (5, "paused", True), (
                failed[-1]
            )
        for run in root.runs():
            validation.validate(root, run)
        assert (result.strays, project.files()) == (0, before)

    assert (result.writes, kinds(set(writes)) - kinds(failed)) == ([], Counter())
    assert (result.status, project.patch(), project.hornet("verify").code) == ("completed", usual.patch(), 0)
    assert not list(project.run_folder().glob("superseded/receipts/*"))
    assert len(list(project.run_folder().glob("cells/*/jobs/*/verification/*.json"))) == 2
    # A reply is lost only with the very write that would have saved it.
    assert (result.json["usage"]["requests"], len(server.requests)) == (2, 2 if how == "after" else 4)


@pytest.mark.parametrize("story", [question, agent])
def test_seeded_kills_across_a_build_a_question_and_an_apply(tmp_path, forker, story):
    tally = torment(tmp_path, forker, kills=14, seed=7, stories=[story])
    assert tally.faults == {name: [] for name in FAULTS}
