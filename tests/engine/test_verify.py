"""Any changed, missing or swapped record is found and named."""

import shutil
import zlib

import pytest

from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence.layout import VIEWS
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import validation
from hornet_pipeline.source.store import blob_id
from support.forked import SCALE, scaling
from support.project import RIGHT, WRONG

pytestmark = pytest.mark.slow


@pytest.fixture
def built(project):
    """With a question, a repair, setup, and superseded evidence."""
    cells = [scaling("a", 2), scaling("b", 3)]
    cells[0]["task"] += " Ask first."
    cells[1]["task"] += " Stumble."
    assert project.three_cells(cells=cells, setup=["true"]).build().code == 3
    project.hornet("answer", "q-1", "--text", "whole numbers")
    project.three_cells(cells=cells, setup=["true"], checks=[{"example": "a(0) == 0"}]).completed()
    project.server.stop()
    return project


def test_every_record_changed_removed_or_swapped_is_named(built):
    root, folder = Root(built.folder), built.run_folder()
    records = {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name not in VIEWS
    }
    kinds = {path.relative_to(folder).parts[0] for path in records}
    assert kinds > {"answers", "cells", "operations", "questions", "receipts", "superseded", "verification"}

    def found():
        with pytest.raises(NeedsInspection) as error:
            validation.validate(root, root.run("goal"))
        return str(error.value)

    paths = sorted(records)
    for path, other in zip(paths, [*paths[1:], paths[0]], strict=True):
        data, middle = records[path], len(records[path]) // 2
        flipped = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
        for damaged in (flipped, data[:middle], data + b"\n", records[other]):
            path.write_bytes(damaged)
            assert str(path) in found()
        other.write_bytes(data)
        assert str(path) in found() or str(other) in found()
        other.write_bytes(records[other])
        path.unlink()
        assert str(path) in found()
        path.write_bytes(data)
    assert validation.validate(root, root.run("goal"))


def test_no_command_acts_on_damaged_evidence_and_a_restored_copy_mends_it(built):
    assert built.hornet("verify").json["verified"]
    before = built.files()
    for name in ("cells/a/return-manifest.json", "receipts/snapshot.json", "changes.patch"):
        data = (path := built.run_folder() / name).read_bytes()
        path.write_bytes(data.replace(b"a", b"b", 1))
        for command in ("verify", "goal-files", "status", "diff", "apply", "resume", "build goal.yaml"):
            refused = built.hornet(*command.split())
            assert (refused.code, name in refused.reason) == (4, True), (name, command)
        path.write_bytes(data)
    assert (built.hornet("status").code, built.files()) == (0, before)

    # Nor does damage pair an edited goal with the old result.
    data = (receipt := built.run_folder() / "receipts/snapshot.json").read_bytes()
    receipt.write_bytes(b"{")
    assert built.three_cells((7, 8, 9)).build().code == 4
    receipt.write_bytes(data)
    assert "hornet build" in built.hornet("apply").reason


def test_a_sound_record_from_another_build_is_refused(project):
    project.calculator(suite="none")
    other = project.copy("other")
    project.completed(RIGHT)
    other.completed(RIGHT.replace("2 * n", "n + n"))
    for name in ("recipe-checkpoint.json", "goal-completion.json", "accepted.json"):
        mixed = project.copy(name)
        shutil.copy(other.run_folder() / name, mixed.run_folder() / name)
        refused = mixed.hornet("verify")
        assert (refused.code, name in refused.reason) == (4, True)


def test_an_unfinished_run_is_validated_too(project):
    project.calculator(suite="none").build(WRONG, flags=("--max-turns", 1))
    assert (project.hornet("verify").code, project.hornet("goal-files").json["files"]) == (1, [])
    (reply,) = project.run_folder().rglob("attempts/0001.json")
    reply.unlink()
    refused = project.hornet("verify")
    assert (refused.code, str(reply) in refused.reason) == (4, True)


def test_views_are_rebuilt_and_stray_files_are_no_evidence(project):
    project.three_cells(cells=[scaling("a", 2), scaling("b", 3)]).build(flags=("--max-turns", 1))
    (stray := project.run_folder() / "my-notes.txt").write_text("Look at cell b.")
    project.completed()
    stray.unlink()
    status, index = project.run_folder() / "goal-status.json", project.run_folder() / "file-index.json"
    views = status.read_bytes(), index.read_bytes()
    for command in ("goal-files", "verify"):
        status.unlink()
        index.write_text('{"files": []}')
        assert project.hornet(command).code == 0
        assert (status.read_bytes(), index.read_bytes()) == views
    assert [(file["path"], file["cell"]) for file in project.record("file-index.json")["files"]] == [
        ("scale.py", "b")
    ]


def damage_store(project, how):
    blob, store = blob_id(SCALE.encode()), project.folder / ".hornet" / "store"
    (file := store / "objects" / blob[:2] / blob[2:]).unlink()
    if how == "changed":
        file.write_bytes(zlib.compress(b"blob 2\0x\n"))
    elif how == "no store":
        shutil.rmtree(store)
    return store


def test_a_damaged_store_stops_the_run_and_clean_leads_out(project, server):
    project.three_cells(cells=[scaling("a", 2)]).completed()
    unfinished = project.copy("unfinished").three_cells(cells=[scaling("a", 2), scaling("b", 3)])
    assert unfinished.build(flags=("--max-turns", 1)).code == 1
    for how in ("changed", "missing", "no store"):
        server.requests.clear()
        completed, stopped = project.copy(f"completed, {how}"), unfinished.copy(f"stopped, {how}")
        for each, commands in ((completed, ("verify", "goal-files")), (stopped, ("resume",))):
            store = damage_store(each, how)
            for command in commands:
                refused = each.hornet(command)
                assert (refused.code, str(store) in refused.reason) == (4, True), (how, command)
        assert server.requests == []
        assert completed.hornet("clean", "--force", "--yes").code == 0
        completed.completed()
