from functools import partial

import pytest

from support.trials import Trial


@pytest.fixture
def trial(changes):
    return partial(Trial, changes)
