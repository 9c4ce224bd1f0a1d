"""What every kind of worker does alike. HORNET_TEST_WORKER_PYTHON chooses the Python."""

import json
import random
import secrets
import time
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

import pytest

from hornet_pipeline.errors import NeedsInspection, Paused
from hornet_pipeline.evidence.operations import Operations
from hornet_pipeline.evidence.records import Records
from hornet_pipeline.source.store import EXECUTABLE, FILE, LINK, Content, Store
from hornet_pipeline.source.tree import Tree
from hornet_pipeline.workers import add, config, container, container_engine, local, registry, toolchain
from hornet_pipeline.workers.client import Worker
from hornet_pipeline.workers.commands import Command
from support.relay import Relay
from support.sshd import WORKER_PYTHON, Sshd

pytestmark = pytest.mark.slow

EVERY_KIND = pytest.mark.parametrize("kind", ["sandbox", "ssh", "dedicated", "podman"])
OVER_SSH = pytest.mark.parametrize("kind", ["ssh"])
PIPED = ("sandbox", "podman")
FILES = {
    "app.py": Content(FILE, b"VALUE = 1\r\n"),
    "a folder/é.bin": Content(FILE, bytes(range(256))),
    "tool": Content(EXECUTABLE, b"#!/bin/sh\necho tool ran\n"),
    "link": Content(LINK, b"app.py"),
}
COUNTED = Command("echo ran >> $HOME/count; echo installed", 60, setup=True)
SLOW = replace(
    COUNTED, line="echo ran >> $HOME/count; until [ -e $HOME/go ]; do sleep 0.02; done; echo installed"
)


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Line:
    """A real transport, which hands the next `run` request to the rig's `intercept`, if it has one."""

    def __init__(self, transport, rig):
        self.transport, self.rig = transport, rig
        self.receive, self.close = transport.receive, transport.close

    def send(self, line):
        if self.rig.intercept and json.loads(line).get("op") == "run":
            intercept, self.rig.intercept = self.rig.intercept, None
            intercept(lambda: self.transport.send(line))
        else:
            self.transport.send(line)


class Rig:
    """One goal on one worker."""

    def __init__(self, kind, folder, sshd, place):
        self.kind, self.sshd = kind, sshd
        self.goal = secrets.token_hex(4)
        self.operations = Operations(Records(folder / "run"))
        self.intercept = None
        self.workers = []
        self._stack = ExitStack()
        self.relay = self._stack.enter_context(Relay(sshd.port))
        store = Store(folder / "store")
        store.create()
        origin = store.put(FILES.items())
        self.tree = Tree(store, origin, origin)
        self.folder = sshd.workspace / "goals" / self.goal
        if kind == "sandbox":
            (folder / "source").mkdir()
            self.site = local.sandbox(sshd.workspace)
            self.toolchain = toolchain.local(folder / "source", WORKER_PYTHON, [], [], [])
            self.toolchain = replace(self.toolchain, pythons=(".venv/bin/python", WORKER_PYTHON))
        elif kind == "podman":
            self.site, workspace = place
            self.folder = workspace / "goals" / self.goal
            self.toolchain = replace(toolchain.remote(None), path=self.site.path)
        else:
            (folder / "worker.json").write_bytes(config.encode(replace(place[kind], port=self.relay.port)))
            self.site = registry.site(None, folder / "worker.json")
            self.toolchain = toolchain.remote(None)

    def close(self):
        self._stack.close()

    def worker(self):
        """A new client, as a new Hornet process would have."""
        site = replace(self.site, connect=self._connect)
        self.workers.append(Worker(site, self.goal, self.toolchain, self.operations))
        self._stack.callback(self.workers[-1].close)
        return self.workers[-1]

    def latest_worker(self):
        return self.workers[-1] if self.workers else self.worker()

    def run(self, line, tree=None, timeout=60, **options):
        return self.latest_worker().run(
            tree or self.tree, Command(line, timeout, **options), secrets.token_hex(4)
        )

    def cut(self):
        if self.kind in PIPED:
            self.line.transport._process.kill()
            self.line.transport._process.wait()
        else:
            self.relay.cut()

    def lose_reply(self, send):
        self.relay.muted, earlier = True, self.receipts
        send()
        until(lambda: self.receipts > earlier)
        if self.kind in PIPED:
            self.line.receive(60)
        self.cut()

    @property
    def receipts(self):
        return set(self.folder.glob("receipts/*.json"))

    @property
    def count(self):
        path = self.folder / "home" / "count"
        return path.read_text().count("ran") if path.exists() else 0

    def _connect(self):
        self.line = Line(self.site.connect(), self)
        return self.line


@pytest.fixture(scope="module")
def shared_sshd(tmp_path_factory, lent):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        server.share_lent(lent)
        yield server


