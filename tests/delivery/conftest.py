import shutil

import pytest


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """`once(project, prepare)` calls `prepare` the first time, and later copies the folder that it made."""
    saved = {}

    def fill(project, prepare):
        if prepare in saved:
            shutil.copytree(saved[prepare], project.folder, symlinks=True, dirs_exist_ok=True)
        else:
            prepare(project)
            folder = tmp_path_factory.mktemp("prepared") / "project"
            saved[prepare] = shutil.copytree(project.folder, folder, symlinks=True)
        return project

    return fill
