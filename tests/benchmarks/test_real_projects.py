"""The quick ones among the published projects of real_projects.py."""

import re

import pytest
from benchmarks.real_projects import TRIALS, can_run, problems_with


def make_quick_to_compile(folder):
    """One doc test stays, as each is compiled and linked by itself in every run of the suite."""
    with (folder / "Cargo.toml").open("a") as settings:
        settings.write("\n[profile.dev]\ndebug = false\nincremental = false\n")
    for file in folder.glob("src/*.rs"):
        first, *rest = re.split(r"(?m)^(?=/// ```\n/// use )", file.read_text())
        as_text = [block.replace("```", "```text", 1) for block in rest[1:]]
        file.write_text("".join([first, *rest[:1], *as_text]))


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, trial in TRIALS.items() if trial.is_quick])
def test_a_published_project(name, tmp_path):
    if not can_run(name):
        pytest.skip("its toolchain is not installed")
    try:
        folder = TRIALS[name].fetch(tmp_path)
    except RuntimeError as error:
        pytest.skip(f"it cannot be downloaded: {error}")
    if name == "cargo":
        make_quick_to_compile(folder)
    assert problems_with(name, folder) == []
