"""The table of runs comes from memory, and must never say what is no longer so."""

import pytest

from support.modules import module, name, right, with_modules


@pytest.mark.slow
def test_the_table_follows_the_source_the_manifest_and_the_evidence(project, server):
    server.respond = right
    with_modules(project, 2, checks=[{"file": "{{ module }}", "contains": "2 * n"}]).completed()
    memory = project.folder / ".hornet" / "states"
    assert len(list(memory.iterdir())) == 2

    def row():
        first = project.hornet("status").json["runs"][0]
        assert first == project.hornet("status").json["runs"][0] == project.hornet("status", name(0)).json
        return first

    assert not row()["applied"]
    project.hornet("apply", name(0))
    assert row()["applied"]
    project.replace(module(0), "2 * n", "n")
    assert not row()["applied"]
    project.replace("goal.yaml", "2 * n", "n * 2")
    assert row()["outdated"]
    (memory / f"{name(0)}.json").write_text("[")
    assert row()["status"] == "completed"
    patch = project.run_folder(name(0)) / "changes.patch"
    patch.write_bytes(patch.read_bytes().replace(b"2 * n", b"3 * n"))
    assert row()["status"] == "needs_inspection"
