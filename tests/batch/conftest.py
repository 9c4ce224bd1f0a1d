import os
from unittest import mock

import pytest

import hornet_pipeline


@pytest.fixture
def api(project):
    """Gives the project in this process, where a test can shorten waits and Dask is imported once."""
    with mock.patch.dict(os.environ):

        def in_process(**options):
            os.environ.clear()
            os.environ.update(project.env)
            return hornet_pipeline.Project(project.folder, **options)

        yield in_process
