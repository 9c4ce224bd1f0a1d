import pytest

from support.forked import ForkedProject, Forker


@pytest.fixture(scope="session")
def forker():
    with Forker() as started:
        yield started


@pytest.fixture
def project(tmp_path, server, forker):
    return ForkedProject(tmp_path / "project", server, forker)
