"""`--cluster`, with a real Dask scheduler and real worker processes."""

import datetime
import threading
from contextlib import closing

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from hornet_pipeline.cancellation import Cancellation
from hornet_pipeline.cluster.connection import Cluster
from hornet_pipeline.cluster.lease import Lease
from hornet_pipeline.cluster.proxies import RemoteModel
from hornet_pipeline.errors import BadInput
from hornet_pipeline.events import silent
from hornet_pipeline.source.store import blob_id
from support import quick
from support.dask_cluster import DaskCluster, children_of, until
from support.goals import Goals
from support.imitations import native, ollama
from support.modules import asked, module, name, number_in, right, statuses, with_modules
from support.project import RIGHT, WRONG, edit
from support.scripted import Say, ScriptedServer

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path):
    with closing(DaskCluster(tmp_path / "cluster")) as started:
        yield started


@pytest.fixture
def other():
    with ScriptedServer() as scripted:
        yield scripted


def test_needs_and_clashes_are_settled_on_the_cluster(project, server, cluster):
    goals = Goals(project.write({"y.py": "def value():\n    return 0\n"}))
    goals.add("a", "x.py", "x.f() == 1", "import y\n\n\ndef f():\n    return y.value() + 1").value(
        "b", needs=["a"]
    )
    goals.add("c", "y.py", "five", "def value():\n    return 5  # five", "def value():\n    return 0  # five")
    cluster.worker("a", server)
    assert goals.needs("--cluster", cluster.address, "--jobs", 1) == {"b": ["a"], "c": ["a"]}
    assert not (project.folder / ".hornet/workspace").exists()


def test_a_lost_workers_goal_goes_on_on_another(project, server, other, cluster, api):
    del project.env["HORNET_BASE_URL"]
    project.env["HORNET_API_KEY"] = "the-controllers-key"

    def one_wrong_then_gone(body):
        if len(server.requests) == 1:
            return edit(module(number_in(body)), "def double(n):\n    return n + 1")
        doomed.kill()
        return Say(end="hang")

    def once_both_work(body):
        until(lambda: server.requests)
        return right(body)

    server.respond, other.respond = one_wrong_then_gone, once_both_work
    doomed = cluster.worker("a", server)
    cluster.worker("b", other, HORNET_API_KEY="key-of-b", HORNET_MODEL="model-of-b")
    with_modules(project, 2, suite="python -m unittest", setup=["echo made > made.txt"])
    runs = api().build("goal.yaml", cluster=cluster.address).runs
    assert [run.status for run in runs] == ["completed"] * 2, runs
    moved = number_in(server.requests[0])
    assert [run.usage.requests for run in runs] == [1 + (n == moved) for n in range(2)]
    assert asked(other) == [0, 1]
    assert "return n + 1" in other.prompts[list(map(number_in, other.requests)).index(moved)]
    assert {hit[2]["Authorization"] for hit in server.hits + other.hits} == {None, "Bearer key-of-b"}
    assert {body["model"] for body in other.requests} == {"model-of-b"}
    assert project.hornet("verify", name(moved)).code == 0
    assert len(project.hornet("apply", "--all").json["written"]) == 2


def test_a_lost_scheduler_pauses_and_the_runs_go_on_anywhere(project, server, cluster):
    def right_once(body):
        if number_in(body) == 0:
            return right(body)
        cluster.scheduler.kill()
        return Say(end="hang")

    server.respond = right_once
    cluster.worker("a", server)
    result = quick.with_modules(project, 3).build(flags=["--cluster", cluster.address])
    assert (result.code, statuses(result)) == (5, ["completed", "paused", "paused"])
    assert ("Lost the Dask scheduler" in result.reason, "Traceback" in result.err) == (True, False)
    server.respond = right
    assert project.hornet("resume", name(1), "--worker", "sandbox").status == "completed"
    assert statuses(project.completed()) == ["completed"] * 3
    assert asked(server) == [0, 1, 1, 2]


