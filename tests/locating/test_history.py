"""What git says has changed lately."""

import os

from hornet_pipeline.locating import history
from hornet_pipeline.locating.history import recently_changed
from support.project import Project


def numbered(*changed):
    return "".join(f"x{n} = {n in changed}\n" for n in range(1, 11))


def test_no_repository_and_a_first_commit_point_nowhere(tmp_path):
    project = Project(tmp_path / "p").write({"a.py": numbered()})
    assert recently_changed(project.folder) == {}
    project.git("init", "-q")
    assert recently_changed(project.folder) == {}
    assert recently_changed(project.commit().folder) == {}


def test_the_last_commits_and_uncommitted_work_count_at_todays_lines(tmp_path):
    project = Project(tmp_path / "p")
    for last in range(6):
        project.write({"src/ä [b].py": numbered(*range(last + 1)), "src/notes.txt": str(last)}).commit()
    project.write(
        {"src/ä [b].py": "first = 0\n" + numbered(*range(6)), "src/new.py": "a = 1\n", "top.py": "b\n"}
    )
    assert recently_changed(project.folder / "src") == {"ä [b].py": {1, 4, 5, 6}, "new.py": {1}}


def test_a_removal_marks_the_line_before_and_nothing_is_written(tmp_path):
    project = Project(tmp_path / "p").write({"a.py": numbered(), "b.py": "b\n", "c.py": "c\n"}).commit()
    project.write({"a.py": numbered().replace("x5 = False\n", "")})
    (project.folder / "b.py").unlink()
    os.utime(project.folder / "c.py", (1, 1))
    before = project.files()
    assert recently_changed(project.folder) == {"a.py": {4}}
    assert project.files() == before


def test_a_sweeping_commit_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_FILES", 1)
    project = Project(tmp_path / "p").write({"a.py": numbered(), "b.py": numbered()}).commit()
    project.write({"a.py": numbered(1), "b.py": numbered(1)}).commit()
    project.write({"a.py": numbered(1, 7)}).commit()
    assert recently_changed(project.folder) == {"a.py": {7}}
