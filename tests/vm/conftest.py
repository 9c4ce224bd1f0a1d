"""Tests with a real QEMU, run by `make test-vm IMAGE=... [ACCEL=...]`."""

import os
from pathlib import Path

import pytest

collect_ignore_glob = [] if os.environ.get("HORNET_TEST_IMAGE") else ["test_*.py"]


@pytest.fixture(scope="session")
def image():
    return Path(os.environ["HORNET_TEST_IMAGE"]).resolve()


@pytest.fixture(scope="session")
def accel():
    return os.environ.get("HORNET_TEST_ACCEL") or "tcg"