def test_a_workers_model_says_what_it_can_do_and_gets_the_window_for_it(project, cluster, api):
    with ScriptedServer(ollama(), "/api/chat", can={"think"}) as thinker:
        cluster.worker("a", thinker.say(native({"content": RIGHT})))
        quick.calculator(project)
        assert api().build("goal.yaml", cluster=cluster.address).status == "completed"
        assert thinker.requests[0]["options"]["num_ctx"] == 15872
        with closing(Cluster(cluster.address)) as link, closing(Lease(link, silent, Cancellation())) as lease:
            sizes = {"timeout": 20, "prompt_chars": 600, "max_tokens": 50}
            assert RemoteModel(lease, None, sizes).profile(None).can.thinks is True


def test_files_go_to_a_worker_once(project, server, cluster, api):
    together, stamps = threading.Barrier(2, timeout=120), set()

    def reply(body):
        if number_in(body) < 2:
            together.wait()
        stamps.update(blob.stat().st_mtime_ns for blob in cluster.folder.rglob(blob_id(large)))
        return right(body)

    server.respond, large = reply, b"x" * 3_000_000
    cluster.worker("a", server, threads=2)
    quick.with_modules(project, 3, suite="true").write({"large.txt": large})
    assert api().build("goal.yaml", cluster=cluster.address).status == "completed"
    assert len(stamps) == 1


def test_a_worker_with_another_hornet_or_a_bad_reply_is_not_believed(project, server, cluster, api, tmp_path):
    """The worker's Hornet is changed as it starts, through Dask's preload."""
    patches = {
        5: "remote_task.__version__ = '0'",
        4: "remote_task._RemoteTask.do_complete = lambda self, request: {'text': 7, 'finish': 'stop'}",
    }
    quick.calculator(project)
    for code, patch in patches.items():
        (script := tmp_path / f"patch{code}.py").write_text(
            f"from hornet_pipeline.cluster import remote_task\n{patch}\n"
        )
        worker = cluster.worker(f"w{code}", server, DASK_DISTRIBUTED__WORKER__PRELOAD=repr([str(script)]))
        result = api().build("goal.yaml", cluster=cluster.address)
        assert (result.exit_code, "Dask worker" in result.reason, result.usage.requests) == (code, True, 0)
        worker.kill()
        worker.join()


def certificate(folder):
    key = ec.generate_private_key(ec.SECP256R1())
    subject, now = x509.Name.from_rfc4514_string("CN=cluster"), datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    made = x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "both.pem").write_bytes(made.sign(key, hashes.SHA256()).public_bytes(pem) + secret)
    return str(folder / "both.pem")


def test_over_tls_a_killed_controller_frees_its_lease_and_resume_remembers_the_cluster(
    project, server, other, api, tmp_path
):
    names = ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT")
    settings = dict.fromkeys(
        (f"DASK_DISTRIBUTED__COMM__TLS__{name}" for name in names), certificate(tmp_path)
    )
    project.calculator(suite="none")
    with closing(DaskCluster(tmp_path / "cluster", settings, ["--protocol", "tls"])) as cluster:
        worker = cluster.worker("a", other.say(WRONG, Say("on ", end="endless", delay=0.3)))
        assert cluster.address.startswith("tls://")
        with pytest.raises(BadInput, match="TLS"):
            api().build("goal.yaml", cluster=cluster.address)

        project.env |= settings
        with project.start(
            "build", "goal.yaml", "--cluster", cluster.address, "--max-tokens", 10**6
        ) as process:
            until(lambda: len(other.requests) == 2)
            process.kill()
        until(lambda: other.hung_up.is_set() and not children_of(worker))
        other.say(RIGHT)
        result = project.hornet("resume")
    assert (result.status, result.json["usage"]["requests"], server.requests) == ("completed", 2, [])
