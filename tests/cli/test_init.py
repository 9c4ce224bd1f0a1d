from click.testing import CliRunner

from hornet_pipeline.cli.setup import doctor
from support.project import CALCULATOR, RIGHT


def test_the_new_project_builds_with_the_command_that_init_gives(project, server):
    (project.folder / ".hornet").mkdir()

    result = project.run("init", "my demo")

    made = project.folder / "my demo"
    assert (result.code, server.hits) == (0, [])
    assert "\nINSTALLATION CHECK PASSED\nThis did not test a model or a worker" in result.out
    assert result.out.endswith("  cd 'my demo'\n  hornet build goal.yaml\n")
    assert (made / "demo-goal.txt").read_bytes() == (CALCULATOR / "demo-goal.txt").read_bytes()
    assert (made / "hello.txt").is_file()
    server.say(RIGHT)
    assert project.hornet("build", "goal.yaml", cwd=made).status == "completed"
    assert (made / ".hornet/runs/calculator").is_dir()


def test_only_an_empty_folder_is_taken(project):
    assert project.hornet("init", ".").json["next"] == ["hornet build goal.yaml"]
    before = project.write({"calculator.py": "mine"}).files()
    for name in (".", "hello.txt"):
        result = project.hornet("init", name)
        assert (result.code, "not an empty folder" in result.reason) == (2, True)
    assert project.files() == before


def test_the_installation_check_can_fail(tmp_path, monkeypatch):
    monkeypatch.setattr(doctor, "GREETING", b"Hi")
    result = CliRunner().invoke(doctor.init, [str(tmp_path / "demo")])
    assert (result.exit_code, "PASSED" in result.output) == (1, False)
    assert "does not contain 'Hello from Hornet' and has 2 bytes" in result.output
