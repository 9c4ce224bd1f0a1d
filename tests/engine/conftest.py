import shutil
from functools import cache

import pytest

from support.forked import ForkedProject
from support.scripted import ScriptedServer


@pytest.fixture(scope="session")
def prepared(tmp_path_factory, forker, bare_environment):
    """The folder that `prepare(project)` leaves, and the requests that it made."""
    with ScriptedServer() as server:

        @cache
        def once(prepare):
            project = ForkedProject(tmp_path_factory.mktemp("prepared") / "project", server, forker)
            project.env["VIRTUAL_ENV"] = str(bare_environment)
            server.requests, server.respond = [], None
            prepare(project)
            return project.folder, server.requests, server.respond

        yield once


@pytest.fixture
def after(project, prepared):
    """Makes `project` and its server as `prepare(project)` would. A copy costs far less than a build."""

    def copy(prepare):
        folder, requests, respond = prepared(prepare)
        shutil.copytree(folder, project.folder, symlinks=True, dirs_exist_ok=True)
        project.server.requests += requests
        project.server.respond = respond
        return project

    return copy
