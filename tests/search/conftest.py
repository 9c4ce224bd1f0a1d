import pytest

from support.probed import LLAMA
from support.searching import STATS, TESTS, mend_stats


@pytest.fixture
def stats(project):
    return mend_stats(project.write({"stats.py": STATS, "test_stats.py": TESTS}))


@pytest.fixture
def llama(server):
    """A server that goes on from a started reply."""
    server.pages["/v1/models"] = {"data": [{"id": "small", "owned_by": "llamacpp"}]}
    server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    server.can = set(LLAMA)
    return server
