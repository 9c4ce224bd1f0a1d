from hornet_pipeline.manifest.goal import Goal, Models
from hornet_pipeline.manifest.settings import Choices, resolve, with_environment
from support.project import RIGHT, WRONG


def test_the_config_can_name_the_server_and_the_model(project, server, tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(f"base_url: {server.url}\nmodel: configured\n")
    del project.env["HORNET_BASE_URL"]
    project.calculator(suite="none").build("Thinking.", flags=["--max-turns", 1])
    assert server.requests[0]["model"] == "configured"


def test_a_flag_beats_the_environment_then_the_manifest_then_the_config(tmp_path, monkeypatch):
    def model(written=None, typed=None):
        goal = Goal("goal", "Fix it.", "goal.yaml", ".", model=Models(written))
        return resolve(goal, with_environment(Choices(model=typed))).model_for("coder")

    (tmp_path / "config.yaml").write_text("model: configured\n")
    monkeypatch.setenv("HORNET_CONFIG_DIR", str(tmp_path))
    monkeypatch.delenv("HORNET_MODEL", raising=False)
    assert (model(), model("written")) == ("configured", "written")
    monkeypatch.setenv("HORNET_MODEL", "exported")
    assert (model("written"), model("written", "typed")) == ("exported", "typed")


def test_a_path_outside_the_project_needs_a_mount(project, server, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/spec.md").write_text("The canary sings.")
    (project.folder / "link.md").symlink_to(tmp_path / "notes/spec.md")
    for keys in (
        {"source": "../notes"},
        {"include": ["../notes"]},
        {"python": str(tmp_path / "notes/bin/python")},
        {"cells": [{"task": "Do it", "reads": ["link.md"]}]},
        {"cells": [{"task": "Do it", "reads": ["../notes/spec.md"]}]},
    ):
        result = project.calculator(suite="none", **keys).build()
        assert result.code == 2
        assert f"--mount {tmp_path / 'notes'}" in result.reason
    assert not (project.folder / ".hornet").exists()
    project.build("Thinking.", flags=["--mount", tmp_path / "notes", "--max-turns", 1])
    assert "The canary sings." in server.prompts[0]


def test_an_address_with_a_key_in_it_is_refused(project):
    result = project.calculator().build(flags=["--base-url", "http://user:secret@127.0.0.1:9/v1"])
    assert result.code == 2
    assert "HORNET_API_KEY" in result.reason
    assert "secret" not in result.out + result.err


def test_resume_remembers_a_flag_until_the_variable_changes(project, server):
    project.env["HORNET_MODEL"] = "exported"
    project.calculator(suite="none").build(WRONG, flags=["--model", "typed", "--max-turns", 1])
    server.say(WRONG, RIGHT)
    project.hornet("resume", "--max-turns", 2)
    project.env["HORNET_MODEL"] = "changed"
    assert project.hornet("resume", "--max-turns", 3).code == 0
    assert [body["model"] for body in server.requests] == ["typed", "typed", "changed"]
