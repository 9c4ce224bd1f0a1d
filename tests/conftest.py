import pytest

from support.project import Project
from support.scripted import ScriptedServer


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def project(tmp_path, server):
    return Project(tmp_path / "project", server)
