"""The quick ones among the published projects of real_projects.py."""

import pytest
from benchmarks.real_projects import TRIALS, can_run, problems_with


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, trial in TRIALS.items() if trial.is_quick])
def test_a_published_project(name, tmp_path):
    if not can_run(name):
        pytest.skip("its toolchain is not installed")
    try:
        folder = TRIALS[name].fetch(tmp_path)
    except RuntimeError as error:
        pytest.skip(f"it cannot be downloaded: {error}")
    assert problems_with(name, folder) == []