@pytest.fixture(scope="module")
def added(shared_sshd, tmp_path_factory):
    """The configs that `worker add` makes for that server, by kind."""
    sshd = shared_sshd
    where = "127.0.0.1", sshd.port, sshd.user, sshd.client_key, sshd.host_key.fingerprint
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HORNET_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        made = config.load(add.add(add.Machine("box", *where, WORKER_PYTHON, str(sshd.workspace), False)))
    return {"ssh": made, "dedicated": replace(made, dedicated=True, network=True)}


@pytest.fixture(scope="module")
def shared_container(podman, tmp_path_factory, open_rigs):
    """A site, and where its volume lies on this machine."""
    folder = tmp_path_factory.mktemp("workspace")
    site = container.site("podman", podman.image, folder)
    volume = container_engine.name_for(folder, "podman", site.identity)
    podman("volume", "create", volume)
    yield site, Path(*podman("volume", "inspect", "--format", "{{.Mountpoint}}", volume))
    if "podman" in open_rigs:
        open_rigs.pop("podman").close()
    assert podman.containers_of(volume) == []
    podman("volume", "rm", volume)


@pytest.fixture
def place(request, kind):
    return request.getfixturevalue("shared_container" if kind == "podman" else "added")


@pytest.fixture
def rig(kind, tmp_path, shared_sshd, place):
    with closing(Rig(kind, tmp_path, shared_sshd, place)) as made:
        yield made


@pytest.fixture(scope="module")
def open_rigs():
    rigs = {}
    yield rigs
    for rig in rigs.values():
        rig.close()


@pytest.fixture
def shared_rig(kind, tmp_path_factory, shared_sshd, place, open_rigs):
    """One goal and connection, for the tests that leave both as they found them."""
    if kind not in open_rigs:
        open_rigs[kind] = Rig(kind, tmp_path_factory.mktemp(kind), shared_sshd, place)
    return open_rigs[kind]


@EVERY_KIND
def test_a_command_sees_exactly_the_tree(shared_rig):
    ran = shared_rig.run(
        "./tool; readlink link; cat app.py; cksum < 'a folder/é.bin'; cat; exit 3", input="given"
    )
    assert (ran.exit, ran.touched) == (3, ())
    assert ran.output == "tool ran\napp.py\nVALUE = 1\r\n1313719201 256\ngiven"
    changed = shared_rig.tree.with_files({"app.py": b"VALUE = 2\n", "tool": None, "new/file": b""})
    assert shared_rig.run("cat app.py; ls", changed).output == "VALUE = 2\na folder\napp.py\nlink\nnew\n"
    assert shared_rig.run("ls").output == "a folder\napp.py\nlink\ntool\n"


@EVERY_KIND
def test_what_a_command_writes_is_reported_and_undone(shared_rig):
    assert shared_rig.run("echo x > app.py; rm tool; touch junk").touched == ("app.py", "tool", "junk")
    assert shared_rig.run("cat app.py; ls").output == "VALUE = 1\r\na folder\napp.py\nlink\ntool\n"


@EVERY_KIND
def test_what_setup_makes_is_kept_for_this_goal_only_and_its_python_is_lent_a_pytest(rig):
    assert rig.run("echo built > made; python -m venv --without-pip .venv", setup=True).succeeded
    rig.worker()
    lacks_pytest = rig.run(
        "cat made; python -I -c 'import sys; print(sys.prefix, flush=True); import pytest'"
    )
    assert lacks_pytest.output.startswith("built\n.venv\n") and "No module named" in lacks_pytest.output
    tests = b"import app\ndef test_good(): assert app.VALUE == 1\ndef test_bad(): assert app.VALUE == 2\n"
    in_colour = rig.run("pytest -v --color=yes", rig.tree.with_files({"test_app.py": tests})).output
    assert "1 failed" in in_colour and "1 passed" in in_colour
    rig.goal = secrets.token_hex(4)
    rig.worker()
    assert not rig.run("cat made").succeeded


@EVERY_KIND
def test_only_the_copys_own_path_is_cut_from_output(shared_rig):
    line = (
        'echo "$PWD/a.py:1 ($PWD/b) file://$PWD/c https://x.test$PWD/d /srv$PWD/e"; printf "\\033[1m$PWD/f"'
    )
    root = shared_rig.run("pwd").output.strip()
    assert shared_rig.run(line).output == f"a.py:1 (b) c https://x.test{root}/d /srv{root}/e\n\033[1mf"
    assert shared_rig.run("echo GET /project/7/").output == "GET /project/7/\n"


