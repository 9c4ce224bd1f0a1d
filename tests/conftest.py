import gc
import os
import shutil
import venv
from contextlib import closing

import pytest

from hornet_pipeline.source.store import Store
from hornet_pipeline.source.tree import Tree
from support.forked import ForkedProject, Forker
from support.passed_changes import PassedChanges
from support.scripted import ScriptedServer

MEMORY_DISK = "/dev/shm"


def pytest_configure(config):
    """Builds make and remove many small files, which is quicker in memory. A container may have too little there."""
    if os.path.isdir(MEMORY_DISK) and shutil.disk_usage(MEMORY_DISK).free > 4 * 2**30:
        runs_programs = not os.statvfs(MEMORY_DISK).f_flag & os.ST_NOEXEC
        if runs_programs:
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY_DISK)
    gc.set_threshold(100_000)  # as the command line does


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as many tests wait for the disk or for a child."""
    return len(os.sched_getaffinity(0)) + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A test that runs the command line takes about a second, so `make test-quick` has only the main paths."""
    for item in items:
        if "project" in item.fixturenames and not item.get_closest_marker("main_path"):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    """What was learnt of one test's model server must not hold for a later one that gets its port."""
    monkeypatch.setenv("HORNET_DATA_DIR", str(tmp_path_factory.getbasetemp() / f"data-{os.urandom(6).hex()}"))


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def forker():
    with Forker() as started:
        yield started


@pytest.fixture(scope="session")
def bare_environment(tmp_path_factory):
    """For the projects under test. Python and pytest start three times as fast without Hornet's packages."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder, symlinks=True)
    return folder


@pytest.fixture(scope="session")
def changes(tmp_path_factory, bare_environment):
    made = PassedChanges(tmp_path_factory.mktemp("changes"), bare_environment)
    with closing(made.worker):
        yield made


@pytest.fixture(scope="session")
def tree_of(tmp_path_factory):
    """Makes a tree of paths and their texts or bytes."""
    store = Store(tmp_path_factory.mktemp("trees") / "store")
    store.create()
    empty = store.put([])

    def make(files):
        data = {path: text.encode() if isinstance(text, str) else text for path, text in files.items()}
        return Tree(store, empty, empty).with_files(data)

    return make


@pytest.fixture
def project(tmp_path, server, forker, bare_environment):
    made = ForkedProject(tmp_path / "project", server, forker)
    made.env["VIRTUAL_ENV"] = str(bare_environment)
    return made
