"""What a snapshot takes from a repository."""

import os

import pytest

from hornet_pipeline.errors import BadInput
from hornet_pipeline.source.snapshot import listing
from support.project import Project


@pytest.fixture
def repository(tmp_path):
    project = Project(tmp_path / "project").write({"app/kept.log": "tracked\n"}).commit()
    return project.write({"app/.gitignore": "*.log\n"}).folder


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can give a folder away")
@pytest.mark.parametrize("source", [".", "app"])
def test_a_repository_of_another_user_is_not_read_as_a_plain_folder(repository, source, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(repository.parent / "gitconfig"))
    os.chown(repository, 4242, 4242)
    with pytest.raises(BadInput, match=r"safe\.directory"):
        listing(repository / source)
    (repository.parent / "gitconfig").write_text(f"[safe]\ndirectory = {repository}\n")
    assert any(path.endswith("kept.log") for path in listing(repository / source))


def test_nor_is_a_damaged_one(repository):
    (repository / ".git" / "index").write_bytes(b"cut")
    with pytest.raises(BadInput, match="index file"):
        listing(repository)


def test_a_dot_git_that_is_no_repository_is_passed_over(tmp_path):
    project = Project(tmp_path / "project").write({".git": "gitdir: gone\n", "a.txt": "a\n"})
    assert listing(project.folder) == ["a.txt"]