@EVERY_KIND
def test_time_is_capped(shared_rig):
    assert shared_rig.run("sleep 600", timeout=0.1).stopped == "time"
    assert shared_rig.run("echo fine").output == "fine\n"


@pytest.mark.parametrize("kind", ["sandbox", "dedicated"])  # with bubblewrap and without
def test_output_is_capped(shared_rig):
    flood = shared_rig.run("yes")
    assert (flood.stopped, len(flood.output) < 200_000) == ("output", True)
    assert shared_rig.run("echo fine").output == "fine\n"


@EVERY_KIND
def test_a_later_process_gets_the_receipt_and_leaves_its_environment_behind(shared_rig, monkeypatch):
    rig, command = shared_rig, Command("python -c 'import os; print(os.urandom(8))'", 60)
    first = rig.latest_worker().run(rig.tree, command, "label")
    assert first.succeeded
    monkeypatch.setenv("HORNET_API_KEY", "secret")
    later = rig.worker()
    assert later.run(rig.tree, command, "label") == first
    assert later.run(rig.tree, command, "other").output != first.output
    assert rig.run("echo $HORNET_API_KEY/$SSH_CONNECTION/$GIVEN", env={"GIVEN": "1"}).output == "//1\n"


@EVERY_KIND
def test_an_operation_runs_once_whether_the_line_is_cut_before_after_or_during_it(rig):
    def cut_midway(send):
        send()
        until(lambda: rig.count == 3)
        rig.cut()
        if rig.kind != "podman":  # there it would race with the end of the container
            (rig.folder / "home" / "go").touch()

    worker = rig.worker()
    rig.intercept = lambda send: (rig.cut(), send())
    assert worker.run(rig.tree, COUNTED, "before").output == "installed\n"
    assert (rig.intercept, rig.count) == (None, 1)

    rig.intercept = rig.lose_reply
    assert worker.run(rig.tree, COUNTED, "after").output == "installed\n"
    assert (rig.intercept, rig.count) == (None, 2)

    rig.intercept = cut_midway
    if rig.kind in PIPED:  # the command ended with the worker program, so nobody knows how far it got
        with pytest.raises(NeedsInspection, match="resume --retry once-"):
            worker.run(rig.tree, SLOW, "during")
    else:
        assert worker.run(rig.tree, SLOW, "during").output == "installed\n"
    assert rig.count == 3


@OVER_SSH
def test_a_worker_that_stays_away_pauses_and_is_settled_later(rig):
    def go_away(send):
        rig.relay.refusing = True
        rig.lose_reply(send)

    rig.intercept = go_away
    with pytest.raises(Paused):
        rig.worker().run(rig.tree, COUNTED, "setup")
    rig.relay.refusing = False
    assert rig.worker().run(rig.tree, COUNTED, "setup").output == "installed\n"
    assert rig.count == 1


@OVER_SSH
def test_only_changed_files_travel(rig):
    def bytes_sent(tree):
        before = rig.relay.sent
        assert rig.run("test -s big", tree).succeeded
        return rig.relay.sent - before

    big = rig.tree.with_files({"big": random.Random(rig.kind).randbytes(1_000_000)})
    assert bytes_sent(big) > 1_000_000
    assert bytes_sent(big.with_files({"app.py": b"VALUE = 2\n"})) < 5_000
    rig.goal = secrets.token_hex(4)
    rig.worker()
    assert bytes_sent(big) < 400_000, "another goal starts from the worker's baseline"


@OVER_SSH
def test_a_changed_host_key_needs_inspection_and_gets_no_login(rig, tmp_path):
    assert rig.run("true").succeeded
    stranger = Sshd(tmp_path / "stranger")
    stranger.authorize((rig.sshd.folder / "authorized_keys").read_text())
    with stranger:
        rig.relay.target_port = stranger.port
        rig.cut()
        with pytest.raises(NeedsInspection, match="is pinned") as caught:
            rig.run("true")
    assert stranger.host_key.fingerprint in str(caught.value)
    assert "publickey" not in stranger.log


@pytest.mark.parametrize(
    ("kind", "field", "value"),
    [
        ("sandbox", "exit", "zero"),
        ("sandbox", "touched", ["../../outside"]),
        ("ssh", "touched", ["/etc/passwd"]),
        ("sandbox", "output", "x" * 1_000_000),
    ],
    ids=["type", "parent", "absolute", "size"],
)
def test_a_receipt_that_was_tampered_with_is_not_believed(rig, field, value):
    worker, command = rig.worker(), Command("true", 60)
    worker.run(rig.tree, command, "label")
    [receipt] = rig.receipts
    receipt.write_text(json.dumps(json.loads(receipt.read_bytes()) | {field: value}))
    with pytest.raises(NeedsInspection, match="Inspect it"):
        worker.run(rig.tree, command, "label")
