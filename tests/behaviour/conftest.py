from contextlib import closing

import pytest

from support.passed_changes import PassedChanges


@pytest.fixture(scope="module")
def changes(tmp_path_factory, bare_environment):
    made = PassedChanges(tmp_path_factory.mktemp("changes"), bare_environment)
    with closing(made.worker):
        yield made
