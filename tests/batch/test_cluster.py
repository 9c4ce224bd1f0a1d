"""`--cluster`, with a real Dask scheduler and real worker processes."""

import datetime
import json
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
from hornet_pipeline.events import silent
from hornet_pipeline.source.store import blob_id
from support.dask_cluster import DaskCluster, children_of, until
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


def finished(process):
    with process:
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
    assert b"Traceback" not in err, err.decode()
    return process.returncode, json.loads(out), err.decode()


def test_a_lost_workers_goal_goes_on_on_another(project, server, other, cluster):
    del project.env["HORNET_BASE_URL"]
    project.env["HORNET_API_KEY"] = "the-controllers-key"
    stuck = threading.Event()

    def one_wrong_then_silent(body):
        if len(server.requests) == 1:
            return edit(module(number_in(body)), "def double(n):\n    return n + 1")
        stuck.set()
        return Say(end="hang")

    server.respond, other.respond = one_wrong_then_silent, right
    doomed = cluster.worker("a", server)
    cluster.worker("b", other, HORNET_API_KEY="key-of-b", HORNET_MODEL="model-of-b")
    with_modules(project, 3, suite="python -m unittest", setup=["echo made > made.txt"])
    process = project.start("build", "goal.yaml", "--cluster", cluster.address, "--json")
    assert stuck.wait(120)
    doomed.kill()
    code, result, err = finished(process)
    assert (code, [run["status"] for run in result["runs"]]) == (0, ["completed"] * 3), err
    moved = number_in(server.requests[0])
    assert [run["usage"]["requests"] for run in result["runs"]] == [1 + (n == moved) for n in range(3)]
    assert asked(other) == [0, 1, 2]
    assert "return n + 1" in other.prompts[list(map(number_in, other.requests)).index(moved)]
    assert {hit[2]["Authorization"] for hit in server.hits + other.hits} == {None, "Bearer key-of-b"}
    assert {body["model"] for body in other.requests} == {"model-of-b"}
    assert [project.hornet("verify", name(n)).code for n in range(3)] == [0] * 3
    assert len(project.hornet("apply", "--all").json["written"]) == 3


def test_a_lost_scheduler_pauses_and_the_runs_go_on_anywhere(project, server, cluster):
    server.respond = lambda body: right(body) if number_in(body) == 0 else Say(end="hang")
    cluster.worker("a", server)
    process = with_modules(project, 3).start("build", "goal.yaml", "--cluster", cluster.address, "--json")
    until(lambda: len(server.requests) == 2)
    cluster.scheduler.kill()
    code, result, _ = finished(process)
    assert (code, [run["status"] for run in result["runs"]]) == (5, ["completed", "paused", "paused"])
    assert "Lost the Dask scheduler" in result["reason"]
    server.respond = right
    assert project.hornet("resume", name(1), "--worker", "sandbox").status == "completed"
    assert statuses(project.completed()) == ["completed"] * 3
    assert asked(server) == [0, 1, 1, 2]


def test_a_killed_controller_frees_its_lease_and_resume_remembers_the_cluster(
    project, server, other, cluster
):
    worker = cluster.worker("a", other.say(WRONG, Say("on ", end="endless", delay=1)))
    with project.calculator(suite="none").start(
        "build", "goal.yaml", "--cluster", cluster.address, "--max-tokens", 10**6
    ) as process:
        until(lambda: len(other.requests) == 2)
        process.kill()
    until(lambda: other.hung_up.is_set() and not children_of(worker))
    other.say(RIGHT)
    result = project.hornet("resume")
    assert (result.status, result.json["usage"]["requests"], server.requests) == ("completed", 2, [])


def test_a_workers_model_says_what_it_can_do_and_gets_the_window_for_it(project, cluster):
    with ScriptedServer(ollama(capabilities=["tools", "thinking"]), "/api/chat") as thinker:
        cluster.worker("a", thinker.say(native({"content": RIGHT})))
        project.calculator(suite="none").completed(flags=["--cluster", cluster.address])
        assert thinker.requests[0]["options"]["num_ctx"] == 15872
        with closing(Cluster(cluster.address)) as link, closing(Lease(link, silent, Cancellation())) as lease:
            sizes = {"timeout": 20, "prompt_chars": 600, "max_tokens": 50}
            assert RemoteModel(lease, None, sizes).takes_tools(None) is True


def test_files_go_to_a_worker_once(project, server, cluster):
    together, stamps = threading.Barrier(2, timeout=120), set()

    def reply(body):
        together.wait()
        stamps.update(blob.stat().st_mtime_ns for blob in cluster.folder.rglob(blob_id(large)))
        return right(body)

    server.respond, large = reply, b"x" * 3_000_000
    cluster.worker("a", server, threads=2)
    with_modules(project, 4).write({"large.txt": large}).completed(flags=["--cluster", cluster.address])
    assert len(stamps) == 1


def test_a_worker_with_another_hornet_or_a_bad_reply_is_not_believed(project, server, cluster, tmp_path):
    """The worker's Hornet is changed as it starts, through Dask's preload."""
    patches = {
        5: "remote_task.__version__ = '0'",
        4: "remote_task._RemoteTask.do_complete = lambda self, request: {'text': 7, 'finish': 'stop'}",
    }
    for code, patch in patches.items():
        (script := tmp_path / f"patch{code}.py").write_text(
            f"from hornet_pipeline.cluster import remote_task\n{patch}\n"
        )
        worker = cluster.worker(f"w{code}", server, DASK_DISTRIBUTED__WORKER__PRELOAD=repr([str(script)]))
        result = project.calculator(suite="none").build(flags=["--cluster", cluster.address])
        assert (result.code, "Dask worker" in result.reason, result.json["usage"]["requests"]) == (
            code,
            True,
            0,
        )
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


def test_tls_comes_from_dasks_settings(project, server, tmp_path):
    names = ("CA_FILE", "SCHEDULER__CERT", "WORKER__CERT", "CLIENT__CERT")
    settings = dict.fromkeys(
        (f"DASK_DISTRIBUTED__COMM__TLS__{name}" for name in names), certificate(tmp_path)
    )
    with closing(DaskCluster(tmp_path / "cluster", settings, ["--protocol", "tls"])) as cluster:
        cluster.worker("a", server)
        assert cluster.address.startswith("tls://")
        refused = project.calculator(suite="none").build(flags=["--cluster", cluster.address])
        assert (refused.code, "TLS" in refused.reason, "Traceback" in refused.err) == (2, True, False)
        project.env |= settings
        project.completed(RIGHT, flags=["--cluster", cluster.address])
