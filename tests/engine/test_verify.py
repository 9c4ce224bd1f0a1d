"""Any changed, missing or swapped record is found and named."""

import re
import shutil
import zlib

import pytest

from hornet_pipeline.errors import NeedsInspection
from hornet_pipeline.evidence.layout import VIEWS
from hornet_pipeline.evidence.root import Root
from hornet_pipeline.report import validation
from hornet_pipeline.source.store import blob_id
from support import quick
from support.forked import SCALE, scaling
from support.prepared import completed, one_of_two_cells_done, stopped
from support.project import RIGHT

pytestmark = pytest.mark.slow


def with_every_kind_of_record(project):
    """A question, a repair, setup, and superseded evidence."""
    cells = [scaling("a", 2), scaling("b", 3)]
    cells[0]["task"] += " Ask first."
    cells[1]["task"] += " Stumble."
    assert project.three_cells(cells=cells, setup=["true"]).build().code == 3
    project.hornet("answer", "q-1", "--text", "whole numbers")
    project.three_cells(cells=cells, setup=["true"], checks=[{"example": "a(0) == 0"}]).completed()


@pytest.fixture
def built(after):
    return after(with_every_kind_of_record)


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

    # One of each kind: names that differ only in their numbers and hashes are read alike.
    paths = sorted({re.sub(r"\b[0-9a-f]+\b", "", str(path)): path for path in sorted(records)}.values())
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


def test_no_command_acts_on_damaged_evidence_and_a_restored_copy_mends_it(built, server):
    server.stop()
    assert built.hornet("verify").json["verified"]
    before = built.files()
    for name in ("receipts/snapshot.json", "changes.patch"):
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


def test_a_sound_record_from_another_build_is_refused(project, after):
    other = quick.calculator(project.copy("other"))
    after(completed)
    other.completed(RIGHT.replace("2 * n", "2 * int(n)"))
    for name in ("recipe-checkpoint.json", "goal-completion.json", "accepted.json"):
        mixed = project.copy(name)
        shutil.copy(other.run_folder() / name, mixed.run_folder() / name)
        refused = mixed.hornet("verify")
        assert (refused.code, name in refused.reason) == (4, True)


def test_an_unfinished_run_is_validated_too(project, after):
    after(stopped)
    assert (project.hornet("verify").code, project.hornet("goal-files").json["files"]) == (1, [])
    (reply,) = project.run_folder().rglob("attempts/0001.json")
    reply.unlink()
    refused = project.hornet("verify")
    assert (refused.code, str(reply) in refused.reason) == (4, True)


def test_views_are_rebuilt_and_stray_files_are_no_evidence(project, after):
    after(one_of_two_cells_done)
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


def test_a_damaged_store_stops_the_run_and_clean_leads_out(project, server, after):
    unfinished = after(one_of_two_cells_done).copy("unfinished")
    shutil.rmtree(project.folder)
    after(with_every_kind_of_record)
    server.requests.clear()
    for how in ("no store", "missing", "changed"):
        done, paused = project.copy(f"completed, {how}"), unfinished.copy(f"paused, {how}")
        for each, commands in ((done, ("verify", "goal-files")), (paused, ("resume",))):
            store = damage_store(each, how)
            for command in commands:
                refused = each.hornet(command)
                assert (refused.code, str(store) in refused.reason) == (4, True), (how, command)
        assert done.hornet("clean", "--force", "--yes").code == 0
        assert not (done.folder / ".hornet" / "store").exists()
    assert server.requests == []
    quick.cells(done, [2]).completed()
