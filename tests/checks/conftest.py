from contextlib import closing
from functools import partial

import pytest

from support.passed_changes import PassedChanges
from support.trials import Trial


@pytest.fixture(scope="session")
def changes(tmp_path_factory, bare_environment):
    made = PassedChanges(tmp_path_factory.mktemp("changes"), bare_environment)
    with closing(made.worker):
        yield made


@pytest.fixture
def trial(changes):
    return partial(Trial, changes)
