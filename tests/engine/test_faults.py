"""Each kind of durable write fails in turn; and a few kills of tests/benchmarks/faults.py."""

import re
from functools import partial

import pytest

from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import validation
from support.forked import KILLED, scaling
from support.kills import FAULTS, agent, night, question, torment_once

pytestmark = pytest.mark.slow

ALSO_TRIED = {
    # A full disk leaves the files that a kill after the write before does. What is new is who meets the error.
    "full": r"^git |gitignore|'snapshot'|'completed'|operations/|attempts/|verification/attempt|receipts/cell"
    r"|patch|goal-status|file-index",
    # A kill before a write also leaves a draft, or half of what git was to store.
    "before": r"^git |attempts/|completion",
}


def last_of_each_kind(writes):
    """In order. The steps between the first and the last are started and receipted alike, and so are the cells."""
    by_kind = {}
    for write in writes:
        kind = re.sub(r"(?<=operations/).*|(?<=jobs/)[^/]*|(?<=cell[:-])\w|(?<=cells/)\w", "", write)
        kind = re.sub(r"(receipts/|\[')(baseline|plan|checks|accept)", r"\1", kind)
        by_kind.pop(kind, None)
        by_kind[kind] = write
    return list(by_kind.values())


def in_any_run(write):
    """A pattern for it. Operations and jobs have other names in each run."""
    return re.sub(r"(?<=operations/).*|(?<=jobs/)[^/]*", ".*", re.escape(write))


def test_a_build_goes_on_after_a_fault_at_each_kind_of_write(project, server):
    """One run meets them all: each command gets past the last fault, and as far as the next."""
    project.three_cells(cells=[scaling("a", 2), scaling("b", 3)], suite="true")
    usual, before, root = project.copy("usual"), project.files(), Root(project.folder)
    writes = usual.run("build", "goal.yaml", write=(None, [])).writes
    assert sum(write.startswith("git ") for write in writes) == 4
    faults = []
    for write in last_of_each_kind(writes):
        faults += [(how, write) for how, pattern in ALSO_TRIED.items() if re.search(pattern, write)]
        faults.append(("after", write))
    server.requests.clear()

    for number, (how, write) in enumerate(faults):
        command = ["resume"] if root.runs() and number % 2 else ["build", "goal.yaml"]
        result = project.hornet(*command, write=(how, [], in_any_run(write)))
        assert result.writes, (how, write)
        if how != "full":
            assert result.code == KILLED, write
        elif not write.endswith(("goal-status.json", "file-index.json")):
            assert (result.code, result.status, "disk is full" in result.reason) == (5, "paused", True), write
        for run in root.runs():
            validation.validate(root, run)
        assert (result.strays, project.files()) == (0, before)

    result = project.completed()
    assert (project.patch(), project.hornet("verify").code) == (usual.patch(), 0)
    assert not list(project.run_folder().glob("superseded/receipts/*"))
    assert len(list(project.run_folder().glob("cells/*/jobs/*/verification/*.json"))) == 2
    # A reply is lost only with the very write that would have saved it: once to a full disk, once to a kill.
    assert (result.json["usage"]["requests"], len(server.requests)) == (2, 4)


@pytest.mark.parametrize("story", [partial(question, suite="none"), agent], ids=["question", "agent"])
def test_seeded_kills_across_a_build_a_question_and_an_apply(tmp_path, forker, bare_environment, story):
    tally = torment_once(tmp_path, forker, story, seed=7, env={"VIRTUAL_ENV": str(bare_environment)})
    assert tally.faults == {name: [] for name in FAULTS}
    assert tally.kills.total() > 0


def test_seeded_kills_across_a_night_and_its_commits(tmp_path, forker, bare_environment):
    env = {"VIRTUAL_ENV": str(bare_environment)}
    tally = torment_once(tmp_path, forker, night, seed=7, env=env, kills_a_build=8)
    assert tally.faults == {name: [] for name in FAULTS}
    assert tally.kills["build"] > 2
